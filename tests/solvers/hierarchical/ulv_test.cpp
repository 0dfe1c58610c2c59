#include <atomic>
#include <random>

#include "core/base/internals.hpp"
#include "core/runtime/context.hpp"
#include "solvers/hierarchical/exact_rows.hpp"
#include "tests/solvers/hierarchical/kernel_checks.hpp"
#include "tests/support/drawn.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {

TEMPLATE_TEST_CASE("where the bases lose nothing, ULV is exact", "", double, ComplexDouble) {
  // On a line, the exponential kernel has rank 1 to either side. It needs no dropping, near or far.
  const Cloud cloud = random_cloud(101, 1, 2);
  const double admissibility = GENERATE(0, 3);
  Ulv<TestType> factor =
      ulv(kernel_at<TestType>(cloud, exponential), {.leaf = 16, .admissibility = admissibility});
  CHECK(factor.summary().factor.ranks == std::vector<Index>{2, 2, 2});
  CHECK(std::abs(factor.approximate_log_determinant() -
                 Eliminated(kernel_matrix(cloud, exponential)).log_determinant()) < 1e-8);
  CHECK(check_solves(factor, cloud, exponential).iterations == 1);
}

TEST_CASE("by default, ULV's digits and log-determinant are those of a dense factor", "[kernels][long]") {
  for (const unsigned seed : seeds(36)) {
    std::mt19937 random(seed);
    const KernelFormula formula{static_cast<Kernel>(3 + seed % 4), random() % 2 == 0 ? 0.03 : 0.5, 0,
                                std::pow(100, -static_cast<double>(seed % 5))};
    const auto spread = static_cast<Spread>(seed / 3 % 3);
    const Cloud cloud = cloud_of(spread, 500, 1 + static_cast<int>(seed % 3), seed);
    CAPTURE(seed, formula.kernel, formula.length, formula.diagonal, spread, cloud.dimensions);
    const KernelMatrix<double> a = kernel_at<double>(cloud, formula);
    const Dense right = random() % 2 == 0 ? random_matrix(500, 1, false, seed)
                                          : dense_of(std::vector<double>(500, 1), 500, 1, 500);
    const std::vector<double> b = array_of<double>(kernel_matrix(cloud, formula) * right, 500);
    std::vector<double> x;
    const Report dense = solve(tegula::Matrix<double>::kernel(a), b, x, {.method = Method::cholesky});
    const double of_dense = distance(dense_of(x, 500, 1, 500), right) / norm_of(right, Norm::max);
    const Report report =
        solve(tegula::Matrix<double>::kernel(a), b, x,
              {.method = Method::ulv, .ulv = UlvOptions{.leaf = 32}, .with_log_determinant = true});
    const double error = distance(dense_of(x, 500, 1, 500), right) / norm_of(right, Norm::max);
    CAPTURE(error, of_dense, report.log_determinant_failure);
    CHECK(error <= std::max(1e-6, 10 * of_dense));
    CHECK(error <= std::max(std::pow(10, -report.digits.value_or(16)), 3 * of_dense));
    CHECK(report.log_determinant_error <= 0.1);
    CHECK(std::abs(report.log_determinant.value_or(NAN) - dense.log_determinant.value_or(NAN)) <=
          report.log_determinant_error + 1e-14 / dense.rcond.value_or(1) + 1e-9);
  }
}

TEST_CASE("the log-determinant is the same each time, and is found only for those who ask") {
  const auto a = tegula::Matrix<double>::kernel(kernel_at<double>(random_cloud(400, 2, 1), exponential));
  const SolveOptions options{.method = Method::ulv, .ulv = small_cells};
  Solver<double> solver(a, options);
  std::vector<double> x;
  const Report plain = solver.solve_for_ones(x);
  CHECK((!plain.log_determinant && plain.compression.value_or(UlvSummary{}).seconds.log_determinant == 0));
  const double first = Solver<double>(a, options).log_determinant();
  CHECK(std::abs(Solver<double>(a, options).log_determinant() - first) < 1e-9);
  CHECK(std::abs(solver.log_determinant() - Solver<double>(a).log_determinant()) <=
        solver.report().log_determinant_error);
  CHECK(solver.sign() == 1);
}

