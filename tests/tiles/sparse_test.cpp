// How band, block and sparse matrices are given, analysed and refused.

#include <algorithm>
#include <fstream>
#include <numeric>
#include <random>

#include "core/machine/machine.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/structured.hpp"

namespace tegula::test {
namespace {

using Matrix = TileMatrix<double>;
using Narrow = std::vector<std::int32_t>;

/// A pattern too large to hold densely.
struct Places {
  Index n = 0;
  std::vector<Index> rows = {};
  std::vector<Index> columns = {};

  void add(Index i, Index j) {
    rows.push_back(std::max(i, j));
    columns.push_back(std::min(i, j));
  }
  [[nodiscard]] SparseAnalysis analysed(Index tile, Ordering ordering = Ordering::automatic) const {
    return {shared_runtime(),
            {SparseFormat::coordinate, n, n, rows, columns},
            {Structure::hermitian_lower, tile},
            ordering};
  }
};

Places shuffled_arrowhead(Index n, Index half_bandwidth, Index arrow) {
  std::vector<Index> names(n);
  std::iota(names.begin(), names.end(), 0);
  std::shuffle(names.begin(), names.end(), std::mt19937(1));
  Places places{n};
  for (Index i = 0; i < n; ++i) {
    for (Index j = i < n - arrow ? std::max<Index>(0, i - half_bandwidth) : 0; j <= i; ++j)
      places.add(names[i], names[j]);
  }
  return places;
}

}  // namespace

TEST_CASE("every format and base gives the same matrix, with duplicates added and zeros kept") {
  const Narrow all_rows{0, 1, 2, 0, 1, 2, 0, 1, 2};
  const Narrow all_columns{0, 0, 0, 1, 1, 1, 2, 2, 2};
  const auto check_gives = [&](SparseFormat format, const Narrow& rows, const Narrow& columns, int base,
                               std::vector<double> values) {
    const SparseAnalysis analysis(shared_runtime(), {format, 3, 3, rows, columns, base},
                                  {Structure::hermitian_lower, 1}, Ordering::amd);
    const Matrix a = Matrix::sparse(analysis, std::move(values));
    CHECK(a.entries({SparseFormat::coordinate, 3, 3, all_rows, all_columns}) ==
          std::vector<double>{4, 0, 1, 0, 5, 0, 1, 0, 6});
  };
  check_gives(SparseFormat::coordinate, {2, 0, 1, 2, 2, 1}, {0, 0, 1, 2, 0, 0}, 0, {0.25, 4, 5, 6, 0.75, 0});
  check_gives(SparseFormat::compressed_columns, {3, 1, 2, 3}, {1, 3, 4, 5}, 1, {1, 4, 5, 6});
  check_gives(SparseFormat::compressed_rows, {0, 2, 3, 5}, {0, 2, 1, 0, 2}, 0, {4, 99, 5, 1, 6});
}

TEST_CASE("malformed patterns name their place") {
  const auto fails = [](SparseFormat format, const Narrow& rows, const Narrow& columns, int base,
                        const std::string& cause) {
    CHECK_FAILS(InvalidInput, SparseAnalysis(shared_runtime(), {format, 2, 2, rows, columns, base}), cause);
  };
  fails(SparseFormat::coordinate, {0, 2}, {0, 1}, 0, "row index of entry 2 is 2, but must be from 0 to 1");
  fails(SparseFormat::coordinate, {1, 2}, {1, 0}, 1, "column index of entry 2 is 0");
  fails(SparseFormat::coordinate, {0, 1}, {0}, 0, "2 row indices, but 1 column");
  fails(SparseFormat::coordinate, {0, 0}, {0, 1}, 0, "entry 2 is at (1, 2), outside the triangle");
  fails(SparseFormat::coordinate, {0}, {0}, 2, "count from 0 or 1");
  fails(SparseFormat::compressed_rows, {1, 1, 2}, {0, 1}, 0, "row pointer 1 is 1, but must be 0");
  fails(SparseFormat::compressed_rows, {0, 3, 2}, {0, 1}, 0, "row pointer 2 is 3");
  fails(SparseFormat::compressed_columns, {0, 1}, {0, 1, 1}, 0, "column pointer 3 is 1, but must be 2");
  fails(SparseFormat::compressed_columns, {0, 1}, {0, 2}, 0, "there are 2 column pointers");
  const Narrow diagonal{0, 1};
  CHECK_FAILS(InvalidInput,
              SparseAnalysis(shared_runtime(), {SparseFormat::coordinate, 3, 2, diagonal, diagonal}),
              "not square");
  CHECK_FAILS(InvalidInput,
              Matrix::sparse({shared_runtime(), {SparseFormat::coordinate, 2, 2, diagonal, diagonal}}, {1}),
              "1 values, but the pattern has 2");
}

TEST_CASE("malformed bands and blocks are named") {
  Runtime& runtime = shared_runtime();
  const std::vector<double> array(16);
  const double* data = array.data();
  CHECK_FAILS(InvalidInput, Matrix::band(runtime, data, 4, 2, 2), "half-bandwidth");
  CHECK_FAILS(InvalidInput, Matrix::band(runtime, data, -1, 0, 1), "-1 x -1");
  CHECK_FAILS(InvalidInput, Matrix::band(runtime, nullptr, 4, 1, 2), "null pointer");
  CHECK_FAILS(InvalidInput, Matrix::band(runtime, data, 4, 1, 2, {Structure::general}),
              "half the leading dimension");
  CHECK_FAILS(InvalidInput, Matrix::band(runtime, data, 4, 1, 2, {Structure::hermitian_lower}, Ordering::amd),
              "from both ends");
  CHECK_FAILS(InvalidInput, Matrix::blocks(runtime, 4, {{0, 0, data, 2, 2, 2}, {3, 2, data, 2, 2, 2}}),
              "block 2: 2 x 2 entries");
  CHECK_FAILS(InvalidInput, Matrix::blocks(runtime, 4, {{0, 2, data, 2, 2, 2}}),
              "block 1: it is wholly outside");
  CHECK_FAILS(InvalidInput, Matrix::blocks(runtime, 4, {{0, 0, data, 3, 3, 3}, {2, 2, data, 2, 2, 2}}),
              "blocks 1 and 2 overlap");
}

TEST_CASE("the analysis finds a band and an arrow in a shuffled matrix") {
  constexpr Index n = 4000;
  constexpr Index tile = 16;
  const Places places = shuffled_arrowhead(n, 9, 3);
  // Two tiles in each column, and the arrow's three rows.
  for (const Ordering ordering : {Ordering::rcm, Ordering::both_ends})
    CHECK(places.analysed(tile, ordering).factor_entries() <= n * (2 * tile + 3));
  CHECK(places.analysed(tile).factor_entries() <= n * 4 * tile);
  CHECK(places.analysed(tile, Ordering::natural).factor_entries() > n * n / 4);
}

TEST_CASE("a tree of cycles, which no band suits, is ordered by minimum degree") {
  Places tree{8191};
  for (Index i = 0; i < tree.n; ++i) {
    tree.add(i, i);
    if (i > 0) tree.add(i, (i - 1) / 2);
    if (i > 1) tree.add(i, i - 1);
  }
  const SparseAnalysis analysis = tree.analysed(32);
  CHECK(analysis.ordering() == Ordering::amd);
  CHECK(analysis.flops() < tree.analysed(32, Ordering::rcm).flops() / 2);
}

TEST_CASE("a factor that cannot fit is refused with the bytes needed and available") {
  Places places{1'000'000};
  for (Index i = 0; i < places.n; i += 1000) places.add(i, 0);
  const SparseAnalysis analysis = places.analysed(1000, Ordering::natural);
  const Matrix a = Matrix::sparse(analysis, std::vector<double>(places.rows.size()));
  const std::string message = message_of<OutOfResources>([&] { cholesky(a); });
  CHECK_CONTAINS(message, "TB");
  CHECK_CONTAINS(message, "B is available");
}

TEST_CASE("a log-determinant alone holds only a few columns of tiles at a time", "[long]") {
  if (shared_runtime().ranks() > 1) return;
  stop_shared_runtime();
  Runtime runtime({.cpus = 2, .gpus = 0, .local = true});
  constexpr Index n = 500'000;
  constexpr Index tile = 128;
  std::vector<double> band;
  for (Index j = 0; j < n; ++j) band.insert(band.end(), {2, -1});
  std::ofstream("/proc/self/clear_refs") << "5";
  const double before = detail::kernel_figure("/proc/self/status", "VmHWM:");
  const double logarithm =
      log_determinant(Matrix::band(runtime, band.data(), n, 1, 2, {Structure::hermitian_lower, tile})).get();
  CHECK(std::abs(logarithm - std::log(n + 1)) < 1e-4);
  CHECK(detail::kernel_figure("/proc/self/status", "VmHWM:") - before < 0.5 * n * 2 * tile * sizeof(double));
}

}  // namespace tegula::test
