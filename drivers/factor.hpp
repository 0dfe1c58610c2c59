#pragma once

#include <functional>
#include <optional>

#include "tegula/drivers/commands.hpp"

namespace tegula::detail {

/// A factor in any precision, as far as solving goes.
template <class T>
struct Factor {
  /// Overwrites b with A⁻¹ b, and waits. Only mixed precision has anything to tell.
  std::function<std::optional<Refinement>(TileMatrix<T>& b)> solve;
  /// None unless there is a factor in double.
  std::function<std::optional<double>()> log_determinant = [] { return std::nullopt; };
  /// Whether a factor in low precision has updates in FP16.
  bool rough = false;
};

template <class T>
Factor<T> factor_in(Precision precision, const TileMatrix<T>& a);

/// It refers to `factor`.
template <class T>
Factor<T> as_factor(const Cholesky<T>& factor) {
  return {[&factor](TileMatrix<T>& b) {
            factor.solve(b);
            b.wait();
            return std::nullopt;
          },
          [&factor] { return factor.log_determinant().get(); }};
}

}  // namespace tegula::detail