TEST_CASE("where ULV falls short a dense factor takes over, unless ULV was named") {
  const Cloud cloud = random_cloud(300, 2, 1);
  const auto smooth =
      tegula::Matrix<double>::kernel(kernel_at<double>(cloud, {Kernel::gaussian, 0.5, 0, 1e-11}));
  std::vector<double> x;
  const Report few_digits = solve_for_ones(smooth, x, {.ulv = small_cells});
  CHECK(few_digits.method == Method::cholesky);
  CHECK_CONTAINS(few_digits.reason, "ULV fell short");

  SolveOptions options{.ulv = small_cells, .with_log_determinant = true, .log_determinant_tolerance = 1e-14};
  const auto a = tegula::Matrix<double>::kernel(kernel_at<double>(cloud, exponential));
  CHECK(solve_for_ones(a, x, options).method == Method::cholesky);
  options.method = Method::ulv;
  const Report report = solve_for_ones(a, x, options);
  CHECK((!report.log_determinant && report.digits >= 6));
  CHECK_CONTAINS(report.log_determinant_failure, "to within 1e-14");
  CHECK_FAILS(NumericalFailure, static_cast<void>(Solver<double>(a, options).log_determinant()),
              "to within 1e-14");
}

TEST_CASE("ULV takes awkward points", "[kernels]") {
  const std::string kind =
      GENERATE("one", "few", "line", "clusters", "duplicates", "all alike", "indefinite");
  CAPTURE(kind);
  Cloud cloud = random_cloud(kind == "one" ? 1 : kind == "few" ? 7 : 203, 3, 3);
  for (Index k = 0; k < std::ssize(cloud.coordinates); ++k) {
    double& coordinate = cloud.coordinates[k];
    if (kind == "line") coordinate = cloud.coordinates[k / 3 * 3];
    if (kind == "clusters") coordinate = 1e-7 * coordinate + static_cast<double>(k / 3 % 5 * (k % 3));
    if (kind == "duplicates") coordinate = cloud.coordinates[k % 150];
    if (kind == "all alike") coordinate = 0.5;
  }
  const KernelFormula formula = kind == "indefinite" ? KernelFormula{.diagonal = 1} : exponential;
  Ulv<double> factor = ulv(kernel_at<double>(cloud, formula), small_cells);
  check_solves(factor, cloud, formula);
}

TEST_CASE("random points, kernels and options are solved", "[kernels]") {
  const unsigned seed = GENERATE(range(0U, 12U));
  CAPTURE(seed);
  std::mt19937 random(seed);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  const Cloud cloud = random_cloud(up_to(400), up_to(3), seed);
  const KernelFormula formula{static_cast<Kernel>(2 + up_to(4)), 0.05 * up_to(10), 0, 0.01};
  Ulv<double> factor = ulv(kernel_at<double>(cloud, formula),
                           {7 + up_to(60), up_to(30), 1 + 0.1 * up_to(5), 0.7 * (up_to(3) - 1)});
  check_solves(factor, cloud, formula, up_to(3));
}

TEST_CASE("a factor serves later right-hand sides, and compresses again only for a closer tolerance") {
  const Cloud cloud = random_cloud(300, 2, 4);
  Ulv<double> factor =
      ulv(kernel_at<double>(cloud, exponential), {.leaf = 20, .rank = 16, .admissibility = 1});
  CHECK(factor.summary().product.builds == 0);
  check_solves(factor, cloud, exponential, 19, 1e-3);
  check_solves(factor, cloud, exponential, 1, 1e-2);
  const UlvSummary loose = factor.summary();
  CHECK(loose.product.builds == 1);
  check_solves(factor, cloud, exponential, 1, 1e-10);
  CHECK(factor.summary().product.builds == 2);
  CHECK(factor.summary().product.bytes > loose.product.bytes);
  CHECK(factor.summary().factor.builds == 1);
  auto zeros = TileMatrix<double>::zeros(shared_runtime(), 300, 2);
  CHECK(factor.solve(zeros).iterations == 0);
  CHECK(norm(zeros, Norm::max).get() == 0);
}

