#include <fmt/format.h>

#include "tests/support/command.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

std::string tridiagonal_file(Index n, double below, double above, double last_on_diagonal = 2) {
  return listed_file(n, [&](const auto& add) {
    for (Index i = 1; i <= n; ++i) add(i, i, i == n ? last_on_diagonal : 2);
    for (Index i = 1; i < n; ++i) {
      add(i + 1, i, below);
      add(i, i + 1, above);
    }
  });
}

// In its own order, its first row and column fill all of the factor.
std::string filling_file(Index n, double in_first_row, double in_first_column) {
  return listed_file(n, [&](const auto& add) {
    add(1, 1, 1);
    for (Index i = 2; i <= n; ++i) {
      add(i, i, static_cast<double>(1 + i % 3));
      add(1, i, in_first_row);
      add(i, 1, in_first_column);
    }
  });
}

}  // namespace

TEST_CASE("each iterative method finds a known answer, on any number of ranks") {
  const auto [method, preconditioner, ranks] = GENERATE(table<std::string, std::string, int>(
      {{"cg", "none", 1}, {"cg", "chebyshev", 2}, {"gmres", "block-jacobi", 3}, {"bicgstab", "jacobi", 1}}));
  CAPTURE(method, preconditioner);
  const Scratch scratch;
  constexpr Index n = 40;
  std::string loads;
  for (Index i = 1; i <= n; ++i) loads += "1,-2j\n";
  const auto report =
      run_tegula({"solve", scratch.write("a.mtx", tridiagonal_file(n, -1, -1)), "--rhs",
                  scratch.write("b.csv", loads), "-o", scratch.path("x.npy"), "--method", method,
                  "--preconditioner", preconditioner, "--tol", "1e-11", "--tile", "25", "--json"},
                 ranks)
          .json();
  CHECK(report["method"] == method);
  CHECK(report["preconditioner"] == preconditioner);
  CHECK(report["right_hand_sides"] == 2);
  CHECK(report["residual"] <= 1e-11);
  CHECK(report["backward_error"] <= 1e-11);
  CHECK(report["history"].size() == report["iterations"].get<std::size_t>() + 1);
  CHECK(report["history"][0] == 1);
  CHECK_FALSE(report.contains("logdet"));
  // The load has a share of every second eigenvector.
  if (preconditioner == "none") CHECK(report["iterations"] == n / 2);
  const Rows x = rows_of(detail::read_matrix_file(scratch.path("x.npy")));
  for (Index i = 1; i <= n; ++i) {
    const auto expected = static_cast<double>(i * (n + 1 - i)) / 2;
    CHECK(std::abs(x.at(i - 1).at(0) - expected) < 1e-8);
    CHECK(std::abs(x.at(i - 1).at(1) - std::complex(0.0, -2 * expected)) < 1e-8);
  }
}

TEST_CASE("an iteration goes on from a guess, which may be the file that it writes") {
  const Scratch scratch;
  const std::string matrix = scratch.write("a.mtx", tridiagonal_file(200, -1.1, -0.5));
  const std::string x = scratch.path("x.csv");
  const auto loose =
      run_tegula({"solve", matrix, "--method", "GMRES", "--tol", "1e-3", "-o", x, "--json"}).json();
  CHECK(loose["preconditioner"] == "jacobi");
  CHECK((loose["residual"] <= 1e-3 && loose["residual"] > 1e-4));
  const auto fine =
      run_tegula({"solve", matrix, "--method", "gmres", "--guess", x, "-o", x, "--json"}).json();
  CHECK(std::abs(fine["history"][0].get<double>() / loose["residual"].get<double>() - 1) < 1e-9);
  const Outcome again = run_tegula({"solve", matrix, "--method", "gmres", "--guess", x});
  for (const char* part : {"GMRES", "0, with the preconditioner jacobi", "598 entries in sliced ELL"})
    CHECK_CONTAINS(again.out, part);
  CHECK_CONTAINS(run_tegula({"solve", matrix, "--guess", x}).out, "iterative methods had no effect");
  check_failure(run_tegula({"solve", matrix, "--method", "gmres", "--guess", x, "--trace", x}), 2, "x.csv");
}

