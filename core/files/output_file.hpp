#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "tegula/types.hpp"

struct gzFile_s;

namespace tegula::detail {

/// A file that is written under another name and takes its own at commit(), so that a failure leaves an
/// older one intact. It is compressed if its name ends in .gz. The path `-` is standard output.
class OutputFile {
 public:
  /// Throws if the file could not be written.
  static void check(const std::string& path) { const OutputFile trial(path); }

  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Whether it is a file that is not compressed.
  [[nodiscard]] bool is_plain() const { return !is_packed_ && !draft_.empty(); }
  /// For such a file, in place of `write`. Many threads may call it.
  void write_at(Index offset, std::string_view bytes) const;
  void commit();

 private:
  [[noreturn]] void fail(int error) const;

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  int descriptor_ = -1;
  bool nameless_ = false;
  bool is_packed_ = path_.ends_with(".gz") || path_.ends_with(".GZ");
  gzFile_s* file_ = nullptr;
};

}  // namespace tegula::detail
