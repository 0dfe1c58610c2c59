// Systems on which a plain residual, or a pivot that rounding left, says nothing of the answer.

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "tests/support/command.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

// A rod under an even load, whose ends are held at 1 and 2 by a penalty.
struct HeldRod {
  static constexpr Index n = 20;

  explicit HeldRod(double penalty)
      : matrix(
            scratch.write("a.txt", table_of(n, [=](Index i, Index j) {
                            return i == j ? (i % (n - 1) == 0 ? penalty : 2) : std::abs(i - j) == 1 ? -1 : 0;
                          }))) {
    std::string text;
    for (Index i = 0; i < n; ++i)
      text += fmt::format("{}\n", i == 0 ? penalty : i == n - 1 ? 2 * penalty : 0.01);
    loads = scratch.write("b.txt", text);
  }

  [[nodiscard]] nlohmann::json solve(std::vector<std::string> words, double tolerance) const {
    CAPTURE(words);
    words.insert(words.begin(), {"solve", matrix, "--rhs", loads, "-o", scratch.path("x.npy"), "--json"});
    nlohmann::json report = run_tegula(words).json();
    const std::vector<double> x = detail::read_matrix_file(scratch.path("x.npy")).values;
    for (Index i = 0; i < n; ++i) {
      const auto at = static_cast<double>(i);
      CHECK(std::abs(x.at(i) - (1 + at / (n - 1) + 0.005 * at * (n - 1 - at))) < tolerance);
    }
    return report;
  }

  Scratch scratch;
  std::string matrix;
  std::string loads;
};

// The Laplacian of a square grid with free edges, plus a shift and times a sign. `edge` replaces the first
// row's diagonal.
std::string free_grid(Index side, double edge = 0, double sign = 1, double shift = 0) {
  return listed_file(side * side, [&](const auto& add) {
    for (Index k = 0; k < side * side; ++k) {
      double degree = 0;
      for (const auto& [is_there, other] : {std::pair{k % side > 0, k - 1},
                                            {k % side < side - 1, k + 1},
                                            {k >= side, k - side},
                                            {k < side * (side - 1), k + side}}) {
        if (is_there) add(k + 1, other + 1, -sign);
        degree += is_there ? 1 : 0;
      }
      add(k + 1, k + 1, sign * (edge > 0 && k < side ? edge : degree + shift));
    }
  });
}

// The precision matrix of a random walk whose differences of this order have random variances, plus a ridge.
std::string random_walk(Index n, int order, unsigned seed, double ridge = 0) {
  const std::vector<double> stencil = order == 1 ? std::vector{1.0, -1.0} : std::vector{1.0, -2.0, 1.0};
  std::mt19937 random(seed);
  std::vector<double> band(3 * n);
  for (Index k = 0; k + order < n; ++k) {
    const double weight = std::uniform_real_distribution(0.5, 2.0)(random);
    for (int j = 0; j <= order; ++j) {
      for (int i = j; i <= order; ++i) band[3 * (k + j) + i - j] += weight * stencil[i] * stencil[j];
    }
  }
  return listed_file(n, [&](const auto& add) {
    for (Index k = 0; k < 3 * n; ++k) {
      add(k / 3 + k % 3 + 1, k / 3 + 1, band[k] + (k % 3 == 0 ? ridge : 0));
      if (k % 3 > 0) add(k / 3 + 1, k / 3 + k % 3 + 1, band[k]);
    }
  });
}

std::string low_rank_gram(Index n, Index rank, unsigned seed, double ridge = 0) {
  std::mt19937 random(seed);
  std::vector<double> factor(n * rank);
  std::ranges::generate(factor, [&] { return std::normal_distribution()(random); });
  return table_of(n, [&](Index i, Index j) {
    return std::inner_product(&factor[i * rank], &factor[i * rank] + rank, &factor[j * rank],
                              i == j ? ridge : 0);
  });
}

}  // namespace

TEST_CASE("a penalty hides no row from an iteration, and costs a factor no digit") {
  for (const char* method : {"cg", "gmres", "bicgstab"}) {
    CHECK(HeldRod(1e8).solve({"--method", method}, 1e-6)["scaled_residual"] <= 1e-8);
    for (const char* preconditioner : {"none", "block-jacobi"})
      CHECK(HeldRod(1e30).solve({"--method", method, "--preconditioner", preconditioner},
                                1e-6)["iterations"] <= 25);
  }
  CHECK(HeldRod(1e30).solve({}, 1e-13)["digits"] >= 13);
  CHECK(HeldRod(1e30).solve({"--precision", "mixed"}, 1e-12)["digits"] >= 11);
  CHECK(HeldRod(1e100).solve({"--precision", "single"}, 1e-4)["digits"] >= 3);
}

