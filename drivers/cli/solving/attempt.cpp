#include "drivers/cli/solving/attempt.hpp"

#include <fmt/format.h>

#include "core/runtime/context.hpp"
#include "solvers/iterative/iteration_checks.hpp"

namespace tegula::detail {
namespace {

// Factors in low precision need their pivots to be the best.
Attempt by_lu(const MatrixFlags& flags, std::string reason) {
  if (flags.precision == Precision::full) return {.pivoting = flags.pivoting, .reason = std::move(reason)};
  if (flags.pivoting == Pivoting::none) reason += "; only double precision goes without pivoting";
  return {.precision = flags.precision, .reason = std::move(reason)};
}

std::optional<Index> first_on_diagonal(const FileMatrix& a, const auto& test) {
  for (Index i = 0; i < a.rows; ++i) {
    if (test(a(i, i).real())) return i;
  }
  return std::nullopt;
}

}  // namespace

std::string name_of(const Attempt& attempt) {
  if (attempt.method == Method::cholesky) return "Cholesky";
  if (attempt.method == Method::ulv) return "GMRES with an H²-ULV factor";
  if (is_iterative(attempt.method)) return name_of(krylov_of(attempt.method));
  if (attempt.method == Method::ldl) return "LDL without pivoting";
  if (attempt.pivoting == Pivoting::none) return "LU without pivoting";
  return attempt.randomly_scaled ? "LU with partial pivoting among rows of random weights"
                                 : "LU with partial pivoting";
}

Attempt first_attempt(const Problem& problem, const MatrixFlags& flags) {
  const char* symmetric = problem.a.complex ? "Hermitian" : "symmetric";
  if (flags.method == Method::lu) return by_lu(flags, "as asked");
  if (flags.method == Method::ldl && flags.precision != Precision::full)
    return {.precision = flags.precision, .reason = "since only double precision has LDL"};
  if (flags.method != Method::automatic)
    return {flags.method, Pivoting::none, problem.symmetry, flags.precision, "as asked"};
  if (problem.kernel && (flags.kernel.tunes_ulv || !problem.kernel->is_small))
    return {.method = Method::ulv,
            .reason = flags.kernel.tunes_ulv ? "since its flags were given" : "since the points are many"};
  if (problem.symmetry != Op::adjoint) return by_lu(flags, fmt::format("since A is not {}", symmetric));
  // Cholesky does not scale the matrix, so its pivots would lose their digits.
  if (const auto row = first_on_diagonal(
          problem.a, [](double entry) { return entry < std::numeric_limits<double>::min(); }))
    return by_lu(flags,
                 fmt::format("since A's diagonal is {} in row {}",
                             problem.a(*row, *row).real() > 0 ? "subnormal" : "not positive", *row + 1));
  return {Method::cholesky, Pivoting::none, Op::adjoint, flags.precision,
          fmt::format("since A is {} with a positive diagonal", symmetric)};
}

std::optional<Attempt> next_attempt(const Attempt& failed, const MatrixFlags& flags,
                                    const NumericalFailure& cause) {
  const std::string reason = fmt::format("since {} failed: {}", name_of(failed), cause.what());
  if (flags.method == Method::cholesky || failed.method >= Method::ulv) return std::nullopt;
  if (failed.method == Method::cholesky) return by_lu(flags, reason);
  const auto* scaling = dynamic_cast<const BadlyScaled*>(&cause);
  if (scaling != nullptr && !failed.weights)
    return Attempt{.reason = "since the first equilibration left A ill conditioned",
                   .weights = scaling->better_weights()};
  if (failed.randomly_scaled || failed.precision == Precision::single) return std::nullopt;
  // Entries grow only under a rare order of pivots.
  Attempt next{
      .reason = reason, .randomly_scaled = failed.pivoting == Pivoting::partial, .weights = failed.weights};
  if (const auto* singular = dynamic_cast<const Singular*>(&cause)) {
    next.zero_pivot = singular->column();
    next.reason = fmt::format("since rounding left {} a zero pivot", name_of(failed));
  }
  return next;
}

std::deque<Attempt> attempts_in_less_memory(const Attempt& failed, const Problem& problem,
                                            const MatrixFlags& flags, const OutOfResources& cause) {
  std::deque<Attempt> attempts;
  if (flags.method != Method::automatic || failed.method >= Method::ulv || failed.zero_pivot) return attempts;
  const auto add = [&](Method method, Op symmetry, Pivoting pivoting = Pivoting::none,
                       Precision precision = Precision::full) {
    attempts.push_back({method, pivoting, symmetry, precision,
                        fmt::format("since for {} {}", name_of(failed), cause.what())});
    attempts.back().saves_memory = true;
  };
  if (problem.kernel) add(Method::ulv, failed.symmetry);
  if (problem.kernel || !problem.sparse()) return attempts;

  if (failed.method == Method::lu && problem.symmetry != Op::none) {
    add(Method::ldl, problem.symmetry);
  } else if (failed.pivoting == Pivoting::partial && flags.pivoting == Pivoting::partial) {
    add(Method::lu, Op::none);
  }
  if (flags.goal != Goal::solve) return attempts;
  // Its factor is half as large, and its analysis may take long.
  const auto* shortage = dynamic_cast<const DoesNotFit*>(&cause);
  if (failed.precision == Precision::full && shortage != nullptr && shortage->ratio() < 2)
    add(failed.method, failed.symmetry, failed.method == Method::lu ? Pivoting::partial : Pivoting::none,
        Precision::mixed);
  if (failed.method == Method::cholesky ||
      (problem.symmetry == Op::adjoint &&
       !first_on_diagonal(problem.a, [](double entry) { return entry >= 0; })))
    add(Method::cg, Op::adjoint);
  add(Method::gmres, Op::none);
  add(Method::bicgstab, Op::none);
  return attempts;
}

}  // namespace tegula::detail
