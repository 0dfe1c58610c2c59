#include <fstream>
#include <sstream>

#include "tests/support/files.hpp"
#include "tests/support/fronts.hpp"
#include "tests/support/solving.hpp"

namespace tegula::test {
namespace {

std::vector<std::pair<const char*, Shape>> awkward_shapes(Index n) {
  return {
      {"diagonal", [](Index /*i*/, Index /*j*/) { return false; }},
      {"forest", [](Index i, Index j) { return i / 13 == j / 13 && j % 13 == (i % 13 - 1) / 2; }},
      {"star", [](Index /*i*/, Index j) { return j == 0; }},
      {"dense rows", with_arrow(random_shape(60, 2), n - 6)},
      {"leaves on a clique", [](Index i, Index j) { return i < 20 || (j < 20 && (i * 7 + j * j) % 6 == 0); }},
      {"one front", [](Index /*i*/, Index /*j*/) { return true; }},
      {"nodes of three rows", [](Index i, Index j) { return i / 3 - j / 3 <= 1 || i / 3 - j / 3 == 5; }}};
}

template <class T>
Dense all_entries_of(const TileMatrix<T>& a) {
  std::vector<Index> rows;
  std::vector<Index> columns;
  for (Index k = 0; k < a.rows() * a.rows(); ++k) {
    rows.push_back(k % a.rows());
    columns.push_back(k / a.rows());
  }
  return dense_of(a.entries({SparseFormat::coordinate, a.rows(), a.rows(), rows, columns}), a.rows(),
                  a.rows(), a.rows());
}

template <class T>
void check_against_dense(const Dense& a, const Layout& layout, Ordering ordering) {
  CAPTURE(layout.tile, layout.structure, ordering);
  const Index n = a.rows();
  const TileMatrix<T> given = as_sparse<T>(a, layout, ordering);
  Cholesky<T> factor = cholesky(given);
  REQUIRE(is_in_fronts(factor));
  check_factorization(factor, a, layout.tile == 0 ? 1 : 5, 32);
  CHECK(std::abs(log_determinant(given).get() - log_determinant_of(a)) <= n * error_bound<T>);

  const bool is_lower = layout.structure == Structure::hermitian_lower;
  const Dense l = applied(is_lower ? Op::none : Op::adjoint, all_entries_of(factor.factor()));
  CHECK(distance(l * applied(Op::adjoint, l), a) <= error_bound<T> * norm_of(a, Norm::max));
  const Dense noise = random_matrix(n, 2, complex_type<T>, 4);
  TileMatrix<T> samples = tiled<T>(shared_runtime(), noise, {});
  factor.solve_adjoint_factor(samples);
  CHECK(distance(applied(Op::adjoint, l) * dense_of(samples), noise) <= error_bound<T>);

  const Coordinates places(a, Structure::general);
  const std::vector<T> entries = selected_inverse(std::move(factor)).entries(places.pattern());
  CHECK(distance(entries, places.values_in<T>(inverse_of(a))) <= error_bound<T>);
}

}  // namespace

TEGULA_SCALAR_TEST("fronts agree with a dense factor on random patterns") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    CAPTURE(seed);
    check_against_dense<TestType>(
        shaped(40 + 9 * seed, random_shape(10 + 8 * seed, seed), complex_type<TestType>, seed),
        {seed % 2 == 0 ? Structure::hermitian_lower : Structure::hermitian_upper, Index{2} * seed},
        seed < 2 ? Ordering::amd : Ordering::nested);
  }
}

TEST_CASE("fronts agree with a dense factor on awkward patterns") {
  constexpr Index n = 66;
  for (const auto& [name, shape] : awkward_shapes(n)) {
    INFO(name);
    check_against_dense<double>(shuffled(shaped(n, shape, false, 1), 1), {Structure::hermitian_lower},
                                Ordering::nested);
    check_against_dense<ComplexDouble>(shaped(n, shape, true, 2), {Structure::hermitian_upper, 7},
                                       Ordering::amd);
  }
  check_against_dense<double>(shaped(1, band_shape(0), false, 1), {Structure::hermitian_lower},
                              Ordering::nested);
}

TEGULA_SCALAR_TEST("fronts give a grid's determinant, answers and inverse") {
  check_grid<TestType>(shared_runtime(), {13, 14, 15});
  check_grid<TestType>(shared_runtime(), {9, 10, 11}, 40);
}

TEST_CASE("fronts serve grids that make many tasks", "[long]") {
  check_grid<double>(shared_runtime(), {190, 200, 1}, 0, Ordering::automatic);
  check_grid<double>(shared_runtime(), {23, 24, 25}, 0, Ordering::automatic);
  check_grid<double>(shared_runtime(), {40, 40, 1}, 8, Ordering::amd);
}

