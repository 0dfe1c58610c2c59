#include "io/matrix/distributed_array.hpp"

#include <random>

#include "tests/support/reading.hpp"

namespace tegula::test {

TEST_CASE("shares of an array give any window of it, in every dense format") {
  constexpr Index n = 370;
  constexpr int ranks = 2;
  const auto market = [&](const char* kind, Index count) {
    std::string text = fmt::format("%%MatrixMarket matrix array {0}\n{1} {1}\n", kind, n);
    for (Index k = 0; k < count; ++k) text += fmt::format("{}\n", k);
    return text;
  };
  std::string labelled = "name";
  for (Index j = 0; j < n; ++j) labelled += ",x";
  // It turns complex late.
  for (Index k = 0; k < n * n; ++k)
    labelled +=
        fmt::format("{},{}{}", k % n == 0 ? fmt::format("\n{}", k / n) : "", k, k == n * 300 ? "+1j" : "");
  const std::vector<std::string> files{market("real skew-symmetric", n * (n - 1) / 2),
                                       market("complex hermitian", n * (n + 1)), labelled.substr(4),
                                       gzipped(large_array(n))};
  const Scratch scratch;
  std::mt19937 random(1);
  for (const std::string& contents : files) {
    CAPTURE(contents.substr(0, 50));
    const std::string path = scratch.write("a", contents);
    const detail::FileMatrix whole = detail::read_matrix_file(path);
    REQUIRE(whole.columns == n);
    std::vector<detail::FileMatrix> shares;
    shares.reserve(ranks);
    for (int rank = 0; rank < ranks; ++rank) {
      // One has room for its share alone, and the other keeps it on disk.
      shares.push_back(detail::read_matrix_file(
          path, {.available_bytes = 0.6 * static_cast<double>(whole.values.size() * sizeof(double)),
                 .largest_loaded = 0,
                 .scratch = rank == 0 ? std::nullopt : std::optional(scratch.path("")),
                 .own = {rank, ranks}}));
    }
    int questions = 0;
    for (const detail::FileMatrix& share : shares)
      share.distributed->connect([&](int rank, std::string_view question) {
        return ++questions, shares[rank].distributed->answer(question);
      });
    for (int trial = 0; trial < 10; ++trial) {
      const auto below = [&](Index end) { return static_cast<Index>(random() % end); };
      const Index rows = trial == 0 ? n : below(n);
      const Index columns = trial == 0 ? n : below(60);
      const detail::Window window{below(n - rows + 1), below(n - columns + 1), rows, columns};
      CHECK((shares[trial % ranks].part(window).values == whole.part(window).values));
    }
    CHECK(questions > 0);
  }
}

}  // namespace tegula::test
