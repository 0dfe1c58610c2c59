#include <fmt/format.h>

#include <numbers>

#include "io/text/text.hpp"
#include "tests/support/command.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

// A spiral, on which no two coincide.
std::string spiral_file(Index count) {
  std::string text = "x,y\n";
  for (Index k = 1; k <= count; ++k) {
    const auto point = std::polar(std::sqrt(static_cast<double>(k) / static_cast<double>(count)),
                                  2.4 * static_cast<double>(k));
    text += fmt::format("{},{}\n", point.real(), point.imag());
  }
  return text;
}

Outcome run_kernel(const std::string& points, const std::string& flags, int ranks = 1) {
  std::vector<std::string> words{"kernel", points};
  for (const std::string_view word : detail::words_in(flags)) words.emplace_back(word);
  return run_tegula(words, ranks);
}

// Gives ULV's report.
nlohmann::json check_against_dense(const std::string& points, const std::string& flags,
                                   const std::string& of_ulv, int ranks = 1,
                                   const std::string& of_dense = "") {
  const Scratch scratch;
  const auto dense =
      run_kernel(points, fmt::format("{} {} --json -o {}", flags, of_dense, scratch.path("dense.npy")))
          .json();
  auto report =
      run_kernel(points, fmt::format("{} {} --json -o {}", flags, of_ulv, scratch.path("ulv.npy")), ranks)
          .json();
  CHECK((dense["method"] != "ulv" && dense["logdet_is_approximate"] == false));
  CHECK((report["method"] == "ulv" && report["logdet_is_approximate"] == true));
  CHECK(dense["backward_error"] <= 1e-14);
  CHECK(report["residual"] <= 1e-8);
  CHECK(std::abs(report["logdet"].get<double>() - dense["logdet"].get<double>()) <=
        report["logdet_error"].get<double>() + 1e-8);
  CHECK((report["logdet_error"] <= 0.1 && dense["logdet_error"] == 0 && report["digits"] >= 6));
  const std::vector<double> exact = detail::read_matrix_file(scratch.path("dense.npy")).values;
  const std::vector<double> found = detail::read_matrix_file(scratch.path("ulv.npy")).values;
  REQUIRE(found.size() == exact.size());
  double difference = 0;
  double size = 0;
  for (std::size_t k = 0; k < exact.size(); ++k) {
    difference += std::abs(found[k] - exact[k]);
    size += std::abs(exact[k]);
  }
  CHECK(difference <= 1e-6 * size);
  return report;
}

}  // namespace

TEST_CASE("kernel solves two points by hand, by each method") {
  const Scratch scratch;
  const std::string method = GENERATE("auto", "ulv", "lu", "cholesky --precision mixed");
  // A = [3 1/2; 1/2 3]
  const auto report =
      run_kernel(scratch.write("p.txt", "0 0\n0 2\n"),
                 fmt::format("--kernel Laplace --diagonal 3 --method {} --rhs {} -o {} --json", method,
                             scratch.write("b.txt", "4 3.5j\n6.5 3.5j\n"), scratch.path("x.npy")))
          .json();
  const detail::FileMatrix x = detail::read_matrix_file(scratch.path("x.npy"));
  CHECK(std::abs(x(0, 0) - 1.0) + std::abs(x(1, 0) - 2.0) + std::abs(x(1, 1) - ComplexDouble(0, 1)) < 1e-13);
  CHECK(report["method"] == (method == "auto" ? "cholesky" : method.substr(0, method.find(' '))));
  CHECK((report["n"] == 2 && report["dimensions"] == 2 && report["checked_rows"] == 2));
  if (report["precision"] == "double")
    CHECK(std::abs(report["logdet"].get<double>() - std::log(8.75)) < 1e-14);
}

TEST_CASE("kernel's ULV agrees with its dense solve, on any number of ranks") {
  const auto [flags, ranks] =
      GENERATE(table<std::string, int>({{"--kernel matern32 --length 0.2 --diagonal 0.01", 1},
                                        {"--kernel helmholtz --wavenumber 3 --diagonal 50", 3}}));
  const Scratch scratch;
  const auto report = check_against_dense(scratch.write("p.csv", spiral_file(700)), flags,
                                          "--method ulv --leaf 50 --rank 30", ranks);
  CHECK(report["factor"]["ranks"].size() == 4);
  CHECK(report["factor"]["ranks"][0] >= 30);
  CHECK(report["product"]["bytes"] > 0);
  CHECK(report["stage_seconds"]["factor"] > 0);
  CHECK(report["iterations"] > 1);
}

