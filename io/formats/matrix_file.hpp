#pragma once

#include <optional>
#include <string>

#include "io/matrix/file_matrix.hpp"

namespace tegula::detail {

struct ReadOptions {
  /// A matrix that would take more is OutOfResources.
  double available_bytes = 1e15;
  /// Set if the user's other file had them: `1,5` on a line of its own is then one number and not two.
  bool decimal_comma = false;
  /// Set for a matrix that has to be square, which settles some doubts about a table.
  bool square = false;
  /// If not, a single column of numbers may be an INLA_DIST matrix.
  bool may_be_vector = true;
  /// Set for points, which may also be a surface's vertices.
  bool points = false;
  /// A large square array stays in its file, if that can be read in any order, and is mapped unless it would
  /// take more than this. Any other that would goes to the scratch folder, if there is one, and a rank keeps
  /// only its share.
  double largest_loaded = 1e15;
  std::optional<std::string> scratch = std::nullopt;
  double scratch_bytes = 1e15;
  /// Of such an array, or of any list of entries.
  Share own = {};
  /// Whether to set the matrix's checksum.
  bool sums = false;
  int threads = 1;
};

/// Finds the format from the contents.
FileMatrix read_matrix_file(const std::string& path, const ReadOptions& options = {});

/// Writes in the format that the extension names. The file appears whole or not at all.
void write_matrix(const std::string& path, const FileMatrix& matrix);

}  // namespace tegula::detail
