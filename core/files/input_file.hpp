#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "tegula/types.hpp"

struct gzFile_s;

namespace tegula::detail {

/// A file or pipe, compressed with gzip or not, read once from start to end. What its methods return lasts
/// until the next call.
class InputFile {
 public:
  static constexpr std::size_t longest_line = std::size_t{64} << 20U;
  static constexpr std::size_t piece_bytes = std::size_t{1} << 20U;

  /// Fills a buffer, or some of it, and gives the count. That is 0 only at the end.
  using Source = std::function<std::size_t(char* buffer, std::size_t size)>;

  /// `next` replaces its argument by the next portion, and is false at the end.
  static Source in_portions(std::function<bool(std::string&)> next);

  /// The path `-` is standard input. `sums` keeps a checksum of what was read.
  explicit InputFile(const std::string& path, bool sums = false);
  /// A part of a file, after so many of its lines.
  InputFile(std::string name, Source source, Index lines_before = 0)
      : path_(std::move(name)), source_(std::move(source)), line_number_(lines_before) {}

  /// From here on, if it is packed, it must unpack to at most this.
  void limit_unpacked(double bytes) { most_unpacked_ = bytes; }
  /// Throws OutOfResources if so many bytes are past that limit.
  void require_within_limit(double bytes) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_standard_input() const { return is_standard_input_; }
  /// The number, from 1, of the line that next_line() gave last.
  [[nodiscard]] Index line_number() const { return line_number_; }

  [[nodiscard]] std::size_t checksum() const { return checksum_.value_or(0); }
  [[nodiscard]] bool line_was_ended() const { return line_was_ended_; }

  /// The start and the length of what was not taken, if this is a file that is not compressed.
  [[nodiscard]] std::optional<std::pair<Index, Index>> rest_on_disk() const;

  /// These give fewer bytes only at the end of the file.
  std::string_view peek(std::size_t bytes);
  std::string_view take(std::size_t bytes);
  /// Reads on to the end, where a packed file has its checksum.
  void skip_rest();
  /// A line without its end, which may be LF, CRLF or CR.
  std::optional<std::string_view> next_line();

  /// The next lines, up to one that starts with `end` or to the file's end. It refers to this.
  [[nodiscard]] InputFile lines_before(std::string end);

  /// One with this one's name, which can take pieces of it.
  [[nodiscard]] InputFile empty_piece() const;
  /// Makes the next whole lines, of about `piece_bytes`, all that the piece has. It is false at the end.
  bool pass_lines(InputFile& piece);
  /// Counts the lines of a piece that has been read. Another thread may be passing more meanwhile.
  void skip_lines_of(const InputFile& piece);
  /// A piece from its start, as if so many lines came before.
  InputFile& rewound_to(Index lines_before);

  /// Throw InvalidInput with the file's name, and the line's number.
  [[noreturn]] void fail(std::string_view cause) const;
  [[noreturn]] void fail_at(Index line, std::string_view cause) const;
  [[noreturn]] void fail_here(std::string_view cause) const { fail_at(line_number_, cause); }

 private:
  InputFile() = default;
  bool read_more(unsigned bytes = 1U << 18U);

  std::string path_;
  Source source_;
  /// Null unless it is a file of its own.
  std::shared_ptr<gzFile_s> file_;
  bool is_standard_input_ = false;
  double unpacked_ = 0;
  double most_unpacked_ = HUGE_VAL;
  std::optional<std::size_t> checksum_;
  std::string buffer_;
  std::size_t position_ = 0;
  Index line_number_ = 0;
  Index lines_before_ = 0;
  bool line_was_ended_ = true;
};

}  // namespace tegula::detail