TEST_CASE("auto iterates to a direct solve's quality, or says that it cannot and what a factor needs") {
  const Scratch scratch;
  const auto solve = [&](const std::string& matrix, std::vector<std::string> words = {}, int ranks = 1) {
    words.insert(words.begin(), {"solve", scratch.write("a.mtx", matrix), "--host-memory", "5M", "--cpus",
                                 "1", "-o", scratch.path("x.npy"), "--json"});
    return run_tegula(words, ranks);
  };
  for (const auto& [sign, ranks] : {std::pair{1, 2}, {-1, 1}}) {
    const auto held = solve(free_grid(90, 1e30, sign), {}, ranks).json();
    CHECK((held["method"] == "cg" && held["digits"] >= 7 && held["scaled_residual"] < 1e-12));
    CHECK(distance_from_ones(scratch.path("x.npy")) < std::pow(10.0, -held["digits"].get<int>()));
  }
  CHECK_FALSE(solve(free_grid(90, 1e30), {"--tol", "1e-4"}).json().contains("digits"));
  check_failure(solve(free_grid(90, 1e30), {"--max-iterations", "50"}), 1,
                "does not fit in memory: it needs ");
  const std::string singular = free_grid(90);
  check_failure(solve(singular, {"--max-iterations", "600"}), 1, "may be singular");
  CHECK_CONTAINS(solve(singular, {"--max-iterations", "600", "--allow-singular"}).err, "warning");

  // Rounding keeps a random right-hand side's residual high, but the condition is only about 1e12.
  const auto loose = solve(free_grid(90, 0, 1, std::ldexp(1, -37))).json();
  CHECK(loose["method"] == "cg");
  CHECK(loose["digits"] >= 1);
  CHECK(distance_from_ones(scratch.path("x.npy")) < std::pow(10.0, -loose["digits"].get<int>()));

  for (const char* entry : {"1e30\n", "-3\n"}) {
    std::string guess;
    for (int i = 0; i < 90 * 90; ++i) guess += entry;
    CHECK(solve(free_grid(90, 4), {"--guess", scratch.write("guess", guess)}).json()["digits"] >= 7);
    CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-7);
  }
  check_failure(solve(free_grid(90, 4), {"--max-iterations", "150"}), 1, "reached its limit");
}

TEST_CASE("before it iterates, auto tries the direct methods that fit") {
  constexpr Index n = 4000;
  const Scratch scratch;
  const auto arrow = [&](bool symmetric) {
    return scratch.write("a.mtx", listed_file(n, [&](const auto& add) {
                           for (Index i = 1; i <= n; ++i) add(i, i, i == 1 ? 1e30 : -2.5);
                           for (Index i = 1; i < n; ++i) {
                             add(i, i + 1, 1);
                             add(i + 1, i, 1);
                             add(n, i, 1.0 / n);
                             if (symmetric) add(i, n, 1.0 / n);
                           }
                         }));
  };
  for (const bool symmetric : {false, true}) {
    const auto report = run_tegula({"solve", arrow(symmetric), "--ordering", "rcm", "--host-memory", "50M",
                                    "--cpus", "2", "-o", scratch.path("x.npy"), "--json"})
                            .json();
    CHECK((report["method"] == (symmetric ? "ldl" : "lu") && report["pivoting"] == false &&
           report["digits"] >= 12));
    CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-12);
  }
  CHECK(run_tegula(
            {"logdet", arrow(false), "--ordering", "rcm", "--host-memory", "50M", "--cpus", "2", "--json"})
            .json()["pivoting"] == false);
}