TEST_CASE("kernel compresses many points unasked, and says how it checked") {
  const Scratch scratch;
  std::string line;
  for (Index k = 0; k < 17000; ++k) line += fmt::format("{}\n", k);
  const Outcome outcome = run_kernel(
      scratch.write("p.txt", line),
      fmt::format("--kernel exponential --length 50 --diagonal 1 --gpus 0 -o {}", scratch.path("x.txt")));
  for (const char* part : {"predicted to be faster", "a closer product in all rows", "for log |det A|"})
    CHECK_CONTAINS(outcome.out, part);
  CHECK(distance_from_ones(scratch.path("x.txt")) < 1e-6);
}

TEST_CASE("kernel gives the likelihood, its gradient and predictions for two observations") {
  const Scratch scratch;
  const auto [method, ranks] = GENERATE(table<std::string, int>({{"auto", 1}, {"ulv", 2}}));
  // On this sphere the poles are 2 apart, so A = [4 1; 1 3].
  const std::string data =
      scratch.write("data.csv", "name;lat;lon;y;noise\r\nN;90;10;6;2\r\nS;-90;20;7;1\r\n");
  const std::string flags = fmt::format(
      "--columns lon,lat --lon-lat --radius 1 --kernel exponential --length {0} --variance 2 --diagonal {1} "
      "--diagonal-columns noise --rhs {1} --rhs-columns y --method {2} --predict {3} -o {4} --weights {5}",
      2 / std::numbers::ln2, data, method, scratch.write("new.csv", "lat,lon\n90,0\n-90,0\n"),
      scratch.path("new.npy"), scratch.path("x.npy"));
  const auto report = run_kernel(data, flags + " --gradient --json", ranks).json();
  const auto is_near = [](const std::vector<double>& found, const std::vector<double>& right) {
    return std::ranges::equal(found, right,
                              [](double one, double other) { return std::abs(one - other) < 1e-7; });
  };
  CHECK(is_near(detail::read_matrix_file(scratch.path("x.npy")).values, {1, 2}));
  CHECK(is_near(detail::read_matrix_file(scratch.path("new.npy")).values,
                {4, 5, std::sqrt(10.0 / 11), std::sqrt(7.0 / 11)}));
  CHECK(is_near({report["log_likelihood"]}, {-10 - std::log(11) / 2 - std::log(2 * std::numbers::pi)}));
  CHECK(std::abs(report["gradient"]["diagonal"].get<double>() - (5 - 7.0 / 11) / 2) <=
        report["gradient_error"]["diagonal"].get<double>() + 1e-7);
  CHECK_CONTAINS(run_kernel(data, flags + " --means-only", ranks).out, "predicted values at 2 new points");
  CHECK(is_near(detail::read_matrix_file(scratch.path("new.npy")).values, {4, 5}));
}

