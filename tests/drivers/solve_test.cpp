#include <fmt/format.h>

#include "tests/support/command.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

using detail::read_matrix_file;

// Second differences. The determinant is n + 1, and a load of ones gives x = i (n + 1 − i) / 2.
std::string second_differences(Index n, Index bad_row = 0) {
  std::string text =
      fmt::format("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n", n, 2 * n - 1);
  for (Index i = 1; i <= n; ++i) {
    text += fmt::format("{0} {0} {1}\n", i, i == bad_row ? 0.5 : 2);
    if (i > 1) text += fmt::format("{} {} -1\n", i, i - 1);
  }
  return text;
}

void check_close(const Rows& found, const Rows& expected, double tolerance) {
  REQUIRE(found.size() == expected.size());
  for (std::size_t i = 0; i < found.size(); ++i) {
    REQUIRE(found[i].size() == expected[i].size());
    for (std::size_t j = 0; j < found[i].size(); ++j)
      CHECK(std::abs(found[i][j] - expected[i][j]) <= tolerance);
  }
}

}  // namespace

TEST_CASE("the example is solved, with a report for a person") {
  const Outcome outcome = run_tegula({"solve", TEGULA_EXAMPLES "/beam.mtx"});
  CHECK(outcome.status == 0);
  CHECK(outcome.err.empty());
  for (const char* part : {"6 x 6", "vector of ones", "Cholesky", "backward", "(1, 1, 1, 1, ...)"})
    CHECK_CONTAINS(outcome.out, part);
  CHECK(run_tegula({"solve", TEGULA_EXAMPLES "/beam.mtx", "--quiet"}).out.empty());
}

TEST_CASE("any number of ranks gives one report and one file") {
  const int ranks = GENERATE(1, 2, 3, 4);
  const Scratch scratch;
  constexpr Index n = 21;
  std::string load;
  Rows expected;
  for (Index i = 1; i <= n; ++i) {
    load += "1,-2\n";
    const auto x = static_cast<double>(i * (n + 1 - i)) / 2;
    expected.push_back({x, -2 * x});
  }
  const auto report = run_tegula({"solve", scratch.write("a.mtx", second_differences(n)), "--rhs",
                                  scratch.write("b.csv", load), "-o", scratch.path("x.npy"), "--tile",
                                  ranks == 4 ? "30" : "05", "--method", "Cholesky", "--json"},
                                 ranks)
                          .json();
  CHECK(report["n"] == n);
  CHECK(report["method"] == "cholesky");
  CHECK(report["backward_error"] <= 1e-14);
  CHECK(report["seconds"] > 0);
  CHECK(report["tile"] == (ranks == 4 ? n : 5));
  CHECK(report["hardware"]["ranks"] == ranks);
  CHECK(report["tasks"]["cpu"] > (ranks == 4 ? 0 : 20));
  CHECK(report["tasks"]["cuda"] == 0);
  CHECK(std::abs(report["logdet"].get<double>() - std::log(n + 1)) < 1e-13);
  check_close(rows_of(read_matrix_file(scratch.path("x.npy"))), expected, 1e-11);
}

TEST_CASE("real and complex inputs mix, and a row is a right-hand side too") {
  using C = ComplexDouble;
  const Scratch scratch;
  const auto solved = [&](const std::string& a, const std::string& b) {
    CHECK(run_tegula(
              {"solve", scratch.write("a", a), "--rhs", scratch.write("b", b), "-o", scratch.path("x.csv")})
              .status == 0);
    return rows_of(read_matrix_file(scratch.path("x.csv")));
  };
  check_close(solved("2 1\n1 2\n", "3+3j\n3\n"), {{C(1, 2)}, {C(1, -1)}}, 1e-15);
  check_close(solved("2 1j\n-1j 2\n", "3 0\n"), {{2}, {C(0, 1)}}, 1e-15);
  check_close(solved("2;0,5\n0,5;2\n", "2,5\n2,5\n"), {{1}, {1}}, 1e-15);
  check_close(solved("2 1\n1 2\n", "0\n0\n"), {{0}, {0}}, 0);
}