TEST_CASE("ordinary systems are not refused by an iteration") {
  const Scratch scratch;
  const auto steps = [&](const std::string& matrix, std::vector<std::string> words) -> Index {
    words.insert(words.begin(),
                 {"solve", scratch.write("a", matrix), "-o", scratch.path("x.npy"), "--json", "--method"});
    return run_tegula(words).json()["iterations"];
  };
  constexpr Index n = 80;
  const std::string identity_ends = table_of(n, [](Index i, Index j) {
    return i % (n - 1) == 0 ? (i == j ? 1 : 0) : i == j ? 2 : std::abs(i - j) == 1 ? -1 : 0;
  });
  CHECK(steps(identity_ends,
              {"bicgstab", "--rhs",
               scratch.write("b", "%%MatrixMarket matrix coordinate real general\n80 1 1\n1 1 1\n")}) < 120);
  const std::vector<double> x = detail::read_matrix_file(scratch.path("x.npy")).values;
  for (Index i = 0; i < n; ++i) CHECK(std::abs(x[i] - static_cast<double>(n - 1 - i) / (n - 1)) < 1e-5);

  CHECK(steps("4 1 1\n1 3 2\n1 2 0\n", {"gmres"}) == 3);
  CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-12);
  for (const char* preconditioner : {"none", "jacobi", "chebyshev"}) {
    steps(free_grid(5, 9, -1), {"cg", "--preconditioner", preconditioner});
    CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-6);
  }
  // Singular, with an empty row, but consistent.
  CHECK(steps("1 -1 0\n-1 1 0\n0 0 0\n", {"cg", "--rhs", scratch.write("b", "1\n-1\n0\n")}) == 1);
}

TEST_CASE(
    "a matrix that is singular to working precision is refused by every command, unless that is allowed") {
  const Scratch scratch;
  const std::string matrix = scratch.write("a", "2 2\n2 2\n");
  const std::string points = scratch.write("p", "0\n1e-8\n1\n");
  for (std::vector<std::string> words :
       {std::vector<std::string>{"solve", matrix, "--rhs", scratch.write("b", "1\n0\n")},
        {"solve", matrix, "--precision", "mixed"},
        {"inverse", scratch.write("c", "0.1 0.2 0.3\n0.4 0.5 0.6\n0.7 0.8 0.9\n"), "--entries", "all"},
        {"logdet", matrix},
        {"kernel", points, "--kernel", "gaussian", "--length", "0.4"}}) {
    CAPTURE(words);
    check_failure(run_tegula(words), 1, "singular to working precision");
    words.emplace_back("--allow-singular");
    const Outcome allowed = run_tegula(words);
    CHECK(allowed.status == 0);
    CHECK_CONTAINS(allowed.err, "warning");
  }
  check_failure(run_tegula({"solve", scratch.write("a", "1 0 2\n3 0 1\n1 0 1\n")}, 2), 1,
                "singular: column 2 is empty");
  check_failure(
      run_tegula(
          {"logdet",
           scratch.write(
               "a", "%%MatrixMarket matrix coordinate real general\n900000000 900000000 2\n1 1 1\n2 2 0\n")}),
      1, "singular: row 2 is empty");
}

TEST_CASE("logdet tells singular matrices from definite ones of condition 1e12") {
  const Scratch scratch;
  const auto logdet = [&](const std::string& matrix, int ranks = 1) {
    return run_tegula({"logdet", scratch.write("a", matrix), "--json"}, ranks);
  };
  for (unsigned seed = 1; seed <= 5; ++seed) {
    CAPTURE(seed);
    const Index n = 40 * seed;
    for (const std::string& matrix : {free_grid(3 + 4 * seed), random_walk(10 * n, 1, seed),
                                      random_walk(n, 2, seed), low_rank_gram(n, n - seed, seed)})
      check_failure(logdet(matrix, seed == 5 ? 2 : 1), 1, "singular");
  }
  // The largest eigenvalues are about 6, 20 and 400.
  for (const std::string& matrix :
       {random_walk(3000, 1, 1, 6e-12), random_walk(3000, 2, 1, 2e-11), low_rank_gram(300, 10, 1, 4e-10)})
    CHECK(logdet(matrix).json()["method"] == "cholesky");
}

