#pragma once

#include "tests/support/catch.hpp"
#include "tests/support/grid.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/structured.hpp"
#include "tiles/fronts/front_forms.hpp"

namespace tegula::test {

template <class T>
bool is_in_fronts(const Factorization<T>& factor) {
  return detail::fronts_of(factor.factor()) != nullptr;
}

/// Small integers, which all types hold exactly.
template <class T>
std::vector<T> known_answers(Index count) {
  std::vector<T> x(count);
  for (Index k = 0; k < count; ++k)
    x[k] = rounded<T>({static_cast<long double>(k % 7 - 3), static_cast<long double>(k % 3)});
  return x;
}

/// Checks all that a factor in fronts gives, for a grid that `a` holds.
template <class T>
void check_grid(Runtime& runtime, const GridLaplacian<T>& grid, const TileMatrix<T>& a) {
  const double logarithm = grid.log_determinant();
  CHECK(std::abs(log_determinant(a).get() - logarithm) <= error_bound<T> * logarithm);
  Cholesky<T> factor = cholesky(a);
  CHECK(is_in_fronts(factor));
  CHECK(std::abs(factor.log_determinant().get() - logarithm) <= error_bound<T> * logarithm);
  for (const Index columns : {1, 6}) {
    const std::vector<T> x = known_answers<T>(grid.n * columns);
    std::vector<T> b = grid.times(x);
    auto sides = TileMatrix<T>::view(runtime, b.data(), grid.n, columns, grid.n, {.tile = 2048});
    factor.solve(sides);
    sides.wait();
    CHECK(distance(b, x) <= 10 * error_bound<T>);
  }
  const SelectedInverse<T> inverse = selected_inverse(std::move(factor));
  const std::vector<T> diagonal = inverse.diagonal();
  for (const Index v : {Index{0}, grid.n / 3, grid.n / 2 + 1})
    CHECK(std::abs(Exact(diagonal[v]) - Exact(grid.inverse_at(v))) <= error_bound<T>);
  // Each row of A, times that column of its inverse, is 1.
  const std::vector<T> entries = inverse.entries(grid.pattern());
  std::vector<T> sums(grid.n);
  for (std::size_t k = 0; k < entries.size(); ++k) {
    const Exact term = Exact(grid.values[k]) * std::conj(Exact(entries[k]));
    sums[grid.rows[k]] += rounded<T>(term);
    if (grid.rows[k] != grid.columns[k]) sums[grid.columns[k]] += rounded<T>(std::conj(term));
  }
  CHECK(distance(sums, std::vector<T>(grid.n, 1)) <= error_bound<T>);
}

template <class T>
void check_grid(Runtime& runtime, std::array<Index, 3> sides, Index tile = 0,
                Ordering ordering = Ordering::nested) {
  CAPTURE(sides[0], sides[1], sides[2], tile, ordering);
  const GridLaplacian<T> grid(sides);
  check_grid(runtime, grid,
             TileMatrix<T>::sparse(
                 SparseAnalysis(runtime, grid.pattern(), {Structure::hermitian_lower, tile}, ordering),
                 grid.values));
}

}  // namespace tegula::test
