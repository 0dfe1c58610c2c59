// The choice of a method, what takes over when one fails, and how far the answer is said to be trusted.

#include <fmt/format.h>

#include <random>

#include "tests/support/command.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

nlohmann::json report_on(const std::string& matrix, std::vector<std::string> words = {}, int ranks = 1) {
  const Scratch scratch;
  if (words.empty() || words[0].starts_with("-")) words.insert(words.begin(), "solve");
  words.insert(words.end(), {scratch.write("a", matrix), "--json"});
  const Outcome outcome = run_tegula(words, ranks);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return nlohmann::json::parse(outcome.out);
}

bool is_near(const nlohmann::json& found, double expected) {
  return std::abs(found.get<double>() - expected) < 1e-12;
}

// Its determinant is 2ⁿ⁻¹, and so is the growth of its last column.
std::string growing(Index n) {
  return table_of(n, [n](Index i, Index j) { return i == j || j == n - 1 ? 1 : i > j ? -1 : 0; });
}

// Row i has 4 in the next column, which wraps round, and 1 on the diagonal.
std::string cyclic(Index n) {
  std::string text = fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", n, 2 * n);
  for (Index i = 0; i < n; ++i) text += fmt::format("{0} {0} 1\n{0} {1} 4\n", i + 1, (i + 1) % n + 1);
  return text;
}

}  // namespace

TEST_CASE("auto says why it took LU, and gives the determinant's sign and the condition") {
  for (const auto& [matrix, reason, determinant, condition] :
       {std::tuple{"1 2\n3 4\n", "not symmetric", -2.0, 21.0},
        {"0 2\n2 -6\n", "not positive in row 1", -4.0, 16.0},
        {"1 2\n2 1\n", "Cholesky failed: the matrix is not positive definite: the pivot of row 2", -3.0, 3.0},
        {"0 -2\n2 0\n", "not symmetric", 4.0, 1.0}}) {
    const auto report = report_on(matrix);
    CHECK((report["method"] == "lu" && report["pivoting"] == true));
    CHECK_CONTAINS(report["reason"], reason);
    CHECK(is_near(report["logdet"], std::log(std::abs(determinant))));
    CHECK(report["sign"] == std::copysign(1, determinant));
    CHECK(is_near(report["rcond"], 1 / condition));
    CHECK(report["digits"] >= 13);
  }
  const auto definite = report_on("2 1\n1 2\n");
  CHECK((definite["method"] == "cholesky" && definite["sign"] == 1 && is_near(definite["rcond"], 1 / 3.0)));
  const auto complex = report_on("0 1j\n3 1\n", {"logdet"}, 2);
  CHECK((is_near(complex["logdet"], std::log(3)) && is_near(complex["sign"][0], 0) &&
         is_near(complex["sign"][1], -1)));
  const std::string text = run_tegula({"solve", Scratch().write("a", "1 2\n3 4\n")}).out;
  for (const char* part : {"real unsymmetric", "LU with partial pivoting, since A is not symmetric",
                           "negative determinant", "trust 14 digits"})
    CHECK_CONTAINS(text, part);
}

TEST_CASE("LDL and LU without pivoting serve where they can, and give way where they cannot") {
  for (const char* matrix : {"2 1\n1 -3\n", "2 1j\n1j -3\n", "2 1j\n-1j -3\n"}) {
    const auto report = report_on(matrix, {"--method", "ldl"});
    CHECK((report["method"] == "ldl" && report["pivoting"] == false && report["refinement_steps"] == 0));
  }
  CHECK(report_on("2 1\n4 -3\n", {"--no-pivoting"})["pivoting"] == false);
  const std::string small_pivot = "1e-9 0.7 0.3\n0.7 0.2 0.9\n0.3 0.9 -0.4\n";
  const auto refined = report_on(small_pivot, {"--method", "ldl"});
  CHECK(
      (refined["method"] == "ldl" && refined["refinement_steps"] > 0 && refined["backward_error"] <= 1e-14));
  CHECK_CONTAINS(refined["warnings"].at(0), "less accurate than the answer");
  for (const auto& [matrix, words, cause] :
       {std::tuple<std::string, std::vector<std::string>, std::string>{
            "0 1\n1 0\n", {"--method", "ldl"}, "LDL without pivoting failed"},
        {"1e-30 0.7 0.3\n0.1 0.2 0.9\n0.3 0.8 0.4\n", {"--no-pivoting"}, "LU without pivoting failed"},
        {small_pivot, {"logdet", "--method", "ldl"}, "unstable"},
        {"2 1\n1 -3\n", {"--method", "ldl", "--precision", "mixed"}, "only double precision"}}) {
    const auto report = report_on(matrix, words);
    CHECK((report["method"] == "lu" && report["pivoting"] == true && report["warnings"].empty()));
    CHECK_CONTAINS(report["reason"], cause);
  }
  check_failure(run_tegula({"solve", Scratch().write("a", "1 2\n3 4\n"), "--method", "ldl"}), 2,
                "as LDL needs");
}

