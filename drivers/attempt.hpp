#pragma once

#include <optional>
#include <string>

#include "tegula/core/error.hpp"
#include "tegula/drivers/problem.hpp"

namespace tegula::detail {

/// One way to solve with a matrix.
struct Attempt {
  Method method = Method::lu;
  Pivoting pivoting = Pivoting::partial;
  /// The symmetry that it relies on.
  Op mirror = Op::none;
  /// Whether the rows get random weights, which change the pivots. It is in double.
  bool shaken = false;
  /// Why this one, as a clause for the report.
  std::string reason = {};
  /// Where the last one met a zero pivot. Growth can cause that too, so it stands unless this one shows A to
  /// be regular.
  std::optional<Index> zero_pivot = std::nullopt;
};

std::string name_of(const Attempt& attempt);

Attempt first_attempt(const Problem& problem, const MatrixFlags& flags);
/// What takes over, if anything does, from one that failed for this cause.
std::optional<Attempt> next_attempt(const Attempt& failed, const MatrixFlags& flags,
                                    const NumericalFailure& cause);

/// The same for one that did not fit.
std::optional<Attempt> attempt_in_less_memory(const Attempt& failed, const Problem& problem,
                                              const MatrixFlags& flags, const OutOfResources& cause);

}  // namespace tegula::detail
