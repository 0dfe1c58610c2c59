#include "core/files/scratch_file.hpp"

#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace tegula::test {

TEST_CASE("a scratch file uses freed stretches again, and keeps the others whole") {
  constexpr std::size_t longest = 20000;
  const Scratch folder;
  detail::ScratchFile file(folder.path(""));
  std::mt19937 random(1);
  std::vector<std::pair<Index, std::string>> held(20);
  const auto check_and_release = [&](const auto& stretch) {
    std::string found(stretch.second.size(), 0);
    file.read(stretch.first, found.data(), found.size());
    REQUIRE(found == stretch.second);
    file.release(stretch.first, found.size());
  };
  for (int step = 0; step < 1000; ++step) {
    auto& stretch = held[random() % held.size()];
    check_and_release(stretch);
    auto& [offset, text] = stretch;
    text.assign(1 + random() % longest, static_cast<char>('a' + step % 26));
    offset = file.allocate(text.size());
    REQUIRE(offset < static_cast<Index>(2 * held.size() * longest));
    file.write(offset, text.data(), text.size());
  }
  std::ranges::for_each(held, check_and_release);
  CHECK(file.allocate(100 * longest) == 0);
}

}  // namespace tegula::test
