#pragma once

#include <optional>

#include "core/machine/resources.hpp"
#include "drivers/cli/commands.hpp"
#include "io/formats/matrix_file.hpp"
#include "tiles/hierarchical/cluster_tree.hpp"

namespace tegula::detail {

/// What a matrix is generated from.
struct KernelProblem {
  KernelFormula formula;
  int dimensions = 0;
  std::vector<double> coordinates;
  std::shared_ptr<const std::vector<Site>> sites;
  /// Whether the points are few enough for a dense factor to be the faster.
  bool is_small = false;
};

/// A square matrix and right-hand sides of its length, as the user gave them.
struct Problem {
  FileMatrix a;
  /// What leaves A as it is, to rounding: Op::adjoint, or else Op::transpose, or else only Op::none.
  Op symmetry = Op::none;
  /// Those of A that its file lists, or that are not zero.
  double entries = 0;
  std::optional<FileMatrix> b;
  /// Of b's size.
  std::optional<FileMatrix> guess;
  /// The readers' notes, each with its file's name.
  std::vector<std::string> notes;
  std::optional<KernelProblem> kernel = std::nullopt;

  /// Whether enough of A is zero for an analysis to pay. A list took longer to read than it will to analyse,
  /// but an array did not.
  [[nodiscard]] bool sparse() const {
    return entries <= static_cast<double>(a.rows) * static_cast<double>(a.rows) / (a.sparse ? 2 : 4);
  }
  [[nodiscard]] bool complex() const { return a.complex || (b && b->complex) || (guess && guess->complex); }
};

/// Collective, as is the problem's end. Each rank keeps its share of A.
Problem read_problem(const MatrixFlags& flags, const Resources& resources, const Communicator& ranks);

}  // namespace tegula::detail
