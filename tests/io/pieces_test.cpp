// Files that are long enough to be parsed in pieces.

#include "core/files/input_file.hpp"
#include "tests/support/reading.hpp"

namespace tegula::test {

TEST_CASE("a long file gives the same entries, and the same first fault, on any number of threads") {
  constexpr Index n = 420;
  const auto entry = [](Index i, Index j) { return static_cast<double>(i * n + j) + 0.015625; };
  std::string table = "a title\r\n";
  std::string list = fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n", n, n * n);
  std::string array = fmt::format("%%MatrixMarket matrix array real general\n{0} {0}\n", n);
  Rows expected(n);
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      expected[i].emplace_back(entry(i, j));
      table += fmt::format("{}{}", entry(i, j), j + 1 < n ? ";" : "\r\n\r\n");
      list += fmt::format("{} {} {}\n", i + 1, j + 1, entry(i, j));
      array += fmt::format("{}\n", entry(j, i));
    }
  }
  REQUIRE(table.size() > 2 * detail::InputFile::piece_bytes);
  const detail::ReadOptions options{.threads = GENERATE(1, 3)};
  const auto with = [&](std::string text, Index i, Index j, std::string_view word) {
    const std::string old = fmt::format("{}", entry(i, j));
    return text.replace(text.find(old), old.size(), word);
  };
  for (const auto& [text, line] :
       {std::pair{table, 2 + 2 * 300}, {list, 3 + 300 * n + 300}, {array, 3 + 300 * n + 300}}) {
    CHECK(rows_of(read_text(text, options)) == expected);
    const std::string spoiled = with(with(text, 300, 300, "one"), 410, 410, "two");
    CHECK_FAILS(InvalidInput, read_text(spoiled, options), fmt::format(":{}: ", line));
  }
  CHECK_FAILS(InvalidInput, read_text(with(table, 400, 7, "1,5"), options), ":802: '1,5' has a comma");
}

}  // namespace tegula::test
