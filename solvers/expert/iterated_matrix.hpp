#pragma once

#include "solvers/expert/attempt.hpp"
#include "solvers/given/sparse_matrix.hpp"
#include "tegula/ell_matrix.hpp"
#include "tegula/report.hpp"

namespace tegula::detail {

/// A sparse matrix in ELL, with the method and the preconditioner that solve with it.
template <class T>
class IteratedMatrix {
 public:
  struct Run {
    Convergence convergence;
    /// Why it fell short, if it did.
    std::optional<NotConverged> stop;
  };

  /// A stands for op(given) here. With weights it iterates on R A, or for the adjoint on C Aᴴ. They must
  /// outlive it. Without, it centres the rows' sizes, which are their largest entries.
  IteratedMatrix(const SparseMatrix<T>& given, Op op, Krylov method, const Problem& problem,
                 const Equilibration* weights, const std::vector<double>& row_sizes);

  /// Gives it the size of the blocks.
  void describe(Report& report) const;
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

  [[nodiscard]] Op of_given(Op op) const { return op == given_op_ ? Op::none : Op::adjoint; }

  const SparseMatrix<T>& given_;
  Op given_op_;
  Krylov method_;
  const Problem& problem_;
  const Equilibration* weights_;
  /// Without weights: a power of two that keeps inner products in range.
  double scale_ = 1;
  Op op_ = Op::none;
  std::optional<EllMatrix<T>> packed_;
  std::optional<LinearOperator<T>> preconditioner_;
};

}  // namespace tegula::detail
