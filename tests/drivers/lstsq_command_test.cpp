#include <fmt/format.h>

#include "tests/support/command.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

// The line through these is 0.9 + 0.9 t.
constexpr const char* line_data = "name,one,t,y\na,1,0,1\nb,1,1,2\nc,1,2,2\nd,1,3,4\n";

void check_line(const Outcome& run) {
  REQUIRE(run.status == 0);
  const Rows x = rows_of(read_text(run.out));
  REQUIRE(x.size() == 2);
  CHECK(std::abs(x[0][0] - 0.9) + std::abs(x[1][0] - 0.9) < 1e-15);
}

}  // namespace

TEST_CASE("lstsq fits columns of one table, and reports on the fit") {
  const Scratch scratch;
  const std::string data = scratch.write("data.csv", line_data);
  const auto fit = [&](std::vector<std::string> more, int ranks = 1) {
    more.insert(more.begin(), {"lstsq", data, "--columns", "one,t", "--rhs", data, "--rhs-columns", "y"});
    return run_tegula(more, ranks);
  };
  check_line(fit({"-o", "-"}));
  CHECK(fit({"--json"}).json()["notes"].size() == 1);
  CHECK_CONTAINS(fit({"--standard-errors"}).out, "(0.494975, 0.264575)");
  const auto report = fit({"--json", "--errors-output", scratch.path("errors.csv")}, 3).json();
  CHECK((report["rank"] == 2 && report["method"] == "normal" && report["digits"] >= 14));
  CHECK(std::abs(report["residual_norm"].get<double>() - std::sqrt(0.7)) < 1e-15);
  CHECK(std::abs(rows_of(read_text(contents_of(scratch.path("errors.csv"))))[1][0] - std::sqrt(0.07)) <
        1e-12);
  CHECK(fit({"--json", "--threshold", "0.5"}).json()["rank"] == 1);
  check_failure(fit({"--threshold", "2"}), 2, "from 0 to below 1");
  check_failure(fit({"--errors-output", data}), 2, "would replace another file");
  check_failure(run_tegula({"solve", data}), 2, "tegula lstsq");
}

TEST_CASE("lstsq reads lists and tables, and names the doubts about them") {
  const Scratch scratch;
  const std::string b = scratch.write("b.txt", "1\n2\n2\n4\n");
  const auto fit = [&](const std::string& a, std::vector<std::string> more = {}, int ranks = 1) {
    more.insert(more.begin(), {"lstsq", scratch.write("a.txt", a), "--rhs", b, "-o", "-"});
    return run_tegula(more, ranks);
  };
  const std::string triplets = "1 1 1\n2 1 1\n3 1 1\n4 1 1\n2 2 1\n3 2 2\n4 2 3\n";
  check_line(
      fit("%%MatrixMarket matrix coordinate real general\n4 2 7\n" + triplets, {"--method", "augmented"}, 2));
  check_failure(fit(triplets), 2, "give it --format triplets");
  check_line(fit(triplets, {"--format", "triplets"}));
  check_line(fit("A line\r\n\r\nOne;T\r\n1;0,0\r\n1;1,0\r\n1;2,0\r\n1;3,0\r\n", {}, 2));
  check_line(fit(",one,t\n0,1,0\n1,1,1\n2,1,2\n3,1,3\n"));
  check_failure(fit("0,1\n1.5,0\n1.5,1\n1.5,2\n"), 2, "could be a row, or a header as pandas writes it");
  CHECK_CONTAINS(fit("1 1 0\n2 1 1\n3 1 2\n4 1 3\n").err, "if it only numbers the rows, give --columns 2-");
  check_failure(fit("1 0\n1 1\n1 2\n"), 2, "has 4 rows of 1 value, but the matrix has 3 rows");
  check_failure(fit("1 0\n1 nan\n1 2\n1 3\n"), 2, "finite");
}

TEST_CASE("lstsq streams an array that exceeds the memory from its file") {
  constexpr Index m = 60'000;
  constexpr Index n = 20;
  const Scratch scratch;
  std::vector<double> a(m * n);
  std::vector<double> b(m);
  for (Index k = 0; k < m * n; ++k) b[k / n] += a[k] = static_cast<double>(k * (k % n + 1) % 103 + k / 7 % 5);
  const auto array = [&](const char* name, const std::vector<double>& values) {
    return scratch.write(
        name, npy_of(fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({}, {}), }}", m,
                                 values.size() / m),
                     values));
  };
  const int ranks = GENERATE(1, 2);
  const auto report = run_tegula({"lstsq", array("a.npy", a), "--rhs", array("b.npy", b), "--host-memory",
                                  "4MiB", "-o", scratch.path("x.npy"), "--json"},
                                 ranks)
                          .json();
  CHECK(report["rank"] == n);
  CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-15);
}

}  // namespace tegula::test
