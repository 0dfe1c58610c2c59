#pragma once

#include <optional>
#include <string>

#include "tegula/drivers/problem.hpp"

namespace tegula::detail {

/// One way to factor a matrix.
struct Attempt {
  Method method = Method::lu;
  Pivoting pivoting = Pivoting::partial;
  /// The symmetry that it relies on.
  Op mirror = Op::none;
  /// LU of Aᴴ, whose pivots are the largest in A's rows.
  bool of_adjoint = false;
  /// Why this one, as a clause for the report.
  std::string reason = {};
};

std::string name_of(const Attempt& attempt);

Attempt first_attempt(const Problem& problem, const MatrixFlags& flags);
/// What takes over, if anything does, from one that failed for this cause.
std::optional<Attempt> next_attempt(const Attempt& failed, const MatrixFlags& flags,
                                    const std::string& cause);

}  // namespace tegula::detail
