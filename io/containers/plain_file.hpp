#pragma once

#include "io/formats/formats.hpp"

namespace tegula::detail {

/// A file's contents under a path at which they can be read in any order. Those of a pipe or of a compressed
/// file are copied to the temporary folder.
class PlainFile {
 public:
  /// Nothing may have been taken from the file.
  PlainFile(InputFile& file, const ReadOptions& options);

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] Index size() const { return size_; }

 private:
  std::shared_ptr<void> removes_copy_;
  std::string path_;
  Index size_ = 0;
};

}  // namespace tegula::detail
