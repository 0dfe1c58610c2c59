// Ranks that each read their own share, and matrices that do not fit in memory.

#include <fmt/format.h>

#include "tegula/tests/support/command.hpp"
#include "tegula/tests/support/reading.hpp"

namespace tegula::test {
namespace {

/// A positive definite matrix, with one entry changed.
std::string large_array(Index n, Index row = 0, Index column = 0, double change = 0) {
  std::vector<double> values(n * n);
  for (Index k = 0; k < n * n; ++k)
    values[k] =
        k % (n + 1) == 0 ? static_cast<double>(n) : 1 / static_cast<double>(2 + std::abs(k / n - k % n));
  values[row * n + column] += change;
  return npy_of(fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({0}, {0}), }}", n), values);
}

}  // namespace

TEST_CASE("ranks read an array by offset, and send what the distribution says") {
  const Scratch scratch;
  const std::string path = scratch.write("a.npy", large_array(600));
  const auto sent = [&](const std::vector<std::string>& flags) {
    std::vector<std::string> words{"logdet", path, "--tile", "30", "--json"};
    words.insert(words.end(), flags.begin(), flags.end());
    const auto report = run_tegula(words, 3).json();
    REQUIRE(report["sent_bytes"].size() == 3);
    Index bytes = 0;
    for (const Index own : report["sent_bytes"]) bytes += own;
    return bytes / (30 * 30 * sizeof(double));
  };
  // Of the triangle's 210 tiles, nearly each goes to one other rank, or on a grid to both.
  const auto symmetric = sent({});
  CHECK((symmetric > 189 && symmetric <= 210));
  CHECK(sent({"--grid", "1X3"}) == 2 * 190 - 19);
  CHECK(run_tegula({"solve", path, "-o", scratch.path("x.npy"), "--json"}, 2).json()["method"] == "cholesky");
  CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-13);
}

TEST_CASE("a fault in one rank's share ends all with one message") {
  const Scratch scratch;
  check_failure(run_tegula({"solve", scratch.write("a.npy", large_array(600, 590, 3, NAN))}, 2), 2,
                "row 591, column 4 is not a finite number");
  check_failure(
      run_tegula({"solve", scratch.write("b.npy", large_array(600, 520, 599, 1)), "--method", "cholesky"}, 2),
      2, "not symmetric, as Cholesky needs: entry (600, 521)");
}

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
  check_failure(run_program(limited), 3, "a tile in the scratch folder was lost");
  CHECK(scratch.file_count() == 1);

  CHECK_CONTAINS(run_tegula(with({"--scratch", folder.path("")})).out, "2.1 MB of the host's for tiles");
  CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-13);
  CHECK(folder.file_count() == 0);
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
                                 "--host-memory",
                                 "3MiB",
                                 "--scratch",
                                 scratch.path(""),
                                 "--json"};
  CHECK(run_program(words).json()["residual"] <= 1e-8);
  words.insert(words.begin(), {"sh", "-c", R"(ulimit -f 200; exec "$0" "$@")"});
  check_failure(run_program(words), 3, "a tile in the scratch folder was lost");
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
