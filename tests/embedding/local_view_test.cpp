#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/structured.hpp"

namespace tegula::test {
namespace {

/// A rank's part of a matrix, found by distributing its rows and columns one by one.
template <class T>
struct LocalArray {
  LocalArray(const Dense& a, const BlockCyclic& cyclic, int rank) {
    const auto own = [](Index length, Index block, int places, int first, int place) {
      std::vector<Index> kept;
      for (Index k = 0; k < length; ++k) {
        if ((first + k / block) % places == place) kept.push_back(k);
      }
      return kept;
    };
    const auto [height, width] = cyclic.grid;
    rows = own(a.rows(), cyclic.block_rows, height, cyclic.first_row,
               cyclic.ranks_by_columns ? rank % height : rank / width);
    columns = own(a.columns(), cyclic.block_columns, width, cyclic.first_column,
                  cyclic.ranks_by_columns ? rank / height : rank % width);
    ld = std::ssize(rows) + 2;
    entries = part_of(a);
  }

  [[nodiscard]] std::vector<T> part_of(const Dense& a) const {
    std::vector<T> part(ld * columns.size(), T{9});
    for (Index j = 0; j < std::ssize(columns); ++j) {
      for (Index i = 0; i < std::ssize(rows); ++i) part[i + j * ld] = rounded<T>(a(rows[i], columns[j]));
    }
    return part;
  }

  std::vector<Index> rows;
  std::vector<Index> columns;
  Index ld = 0;
  std::vector<T> entries;
};

}  // namespace

TEMPLATE_TEST_CASE("ScaLAPACK's local arrays are factored and solved in place", "", double, ComplexFloat) {
  using T = TestType;
  Runtime& runtime = shared_runtime();
  std::mt19937 random(1);
  for (unsigned round = 0; round < 12; ++round) {
    int height = 1 + static_cast<int>(random() % runtime.ranks());
    while (runtime.ranks() % height != 0) --height;
    const Grid grid{height, runtime.ranks() / height};
    const Index block = round == 11 ? 260 : 3 + random() % 9;
    const Index n = round == 11 ? 300 : 4 + random() % 40;
    const BlockCyclic cyclic{block,
                             block,
                             grid,
                             static_cast<int>(random() % grid.rows),
                             static_cast<int>(random() % grid.columns),
                             round % 2 == 0};
    BlockCyclic for_b = cyclic;
    for_b.block_columns = 2;
    const Dense a = positive_definite(n, complex_type<T>, round);
    const Dense b = random_matrix(n, 3, complex_type<T>, round);
    LocalArray<T> own_a(a, cyclic, runtime.rank());
    LocalArray<T> own_b(b, for_b, runtime.rank());
    const auto factor = cholesky(TileMatrix<T>::local_view(runtime, own_a.entries.data(), n, n, own_a.ld,
                                                           cyclic, Structure::hermitian_lower));
    auto x = TileMatrix<T>::local_view(runtime, own_b.entries.data(), n, 3, own_b.ld, for_b);
    factor.solve(x);
    x.wait();
    factor.factor().wait();
    const Dense answer = dense_of(x);
    CHECK(backward_error_of(a, answer, b) <= error_bound<T>);
    CHECK(own_b.entries == own_b.part_of(answer));
    Dense expected = cholesky_of(a);
    for (Index j = 0; j < n; ++j) {
      for (Index i = 0; i < j; ++i) expected(i, j) = a(i, j);
    }
    CHECK(distance(own_a.entries, own_a.part_of(expected)) <= 10 * error_bound<T>);
  }
}

TEST_CASE("a wrong description of local arrays is refused on all ranks") {
  Runtime& runtime = shared_runtime();
  std::vector<double> array(64);
  const Grid grid{runtime.ranks(), 1};
  const auto view = [&](Index ld, const BlockCyclic& cyclic) {
    TileMatrix<double>::local_view(runtime, array.data(), 8, 8, ld, cyclic);
  };
  CHECK_FAILS(InvalidInput, view(8, {4, 4, {runtime.ranks(), 2}}), "does not match");
  CHECK_FAILS(InvalidInput, view(8, {4, 4}), "no first process");
  CHECK_FAILS(InvalidInput, view(8, {0, 4, grid}), "a block cannot be 0 x 4");
  CHECK_FAILS(InvalidInput, view(8, {4, 2, grid}), "square tiles");
  CHECK_FAILS(InvalidInput, view(8, {4, 4, grid, 0, 1}), "no first process");
  CHECK_FAILS(InvalidInput, view(3, {4, 4, grid}), "leading dimension");
}

}  // namespace tegula::test
