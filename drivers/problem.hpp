#pragma once

#include <optional>

#include "tegula/drivers/commands.hpp"
#include "tegula/io/matrix_file.hpp"

namespace tegula::detail {

/// A Hermitian matrix and right-hand sides of its length, as the user gave them.
struct Problem {
  FileMatrix a;
  std::optional<FileMatrix> b;

  [[nodiscard]] bool complex() const { return a.complex || (b && b->complex); }
};

Problem read_problem(const SolveFlags& flags, ReadOptions options);

}  // namespace tegula::detail