TEST_CASE("Wilkinson's matrix is solved, however far its factor grows") {
  const Index n = GENERATE(8, 60, 1100);
  const Scratch scratch;
  const auto report = report_on(growing(n), {"-o", scratch.path("x.npy")});
  CHECK(report["backward_error"] <= 1e-14);
  CHECK(std::abs(report["logdet"].get<double>() / std::log(2) - static_cast<double>(n - 1)) < 1e-10);
  CHECK(std::abs(report["rcond"].get<double>() * static_cast<double>(n) - 1) < 1e-10);
  CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-12);
}

TEST_CASE("growth is seen beside a huge row, and in a matrix whose transpose grows too") {
  constexpr Index n = 70;
  const auto entry = [](Index i, Index j) {
    return j >= n - 2 ? 1.5 + std::sin(i * (j - 2)) / 3 : i == j ? 1 : i > j ? -1 : 0;
  };
  const std::string both = table_of(2 * n + 1, [&](Index i, Index j) {
    return i / n != j / n ? 0 : i < n ? entry(i, j) : i < 2 * n ? entry(j - n, i - n) : 1e20;
  });
  const Scratch scratch;
  const double logarithm =
      report_on(table_of(n, [&](Index i, Index j) { return entry(j, i); }), {"logdet"})["logdet"];
  CHECK(std::abs(report_on(both, {"logdet"})["logdet"].get<double>() - 2 * logarithm - std::log(1e20)) <
        1e-10);
  for (const char* precision : {"double", "mixed"}) {
    CHECK(report_on(both, {"--precision", precision, "-o", scratch.path("x.npy")})["digits"] >= 10);
    CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-10);
  }
  CHECK(is_near(report_on("1e20 0 0\n0 1e-14 1\n0 1 0.3\n", {"logdet", "--method", "ldl"})["logdet"],
                std::log(1e20)));
}

TEST_CASE("a sparse matrix with uneven columns, or rows and columns, is not taken for a singular one") {
  const auto weight = [](Index k) { return std::pow(10.0, k * k * 8 % 23 - 11); };
  for (const bool symmetric : {false, true}) {
    const auto report = report_on(
        table_of(
            21,
            [&](Index i, Index j) {
              return (symmetric ? weight(i) : 1) * weight(j) * (i == j ? -4 : std::abs(i - j) == 1 ? 1 : 0);
            }),
        {"logdet"});
    CHECK(report["warnings"].empty());
  }
  CHECK(is_near(report_on("1e200 1e-200\n1e200 -1e-200\n", {"logdet"})["logdet"], std::log(2)));
  for (const char* matrix : {"1e300 0\n0 -1e-300\n", "5e-298+1e-298j\n"})
    CHECK(report_on(matrix, {"--precision", "mixed"})["digits"] >= 14);
}

TEST_CASE("a singular matrix is named by its column, and a nearly singular one is solved on request") {
  const Scratch scratch;
  for (const char* command : {"solve", "logdet"})
    check_failure(run_tegula({command, scratch.write("a", "1 2 1\n2 4 0\n4 8 3\n")}, 2), 1,
                  "singular: column 2 ");
  check_failure(
      run_tegula(
          {"solve",
           scratch.write(
               "a",
               "%%MatrixMarket matrix coordinate real general\n4 4 5\n1 4 1\n2 1 1\n3 1 1\n4 2 1\n4 3 1\n"),
           "--ordering", "natural"}),
      1, "singular: column 3 ");
  for (const char* precision : {"double", "mixed"}) {
    const auto report =
        report_on("0.1 0.2 0.3\n0.4 0.5 0.6\n0.7 0.8 0.9\n", {"--precision", precision, "--allow-singular"});
    CHECK((report["rcond"] < 1e-16 && report["digits"] == 0));
    CHECK_CONTAINS(report["warnings"].at(0), "singular to working precision");
  }
}

