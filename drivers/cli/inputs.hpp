#pragma once

#include "drivers/cli/commands.hpp"

namespace tegula::cli {

/// The files that a command on a matrix has read.
struct Inputs {
  /// A, or a kernel's points.
  MatrixFile a;
  /// Of A's length.
  std::optional<MatrixFile> b;
  /// Of b's size.
  std::optional<MatrixFile> guess;
  bool is_kernel = false;
  bool has_complex_matrix = false;
  /// A's format or kernel.
  std::string description;
  /// The readers' notes, each with its file's name.
  std::vector<std::string> notes;

  [[nodiscard]] Index order() const { return a.rows(); }
  [[nodiscard]] bool is_complex() const {
    return has_complex_matrix || (b && b->is_complex()) || (guess && guess->is_complex());
  }
};

/// Collective, as is their end.
Inputs read_inputs(const MatrixFlags& flags, const Job& job);

}  // namespace tegula::cli
