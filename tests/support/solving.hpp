#pragma once

#include "tests/support/catch.hpp"
#include "tests/support/general.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {

/// Checks the solves with a, aᵀ and aᴴ, and the determinant.
template <class T>
void check_factorization(const Factorization<T>& factor, const Dense& a, Index sides, Index tile) {
  const Dense b = random_matrix(a.rows(), sides, complex_type<T>, 9);
  std::vector<std::pair<Op, TileMatrix<T>>> answers;
  for (const Op op : {Op::none, Op::transpose, Op::adjoint})
    factor.solve(answers.emplace_back(op, tiled<T>(shared_runtime(), b, {.tile = tile})).second, op);
  for (const auto& [op, x] : answers) {
    CAPTURE(op);
    CHECK(backward_error_of(applied(op, a), dense_of(x), b) <= error_bound<T>);
  }
  const Eliminated reference(a);
  const double allowed = error_bound<T> * (static_cast<double>(a.rows()) +
                                           norm_of(a, Norm::one) * norm_of(reference.inverse(), Norm::one));
  CHECK(std::abs(factor.log_determinant().get() - reference.log_determinant()) <= allowed);
  CHECK(std::abs(Exact(factor.sign().get()) - reference.sign()) <= std::min(allowed, 0.5));
}

template <class T>
TileMatrix<T> as_sparse(const Dense& a, const Layout& layout, Ordering ordering,
                        Pivoting pivoting = Pivoting::partial) {
  const Coordinates places(a, layout.structure);
  return TileMatrix<T>::sparse(SparseAnalysis(shared_runtime(), places.pattern(), layout, ordering, pivoting),
                               places.values_in<T>(a));
}

}  // namespace tegula::test
