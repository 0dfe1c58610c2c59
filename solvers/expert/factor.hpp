#pragma once

#include <memory>
#include <optional>

#include "solvers/checked/norm_estimate.hpp"
#include "solvers/expert/attempt.hpp"
#include "solvers/given/small_matrix.hpp"
#include "solvers/saved/saved_solver.hpp"
#include "tegula/inverse.hpp"
#include "tegula/report.hpp"

namespace tegula::detail {

/// A factor by any method, in any precision and however it is stored. All its calls wait.
template <class T>
class Factor {
 public:
  Factor() = default;
  Factor(const Factor&) = delete;
  Factor& operator=(const Factor&) = delete;
  virtual ~Factor() = default;

  /// Overwrites columns, which stand one after the other, with A⁻¹ or A⁻ᴴ times them.
  virtual void solve(std::vector<T>& columns, Op op) = 0;
  /// The same to a few digits, which is all that an estimate of a norm needs.
  virtual void solve_roughly(std::vector<T>& columns, Op op) { solve(columns, op); }
  /// The factor in A's own precision that gives its answers, or null while there is none.
  virtual Factor* exact() { return this; }
  /// Only such a factor has one, or an approximate one.
  [[nodiscard]] virtual std::optional<Determinant> determinant() const { return std::nullopt; }
  /// Of a Hermitian matrix that is not singular, if it shows that.
  [[nodiscard]] virtual std::optional<Inertia> inertia() const { return std::nullopt; }
  /// Adds what is particular to it and its last solve.
  virtual void describe(Report& /*report*/) const {}
  /// The entries of A⁻¹ or of its conjugate on a Cholesky factor's pattern, if these places are among them.
  [[nodiscard]] virtual bool has_selected_inverse(const SparsePattern* /*places*/) const { return false; }
  /// Unless it is to stay, the factor is then gone.
  virtual std::pair<SelectedInverse<T>, Orientation> selected_inverse(bool /*stays*/) {
    throw InvalidInput("only a Cholesky factor has a selected inverse");
  }
  /// Overwrites columns with L⁻ᴴ times them, where A = L Lᴴ.
  virtual void solve_adjoint_factor(std::vector<T>& /*columns*/) {
    throw InvalidInput("only a Cholesky factor gives samples");
  }
  /// Null unless it is a Cholesky factor in tiles.
  [[nodiscard]] virtual const TileMatrix<T>* triangle() const { return nullptr; }
  /// For saving. It refers to this.
  [[nodiscard]] virtual FactorContents contents() {
    throw InvalidInput("only the factor of a direct method can be saved");
  }
  /// Null unless they were found for the factor.
  [[nodiscard]] virtual const Equilibration* weights() const {
    return found_weights ? &*found_weights : nullptr;
  }

  std::optional<Equilibration> found_weights;
};

/// `measure` is of a.
template <class T>
std::unique_ptr<Factor<T>> factor_by(const Attempt& attempt, const Problem& problem, const Tiled<T>& a,
                                     const RowMeasure& measure);
/// Only one in low precision needs a.
template <class T>
std::unique_ptr<Factor<T>> loaded_factor(const SavedSolver& saved, const Problem& problem,
                                         const std::optional<Tiled<T>>& a);
/// By Cholesky, or by LU with pivoting.
template <class T>
std::unique_ptr<Factor<T>> factor_by(const Attempt& attempt, const SmallMatrix<T>& a);

/// Those with which the attempt's LU scales a matrix of order n, before any random ones.
template <class T>
Equilibration weights_for_lu(const Attempt& attempt, const RowMeasure& measure, Index n) {
  return attempt.weights ? *attempt.weights : equilibration_by<T>(measure, n, n);
}
Equilibration randomly_scaled(Equilibration weights, double least);

}  // namespace tegula::detail