TEST_CASE("logdet finds a long band singular in less memory than its factor takes") {
  constexpr Index n = 6000;
  constexpr Index width = 200;
  const Scratch scratch;
  for (unsigned seed = 1; seed <= 4; ++seed) {
    std::mt19937 random(seed);
    const std::string matrix = listed_file(n, [&](const auto& add) {
      for (Index k = 0; k < 2 * n; ++k) {
        const Index i = k / 2 + 1;
        const Index j = i + (k % 2 == 0 ? 1 : width);
        const double weight = j <= n ? std::uniform_real_distribution(0.5, 2.0)(random) : 0;
        for (const auto& [row, column] : {std::pair{i, i}, {j, j}, {i, j}, {j, i}})
          add(row, column, row == column ? weight : -weight);
      }
    });
    check_failure(run_tegula({"logdet", scratch.write("a", matrix), "--ordering", "natural", "--tile", "100",
                              "--cpus", "1", "--host-memory", "10M"}),
                  1, "singular to working precision");
  }
}

TEST_CASE("the digits hold at the ends of the range") {
  const Scratch scratch;
  const std::string matrix = scratch.write("a", "4e-160 1e-160\n1e-160 3e-160\n");
  constexpr double tiniest = std::numeric_limits<double>::denorm_min();
  const std::string sides = scratch.write("b", fmt::format("{}\n{}\n", tiniest, 4 * tiniest));
  for (const char* flag :
       {"--method=auto", "--method=lu", "--precision=mixed", "--method=cg", "--method=gmres"}) {
    CHECK(run_tegula({"solve", matrix, "--rhs", sides, flag, "-o", scratch.path("x.npy"), "--json"})
              .json()
              .value("digits", 14) >= 13);
    const std::vector<double> x = detail::read_matrix_file(scratch.path("x.npy")).values;
    CHECK(std::abs(x.at(0) / (tiniest / 1e-160) + 1 / 11.0) < 1e-14);
  }
  // The answer itself is subnormal, and then less.
  CHECK(run_tegula({"solve", scratch.write("a", "3\n"), "--rhs", scratch.write("b", "1e-320\n"), "--json"})
            .json()["digits"] == 2);
  check_failure(run_tegula({"solve", scratch.write("a", "1e10\n"), "--rhs", scratch.path("b")}), 1,
                "underflows");
  CHECK(run_tegula({"solve", scratch.write("a", "1.7e308 1e308\n1e308 1.7e308\n"), "--rhs",
                    scratch.write("b", "1e308\n1e308\n"), "--json"})
            .json()["digits"] >= 14);
}

TEST_CASE("where the bound leaves no digit, the error is measured") {
  // The second column is lost in any rounding of the first's terms, but these are exact.
  const Scratch scratch;
  const auto report = run_tegula({"solve", scratch.write("a", fmt::format("1 {}\n1 {}\n", 0x1p-52, -0x1p-52)),
                                  "-o", scratch.path("x.npy"), "--json"})
                          .json();
  CHECK((report["digits"] >= 2 && distance_from_ones(scratch.path("x.npy")) == 0));
  check_failure(run_tegula({"solve", scratch.write("a", "1 1e-20\n1 -1e-20\n")}), 1,
                "no digit of it can be trusted");
}

TEST_CASE("many short right-hand sides take few tasks") {
  constexpr Index sides = 60'000;
  const Scratch scratch;
  std::string text;
  for (const char* sum : {"5,", "6,", "3,"}) {
    for (Index j = 0; j < sides; ++j) text += sum;
    text.back() = '\n';
  }
  const std::vector<std::string> files{"solve", scratch.write("a", "4 1 0\n1 4 1\n0 1 2\n"),
                                       "--rhs", scratch.write("b", text),
                                       "-o",    scratch.path("x.npy"),
                                       "--json"};
  for (const char* flag : {"--method=auto", "--ordering=rcm", "--precision=mixed", "--method=cg"}) {
    CAPTURE(flag);
    std::vector<std::string> words = files;
    words.emplace_back(flag);
    CHECK(run_tegula(words).json()["tasks"]["cpu"] < sides / 10);
    CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-12);
  }
}

TEST_CASE("a trace that cannot be written does not cost the answer") {
  const Scratch scratch;
  const Outcome outcome = run_program({"sh", "-c", R"(ulimit -f 16; exec "$0" "$@")", TEGULA_PROGRAM, "solve",
                                       scratch.write("a.npy", large_array(300)), "--tile", "32", "--trace",
                                       scratch.path("t.json"), "-o", scratch.path("x.npy"), "--json"});
  CHECK(outcome.status == 3);
  CHECK_CONTAINS(outcome.err, "t.json");
  CHECK(nlohmann::json::parse(outcome.out)["digits"] >= 13);
  CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-13);
}

}  // namespace tegula::test
