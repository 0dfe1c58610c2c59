#pragma once

// The frame of a saved factor: named arrays and facts, with a version and checksums.
// docs/reference/factor-format.md defines it.

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "core/base/bytes.hpp"
#include "core/files/output_file.hpp"

namespace tegula::detail {

inline constexpr std::string_view factor_file_magic = "\x89Tegula factor\r\n";

/// The file appears at `commit`, whole.
class FactorFileWriter {
 public:
  /// Throws InvalidInput unless the path is that of a plain file.
  explicit FactorFileWriter(const std::string& path);

  void add_fact(std::string_view name, std::string_view value);
  /// Gives the place in the file of an array that is to be written once, all of it.
  Index reserve(std::string_view name, Index bytes);
  /// Many threads may call it.
  void write(Index place, std::string_view bytes);
  void add_array(std::string_view name, std::string_view bytes) {
    write(reserve(name, std::ssize(bytes)), bytes);
  }
  void commit();

 private:
  OutputFile file_;
  std::string index_;
  Index end_;
  std::mutex mutex_;
  /// The length and the checksum of each stretch, by its place.
  std::map<Index, std::pair<Index, std::uint32_t>> written_;
};

/// All its failures are InvalidInput, with the path.
class FactorFile {
 public:
  /// Where an array is.
  struct Stretch {
    Index place = 0;
    Index bytes = 0;
  };

  /// Whether it is a regular file that starts as one.
  static bool is_at(const std::string& path);

  /// Checks the version, the length and the facts.
  explicit FactorFile(std::string path);
  /// Checks the arrays, which takes a pass over them.
  void verify(int threads) const;

  [[nodiscard]] const std::string& path() const { return path_; }
  /// That of the whole file.
  [[nodiscard]] std::uint32_t checksum() const { return checksum_; }
  [[nodiscard]] bool has(std::string_view name) const { return index_.contains(name); }
  [[nodiscard]] const std::string& fact(std::string_view name) const;
  [[nodiscard]] Stretch stretch(std::string_view name) const;
  template <class Item>
  [[nodiscard]] std::vector<Item> array(std::string_view name) const {
    const auto [place, bytes] = stretch(name);
    require(bytes % sizeof(Item) == 0, name);
    std::vector<Item> items(bytes / sizeof(Item));
    read(place, items.data(), bytes);
    return items;
  }
  /// Many threads may call it.
  void read(Index place, void* to, Index bytes) const;
  /// Otherwise this part of the file makes no sense.
  void require(bool holds, std::string_view part) const;

 private:
  [[noreturn]] void fail(std::string_view cause) const;

  std::string path_;
  std::shared_ptr<std::FILE> file_;
  Index index_place_ = 0;
  std::uint32_t checksum_of_arrays_ = 0;
  std::uint32_t checksum_ = 0;
  std::map<std::string, std::string, std::less<>> index_;
};

}  // namespace tegula::detail
