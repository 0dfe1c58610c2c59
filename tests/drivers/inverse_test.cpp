// The commands on matrices with structure, and the space-time example.

#include <fmt/format.h>

#include <fstream>
#include <numbers>
#include <numeric>
#include <sstream>

#include "tests/support/command.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

using detail::read_matrix_file;

constexpr Index order = 41;

// Second differences, in which the file's row r, from 0, is point 7 r mod n of the line, from 0.
Index point_of(Index row) { return 7 * row % order; }

std::string shuffled_differences(Index bad_row = -1) {
  std::string text = fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n1 2 0\n", order,
                                 3 * order - 1);
  for (Index i = 0; i < order; ++i) {
    for (Index j = 0; j < order; ++j) {
      if (std::abs(point_of(i) - point_of(j)) <= 1)
        text += fmt::format("{} {} {}\n", i + 1, j + 1, i != j || i == bad_row ? -1 : 2);
    }
  }
  return text;
}

double inverse_at(Index i, Index j) {
  const auto [low, high] = std::minmax({point_of(i), point_of(j)});
  return static_cast<double>((low + 1) * (order - high)) / (order + 1);
}

std::vector<std::vector<std::string>> words_by_line(std::istream&& text) {
  std::vector<std::vector<std::string>> lines;
  for (std::string line; std::getline(text, line);) {
    std::istringstream words(line);
    lines.emplace_back(std::istream_iterator<std::string>(words), std::istream_iterator<std::string>());
  }
  return lines;
}

}  // namespace

TEST_CASE("inverse writes the diagonal, the pattern or all, in the user's numbering") {
  const int ranks = GENERATE(1, 3);
  const Scratch scratch;
  const std::string matrix = scratch.write("a.mtx", shuffled_differences());
  const auto written = [&](const char* entries) {
    const auto report = run_tegula({"inverse", matrix, "--entries", entries, "-o", scratch.path("x.mtx"),
                                    "--tile", "4", "--json"},
                                   ranks)
                            .json();
    CHECK(std::abs(report["logdet"].get<double>() - std::log(order + 1)) < 1e-12);
    CHECK(report["diagonal_difference"] < 1e-13);
    return read_matrix_file(scratch.path("x.mtx"));
  };
  const detail::FileMatrix diagonal = written("Diagonal");
  const detail::FileMatrix pattern = written("pattern");
  const detail::FileMatrix all = written("all");
  REQUIRE(std::array{diagonal.rows, diagonal.columns, all.rows, all.columns} ==
          std::array<Index, 4>{order, 1, order, order});
  CHECK(pattern.entries.size() == read_matrix_file(matrix).entries.size());
  read_matrix_file(matrix).for_each_entry([&](Index i, Index j, ComplexDouble /*value*/) {
    CHECK(std::abs(pattern(i, j) - inverse_at(i, j)) < 1e-12);
  });
  for (Index i = 0; i < order; ++i) {
    CHECK(std::abs(diagonal(i, 0) - inverse_at(i, i)) < 1e-12);
    for (Index j = 0; j < order; ++j) CHECK(std::abs(all(i, j) - inverse_at(i, j)) < 1e-12);
  }
}

TEST_CASE("a complex inverse has conjugates above its diagonal") {
  const Scratch scratch;
  for (const char* entries : {"pattern", "all"}) {
    CHECK(run_tegula({"inverse", scratch.write("a.txt", "1 1j\n-1j 2\n"), "--entries", entries, "-o",
                      scratch.path("x.mtx")})
              .status == 0);
    CHECK(rows_of(read_matrix_file(scratch.path("x.mtx"))) ==
          Rows{{2, ComplexDouble(0, -1)}, {ComplexDouble(0, 1), 1}});
  }
}

TEST_CASE("the structure is found unasked, and --ordering overrides it") {
  const Scratch scratch;
  const std::string good = scratch.write("a.mtx", shuffled_differences());
  const std::string bad = scratch.write("bad.mtx", shuffled_differences(12));
  const auto found = run_tegula({"solve", good, "--tile", "2", "--json"}).json();
  CHECK(found["sparse"] == true);
  CHECK(found["ordering"] != "natural");
  CHECK(found["factor_bytes"] <= order * 8 * sizeof(double));
  for (const char* ordering : {"natural", "rcm", "both-ends", "amd"}) {
    const auto report = run_tegula({"logdet", good, "--tile", "2", "--ordering", ordering, "--json"}).json();
    CHECK(report["ordering"] == ordering);
    CHECK(std::abs(report["logdet"].get<double>() - std::log(order + 1)) < 1e-12);
    check_failure(run_tegula({"solve", bad, "--method", "cholesky", "--tile", "2", "--ordering", ordering}),
                  1, "pivot of row 13 ");
  }
  CHECK_CONTAINS(run_tegula({"solve", good, "--ordering", "RCM"}).out, "ordering  rcm, as asked");
}

TEST_CASE("logdet takes a mesh whose factor does not fit in memory") {
  constexpr Index side = 600;
  std::string text = fmt::format("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n",
                                 side * side, side * (3 * side - 2));
  const auto wave = [](Index k) {
    return 2 * std::cos(std::numbers::pi * static_cast<double>(k + 1) / (side + 1));
  };
  double expected = 0;
  for (Index k = 0; k < side * side; ++k) {
    text += fmt::format("{0} {0} 4\n", k + 1);
    if (k % side > 0) text += fmt::format("{} {} -1\n", k + 1, k);
    if (k >= side) text += fmt::format("{} {} -1\n", k + 1, k + 1 - side);
    expected += std::log(4 - wave(k / side) - wave(k % side));
  }
  const auto report = run_program({"env", "STARPU_LIMIT_CPU_MEM=90", TEGULA_PROGRAM, "logdet",
                                   Scratch().write("a.mtx", text), "--gpus", "0", "--json"})
                          .json();
  CHECK(report["factor_bytes"] > 1e8);
  CHECK(std::abs(report["logdet"].get<double>() / expected - 1) < 1e-12);
}