TEST_CASE("kernel names what is wrong with its points, flags and matrix") {
  const Scratch scratch;
  for (const auto& [points, flags, status, cause] :
       std::vector<std::tuple<std::string, std::string, int, std::string>>{
           {"0 1\n2 3\n0 1\n", "laplace --diagonal 9", 2, "p.txt: the points in rows 1 and 3 coincide"},
           {"0 1\n2 nan\n", "laplace", 2, "p.txt:2: 'nan' is not a finite"},
           {"0 1\n2 3\n4\n", "laplace", 2, "p.txt:3: this row has 1 cell"},
           {"0 1 2 3\n", "gaussian --length 1", 2, "transpose the table"},
           {"0 1 2 3\n0 1 2 4\n0 1 2 5\n0 1 2 6\n", "laplace", 2, "1 to 3 coordinates"},
           {"0\n1\n", "gaussian --length 1,2", 2, "has 2 lengths"},
           {"0\n1\n", "gaussian --length 1 --diagonal 0,5", 2, "is not a number, and there is no such file"},
           {"0\n1\n", "gaussian --length 1 --gradient", 2, "--gradient needs --rhs"},
           {"0\n1\n", "gaussian --length 1 --logdet-tol 0", 2, "tolerance must be positive"},
           {"45 120\n1 1\n", "gaussian --length 1 --lon-lat", 2, "latitude within"},
           {"0\n1\n", "gaussian", 2, "needs --length"},
           {"0\n1\n", "yukawa --length -1", 2, "--length must be positive"},
           {"0\n1\n", "helmholtz --wavenumber 1 --method cholesky", 2, "not Hermitian"},
           {"0\n1\n", "laplace --method cholesky", 1, "not positive definite"},
           {"0\n0\n", "gaussian --length 1", 1, "rows 1 and 2 coincide"},
           {spiral_file(300), "gaussian --length 1 --method ulv", 1, "singular to working precision"},
           {spiral_file(300), "gaussian --length 1 --method ulv --allow-singular --tol 1e-17", 1,
            "reached a residual of"},
           {spiral_file(99), "laplace --tol 1e-20", 1, "reached a residual of"},
           {spiral_file(99), "laplace --tol 1e-20 --leaf 16", 1, "reached a residual of"}}) {
    check_failure(
        run_kernel(scratch.write("p.txt", points), "--kernel " + flags + " -o " + scratch.path("x.txt")),
        status, cause);
    CHECK(scratch.file_count() == 1);
  }
}

TEST_CASE("kernel pairs no rows or columns that its files show to differ") {
  const Scratch scratch;
  const auto run = [&](const char* points, const char* b, const char* others, const char* flags = "") {
    return run_kernel(scratch.write("p.csv", points),
                      fmt::format("--kernel exponential --length 300 --rhs {} --predict {} {}",
                                  scratch.write("b.csv", b), scratch.write("q.csv", others), flags));
  };
  const char* points = "lon,lat\n2.1,48.2\n,\n16.2,48.3\n10.5,52.2\n";
  const char* b = "temp\n1\n\n2\n4\n";
  const char* others = "lon,lat\n2.3,48.8\n";
  const Outcome alike = run(points, b, others, "--lon-lat");
  CHECK(alike.status == 0);
  CHECK_THAT(alike.out, Catch::Contains("p.csv: line 3 is an empty row"));
  CHECK(run(points, "temp\n1\n2\n4\n", "x,y\n2.3,48.8\n").status == 0);
  check_failure(run(points, "temp\n1\n2\n\n4\n", others), 2, "unclear which rows belong together");
  check_failure(run(points, b, "LAT,LON\n48.8,2.3\n"), 2,
                "would be LAT, LON, but the old ones' are lon, lat");
  check_failure(run(points, b, "id,lon,lat\n1,2.3,48.8\n", "--columns 1,2"), 2, "would be id, lon");
  check_failure(run(points, b, others, "--lon-lat --columns lat,lon"), 2, "give --columns lon,lat");
}

TEST_CASE("kernel generates dense tiles on a GPU", "[.gpu]") {
  const Scratch scratch;
  const std::string flags = GENERATE("exponential --length 0.3 --diagonal 0.1 --precision mixed",
                                     "helmholtz --wavenumber 3 --diagonal 500");
  const auto report = run_kernel(scratch.write("p.csv", spiral_file(5000)),
                                 fmt::format("--kernel {} --json -o {}", flags, scratch.path("x.npy")))
                          .json();
  CHECK(report["tasks"]["cuda"] > 0);
  CHECK(std::abs(detail::read_matrix_file(scratch.path("x.npy"))(4999, 0) - 1.0) < 1e-8);
}

TEST_CASE("each kernel on a protein's surface", "[.data]") {
  const std::string kernel = GENERATE(
      "laplace --diagonal 10", "yukawa --length 8 --diagonal 10", "helmholtz --wavenumber 0.3 --diagonal 10",
      "exponential --length 5 --diagonal 0.01", "gaussian --length 3 --diagonal 0.01",
      "matern32 --length 5 --diagonal 0.01", "matern52 --length 5 --diagonal 0.01");
  CAPTURE(kernel);
  check_against_dense(test_data() / "points/lysozyme_Lys1.vert", "--kernel " + kernel, "--method ulv", 1,
                      "--method lu");
}

}  // namespace tegula::test