TEST_CASE("an empty system has an empty answer") {
  const Scratch scratch;
  const auto report =
      run_tegula(
          {"solve", scratch.write("a.mtx", "%%MatrixMarket matrix array real general\n0 0\n"), "--json"})
          .json();
  CHECK(report["n"] == 0);
  CHECK(report["logdet"] == 0);
}

TEST_CASE("a matrix that is Hermitian only to rounding is judged, and refined, as it was given") {
  const Scratch scratch;
  constexpr Index n = 200;
  std::string text;
  for (Index k = 0; k < n * n; ++k)
    text += fmt::format("{}{}",
                        k / n == k % n  ? 1
                        : k / n < k % n ? 0.9e-14
                                        : 0,
                        k % n == n - 1 ? '\n' : ' ');
  std::string row_sums;
  for (Index i = 0; i < n; ++i) row_sums += fmt::format("{}\n", 1 + 0.9e-14 * static_cast<double>(n - 1 - i));
  const auto report = run_tegula({"solve", scratch.write("a.txt", text), "--rhs",
                                  scratch.write("b.txt", row_sums), "-o", scratch.path("x.txt"), "--json"})
                          .json();
  CHECK(report["refinement_steps"] == 1);
  CHECK(report["backward_error"] <= 1e-14);
  check_close(rows_of(read_matrix_file(scratch.path("x.txt"))), Rows(n, {1}), 2e-14);
}

TEST_CASE("a matrix that is singular to rounding is refused, and a badly scaled one is not") {
  const Scratch scratch;
  const std::string nearly = scratch.write("a", "1e200 1\n1 1.0000000000000009e-200\n");
  check_failure(run_tegula({"solve", nearly}, 2), 1,
                nearly + ": the matrix is singular to working precision");
  const Outcome allowed =
      run_tegula({"inverse", nearly, "--entries", "diagonal", "--allow-singular", "--json"});
  CHECK_CONTAINS(allowed.err, "tegula: warning: " + nearly + ": the matrix is singular");
  CHECK(nlohmann::json::parse(allowed.out)["warnings"].size() == 1);
  const std::string scaled = scratch.write("b", "1e200 1\n1 1.000000000001e-200\n");
  CHECK(run_tegula({"solve", scaled, "--rhs", scratch.write("r", "0\n1\n"), "--json"})
            .json()["warnings"]
            .empty());
  // In A times ones, rounding leaves nothing of the second column.
  check_failure(run_tegula({"solve", scaled}), 1, "x is so sensitive to rounding");
}

TEST_CASE("a shell's limit and a full standard output are status 3") {
  const Scratch scratch;
  const std::string matrix = scratch.write("a.mtx", second_differences(900));
  for (const auto& [limit, cause] : {std::pair{"-d 400000", "ulimit"}, {"-f 1", "cannot write"}}) {
    const std::string script = fmt::format("ulimit {}; OPENBLAS_NUM_THREADS=1 exec \"$@\"", limit);
    check_failure(
        run_program({"sh", "-c", script, "sh", TEGULA_PROGRAM, "solve", matrix, "-o", scratch.path("x.npy")}),
        3, cause);
  }
  CHECK(scratch.file_count() == 1);
  check_failure(run_program({"sh", "-c", "exec \"$@\" >/dev/full", "sh", TEGULA_PROGRAM, "solve", matrix}), 3,
                "standard output");
}

