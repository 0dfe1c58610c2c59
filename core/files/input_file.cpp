#include "core/files/input_file.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <utility>

#include "tegula/error.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {

InputFile::InputFile(const std::string& path, bool sums)
    : path_(path == "-" ? "standard input" : path), is_standard_input_(path == "-") {
  if (sums) checksum_ = 0;
  gzFile file = is_standard_input_ ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path_.c_str(), "rbe");
  if (file == nullptr) fail(std::strerror(errno));
  file_.reset(file, gzclose);
  source_ = [file, name = path_](char* buffer, std::size_t size) {
    const int count = gzread(file, buffer, static_cast<unsigned>(size));
    const int system_error = errno;
    int status = Z_OK;
    gzerror(file, &status);
    if (status == Z_OK) return count;
    throw InvalidInput(fmt::format("{}: {}", name,
                                   status == Z_ERRNO       ? std::strerror(system_error)
                                   : status == Z_BUF_ERROR ? "the compressed file is truncated"
                                                           : "the compressed file is damaged"));
  };
}

void InputFile::require_within_limit(double bytes) const {
  if (bytes <= most_unpacked_) return;
  throw OutOfResources(fmt::format("{}: it unpacks to more than {}, which is the limit with this much memory",
                                   path_, format_bytes(most_unpacked_)));
}

bool InputFile::read_more(unsigned bytes) {
  if (!source_) return false;
  buffer_.erase(0, std::exchange(position_, 0));
  const std::size_t kept = buffer_.size();
  buffer_.resize(kept + bytes);
  std::size_t count = 0;
  for (std::size_t more = 1; more > 0 && count < bytes; count += more)
    more = source_(&buffer_[kept + count], bytes - count);
  buffer_.resize(kept + count);
  if (!file_ || gzdirect(file_.get()) == 0) require_within_limit(unpacked_ += static_cast<double>(count));
  if (checksum_)
    checksum_ = *checksum_ * 31 + std::hash<std::string_view>{}(std::string_view(buffer_).substr(kept));
  return count > 0;
}

std::optional<std::pair<Index, Index>> InputFile::rest_on_disk() const {
  if (!file_ || is_standard_input_) return std::nullopt;
  std::error_code not_a_file;
  const auto size = static_cast<Index>(std::filesystem::file_size(path_, not_a_file));
  if (not_a_file || gzdirect(file_.get()) == 0) return std::nullopt;
  const Index start = gztell(file_.get()) - static_cast<Index>(buffer_.size() - position_);
  return std::pair{start, size - start};
}

void InputFile::skip_rest() {
  while (!take(piece_bytes).empty()) {
  }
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
  if (end.starts_with('\0'))
    fail_here(
        "this seems to be raw binary data, which says nothing of its shape and type; save it as .npy or as "
        "text");
  line_was_ended_ = !end.empty();
  return take(length + (end == "\r\n" ? 2 : 1)).substr(0, length);
}

InputFile::Source InputFile::in_portions(std::function<bool(std::string&)> next) {
  return [next = std::move(next), portion = std::string(), used = std::size_t{0}](char* buffer,
                                                                                  std::size_t size) mutable {
    while (used == portion.size()) {
      portion.clear();
      used = 0;
      if (!next(portion)) return used;
    }
    const std::size_t count = portion.copy(buffer, size, used);
    used += count;
    return count;
  };
}

InputFile InputFile::lines_before(std::string end) {
  const auto next = [this, end = std::move(end)](std::string& text) {
    const std::optional<std::string_view> line = peek(end.size()) == end ? std::nullopt : next_line();
    if (line) text.append(*line) += '\n';
    return line.has_value();
  };
  return {path_, in_portions(next), line_number_};
}

InputFile InputFile::empty_piece() const {
  InputFile piece;
  piece.path_ = path_;
  return piece;
}

bool InputFile::pass_lines(InputFile& piece) {
  std::size_t length = 0;
  for (bool has_more = true; has_more && length == 0;) {
    has_more = read_more(piece_bytes);
    // A CR at the very end may be half of a line's end.
    const std::size_t last = std::string_view(buffer_).substr(0, buffer_.size() - 1).find_last_of("\r\n");
    if (last != std::string::npos) length = last + (buffer_.compare(last, 2, "\r\n") == 0 ? 2 : 1);
    if (!has_more || (length == 0 && buffer_.size() > longest_line + 1)) length = buffer_.size();
  }
  std::swap(piece.buffer_, buffer_);
  buffer_.assign(piece.buffer_, length);
  piece.buffer_.resize(length);
  piece.rewound_to(0);
  return length > 0;
}

void InputFile::skip_lines_of(const InputFile& piece) {
  line_number_ += piece.line_number_ - piece.lines_before_;
  line_was_ended_ = piece.line_was_ended_;
}

InputFile& InputFile::rewound_to(Index lines_before) {
  position_ = 0;
  line_number_ = lines_before_ = lines_before;
  return *this;
}

void InputFile::fail(std::string_view cause) const {
  throw InvalidInput(fmt::format("{}: {}", path_, cause));
}

void InputFile::fail_at(Index line, std::string_view cause) const {
  throw InvalidInput(fmt::format("{}:{}: {}", path_, line, cause));
}

}  // namespace tegula::detail