TEST_CASE("an iteration's fault is one line and its status, and leaves an old output alone") {
  const Scratch scratch;
  const std::string output = scratch.write("x.csv", "old");
  const std::string good = tridiagonal_file(50, -1, -1);
  const auto fails = [&](const std::string& matrix, std::vector<std::string> flags, int status,
                         const std::string& cause, int ranks = 1) {
    flags.insert(flags.begin(), {"solve", scratch.write("a.mtx", matrix), "-o", output, "--method"});
    check_failure(run_tegula(flags, ranks), status, cause);
    CHECK(contents_of(output) == "old");
  };
  fails(good, {"cg", "--max-iterations", "4"}, 1, "limit after 4 steps, at a residual of 2.0e-01", 2);
  fails(tridiagonal_file(50, -1, -1, 0.5), {"cg"}, 1, "not positive definite");
  fails(tridiagonal_file(33, -1, -1, 0), {"gmres", "--preconditioner", "block-jacobi"}, 1,
        "33 is singular; try another --preconditioner");
  // For A times ones, x can be exact.
  std::string sides;
  for (int i = 1; i <= 50; ++i) sides += fmt::format("{}\n", std::sin(i));
  fails(tridiagonal_file(50, -0.7, -0.7), {"cg", "--tol", "1e-19", "--rhs", scratch.write("b.csv", sides)}, 1,
        "try a larger tolerance");
  fails(tridiagonal_file(50, -1, -0.5), {"cg"}, 2, "CG");
  fails(good, {"cg", "--tol", "tight"}, 2, "is not a number");
  fails(good, {"cg", "--tol", "1"}, 2, "the tolerance must be");
  fails(good, {"cg", "--preconditioner", "ilu"}, 2, "block-jacobi");
  fails(good, {"cg", "--precision", "mixed"}, 2, "only in double precision");
  fails(good, {"cg", "--guess", scratch.write("guess.csv", "1\n2\n")}, 2, "the guess has 2 rows");
  check_failure(run_tegula({"logdet", scratch.path("a.mtx"), "--method", "cg"}), 2, "only solves");
}

TEST_CASE("auto iterates where the factor would not fit, but a direct method by name is refused") {
  const Scratch scratch;
  constexpr Index n = 30000;
  const auto solve = [&](double in_first_row, double in_first_column, const std::string& method) {
    return run_program({"sh", "-c", "ulimit -d 2000000; OPENBLAS_NUM_THREADS=1 exec \"$@\"", "sh",
                        TEGULA_PROGRAM, "solve",
                        scratch.write("a.mtx", filling_file(n, in_first_row, in_first_column)), "--ordering",
                        "natural", "--cpus", "1", "--gpus", "0", "--method", method, "--json"});
  };
  const auto definite = solve(1e-3, 1e-3, "auto").json();
  CHECK(definite["method"] == "cg");
  CHECK((definite["backward_error"] <= 1e-14 && definite["digits"] >= 10));
  CHECK_CONTAINS(definite["reason"].get<std::string>(), "since for Cholesky");
  CHECK(solve(1e-3, 2e-3, "auto").json()["method"] == "gmres");
  const auto indefinite = solve(0.1, 0.1, "auto").json();
  CHECK(indefinite["method"] == "gmres");
  CHECK_CONTAINS(indefinite["reason"].get<std::string>(), "CG found A indefinite");
  check_failure(solve(1e-3, 1e-3, "cholesky"), 3, "available");
}

// The steps are those of SciPy 1.17 with Jacobi, which its GMRES had on the right.
TEST_CASE("public matrices take as many steps as in SciPy", "[.data]") {
  const auto [name, method, steps] =
      GENERATE(table<std::string, std::string, double>({{"1138_bus", "cg", 936},
                                                        {"ani5_crop", "cg", 672},
                                                        {"bcsstk13", "cg", 1357},
                                                        {"bcsstk16", "cg", 197},
                                                        {"gr_30_30", "cg", 41},
                                                        {"mhd1280b", "cg", 45},
                                                        {"nos3", "cg", 220},
                                                        {"bcsstk27", "gmres", 493},
                                                        {"jpwh_991", "gmres", 56},
                                                        {"orsirr_1", "gmres", 442},
                                                        {"pores_1", "gmres", 30},
                                                        {"young1c", "gmres", 2877},
                                                        {"nos3", "bicgstab", 202},
                                                        {"gr_30_30", "bicgstab", 29},
                                                        {"young1c", "bicgstab", 384}}));
  CAPTURE(name, method);
  const auto report =
      run_tegula({"solve", test_data() / "matrices" / (name + ".mtx"), "--method", method, "--json"}).json();
  CHECK(report["residual"] <= 1e-8);
  CHECK(report["scaled_residual"] <= 1e-8);
  // SciPy stops once the residual as given is met. Another shadow sends BiCGStab along another path.
  const std::vector<double> history = report["history"];
  const auto met =
      std::ranges::find_if(history, [](double residual) { return residual <= 1e-8; }) - history.begin();
  CHECK(std::abs(static_cast<double>(met) / steps - 1) < (method == "bicgstab" ? 0.4 : 0.05));
}

}  // namespace tegula::test
