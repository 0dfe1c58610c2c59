// From the pages on the library, methods, mixed precision, embedding and C.

#include <tegula/tegula.h>

#include <filesystem>

#include "tests/release/manual.hpp"
#include "tests/support/files.hpp"

namespace manual {

TEMPLATE_TEST_CASE("the manual's first solve", "", float, double, std::complex<float>, std::complex<double>) {
  std::vector<TestType> entries(a_data.begin(), a_data.end());
  std::vector<TestType> sides(b_data.begin(), b_data.end());
  tegula::Runtime runtime(on_a_core);
  auto a = tegula::TileMatrix<TestType>::view(runtime, entries.data(), 3, 3, 3,
                                              {tegula::Structure::hermitian_lower});
  auto b = tegula::TileMatrix<TestType>::view(runtime, sides.data(), 3, 1, 3);
  const auto factor = tegula::cholesky(std::move(a));
  factor.solve(b);
  CHECK(std::abs(factor.log_determinant().get() - std::log(56)) < 1e-5);
  b.wait();
  CHECK(std::abs(sides[2] - TestType(3)) < 1e-5);
}

TEST_CASE("the manual's runtime, with its options, a trace and a callback") {
  const tegula::test::Scratch scratch;
  tegula::Runtime runtime({.cpus = 1,
                           .gpus = 0,
                           .workers_per_gpu = std::nullopt,
                           .scheduler = "lws",
                           .priorities = false,
                           .host_memory = 100'000'000,
                           .gpu_memory = std::nullopt,
                           .scratch = scratch.path(""),
                           .local = true,
                           .communicator = std::nullopt,
                           .attach = false,
                           .scheduling_context = std::nullopt});
  CHECK(std::vector{runtime.rank(), runtime.ranks(), runtime.cpus(), runtime.gpus()} ==
        std::vector{0, 1, 1, 0});
  tegula::TraceRecorder recorder(runtime, scratch.path("trace.json"));
  const tegula::StreamScope scope(nullptr);
  const auto a = Matrix::generate(runtime, 3, 3, [](Index i, Index j) { return a_data[i + 3 * j]; },
                                  {.structure = tegula::Structure::hermitian_upper,
                                   .tile = 2,
                                   .owner = [](Index /*row*/, Index /*column*/) { return 0; }});
  auto half = tegula::log_determinant(a).then([](tegula::Future<double> logdet) { return logdet.get() / 2; });
  CHECK(is_near(half.get(), std::log(56) / 2));
  CHECK(half.ready());
  a.completion().get();
  recorder.finish();
  CHECK(std::filesystem::exists(scratch.path("trace.json")));

  Values local = a_data;
  const tegula::BlockCyclic cyclic{.block_rows = 2,
                                   .block_columns = 2,
                                   .grid = {1, 1},
                                   .first_row = 0,
                                   .first_column = 0,
                                   .ranks_by_columns = false};
  CHECK(solves(runtime, tegula::lu(Matrix::local_view(runtime, local.data(), 3, 3, 3, cyclic,
                                                      tegula::Structure::general))));

  // These are for an attached runtime, which examples/starpu_application.cpp has.
  const std::vector<tegula::TileHandle> tiles{{0, 0, nullptr}};
  CHECK_THROWS_AS(Matrix::from_handles(runtime, 3, 3, tiles, tegula::Structure::general),
                  tegula::InvalidInput);
  CHECK_THROWS_AS(a.handles(), tegula::InvalidInput);
  CHECK_THROWS_AS(runtime.submit(nullptr), tegula::InvalidInput);
}

TEST_CASE("the manual's operations on matrices") {
  tegula::Runtime runtime(on_a_core);
  const auto a = Matrix::view(runtime, a_data.data(), 3, 3, 3, {.tile = 2, .grid = {1, 1}});
  const Matrix x = column(runtime, x_data);
  Matrix b = Matrix::zeros(runtime, 3, 1);
  tegula::multiply(1, a, x, 0, b, tegula::Op::transpose, tegula::Op::none);
  CHECK(entries_of(b) == b_data);
  CHECK(entries_of(tegula::residual(a, x, b)) == Values(3));
  CHECK(tegula::backward_error(a, x, b).get() == 0);
  tegula::add(x, b);
  CHECK(entries_of(b) == Values{7, 14, 17});
  for (const auto& [kind, size] : {std::pair{tegula::Norm::max, 4.0},
                                   {tegula::Norm::one, 6},
                                   {tegula::Norm::infinity, 6},
                                   {tegula::Norm::frobenius, std::sqrt(52)}})
    CHECK(is_near(tegula::norm(a, kind).get(), size));

  const auto lower = Matrix::view(runtime, a_data.data(), 3, 3, 3, {tegula::Structure::lower_triangular});
  const auto upper = Matrix::view(runtime, a_data.data(), 3, 3, 3, {tegula::Structure::upper_triangular});
  CHECK(upper.structure() == tegula::Structure::upper_triangular);
  Matrix y = column(runtime, {4, 9, 14});
  tegula::triangular_solve(tegula::Side::left, tegula::Op::none, lower, y);
  CHECK(is_near(entries_of(y), x_data));
  Values row{4, 9, 14};
  auto z = Matrix::view(runtime, row.data(), 1, 3, 1);
  tegula::triangular_solve(tegula::Side::right, tegula::Op::none, upper, z);
  CHECK(is_near(entries_of(z), x_data));
}

TEST_CASE("the manual's factorizations and checks") {
  tegula::Runtime runtime(on_a_core);
  const auto a = Matrix::view(runtime, a_data.data(), 3, 3, 3);
  const Matrix b = column(runtime, b_data);
  const tegula::Equilibration weights = tegula::equilibration(a);
  CHECK(weights.rows[0] * a_data[0] * weights.columns[0] == 1);
  const tegula::Lu<double> factor = tegula::lu(a, weights, tegula::Pivoting::partial);
  auto x = tegula::copy(b);
  factor.solve(x, tegula::Op::adjoint);
  const tegula::Refinement refined = tegula::refine(a, factor, x, b, tegula::Op::none);
  CHECK((refined.backward_error <= 1e-14 && refined.iterations == 0));
  CHECK(is_near(tegula::reciprocal_condition(factor, tegula::norm(a, tegula::Norm::one).get()), 56.0 / 144));
  CHECK(factor.pivots() == std::vector<Index>{1, 2, 3});
  CHECK(!factor.zero_pivot());
  CHECK(factor.sign().get() == 1);
  CHECK(is_near(entries_of(tegula::inverse(factor))[0], inverse_diagonal[0]));

  CHECK(solves(runtime, tegula::lu(a, tegula::Pivoting::none)));
  CHECK(solves(runtime, tegula::ldl(a, tegula::Op::transpose)));
  tegula::Ldl<double> indefinite = tegula::ldl(tegula::copy(a));
  const tegula::Factorization<double> any = std::move(indefinite);
  CHECK(solves(runtime, any));

  tegula::Cholesky<double> definite = tegula::cholesky(a);
  CHECK(entries_of(definite.factor())[0] == 2);
  Matrix sample = column(runtime, {2, 0, 0});
  definite.solve_adjoint_factor(sample);
  CHECK(is_near(entries_of(sample), {1, 0, 0}));
  const Matrix inverse = tegula::inverse(std::move(definite));
  CHECK(is_near(entries_of(inverse)[4], inverse_diagonal[1]));
}

TEST_CASE("the manual's mixed precision") {
  tegula::Runtime runtime(on_a_core);
  CHECK(solves(runtime, tegula::mixed_lu(Matrix::view(runtime, a_data.data(), 3, 3, 3))));
  tegula::MixedFactorization<double> factor =
      tegula::mixed_cholesky(Matrix::view(runtime, a_data.data(), 3, 3, 3));
  Matrix b = column(runtime, b_data);
  const tegula::Refinement outcome = factor.solve(b, tegula::Op::none);
  CHECK(is_near(entries_of(b), x_data));
  CHECK((outcome.shift == 0 && outcome.fallback == tegula::Fallback::none));
  for (const auto cause :
       {tegula::Fallback::bad_pivot, tegula::Fallback::slow_progress, tegula::Fallback::negative_curvature})
    CHECK(outcome.fallback != cause);
  CHECK((factor.fallback() == nullptr && factor.matrix().rows() == 3));
}

TEST_CASE("the manual's errors") {
  tegula::Runtime runtime(on_a_core);
  const Values ones(4, 1);
  const auto a = Matrix::view(runtime, ones.data(), 2, 2, 2);
  try {
    tegula::cholesky(a).factor().wait();
    FAIL();
  } catch (const tegula::NotPositiveDefinite& failure) {
    CHECK(failure.row() == 1);
  }
  Matrix b = column(runtime, {1, 2});
  tegula::lu(a).solve(b);
  try {
    b.wait();
    FAIL();
  } catch (const tegula::Singular& failure) {
    CHECK(failure.column() == 1);
  }
  CHECK_THROWS_AS(b.wait(), tegula::NumericalFailure);
  CHECK_THROWS_AS(b.wait(), tegula::Error);
  CHECK_THROWS_AS(Matrix::zeros(runtime, 100'000'000, 100'000'000), tegula::OutOfResources);
  const auto failing = [](Index /*i*/, Index /*j*/) -> double { throw std::runtime_error("mine"); };
  CHECK_THROWS_AS(entries_of(Matrix::generate(runtime, 1, 1, failing)), tegula::TaskFailed);
}

// examples/from_c.c has the rest, in C.
TEST_CASE("the manual's C calls and constants") {
  CHECK(std::vector<int>{TEGULA_SUCCESS, TEGULA_NUMERICAL_FAILURE, TEGULA_INVALID_INPUT,
                         TEGULA_OUT_OF_RESOURCES, TEGULA_TASK_FAILED} == std::vector{0, 1, 2, 3, 4});
  // Programs that were compiled earlier hold these.
  CHECK(std::vector<int>{TEGULA_FLOAT, TEGULA_DOUBLE, TEGULA_COMPLEX_FLOAT, TEGULA_COMPLEX_DOUBLE,
                         TEGULA_GENERAL, TEGULA_HERMITIAN_LOWER, TEGULA_HERMITIAN_UPPER, TEGULA_COORDINATE,
                         TEGULA_COMPRESSED_ROWS, TEGULA_COMPRESSED_COLUMNS, TEGULA_AUTOMATIC,
                         TEGULA_LOCAL} == std::vector{11, 12, 13, 14, 21, 22, 23, 31, 32, 33, -1, -2});
  tegula_runtime* runtime = nullptr;
  tegula_factor* factor = nullptr;
  REQUIRE(tegula_start(1, 0, TEGULA_LOCAL, &runtime) == TEGULA_SUCCESS);
  CHECK(tegula_factor_dense(runtime, TEGULA_DOUBLE, TEGULA_GENERAL, -3, a_data.data(), 3, &factor) ==
        TEGULA_INVALID_INPUT);
  CHECK(*tegula_message() != 0);
  REQUIRE(tegula_factor_dense(runtime, TEGULA_DOUBLE, TEGULA_HERMITIAN_UPPER, 3, a_data.data(), 3, &factor) ==
          TEGULA_SUCCESS);
  tegula_stop(runtime);
  Values x = b_data;
  CHECK(tegula_solve(factor, 1, x.data(), 3) == TEGULA_SUCCESS);
  CHECK(is_near(x, x_data));
  tegula_free(factor);
}

}  // namespace manual
