#pragma once

#include <optional>
#include <string>

#include "io/matrix/file_matrix.hpp"
#include "tegula/files.hpp"

namespace tegula::detail {

/// What a file is read as, which settles some doubts and raises others.
enum class Role { any, square, rectangular, vectors, points };

struct ReadOptions {
  /// A matrix that would take more is OutOfResources.
  double available_bytes = 1e15;
  Role role = Role::any;
  /// Those that vectors are to have.
  Index rows = 0;
  FileForm form = {};
  /// The name of the array to take, if the user gave one.
  std::string array = {};
  /// Set if the user's other file had them: `1,5` on a line of its own is then one number and not two.
  bool decimal_comma = false;
  /// A matrix's large array stays in its file, if that can be read in any order, and is mapped unless it
  /// would take more than this. Any other that would goes to the scratch folder, if there is one, and a rank
  /// keeps only its share.
  double largest_loaded = 1e15;
  std::optional<std::string> scratch = std::nullopt;
  double scratch_bytes = 1e15;
  /// Of such an array, or of any list of entries.
  Share own = {};
  /// Whether to set the matrix's checksum.
  bool sums = false;
  int threads = 1;

  /// How the user sets a field of the form, for a message.
  [[nodiscard]] std::string setting(std::string_view field, std::string_view value) const;
  [[nodiscard]] std::string call_for_fits() const {
    return form.flag_prefix.empty() ? "read_rectangular and lstsq" : "tegula lstsq";
  }
  /// For a part of a file that is to stay in this rank's memory, as it is.
  [[nodiscard]] ReadOptions for_part(FileForm of_part = {}) const {
    return {.available_bytes = available_bytes, .form = std::move(of_part), .threads = threads};
  }
};

/// Finds the format from the contents.
FileMatrix read_matrix_file(const std::string& path, const ReadOptions& given = {});

/// Writes in the format that the extension names. The file appears whole or not at all.
void write_matrix(const std::string& path, const FileMatrix& matrix);

}  // namespace tegula::detail