TEST_CASE("rows scaled over 1e±100 cost no digit in any precision, and the digits claimed are right") {
  const auto [precision, least, most] =
      GENERATE(std::tuple{"double", 11, 15}, std::tuple{"mixed", 11, 15}, std::tuple{"single", 3, 6});
  std::mt19937 random(1);
  const Scratch scratch;
  const std::string matrix = table_of(21, [&](Index i, Index /*j*/) {
    return std::pow(10.0, i * 8 % 21 * 10 - 100) * std::normal_distribution()(random);
  });
  const auto report =
      report_on(matrix, {"--precision", precision, "--tile", "6", "-o", scratch.path("x.npy")}, 3);
  CHECK((report["rcond"] < 1e-200 && report["warnings"].empty()));
  CHECK((report["digits"] >= least && report["digits"] <= most));
  CHECK(distance_from_ones(scratch.path("x.npy")) < std::pow(10.0, -report["digits"].get<int>()));
}

TEST_CASE("a sparse unsymmetric matrix is ordered as a band, and inverted in the user's numbering") {
  constexpr Index n = 40;
  const Scratch scratch;
  const auto solved = report_on(cyclic(4000), {"--tile", "8"});
  CHECK((solved["sparse"] == true && solved["sign"] == -1 &&
         solved["factor_bytes"] <= 4000 * 4 * 8 * sizeof(double)));
  CHECK(is_near(solved["logdet"].get<double>() / 4000, std::log(4)));
  for (const char* entries : {"diagonal", "pattern", "all"}) {
    report_on(cyclic(n), {"inverse", "--entries", entries, "--tile", "4", "-o", scratch.path("x.mtx")},
              entries[0] == 'p' ? 2 : 1);
    const detail::FileMatrix inverse = detail::read_matrix_file(scratch.path("x.mtx"));
    CHECK(inverse.values.size() + inverse.entries.size() == (entries[0] == 'd'   ? n
                                                             : entries[0] == 'p' ? 2 * n
                                                                                 : n * n));
    inverse.for_each_entry([&](Index i, Index j, ComplexDouble found) {
      const Index ahead = inverse.columns == 1 ? 0 : (j - i + n) % n;
      CHECK(std::abs(found * (1 - std::pow(4.0, n)) / std::pow(-4.0, ahead) - 1.0) < 1e-12);
    });
  }
}

TEST_CASE("the driver gives an unsymmetric array to the GPU", "[.gpu]") {
  constexpr Index n = 4200;
  std::mt19937 random(1);
  std::vector<double> a(n * n);
  std::ranges::generate(a, [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); });
  const Scratch scratch;
  const std::string matrix =
      npy_of(fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({0}, {0}), }}\n", n), a);
  for (const int ranks : {1, 2}) {
    const auto report = report_on(matrix, {"-o", scratch.path("x.npy")}, ranks);
    CHECK((report["tasks"]["cuda"] > 0 && report["digits"] >= 6));
    CHECK(report["reason"] == "since A is not symmetric");
    CHECK(distance_from_ones(scratch.path("x.npy")) < std::pow(10.0, -report["digits"].get<int>()));
  }
}

TEST_CASE("a symmetric matrix's report has its inertia") {
  // Its eigenvalues are 2 cos(k π / 41).
  const std::string path = table_of(40, [](Index i, Index j) { return std::abs(i - j) == 1 ? 1 : 0; });
  for (const std::vector<std::string>& words :
       std::vector<std::vector<std::string>>{{"solve"},
                                             {"solve", "--ordering", "amd"},
                                             {"logdet", "--ordering", "rcm"},
                                             {"logdet", "--tile", "8"}})
    CHECK(report_on(path, words)["inertia"] == nlohmann::json{20, 20, 0});
  CHECK(!report_on(growing(5), {"logdet"}).contains("inertia"));
}

}  // namespace tegula::test
