#pragma once

#include <exception>

#include "io/formats/formats.hpp"

namespace tegula::detail {

/// Which of a file's named arrays is wanted: the one that the user names, or else the one that the format
/// marks for this role, or else the only one. They are offered in turn, so a file that is read once will do.
class ArrayChoice {
 public:
  /// Files also answer to their names without the folder or the extension.
  ArrayChoice(const InputFile& file, const ReadOptions& options, bool are_files = false)
      : file_(file), options_(options), are_files_(are_files) {}

  /// Whether this one is chosen, unless a later one is.
  bool offer(const std::string& name, bool is_marked = false);
  /// Offers it, and if so reads it. Any failure waits until it has proved to be the one.
  void offer(const std::string& name, bool is_marked, const std::function<FileMatrix()>& read);

  /// Once all have been offered. Unless one is chosen, these throw and list the names.
  [[nodiscard]] std::size_t chosen() const;
  FileMatrix result();

 private:
  const InputFile& file_;
  const ReadOptions& options_;
  bool are_files_;
  std::vector<std::string> names_;
  /// Those that answer to the user's name, or are marked.
  std::vector<std::size_t> fitting_;
  FileMatrix read_;
  std::exception_ptr failure_;
};

}  // namespace tegula::detail