// They are METIS's examples, in the current folder. The figures are CHOLMOD's.
TEST_CASE("fronts serve the Laplacians of two unstructured meshes, plus the identity", "[.meshes]") {
  const auto [name, logarithm] = GENERATE(table<std::string, double>(
      {{"copter2.graph", 139492.80377883613}, {"mdual.graph", 388576.41527844655}}));
  std::ifstream file(name);
  std::vector<Index> pointers{0};
  std::vector<Index> columns;
  std::vector<double> values;
  std::string line;
  std::getline(file, line);
  const Index n = std::stol(line);
  for (Index row = 0; row < n && std::getline(file, line); ++row) {
    std::istringstream neighbours(line);
    for (Index column = 0; neighbours >> column;) columns.push_back(column - 1);
    values.resize(columns.size(), -1);
    columns.push_back(row);
    values.push_back(static_cast<double>(std::ssize(columns) - pointers.back()));
    pointers.push_back(std::ssize(columns));
  }
  const std::vector<double> answers = known_answers<double>(n);
  std::vector<double> b(n);
  for (Index row = 0; row < n; ++row) {
    for (Index k = pointers[row]; k < pointers[row + 1]; ++k) b[row] += values[k] * answers[columns[k]];
  }
  shared_runtime();
  Solver<double> solver(
      Matrix<double>::sparse({SparseFormat::compressed_rows, n, n, pointers, columns}, values.data()));
  std::vector<double> x;
  CHECK(solver.solve(b, x).refinement_steps == 0);
  CHECK(distance(x, answers) < 1e-13);
  CHECK(std::abs(solver.log_determinant() / logarithm - 1) < 1e-12);
}

TEST_CASE("fronts add up repeats, keep explicit zeros, and take any part of the list on each rank") {
  Runtime& runtime = shared_runtime();
  const GridLaplacian<ComplexDouble> grid({12, 11, 2});
  for (const bool dealt : {false, true}) {
    std::vector<Index> rows;
    std::vector<Index> columns;
    std::vector<ComplexDouble> values;
    Index count = 0;
    const auto add = [&](Index i, Index j, ComplexDouble value) {
      if (dealt && count++ % runtime.ranks() != runtime.rank()) return;
      rows.push_back(i);
      columns.push_back(j);
      values.push_back(value);
    };
    for (const double part : {0.25, 0.75}) {
      for (std::size_t k = 0; k < grid.rows.size(); ++k)
        add(grid.rows[k], grid.columns[k], part * grid.values[k]);
    }
    add(grid.n - 1, 0, 0);
    // The other triangle is ignored.
    add(0, 1, 99);
    const SparseAnalysis analysis(runtime,
                                  {SparseFormat::coordinate, grid.n, grid.n, rows, columns, 0, dealt},
                                  {Structure::hermitian_lower, 8}, Ordering::nested);
    const auto a = TileMatrix<ComplexDouble>::sparse(analysis, values.data(), std::ssize(values));
    check_grid(runtime, grid, a);
    const std::vector<Index> first{0};
    const std::vector<Index> last{grid.n - 1};
    CHECK(std::abs(selected_inverse(cholesky(a))
                       .entries({SparseFormat::coordinate, grid.n, grid.n, first, last})[0]) > 0);
    CHECK(std::abs(ldl(a, Op::adjoint).log_determinant().get() - grid.log_determinant()) < 1e-10);
  }
}

TEST_CASE("an entry whose transposed one is missing is refused, in the fronts' pattern or outside it") {
  GridLaplacian<double> grid({20, 20, 1});
  for (const Index column : {21, 399}) {
    std::vector<Index> rows = grid.rows;
    std::vector<Index> columns = grid.columns;
    rows.push_back(0);
    columns.push_back(column);
    CHECK_FAILS(InvalidInput,
                SparseAnalysis(shared_runtime(), {SparseFormat::coordinate, 400, 400, rows, columns},
                               {Structure::hermitian_lower}, Ordering::amd),
                "entry 1161 is at (1, " + std::to_string(column + 1));
  }
}

