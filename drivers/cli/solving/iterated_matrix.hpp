#pragma once

#include "drivers/cli/solving/given_matrix.hpp"

namespace tegula::detail {

/// A file's matrix in ELL, with the method and the preconditioner that solve with it.
template <class T>
class IteratedMatrix {
 public:
  struct Run {
    Convergence convergence;
    /// Why it fell short, if it did.
    std::optional<NotConverged> stop;
  };

  /// With weights it iterates on R A, or for the adjoint on C Aᴴ. They must outlive it. Without, it
  /// centres the rows' sizes, which are their largest entries.
  IteratedMatrix(Runtime& runtime, const FileMatrix& file, Krylov method, Preconditioner preconditioner,
                 Index tile, const Equilibration* weights, const std::vector<double>& row_sizes);

  [[nodiscard]] const Choice& choice() const { return choice_; }
  /// As `iterate`, for A or its adjoint, and vectors that every rank holds whole. It holds one of the two
  /// matrices at a time.
  Run solve(const std::vector<T>& b, std::vector<T>& x, Op op, const IterativeOptions& options);
  /// Overwrites each column with an answer that meets the tolerance in rows with these weights, even where
  /// rounding keeps the residual of any x in double above it. Only a part along a null vector is then left.
  void solve_approximately(std::vector<T>& columns, Op op, const std::vector<double>& row_weights,
                           const IterativeOptions& options);

 private:
  void pack(Op op);
  [[nodiscard]] double weight_of(Index row) const;

  Runtime& runtime_;
  const FileMatrix& file_;
  Krylov method_;
  Preconditioner kind_;
  Index tile_;
  const Equilibration* weights_;
  /// Without weights: a power of two that keeps inner products in range.
  double scale_ = 1;
  Choice choice_;
  Op op_ = Op::none;
  std::optional<EllMatrix<T>> packed_;
  std::optional<LinearOperator<T>> preconditioner_;
};

}  // namespace tegula::detail
