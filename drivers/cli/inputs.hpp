#pragma once

#include "drivers/cli/commands.hpp"

namespace tegula::cli {

/// The files that a command on a matrix has read.
struct Inputs {
  /// A, or a kernel's points; or else a factor that has yet to be loaded.
  std::optional<MatrixFile> a;
  std::optional<SavedFactor> saved;
  /// For a fit, that of a square system which suits the same hardware.
  Index order = 0;
  /// Of A's length.
  std::optional<MatrixFile> b;
  /// Of b's size.
  std::optional<MatrixFile> guess;
  /// A value for each of a kernel's points, and points with their dimensions.
  std::optional<MatrixFile> diagonals;
  std::optional<MatrixFile> new_points;
  /// Those of a kernel's points.
  Index dimensions = 0;
  bool is_kernel = false;
  bool has_complex_matrix = false;
  /// A's format or kernel.
  std::string description;
  /// The readers' notes, each with its file's name.
  std::vector<std::string> notes;

  [[nodiscard]] bool is_complex() const {
    return has_complex_matrix || (b && b->is_complex()) || (guess && guess->is_complex());
  }
};

/// Collective, as is their end.
Inputs read_inputs(const MatrixFlags& flags, const CommonFlags& common, const Job& job);

}  // namespace tegula::cli