TEST_CASE("a bad pivot in a small or a large front is named in the user's numbering") {
  const GridLaplacian<double> grid({9, 9, 9});
  const Index tile = GENERATE(0, 16);
  const SparseAnalysis analysis(shared_runtime(), grid.pattern(), {Structure::hermitian_lower, tile},
                                Ordering::nested);
  const auto spoilt = [&](Index row, double pivot) {
    std::vector<double> values = grid.values;
    for (std::size_t k = 0; k < values.size(); ++k)
      values[k] = grid.rows[k] == row && grid.columns[k] == row ? pivot : values[k];
    return TileMatrix<double>::sparse(analysis, values);
  };
  const detail::FrontPlan& plan = detail::for_fronts(spoilt(0, 1))->plan();
  const detail::Order& order = plan.tree().order;
  CHECK(!plan.parts()[plan.site(0).part].is_large);
  CHECK(plan.parts().back().is_large == (tile > 0));
  const auto row_named_by = [](Future<double> result) {
    try {
      static_cast<void>(result.get());
    } catch (const NotPositiveDefinite& failure) {
      return failure.row();
    }
    return Index{-1};
  };
  for (const Index place : {Index{0}, grid.n / 2, grid.n - 20, grid.n - 1}) {
    for (const double pivot : {-1.0, std::nan(""), HUGE_VAL}) {
      CAPTURE(tile, place, pivot);
      CHECK(row_named_by(cholesky(spoilt(order[place], pivot)).log_determinant()) == order[place]);
    }
    CHECK(row_named_by(log_determinant(spoilt(order[place], 0))) == order[place]);
  }
  std::vector<double> b(grid.n, 1);
  auto x = TileMatrix<double>::view(shared_runtime(), b.data(), grid.n, 1, grid.n);
  cholesky(spoilt(5, -1)).solve(x);
  CHECK_THROWS_AS(x.wait(), NotPositiveDefinite);
}

TEST_CASE("fronts that keep no factor find a singular matrix") {
  GridLaplacian<double> grid({30, 30, 1});
  // Its least eigenvalue becomes about 1e-15.
  const double diagonal = 4 * std::cos(std::numbers::pi / 31) + 2e-15;
  std::ranges::replace(grid.values, 7.0, diagonal);
  const SparseAnalysis analysis(shared_runtime(), grid.pattern(),
                                {Structure::hermitian_lower, GENERATE(0, 8)}, Ordering::nested);
  CHECK_THROWS_AS(log_determinant(TileMatrix<double>::sparse(analysis, grid.values)).get(), NumericalFailure);
}

TEST_CASE("a matrix for fronts, and its factor, serve the calls that need tiles") {
  Runtime& runtime = shared_runtime();
  const Dense a = shaped(50, random_shape(12, 3), true, 3);
  const Structure structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const auto given = as_sparse<ComplexDouble>(a, {structure}, Ordering::nested);
  given.wait();
  CHECK(distance(all_entries_of(given), a) == 0);
  check_factorization(lu(given), a, 1, 0);

  const Cholesky<ComplexDouble> factor = cholesky(given);
  const Dense b = random_matrix(50, 2, true, 1);
  auto x = tiled<ComplexDouble>(runtime, b, {});
  const bool is_lower = structure == Structure::hermitian_lower;
  for (const Op op : {is_lower ? Op::none : Op::adjoint, is_lower ? Op::adjoint : Op::none})
    triangular_solve(Side::left, op, factor.factor(), x);
  CHECK(backward_error_of(a, dense_of(x), b) <= error_bound<double>);
  CHECK(distance(with_structure(structure, dense_of(inverse(cholesky(given)))), inverse_of(a)) <=
        error_bound<double>);
  CHECK_FAILS(InvalidInput, dense_of(factor.factor()), "not triangular in your numbering");
}

TEST_CASE("solves with one view follow each other, and the view's own tiles follow them") {
  Runtime& runtime = shared_runtime();
  const GridLaplacian<double> grid({40, 30, 8});
  const Cholesky<double> factor =
      cholesky(TileMatrix<double>::sparse(SparseAnalysis(runtime, grid.pattern()), grid.values));
  const std::vector<double> x = known_answers<double>(grid.n);
  std::vector<double> b = grid.times(grid.times(grid.times(x)));
  auto view = TileMatrix<double>::view(runtime, b.data(), grid.n, 1, grid.n);
  factor.solve(view);
  factor.solve(view);
  const TileMatrix<double> between = copy(view);
  factor.solve(view);
  view.wait();
  CHECK(distance(b, x) < 1e-11);
  between.copy_to(b.data(), grid.n);
  CHECK(distance(b, grid.times(x)) < 1e-11);
}

TEST_CASE("fronts go through the scratch folder, or are refused without one") {
  stop_shared_runtime();
  const Scratch scratch;
  RuntimeOptions options = test_options();
  options.workers_per_gpu = 1;
  options.host_memory = options.gpu_memory = 3 << 20U;
  {
    Runtime runtime(options);
    const GridLaplacian<double> grid({24, 24, 24});
    CHECK_FAILS(OutOfResources,
                cholesky(TileMatrix<double>::sparse(
                    SparseAnalysis(runtime, grid.pattern(), {Structure::hermitian_lower}, Ordering::nested),
                    grid.values)),
                "a scratch folder would add room");
  }
  options.scratch = scratch.path("");
  Runtime runtime(options);
  check_grid<double>(runtime, {17, 17, 17});
}

}  // namespace tegula::test
