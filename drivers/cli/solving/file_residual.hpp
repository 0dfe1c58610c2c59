#pragma once

// A file's matrix as the judge of answers, by one pass over its entries and with no tiles.

#include <algorithm>
#include <vector>

#include "core/mpi/communicator.hpp"
#include "io/matrix/file_matrix.hpp"
#include "solvers/checked/host_matrix.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

/// b − A x or b − Aᴴ x, for columns that follow each other. Each rank takes its part of A.
template <class T>
std::vector<T> residual_by_entries(const FileMatrix& a, const Communicator& ranks, const std::vector<T>& x,
                                   std::vector<T> b, Op op = Op::none) {
  // A dense row's sum would gather more rounding than the check allows.
  using Wide = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;
  constexpr Index entries_at_once = 1 << 18;
  const Index n = a.rows;
  for (Index top = 0, length = 0; top < std::ssize(b); top += length) {
    length = std::min(std::ssize(b) - top, std::max<Index>(1, entries_at_once / n) * n);
    std::vector<Wide> r;
    ranks.together([&] {
      r.resize(length);
      if (ranks.rank() == 0) std::copy_n(b.begin() + top, length, r.begin());
      a.for_each_entry([&](Index i, Index j, Complex value) {
        if (op == Op::adjoint) std::tie(i, j, value) = std::tuple{j, i, std::conj(value)};
        for (Index k = 0; k < length; k += n) r[k + i] -= Wide{narrowed<T>(value)} * Wide{x[top + k + j]};
      });
    });
    ranks.sum(std::span(reinterpret_cast<long double*>(r.data()), r.size() * parts_in<T>));
    std::ranges::transform(r, b.begin() + top, [](Wide entry) { return static_cast<T>(entry); });
  }
  return b;
}

/// It joins by sums or maxima, and refers to both arguments.
RowMeasure measure_by_entries(const FileMatrix& a, const Communicator& ranks);

template <class T>
HostMatrix<T> host_matrix_by_entries(const FileMatrix& a, const Communicator& ranks, bool hermitian) {
  return {a.rows, hermitian, measure_by_entries(a, ranks),
          [&a, &ranks](const std::vector<T>& x, std::vector<T> b) {
            return residual_by_entries(a, ranks, x, std::move(b));
          }};
}

/// For a Hermitian matrix with no zero there.
Equilibration unit_diagonal_weights(const FileMatrix& a);

/// Takes A times a vector of ones, as the right-hand side where the user gave none.
template <class T>
std::vector<T> checked_row_sums(std::vector<T> sums) {
  if (!std::ranges::all_of(sums, [](T sum) { return std::isfinite(std::abs(sum)); }))
    throw NumericalFailure("A times a vector of ones overflows; scale the matrix");
  return sums;
}

}  // namespace tegula::detail
