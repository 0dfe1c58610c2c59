#include <atomic>
#include <fstream>

#include "core/machine/machine.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reference.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula::test {

using detail::kernel_figure;

TEGULA_SCALAR_TEST("the stored entries come back, and no others are asked for or written") {
  using T = TestType;
  const auto structure =
      GENERATE(Structure::general, Structure::hermitian_lower, Structure::upper_triangular);
  const Index n = GENERATE(0, 1, 4, 13);
  const Dense a = random_matrix(n, n, complex_type<T>, 1);
  const Layout layout{.structure = structure, .tile = 5};
  const T filler = 77;
  const std::vector<T> source = array_of<T>(a, n + 3, structure, 55);
  const auto entry = [&](Index i, Index j) {
    if (!is_stored(structure, i, j)) throw std::logic_error("asked for an entry that is not stored");
    return rounded<T>(a(i, j));
  };
  const auto check = [&](const TileMatrix<T>& matrix, const Dense& expected) {
    std::vector<T> back((n + 2) * n, filler);
    matrix.copy_to(back.data(), n + 2);
    CHECK(back == array_of<T>(expected, n + 2, structure, filler));
  };
  check(TileMatrix<T>::generate(shared_runtime(), n, n, entry, layout), a);
  check(TileMatrix<T>::view(shared_runtime(), source.data(), n, n, n + 3, layout), a);
  check(copy(TileMatrix<T>::view(shared_runtime(), source.data(), n, n, n + 3, layout)), a);
  check(TileMatrix<T>::zeros(shared_runtime(), n, n, layout), Dense(n, n));
}

TEST_CASE("a view's array has the result after wait, and after the destructor, on every rank") {
  const Dense a = random_matrix(11, 7, false, 2);
  std::vector<double> array = array_of<double>(a, 12, Structure::general, 9);
  const auto term = tiled<double>(shared_runtime(), a, {.tile = 3});
  {
    auto view = TileMatrix<double>::view(shared_runtime(), array.data(), 11, 7, 12, {.tile = 3});
    add(term, view);
    view.wait();
    CHECK(array == array_of<double>(combined(2, a, 0, a), 12, Structure::general, 9));
    add(term, view);
  }
  CHECK(array == array_of<double>(combined(3, a, 0, a), 12, Structure::general, 9));
}

TEST_CASE("matrices can be destroyed with tasks in flight") {
  const Dense a = positive_definite(60, false, 3);
  const Dense b = random_matrix(60, 1, false, 4);
  for (int round = 0; round < 10; ++round) {
    std::vector<double> x = array_of<double>(b, 60);
    std::atomic<int> calls = 0;
    {
      auto view = TileMatrix<double>::view(shared_runtime(), x.data(), 60, 1, 60, {.tile = 7});
      cholesky(tiled<double>(shared_runtime(), a, {.tile = 7})).solve(view);
      cholesky(tiled<double>(shared_runtime(), a, {.tile = 7}));
      TileMatrix<double>::generate(shared_runtime(), 9, 9, [&](Index, Index) { return ++calls; },
                                   {.tile = 9});
    }
    CHECK(calls == (shared_runtime().rank() == 0 ? 81 : 0));
    CHECK(backward_error_of(a, dense_of(x, 60, 1, 60), b) <= 1e-14);
  }
}

TEST_CASE("tiles that no task uses take no memory, and a read-only matrix is never held whole", "[long]") {
  stop_shared_runtime();
  Runtime runtime({.cpus = 2, .gpus = 0, .local = true});
  constexpr Index n = 11'000;
  constexpr double bytes = n * n * sizeof(double);
  std::ofstream("/proc/self/clear_refs") << "5";
  const double before = kernel_figure("/proc/self/status", "VmHWM:");
  const auto untouched = TileMatrix<double>::zeros(runtime, n, n);
  const auto ones = [](Index, Index, const detail::RawBlock& block) {
    std::fill_n(reinterpret_cast<double*>(block.data), block.rows * block.columns, 1);
  };
  CHECK(norm(detail::matrix_from<double>(runtime, n, n, {},
                                         {.function = detail::by_blocks(ones), .read_only = true}),
             Norm::one)
            .get() == n);
  CHECK(kernel_figure("/proc/self/status", "VmHWM:") - before < bytes / 2);
}

TEST_CASE("a matrix that cannot fit is refused before anything is allocated") {
  using Matrix = TileMatrix<double>;
  constexpr Index huge = std::numeric_limits<Index>::max();
  CHECK_FAILS(OutOfResources, Matrix::zeros(shared_runtime(), 5'000'000, 5'000'000),
              "does not fit in memory");
  CHECK_FAILS(OutOfResources, Matrix::zeros(shared_runtime(), huge, huge), "does not fit in memory");
  CHECK_FAILS(OutOfResources, Matrix::zeros(shared_runtime(), huge, 0), "does not fit in memory");
  CHECK_FAILS(OutOfResources, Matrix::zeros(shared_runtime(), 30'000, 30'000, {.tile = 1}),
              "does not fit in memory");

  std::vector<Matrix> held;
  const auto hold = [&] { held.push_back(Matrix::zeros(shared_runtime(), 10'000, 10'000, {.tile = 2000})); };
  CHECK_FAILS(OutOfResources, while (held.size() < 100'000) hold(), "is available");
  held.clear();
  hold();
}

TEST_CASE("wrong arguments for a matrix are named") {
  using Matrix = TileMatrix<double>;
  Runtime& runtime = shared_runtime();
  std::vector<double> array(16);
  CHECK_FAILS(InvalidInput, Matrix::zeros(runtime, -1, 2), "cannot be -1 x 2");
  CHECK_FAILS(InvalidInput, Matrix::zeros(runtime, 3, 2, {.structure = Structure::hermitian_lower}),
              "must be square");
  CHECK_FAILS(InvalidInput, Matrix::zeros(runtime, 3, 3, {.tile = -1}), "tile size");
  CHECK_FAILS(InvalidInput, Matrix::zeros(runtime, 3, 3, {.grid = {5, 7}}), "5 x 7 grid");
  CHECK_FAILS(InvalidInput, Matrix::view(runtime, array.data(), 4, 4, 3), "leading dimension");
  CHECK_FAILS(InvalidInput, Matrix::view(runtime, static_cast<double*>(nullptr), 4, 4, 4), "null pointer");
  Matrix moved = Matrix::zeros(runtime, 4, 4);
  CHECK_FAILS(InvalidInput, moved.copy_to(array.data(), 2), "leading dimension");
  const Matrix taker = std::move(moved);
  CHECK_FAILS(InvalidInput, moved.wait(), "moved from");  // NOLINT(bugprone-use-after-move)
}

TEST_CASE("tiles are distributed block-cyclically over the squarest grid") {
  using detail::TileIndex;
  for (const auto& [ranks, rows] : {std::pair{1, 1}, {2, 1}, {4, 2}, {7, 1}, {12, 3}}) {
    CHECK(detail::squarest_grid(ranks).rows == rows);
    CHECK(detail::squarest_grid(ranks).columns == ranks / rows);
  }
  CHECK(detail::block_cyclic({2, 3})({TileIndex{3}, TileIndex{7}}) == 4);
}

}  // namespace tegula::test
