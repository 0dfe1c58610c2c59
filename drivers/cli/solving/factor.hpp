#pragma once

#include <functional>
#include <optional>

#include "drivers/cli/solving/attempt.hpp"
#include "solvers/checked/host_matrix.hpp"

namespace tegula::detail {

/// A factor by any method and in any precision, as far as solving goes.
template <class T>
struct Factor {
  /// Overwrites b with A⁻¹ b or A⁻ᴴ b, and waits. Only mixed precision has anything to tell.
  std::function<std::optional<Refinement>(TileMatrix<T>& b, Op op)> solve;
  /// The factor in double, or null while there is none.
  std::function<const Factorization<T>*()> exact = [] { return nullptr; };
  /// Whether a factor in low precision has updates in FP16.
  bool half_updates = false;
  /// If they were found for the factor.
  std::optional<Equilibration> weights = std::nullopt;

  [[nodiscard]] std::optional<Determinant> determinant() const {
    if (exact() == nullptr) return std::nullopt;
    return Determinant{exact()->log_determinant().get(), exact()->sign().get()};
  }
};

/// `measure` is of a.
template <class T>
Factor<T> factor_by(const Attempt& attempt, const TileMatrix<T>& a, const RowMeasure& measure);

/// It refers to `factor`.
template <class T>
Factor<T> as_factor(const Factorization<T>& factor) {
  return {[&factor](TileMatrix<T>& b, Op op) {
            factor.solve(b, op);
            b.wait();
            return std::nullopt;
          },
          [&factor] { return &factor; }};
}

}  // namespace tegula::detail