TEST_CASE("a rank that is too low is raised, and the determinant nears the exact one", "[kernels]") {
  const Cloud cloud = random_cloud(500, 2, 5);
  const KernelMatrix<double> a = kernel_at<double>(cloud, exponential);
  const double exact = cholesky(a.dense({Structure::hermitian_lower})).log_determinant().get();
  Ulv<double> factor = ulv(a, {.leaf = 32, .rank = 2, .growth = 1});
  const double error = std::abs(factor.approximate_log_determinant() - exact);
  check_solves(factor, cloud, exponential);
  CHECK(factor.summary().factor.builds > 1);
  CHECK(factor.summary().options.rank > 2);
  CHECK(std::abs(factor.approximate_log_determinant() - exact) < error / 2);
  CHECK(std::abs(ulv(a, {.leaf = 32, .rank = 32, .growth = 2}).approximate_log_determinant() - exact) < 1e-7);
}

TEST_CASE("the user's kernel is solved with, also where its samples mislead the compression", "[kernels]") {
  // Few samples would find the one pair of distant points that this ties together.
  constexpr Index n = 2500;
  Cloud cloud{std::vector<double>(n), 1};
  std::iota(cloud.coordinates.begin(), cloud.coordinates.end(), 0);
  const auto entry = [](Index i, Index j) {
    return (i + j == n && i * j == 7 * (n - 7) ? 0.3 : 0) +
           (i == j ? 2 : 1 / static_cast<double>(1 + (i - j) * (i - j)));
  };
  std::atomic<bool> saw_pad = false;
  const KernelMatrix<double> a(
      shared_runtime(), cloud.coordinates, 1, [&](auto rows, auto columns, double* block, Index ld) {
        saw_pad = saw_pad || std::ranges::min(rows) < 0 || std::ranges::min(columns) < 0;
        const Index* down = rows.data();
        for (const Index j : columns) {
          for (Index i = 0, end = std::ssize(rows); i < end; ++i) block[i] = entry(down[i], j);
          block += ld;
        }
      });
  Ulv<double> factor = ulv(a, {.leaf = 100, .rank = 16});
  std::vector<double> x(n, 1);
  auto b = TileMatrix<double>::view(shared_runtime(), x.data(), n, 1, n);
  factor.solve(b, {});
  CHECK(factor.summary().product.builds > 1);
  CHECK(!saw_pad);
  for (const Index i : {Index{0}, Index{7}, n / 2, n - 7}) {
    double sum = 0;
    for (Index j = 0; j < n; ++j) sum += entry(i, j) * x[j];
    CHECK(std::abs(sum - 1) < 1e-6);
  }
}

