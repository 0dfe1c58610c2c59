#include "io/containers/array_choice.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "io/text/text.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

bool ArrayChoice::offer(const std::string& name, bool is_marked) {
  constexpr std::size_t most = 100'000;
  if (names_.size() == most) file_.fail(fmt::format("the file holds more than {} arrays", most));
  const std::string& wanted = options_.array;
  const std::filesystem::path path = name;
  const bool fits =
      wanted.empty() ? is_marked
                     : name == wanted || (are_files_ && (path.filename() == wanted || path.stem() == wanted));
  if (fits) fitting_.push_back(names_.size());
  names_.push_back(name);
  return fits ? fitting_.size() == 1 : wanted.empty() && names_.size() == 1;
}

void ArrayChoice::offer(const std::string& name, bool is_marked, const std::function<FileMatrix()>& read) {
  if (!offer(name, is_marked)) return;
  failure_ = nullptr;
  read_ = {};
  try {
    read_ = read();
  } catch (const Error&) {
    failure_ = std::current_exception();
  }
}

std::size_t ArrayChoice::chosen() const {
  if (fitting_.size() == 1) return fitting_[0];
  if (names_.empty()) file_.fail("the file holds no array of numbers");
  if (names_.size() == 1 && options_.array.empty()) return 0;
  if (!fitting_.empty() && names_[fitting_[0]] == names_[fitting_[1]])
    file_.fail(fmt::format("several arrays or fields are named {}; save the one that you mean by itself",
                           excerpt(names_[fitting_[0]])));
  if (options_.array.empty() || !fitting_.empty())
    file_.fail(fmt::format("the file holds several arrays: {}; name one, as in {}:{}", listing(names_),
                           file_.is_standard_input() ? "/dev/stdin" : file_.path(),
                           printable(names_[fitting_.empty() ? 0 : fitting_[0]])));
  file_.fail(
      fmt::format("no array is named {}; the file holds {}", excerpt(options_.array), listing(names_)));
}

FileMatrix ArrayChoice::result() {
  const std::size_t place = chosen();
  if (failure_) std::rethrow_exception(failure_);
  if (names_.size() > 1) read_.format += ", " + printable(names_[place]);
  return std::move(read_);
}

}  // namespace tegula::detail
