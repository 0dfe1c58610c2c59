// Ranks that each keep their own share.

#include <mpi.h>

#include <fmt/format.h>

#include "tests/support/command.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {
namespace {

/// Of a positive definite matrix: the entries on and below the diagonal, within a band.
std::string triangle_in_text(Index n, Index width, bool as_list) {
  std::string text;
  Index count = 0;
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < std::min(n, j + width + 1); ++i, ++count)
      text += fmt::format("{}{}\n", as_list ? fmt::format("{} {} ", i + 1, j + 1) : "",
                          i == j ? 3 * n + i : (i * j) % 5 - 2);
  }
  return fmt::format("%%MatrixMarket matrix {0} real symmetric\n{1} {1} {2}\n{3}",
                     as_list ? "coordinate" : "array", n, count, text);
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
    return bytes / (30 * sizeof(double));
  };
  // In columns of a tile. Of the triangle's 210 tiles, nearly each goes to one other rank, or on a grid to
  // both. The 16 probes of a step go to both, and the passes over A send up to 20 vectors.
  constexpr Index probes = 16 * (2 * 19 - 1);
  constexpr Index vectors = 20 * 20;
  const auto symmetric = sent({});
  CHECK((symmetric > 30 * 189 && symmetric <= 30 * 210 + probes + vectors));
  const Index beside_tiles = sent({"--grid", "1X3"}) - 30 * (2 * 190 - 19) - probes;
  CHECK((beside_tiles >= 0 && beside_tiles <= vectors));
  CHECK(run_tegula({"solve", path, "-o", scratch.path("x.npy"), "--json"}, 2).json()["method"] == "cholesky");
  CHECK(distance_from_ones(scratch.path("x.npy")) < 1e-13);
}

TEST_CASE("LU sends as little for an array by rows as for one by columns") {
  const Scratch scratch;
  std::string array = large_array(600, 1, 0, 0.5);
  if (GENERATE(false, true)) array.replace(array.find("False"), 5, "True ");
  const auto report =
      run_tegula({"solve", scratch.write("a.npy", array), "--tile", "30", "--json"}, 2).json();
  CHECK(report["method"] == "lu");
  // The panels and the test for symmetry. Exchanges of rows between ranks would take ten times as much.
  CHECK(report["sent_bytes"][0].get<double>() < 600 * 600 * sizeof(double));
}

TEST_CASE("a fault in one rank's share ends all with one message") {
  const Scratch scratch;
  check_failure(run_tegula({"solve", scratch.write("a.npy", large_array(600, 590, 3, NAN))}, 2), 2,
                "row 591, column 4 is not a finite number");
  check_failure(
      run_tegula({"solve", scratch.write("b.npy", large_array(600, 520, 599, 1)), "--method", "cholesky"}, 2),
      2, "not symmetric, as Cholesky needs: entry (600, 521)");
}

TEST_CASE("ranks keep shares of any text, and write what one process does") {
  constexpr Index n = 400;
  struct Run {
    std::string matrix;
    std::vector<std::string> words;
    std::string output;
  };
  const std::string general =
      table_of(n, [](Index i, Index j) { return i == j ? 4.0 * n : (i + 2 * j) % 3 - 0.5; });
  const std::vector<Run> runs{{triangle_in_text(n, n, false), {"inverse", "--entries", "all"}, "x.csv"},
                              {general, {"inverse", "--entries", "all"}, "x.npy"},
                              {triangle_in_text(n, n, true), {"inverse", "--entries", "diagonal"}, "x.txt"},
                              {triangle_in_text(n, 3, true), {"inverse", "--entries", "pattern"}, "x.mtx"},
                              {general, {"solve", "--method", "gmres", "--tol", "1e-14"}, "x.mtx"}};
  const Scratch scratch;
  for (const auto& [matrix, command, output] : runs) {
    std::vector<std::string> words = command;
    words.insert(words.end(),
                 {scratch.write("a", matrix), "-o", scratch.path(output), "--cpus", "1", "--json"});
    CAPTURE(words, matrix.substr(0, 50));
    const auto answer = [&, &name = output](int ranks) {
      CHECK(run_tegula(words, ranks).json()["n"] == n);
      return detail::read_matrix_file(scratch.path(name));
    };
    const detail::FileMatrix alone = answer(1);
    const detail::FileMatrix together = answer(3);
    REQUIRE(together.values.size() == alone.values.size());
    REQUIRE(together.entries.size() == alone.entries.size());
    double difference = 0;
    alone.for_each_entry([&](Index i, Index j, ComplexDouble value) {
      difference = std::max(difference, std::abs(together(i, j) - value));
    });
    CHECK(difference <= 1e-12 * std::abs(alone(0, 0)));
  }
}

TEST_CASE("a fault in a list is found by the rank that keeps that part") {
  const Scratch scratch;
  const std::string path =
      scratch.write("a.mtx", "%%MatrixMarket matrix coordinate real symmetric\n40 40 2\n30 20 1\n20 30 1\n");
  check_failure(run_tegula({"solve", path}, 2), 2, "both (30, 20) and (20, 30) are listed");
}

TEST_CASE("a disk that fails on one rank ends all with one message") {
  const Scratch scratch;
  // MPI's shared memory is made of files too.
  constexpr const char* rank = R"sh(
    if [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 1 ]; then ulimit -f 9000; fi
    exec "$0" solve "$1/a.npy" --method lu --host-memory 2MiB --scratch "$1" --cpus 1)sh";
  scratch.write("a.npy", large_array(1200));
  check_failure(run_program({TEGULA_MPIEXEC, "-n", "2", "sh", "-c", rank, TEGULA_PROGRAM, scratch.path("")}),
                3, "data in the scratch folder was lost");
}

TEST_CASE("a killed rank ends the job, which leaves the old answer and no other file") {
  const Scratch scratch;
  const Scratch folder;
  const std::string output = folder.write("x.csv", "old");
  // The second rank dies once the first has written some of the answer.
  constexpr const char* rank = R"sh(
    if [ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ]; then echo $$ > "$1/first"; else
      (until find "/proc/$(cat "$1/first")/fd" -lname "$2*" -exec test -s {} ';' -print | grep -q .; do
         kill -0 $$ || exit; sleep 0.01; done; kill -9 $$) 2>/dev/null &
    fi
    exec "$0" inverse "$1/a.npy" --entries all -o "$2/x.csv" --scratch "$1" --cpus 1)sh";
  scratch.write("a.npy", large_array(1300));
  const Outcome outcome = run_program(
      {TEGULA_MPIEXEC, "-n", "2", "sh", "-c", rank, TEGULA_PROGRAM, scratch.path(""), folder.path("")});
#ifdef MPICH
  CHECK(outcome.status == 9);
#else
  CHECK(outcome.status == 128 + 9);
#endif
  CHECK(contents_of(output) == "old");
  CHECK(folder.file_count() == 1);
  CHECK(scratch.file_count() == 2);
}

}  // namespace tegula::test