TEST_CASE("a few points off the others' line are neither lost in the samples nor left out of the check",
          "[kernels][long]") {
  Cloud cloud = random_cloud(17000, 2, 12);
  for (Index k = 3; k < cloud.count(); ++k) cloud.coordinates[2 * k + 1] = 0;
  const KernelFormula formula{Kernel::matern32, 0.3, 0, 0.1};
  const Dense b = random_matrix(cloud.count(), 1, false, 1);
  auto x = tiled<double>(shared_runtime(), b, {});
  Ulv<double> factor = ulv(kernel_at<double>(cloud, formula), {.leaf = 64, .rank = 12, .growth = 1});
  const KernelConvergence outcome = factor.solve(x, {});
  CHECK(outcome.checked_rows >= 1003);
  CHECK((outcome.checked_rows < 3000 || detail::Internals::context(shared_runtime())->common().gpus > 0));
  CHECK(factor.summary().product.builds == 1);
  // The residual that it reports is that of all rows.
  const std::vector<double> product =
      detail::exact_product(kernel_at<double>(cloud, formula), array_of<double>(dense_of(x), cloud.count()));
  const double residual =
      norm_of(combined(1, b, -1, dense_of(product, cloud.count(), 1, cloud.count())), Norm::frobenius) /
      norm_of(b, Norm::frobenius);
  CHECK((residual <= 1.01 * outcome.residual && outcome.residual <= 2 * residual));
  const Dense answer = dense_of(x);
  for (Index i = 0; i < 3; ++i) {
    Exact r = b(i, 0);
    for (Index j = 0; j < cloud.count(); ++j) r -= kernel_entry(cloud, formula, i, j) * answer(j, 0);
    CHECK(std::abs(r) < 1e-6);
  }
}

TEST_CASE("a solve that cannot reach its tolerance says how far it got, and leaves b") {
  const Cloud cloud = random_cloud(100, 1, 7);
  const Dense b = random_matrix(100, 1, false, 1);
  auto x = tiled<double>(shared_runtime(), b, {});
  Ulv<double> smooth = ulv(kernel_at<double>(cloud, {Kernel::gaussian, 0.5, 0, 1e-11}), small_cells);
  CHECK_FAILS(NotConverged, smooth.solve(x, {}), "too near to a singular one");
  CHECK_FAILS(NumericalFailure,
              ulv(kernel_at<double>(cloud, {Kernel::gaussian, 0.5, 0, 2e-15}), small_cells).solve(x),
              "singular");
  Ulv<double> coarse = ulv(kernel_at<double>(cloud, {.diagonal = 1}), {.leaf = 16, .rank = 2});
  CHECK_FAILS(NotConverged, coarse.solve(x, {.max_iterations = 2}), "after 2 steps");
  CHECK(distance(dense_of(x), b) == 0);
  CHECK_FAILS(NumericalFailure, ulv(kernel_at<double>({{1, 2, 1}, 1}, {Kernel::exponential, 1})),
              "rows 1 and 3 coincide");
  CHECK_FAILS(NumericalFailure, ulv(kernel_at<double>(random_cloud(1, 1, 1), {})), "singular");
}

TEST_CASE("under a cap on memory, a product keeps no blocks of the kernel") {
  const Cloud cloud = random_cloud(400, 2, 11);
  stop_shared_runtime();
  RuntimeOptions options = test_options();
  options.host_memory = 64 << 20U;
  Runtime runtime(options);
  Ulv<double> factor = ulv(KernelMatrix<double>(runtime, cloud.coordinates, 2, exponential), small_cells);
  const Dense b = random_matrix(400, 2, false, 1);
  auto x = tiled<double>(runtime, b, {});
  factor.solve(x);
  CHECK(kernel_residual(cloud, exponential, dense_of(x), b) <= 1e-8);
  CHECK(factor.summary().product.bytes < 400 * 400 * 3);
}

TEST_CASE("ranks send each other a small part of a factor") {
  const detail::Communicator& ranks = detail::Internals::context(shared_runtime())->communicator();
  const Index& sent = detail::Internals::context(shared_runtime())->sent_bytes();
  const Index before = sent;
  const Ulv<double> factor =
      ulv(kernel_at<double>(random_cloud(2000, 2, 9), exponential), {.leaf = 32, .rank = 12, .growth = 1});
  CHECK((ranks.total(sent - before) > 0) == (ranks.size() > 1));
  // The tree's first two levels hand the points, of 40 bytes each, down to the ranks.
  CHECK(ranks.total(sent - before) < Index{2} * 2000 * 40 + factor.summary().factor.bytes / 50);
}

}  // namespace tegula::test
