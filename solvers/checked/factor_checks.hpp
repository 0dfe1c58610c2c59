#pragma once

// A tile matrix and its factor, as the checks on the host take them.

#include "solvers/checked/host_matrix.hpp"
#include "solvers/checked/norm_estimate.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/arithmetic.hpp"
#include "tegula/factorization.hpp"
#include "tiles/matrix/recut.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula::detail {

template <class T>
HostMatrix<T> host_matrix_of(const Tiles<T>& a) {
  const auto residual = [a](std::vector<T> x, std::vector<T> b) {
    const Index n = a.rows().entries();
    TileMatrix<T> r = view_of_columns(a.context(), b, n, a.rows().largest_size());
    multiply(-1, as_matrix(a), view_of_columns(a.context(), x, n, a.rows().largest_size()), 1, r);
    r.wait();
    return b;
  };
  return {a.rows().entries(), is_hermitian(a.structure()), row_measure_of(a), residual};
}

/// For the matrix op(A), from what overwrites a tile matrix b with op(A)⁻¹ b.
template <class T>
HostSolve<T> host_solve_by(const auto& solve, const std::shared_ptr<Context>& context,
                           const MatrixShape& shape, Op op) {
  return [solve, context, shape, op](std::vector<T>& columns, Op further) {
    const Orientation seen = orientation_of<T>(op).then(orientation_of<T>(further));
    const auto conjugate_if_needed = [&] {
      if (seen.conjugates_only()) std::ranges::transform(columns, columns.begin(), conjugate<T>);
    };
    conjugate_if_needed();
    {
      TileMatrix<T> view = view_of_columns(context, columns, shape.rows, shape.tile);
      solve(view, !seen.transposed ? Op::none : seen.conjugated ? Op::adjoint : Op::transpose);
      view.wait();
    }
    conjugate_if_needed();
  };
}

template <class T>
HostSolve<T> host_solve_by(const auto& solve, const Tiles<T>& a, Op op) {
  return host_solve_by<T>(solve, a.context(), a.storage().shape(), op);
}

/// It refers to the factor.
template <class T>
HostSolve<T> host_solve_of(const Factorization<T>& factor, Op op = Op::none) {
  const Form<T>& form = form_of(factor.factor());
  return host_solve_by<T>([&factor](TileMatrix<T>& b, Op how) { factor.solve(b, how); }, form.context(),
                          form.shape(), op);
}

/// Waits until x has these entries.
template <class T>
void assign_whole(const Tiles<T>& x, std::vector<T> whole) {
  copy_across_cuts(input(view_of_columns(x.context(), whole, x.rows().entries(), 0)).storage(), x.storage());
  x.storage().wait();
}

}  // namespace tegula::detail
