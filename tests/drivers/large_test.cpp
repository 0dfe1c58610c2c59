// Matrices that do not fit in memory.

#include <fmt/format.h>

#include "tests/support/command.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {

TEST_CASE("a matrix that exceeds the cap is solved through the scratch folder, and refused without one") {
  const Scratch scratch;
  const Scratch folder;
  const std::string path = scratch.write("a.npy", large_array(1200));
  const std::vector<std::string> capped{"solve",         path,    "--cpus", "2",
                                        "--host-memory", "2 MiB", "-o",     scratch.path("x.npy")};
  const auto with = [&](std::vector<std::string> words) {
    words.insert(words.begin(), capped.begin(), capped.end());
    return words;
  };
  check_failure(run_tegula(capped), 3, "a scratch folder would add room");
  check_failure(run_tegula(with({"--scratch", folder.path(""), "--tile", "400"})), 3,
                "the cap on memory is too small");
  check_failure(run_tegula(with({"--scratch", folder.path("missing")})), 2, "cannot be the scratch folder");

  check_failure(run_tegula(with({"--scratch", folder.path(""), "--method", "cg"})), 3,
                "a list of its entries needs");

  // The disk fills up in the middle of the run.
  std::vector<std::string> limited = with({"--scratch", folder.path("")});
  limited.insert(limited.begin(), {"sh", "-c", R"(ulimit -f 2000; exec "$0" "$@")", TEGULA_PROGRAM});
  check_failure(run_program(limited), 3, "data in the scratch folder was lost");
  CHECK(scratch.file_count() == 1);

  CHECK_CONTAINS(run_tegula(with({"--scratch", folder.path("")})).out, "2.1 MB of the host's for tiles");
  CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-13);
  CHECK(folder.file_count() == 0);
}

TEST_CASE("text that exceeds the cap, and its inverse, are kept in the scratch folder") {
  constexpr Index n = 700;
  const Scratch scratch;
  std::vector<std::string> words{
      "inverse",
      scratch.write("a.txt", table_of(n, [](Index i, Index j) { return std::min(i, j) + 1.0; })),
      "--entries",
      "all",
      "--cpus",
      "2",
      "--host-memory",
      "2MiB",
      "-o",
      scratch.path("x.csv"),
      "--json"};
  check_failure(run_tegula(words), 3, "reading it needs");
  words.insert(words.end(), {"--scratch", scratch.path("")});
  CHECK(run_tegula(words).json()["method"] == "cholesky");
  // Second differences.
  const detail::FileMatrix x = detail::read_matrix_file(scratch.path("x.csv"));
  double error = 0;
  for (Index k = 0; k < n * n; ++k) {
    const Index distance = std::abs(k / n - k % n);
    error = std::max(error, std::abs(x.values.at(k) - (distance == 1   ? -1
                                                       : distance > 1  ? 0
                                                       : k + 1 < n * n ? 2
                                                                       : 1)));
  }
  CHECK(error < 1e-12);
}

TEST_CASE("an iteration cuts its blocks to suit the cap, and stops when the disk loses one") {
  constexpr Index n = 20000;
  std::string text =
      fmt::format("%%MatrixMarket matrix coordinate real symmetric\n{0} {0} {1}\n1 1 4\n", n, 2 * n - 1);
  for (Index i = 2; i <= n; ++i) text += fmt::format("{0} {0} 4\n{0} {1} -1\n", i, i - 1);
  const Scratch scratch;
  std::vector<std::string> words{TEGULA_PROGRAM,
                                 "solve",
                                 scratch.write("a.mtx", text),
                                 "--method",
                                 "gmres",
                                 "--cpus",
                                 "2",
                                 "--gpus",
                                 "0",
                                 "--host-memory",
                                 "3MiB",
                                 "--scratch",
                                 scratch.path(""),
                                 "--json"};
  CHECK(run_program(words).json()["residual"] <= 1e-8);
  words.insert(words.begin(), {"sh", "-c", R"(ulimit -f 200; exec "$0" "$@")"});
  check_failure(run_program(words), 3, "data in the scratch folder was lost");
}

TEST_CASE("caps and grids that make no sense are refused") {
  const auto refuses = [](const char* flag, const char* value, const char* cause) {
    check_failure(run_tegula({"solve", TEGULA_EXAMPLES "/beam.mtx", flag, value}), 2, cause);
  };
  refuses("--host-memory", "much", "is not a size such as");
  refuses("--gpu-memory", "8", "at least 1 MiB, not 8 bytes");
  refuses("--grid", "2", "is not a grid such as");
  refuses("--grid", "2x3", "does not match the number of ranks, 1");
}

}  // namespace tegula::test
