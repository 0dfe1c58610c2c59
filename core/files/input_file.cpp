#include "core/files/input_file.hpp"

#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

constexpr unsigned chunk_bytes = 1U << 18U;

}  // namespace

InputFile::InputFile(std::string path, bool sums) : path_(std::move(path)) {
  if (sums) checksum_ = 0;
  gzFile file = gzopen(path_.c_str(), "rb");
  if (file == nullptr) fail(std::strerror(errno));
  file_.reset(file, gzclose);
}

bool InputFile::read_more() {
  buffer_.erase(0, std::exchange(position_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + chunk_bytes);
  const int count = gzread(file_.get(), &buffer_[kept], chunk_bytes);
  const int system_error = errno;
  int status = Z_OK;
  gzerror(file_.get(), &status);
  if (status == Z_ERRNO) fail(std::strerror(system_error));
  if (status == Z_BUF_ERROR) fail("the compressed file is truncated");
  if (status != Z_OK) fail("the compressed file is damaged");
  buffer_.resize(kept + count);
  if (checksum_)
    checksum_ = *checksum_ * 31 + std::hash<std::string_view>{}(std::string_view(buffer_).substr(kept));
  return count > 0;
}

std::optional<std::pair<Index, Index>> InputFile::rest_on_disk() const {
  std::error_code not_a_file;
  const auto size = static_cast<Index>(std::filesystem::file_size(path_, not_a_file));
  if (not_a_file || gzdirect(file_.get()) == 0) return std::nullopt;
  const Index start = gztell(file_.get()) - static_cast<Index>(buffer_.size() - position_);
  return std::pair{start, size - start};
}

std::string_view InputFile::peek(std::size_t bytes) {
  while (buffer_.size() - position_ < bytes && read_more()) {
  }
  return std::string_view(buffer_).substr(position_, bytes);
}

std::string_view InputFile::take(std::size_t bytes) {
  const std::string_view taken = peek(bytes);
  position_ += taken.size();
  return taken;
}

std::optional<std::string_view> InputFile::next_line() {
  if (peek(1).empty()) return std::nullopt;
  ++line_number_;
  std::size_t length = 0;
  do {
    const std::string_view rest = std::string_view(buffer_).substr(position_);
    length = std::find_if(rest.begin() + length, rest.end(),
                          [](char c) { return c == '\n' || c == '\r' || c == '\0'; }) -
             rest.begin();
    if (length > longest_line) fail_here(fmt::format("the line is longer than {} MiB", longest_line >> 20U));
  } while (position_ + length == buffer_.size() && read_more());
  const std::string_view end = peek(length + 2).substr(length);
  if (end.starts_with('\0')) fail_here("this is not UTF-8 or ASCII text, nor a .npy file");
  line_was_ended_ = !end.empty();
  return take(length + (end == "\r\n" ? 2 : 1)).substr(0, length);
}

void InputFile::fail(std::string_view cause) const {
  throw InvalidInput(fmt::format("{}: {}", path_, cause));
}

void InputFile::fail_at(Index line, std::string_view cause) const {
  throw InvalidInput(fmt::format("{}:{}: {}", path_, line, cause));
}

}  // namespace tegula::detail
