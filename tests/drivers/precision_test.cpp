#include <fmt/format.h>

#include <numbers>

#include "tests/support/command.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

std::string autoregression(double scale) {
  return table_of(30, [=](Index i, Index j) { return scale * std::pow(0.7, std::abs(i - j)); });
}

// A circulant matrix whose eigenvalues fall evenly, in their logarithms, from 1 to 1e-12.
std::string ill_conditioned(Index n) {
  return table_of(n, [n](Index i, Index j) {
    double sum = 0;
    for (Index f = 0; f < n; ++f) {
      const double turn = static_cast<double>(std::min(f, n - f)) / static_cast<double>(n);
      sum += std::pow(1e-24, turn) *
             std::cos(2 * std::numbers::pi * turn * static_cast<double>(std::abs(i - j)));
    }
    return sum;
  });
}

}  // namespace

TEST_CASE("mixed is as accurate as double, and single is not, at any magnitude and on any ranks") {
  const auto [scale, ranks] = GENERATE(std::pair{1.0, 3}, std::pair{1e120, 1}, std::pair{1e-120, 1});
  const Scratch scratch;
  const std::string x = scratch.path("x.npy");
  const auto solve_in = [&, matrix = scratch.write("a", autoregression(scale)),
                         ranks = ranks](const char* precision) {
    return run_tegula({"solve", matrix, "--precision", precision, "--tile", "8", "-o", x, "--json"}, ranks)
        .json();
  };
  const auto mixed = solve_in("Mixed");
  CHECK(mixed["precision"] == "mixed");
  CHECK(mixed["updates"] == "fp32");
  CHECK(mixed["backward_error"] <= 1e-15);
  CHECK((mixed["iterations"] >= 2 && mixed["iterations"] <= 4));
  CHECK((mixed["shift"] == 0 && mixed["fallback"].is_null() && !mixed.contains("logdet")));
  CHECK(distance_from_ones(x) < 1e-13);

  const auto single = solve_in("single");
  CHECK(single["precision"] == "single");
  CHECK(single["factor_bytes"] == (30 * 8 + 22 * 8 + 14 * 8 + 6 * 6) * 4);
  CHECK((single["backward_error"] > 1e-10 && single["backward_error"] < 1e-6));
  CHECK((single["refinement_steps"] == 0 && !single.contains("logdet")));
  CHECK(distance_from_ones(x) < 1e-4);
}

TEST_CASE("the report names the arithmetic that was taken, also after a fallback") {
  const Scratch scratch;
  const std::string a = scratch.write("a", autoregression(1));
  for (const char* command : {"solve", "logdet"}) {
    const auto report =
        run_tegula({command, a, "--tile", "8", "--arithmetic", "Integer", "--json"}, 2).json();
    CHECK(report["arithmetic"] == "integer");
    CHECK(std::abs(report["logdet"].get<double>() - 29 * std::log(0.51)) < 1e-13);
  }
  CHECK(run_tegula({"solve", a, "--tile", "8", "--json"}).json()["arithmetic"] == "native");
  CHECK_CONTAINS(run_tegula({"solve", a, "--tile", "8", "--arithmetic", "integer"}).out,
                 "exact, in integers");
  CHECK_CONTAINS(run_tegula({"solve", a, "--method", "lu", "--arithmetic", "integer"}).out,
                 "the arithmetic was native");
  const auto fallen = run_tegula({"solve", scratch.write("b", ill_conditioned(60)), "--tile", "16",
                                  "--precision", "mixed", "--arithmetic", "integer", "--json"})
                          .json();
  CHECK((fallen["arithmetic"] == "integer" && !fallen["fallback"].is_null()));
}

TEST_CASE("the report says what each precision did") {
  const Scratch scratch;
  const auto run_in = [&](const char* precision, const std::string& matrix, const char* command = "solve") {
    return run_tegula(
        {command, scratch.write("a", matrix), "--precision", precision, "--method", "cholesky"});
  };
  CHECK_CONTAINS(run_in("mixed", autoregression(1)).out, "mixed: a factor in FP32 and 3 CG steps in double");
  CHECK_CONTAINS(run_in("single", autoregression(1)).out, "plain FP32");
  check_failure(run_in("single", "1 0.9999998\n0.9999998 1\n"), 1, "so try --precision mixed");
  const std::string nearly_singular = "1 0.9999999999\n0.9999999999 1\n";
  CHECK_CONTAINS(run_in("mixed", nearly_singular).out, "shifted by");
  check_failure(run_in("single", nearly_singular), 1, "a pivot is lost in single precision");
  check_failure(run_in("mixed", "1 2\n2 1\n"), 1, "not positive definite: the pivot of row 2 ");
  check_failure(run_in("mixed", "1 1\n1 1\n"), 1, "not positive definite: the pivot of row 2 ");
  check_failure(run_in("mixed", "1 1.000001\n1.000001 1\n"), 1, "not positive definite");
  check_failure(run_in("mixed", "1\n", "logdet"), 2, "too inexact for a log-determinant");

  std::string alternating;
  for (int i = 0; i < 30; ++i) alternating += fmt::format("1\n{}\n", i % 7 - 4);
  const std::vector<std::string> hard{"solve",  scratch.write("a", ill_conditioned(60)),
                                      "--rhs",  scratch.write("b", alternating),
                                      "--json", "--precision"};
  const auto report_in = [&](const char* precision) {
    std::vector<std::string> words = hard;
    words.emplace_back(precision);
    return run_tegula(words).json();
  };
  const auto fallen = report_in("mixed");
  CHECK(fallen["fallback"] == "slow progress");
  CHECK(fallen["backward_error"] <= 1e-14);
  const std::string zeros = scratch.write("z", "%%MatrixMarket matrix coordinate real general\n60 1 0\n");
  CHECK_CONTAINS(run_tegula({"solve", hard[1], "--rhs", zeros, "--precision", "mixed"}).out,
                 "needed a factor in double");
  CHECK(fallen["logdet"] == report_in("double")["logdet"]);
}

TEST_CASE("mixed precision on the GPU has FP16 updates, and double tells of it", "[.gpu]") {
  constexpr Index n = 7000;
  std::vector<double> a(n * n);
  for (Index k = 0; k < n * n; ++k) a[k] = 1 / static_cast<double>(1 + std::abs(k / n - k % n));
  const Scratch scratch;
  const std::string matrix = scratch.write(
      "a.npy",
      npy_of(fmt::format("{{'descr': '<f8', 'fortran_order': True, 'shape': ({0}, {0}), }}\n", n), a));
  CHECK_CONTAINS(run_tegula({"solve", matrix}).out, "--precision mixed");
  for (const int ranks : {1, 2}) {
    const auto report =
        run_tegula({"solve", matrix, "--precision", "mixed", "-o", scratch.path("x.npy"), "--json"}, ranks)
            .json();
    CHECK((report["updates"] == "fp16" && report["fallback"].is_null() && report["iterations"] <= 8));
    CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-12);
  }
  CHECK(run_tegula({"solve", matrix, "--precision", "single", "--json"}).json()["backward_error"] < 1e-6);
}

}  // namespace tegula::test
