#include "tegula/drivers/attempt.hpp"

#include <fmt/format.h>

namespace tegula::detail {
namespace {

// Factors in low precision need their pivots to be the best.
Attempt by_lu(const MatrixFlags& flags, std::string reason) {
  if (flags.precision == Precision::full) return {.pivoting = flags.pivoting, .reason = std::move(reason)};
  if (flags.pivoting == Pivoting::none) reason += "; only double precision goes without pivoting";
  return {.reason = std::move(reason)};
}

}  // namespace

std::string name_of(const Attempt& attempt) {
  if (attempt.method == Method::cholesky) return "Cholesky";
  if (attempt.method == Method::ldl) return "LDL without pivoting";
  if (attempt.pivoting == Pivoting::none) return "LU without pivoting";
  return attempt.of_adjoint ? "LU with exchanges of columns" : "LU with partial pivoting";
}

Attempt first_attempt(const Problem& problem, const MatrixFlags& flags) {
  const char* symmetric = problem.a.complex ? "Hermitian" : "symmetric";
  if (flags.method == Method::lu) return by_lu(flags, "as asked");
  if (flags.method == Method::ldl && flags.precision != Precision::full)
    return {.reason = "since only double precision has LDL"};
  if (flags.method != Method::automatic)
    return {flags.method, Pivoting::none, problem.mirror, false, "as asked"};
  if (problem.mirror != Op::adjoint) return by_lu(flags, fmt::format("since A is not {}", symmetric));
  for (Index i = 0; i < problem.a.rows; ++i) {
    if (problem.a(i, i).real() <= 0)
      return by_lu(flags, fmt::format("since A's diagonal is not positive in row {}", i + 1));
  }
  return {Method::cholesky, Pivoting::none, Op::adjoint, false,
          fmt::format("since A is {} with a positive diagonal", symmetric)};
}

std::optional<Attempt> next_attempt(const Attempt& failed, const MatrixFlags& flags,
                                    const std::string& cause) {
  const std::string reason = fmt::format("since {} failed: {}", name_of(failed), cause);
  if (flags.method == Method::cholesky || failed.of_adjoint) return std::nullopt;
  if (failed.method == Method::cholesky) return by_lu(flags, reason);
  // A matrix whose entries grow under partial pivoting seldom has an adjoint whose entries do.
  return Attempt{.of_adjoint = failed.pivoting == Pivoting::partial, .reason = reason};
}

}  // namespace tegula::detail