TEST_CASE("each fault is one line and its status, and leaves an old output alone") {
  const int ranks = GENERATE(1, 2);
  const Scratch scratch;
  const std::string output = scratch.write("x.csv", "old");
  const std::string good = second_differences(9);
  const auto fails = [&](const std::string& matrix, std::vector<std::string> flags, int status,
                         const std::string& cause) {
    flags.insert(flags.begin(), {"solve", scratch.write("a", matrix), "-o", output, "--json"});
    check_failure(run_tegula(flags, ranks), status, cause);
    CHECK(contents_of(output) == "old");
  };
  fails(second_differences(9, 7), {"--tile", "2", "--method", "cholesky"}, 1,
        "a: the matrix is not positive definite: the pivot of row 7 ");
  fails(good.substr(0, good.size() - 7), {}, 2, "truncated");
  fails("%%MatrixMarket matrix coordinate real symmetric\n900000000 900000000 1\n1 1 1\n", {"--method", "cg"},
        3, "does not fit in memory");
  fails(good, {"--gpus", "99"}, 3, "asked for 99 GPUs");
  if (ranks > 1) return;
  fails("1e-300\n", {"--rhs", scratch.write("b", "1e300\n")}, 1, "overflows");
  fails("", {}, 2, "the file is empty");
  fails(good, {"--trace", scratch.path("a")}, 2, "would replace another file");
  fails("1 nan\n2 3\n", {}, 2, "a:1: 'nan'");
  fails("1 2 3\n4 5 6\n", {}, 2, "2 x 3, which is not square");
  fails("4 1\n2 3\n", {"--method", "cholesky"}, 2, "entry (2, 1) is 2, but entry (1, 2) is 1");
  fails(good, {"--rhs", scratch.write("b", "1\n2\n")}, 2, "has 2 rows of 1 value, but the matrix has 9 rows");
  fails(good, {"--rhs", scratch.path("no\nsuch")}, 2, "no?such: No such file");
  fails(good, {"--tile", "0"}, 2, "--tile");
  fails(good, {"--cpus", "2.5"}, 2, "--cpus");
  fails(good, {"--scheduler", "best"}, 2, "--scheduler");
  fails(good, {"--fast"}, 2, "--fast");
}

TEST_CASE("ranks that find different matrices say so") {
  const Scratch scratch;
  check_failure(run_tegula({"solve", scratch.write("a", "4\n"), ":", "-n", "1", TEGULA_PROGRAM, "solve",
                            scratch.write("b", "5\n")},
                           2),
                2, "different contents");
}

TEST_CASE("the driver solves and checks a dense array on the GPU", "[.gpu]") {
  constexpr Index n = 4200;
  constexpr double decay = 0.99;
  std::vector<double> a(n * n);
  for (Index k = 0; k < n * n; ++k) a[k] = std::pow(decay, std::abs(k / n - k % n));
  const std::string header =
      fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({0}, {0}), }}\n", n);
  const Scratch scratch;
  const std::string matrix = scratch.write("a.npy", npy_of(header, a));
  for (const int ranks : {1, 2}) {
    const auto report = run_tegula({"solve", matrix, "-o", scratch.path("x.npy"), "--json"}, ranks).json();
    CHECK(report["tasks"]["cuda"] > 0);
    CHECK(std::abs(report["logdet"].get<double>() / std::log(1 - decay * decay) - (n - 1)) < 1e-8);
    check_close(rows_of(read_matrix_file(scratch.path("x.npy"))), Rows(n, {1}), 1e-9);
  }
}

TEST_CASE("the driver gives a large matrix to the GPU, alone and on two ranks", "[.gpu]") {
  const int ranks = GENERATE(1, 2);
  constexpr Index n = 5000;
  constexpr Index width = 140;
  // The product of a unit lower triangle, with a half on one far diagonal, and its transpose.
  std::string text = fmt::format("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n", n,
                                 n * (width + 1) - width * (width + 1) / 2);
  for (Index i = 1; i <= n; ++i) {
    text += fmt::format("{0} {0} {1}\n", i, i > width ? 1.25 : 1);
    for (Index j = std::max<Index>(1, i - width); j < i; ++j)
      text += fmt::format("{} {} {}\n", i, j, i - j == width ? 0.5 : 0);
  }
  const auto report = run_tegula({"solve", Scratch().write("a.mtx", text), "--json"}, ranks).json();
  CHECK(report["tasks"]["cuda"] > 0);
  CHECK(report["backward_error"] <= 1e-14);
  CHECK(std::abs(report["logdet"].get<double>()) < 1e-10);
}

}  // namespace tegula::test