TEST_CASE("inverse names what it cannot do") {
  const Scratch scratch;
  const std::string matrix = scratch.write("a.mtx", shuffled_differences());
  check_failure(run_tegula({"inverse", matrix}), 2, "--entries");
  check_failure(run_tegula({"inverse", matrix, "--entries", "pattern", "-o", scratch.path("x.npy")}), 2,
                "only as .mtx");
  check_failure(run_tegula({"inverse", matrix, "--entries", "all", "--ordering", "amd"}), 2, "dense factor");
  check_failure(run_tegula({"inverse", scratch.write("b", "1 0 0 0\n0 1 0 0\n0 0 1e-320 0\n0 0 0 1\n"),
                            "--entries", "diagonal"}),
                1, "overflows");
}

TEST_CASE("the space-time example, on a model that can be worked by hand") {
  const Scratch scratch;
  for (const char* name : {"c0", "g1", "g2", "g3", "M0", "M1", "M2"})
    scratch.write(name + std::string("_1.dat"), "1 1 1\n0\n0 1\n1\n");
  scratch.write("Ax_1_2.dat", "1 2 2\n0 0\n0 1 2\n1 1\n");
  const std::vector<std::string> command{TEGULA_SPACETIME, scratch.path(""), "0", "0", "0", "0"};
  CHECK_CONTAINS(run_program(command).err, "one file named y_*.dat, but found 0");
  scratch.write("y_1_1.dat", "3\n");
  // Qst = 8 + 4 + 2, and Qc = (15, 1; 1, 1.001).
  constexpr double determinant = 15 * 1.001 - 1;
  const auto lines = words_by_line(std::istringstream(run_program(command).out));
  REQUIRE(lines.size() == 5);
  CHECK(std::abs(std::stod(lines[0][3]) - std::log(14)) < 1e-9);
  CHECK(std::abs(std::stod(lines[1][3]) - std::log(determinant)) < 1e-9);
  CHECK(std::abs(std::stod(lines[4][2]) - 3 * 14 / determinant) < 1e-8);
  CHECK(std::abs(std::stod(lines[4][3]) - std::sqrt(15 / determinant)) < 1e-8);
}

TEST_CASE("the space-time example gives the reference figures of INLA_DIST's small model", "[.data]") {
  const auto lines =
      words_by_line(std::istringstream(run_program({TEGULA_SPACETIME, test_data() / "spacetime/ns42_nt3_nb2",
                                                    "1.4489", "-5.4285", "0.8579", "3.3133"})
                                           .out));
  REQUIRE(lines.size() == 131);
  const std::vector<std::pair<std::string, double>> figures{
      {lines[0][3], -303.2014206}, {lines[1][3], 187.7437562}, {lines[129][2], -0.3183570},
      {lines[130][2], 3.4312392},  {lines[129][3], 1.8574043}, {lines[130][3], 0.2909896}};
  for (const auto& [found, expected] : figures) CHECK(std::abs(std::stod(found) - expected) < 1e-7);
}

TEST_CASE("public matrices give their log-determinants, conditions and traces", "[.data]") {
  const Scratch scratch;
  int solved = 0;
  for (const std::vector<std::string>& cells : words_by_line(std::ifstream(test_data() / "reference.tsv"))) {
    const auto& [name, definite, log_determinant, trace, condition] =
        std::tie(cells[0], cells[4], cells[5], cells[6], cells[7]);
    CAPTURE(name);
    const std::string matrix = test_data() / "matrices" / name;
    if (condition == "inf") check_failure(run_tegula({"solve", matrix}), 1, "singular: ");
    if (name == "file" || condition == "inf") continue;
    const auto report = run_tegula({"solve", matrix, "--json"}).json();
    CHECK((report["method"] == "cholesky") == (definite == "yes"));
    if (definite != "yes")
      CHECK(run_tegula({"solve", matrix, "--ordering", "nested", "--json"}).json()["fronts"] == true);
    CHECK(report["backward_error"] <= 1e-14);
    CHECK(std::abs(report["logdet"].get<double>() / std::stod(log_determinant) - 1) < 1e-9);
    CHECK(std::abs(std::log10(report["rcond"].get<double>() * std::stod(condition))) < 0.5);
    // Where there is a GPU, it is to do the updates in FP16.
    std::vector<std::string> mixed{"solve", matrix, "--precision", "mixed", "--json"};
    if (test_options().gpus > 0) mixed.insert(mixed.end(), {"--gpus", "1", "--tile", "320"});
    CHECK(run_tegula(mixed).json()["backward_error"] <= 1e-14);
    REQUIRE(run_tegula({"inverse", matrix, "--entries", "diagonal", "-o", scratch.path("d.npy")}).status ==
            0);
    const std::vector<double> diagonal = read_matrix_file(scratch.path("d.npy")).values;
    if (trace != "NA")
      CHECK(std::abs(std::reduce(diagonal.begin(), diagonal.end()) / std::stod(trace) - 1) < 1e-9);
    ++solved;
  }
  CHECK(solved > 0);
}

}  // namespace tegula::test
