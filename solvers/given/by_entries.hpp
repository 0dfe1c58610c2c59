#pragma once

// Passes over a matrix by its entries. `for_each_entry(visit)` calls `visit(row, column, value)` for this
// rank's part of them. Threads may share that work by whole rows of op(A).

#include <algorithm>
#include <vector>

#include "codelets/blas/blas.hpp"
#include "core/mpi/communicator.hpp"
#include "tegula/equilibration.hpp"

namespace tegula::detail {

/// b − A x or b − Aᴴ x, for columns of length n that follow each other. Without ranks it works alone.
template <class T>
std::vector<T> residual_by_entries(Index n, const auto& for_each_entry, const Communicator* ranks,
                                   const std::vector<T>& x, std::vector<T> b, Op op) {
  // A dense row's sum would gather more rounding than the check allows.
  using Wide = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;
  constexpr Index entries_at_once = 1 << 18;
  for (Index top = 0, length = 0; top < std::ssize(b); top += length) {
    length = std::min(std::ssize(b) - top, std::max<Index>(1, entries_at_once / n) * n);
    std::vector<Wide> r;
    const auto allocate = [&] { r.resize(length); };
    ranks == nullptr ? allocate() : ranks->together(allocate);
    if (ranks == nullptr || ranks->rank() == 0) std::copy_n(b.begin() + top, length, r.begin());
    for_each_entry([&](Index i, Index j, T value) {
      if (op == Op::adjoint) std::tie(i, j, value) = std::tuple{j, i, conjugate(value)};
      for (Index k = 0; k < length; k += n) r[k + i] -= plain_product<Wide>(value, x[top + k + j]);
    });
    if (ranks != nullptr)
      ranks->sum(std::span(reinterpret_cast<long double*>(r.data()), r.size() * parts_in<T>));
    std::ranges::transform(r, b.begin() + top, [](Wide entry) { return static_cast<T>(entry); });
  }
  return b;
}

/// As a RowMeasure, which joins by sums or maxima.
std::vector<double> measure_by_entries(Index n, const auto& for_each_entry, const Communicator& ranks,
                                       Join join, Op op, const Equilibration* weights) {
  std::vector<double> norms;
  ranks.together([&] { norms.resize(n); });
  for_each_entry([&](Index i, Index j, auto value) {
    const double size = std::abs(value);
    double& norm = norms[op == Op::none ? i : j];
    norm = joined(join, norm, weights == nullptr ? size : weights->rows[i] * size * weights->columns[j]);
  });
  join == Join::sum ? ranks.sum(norms) : ranks.maximum(norms);
  return norms;
}

}  // namespace tegula::detail
