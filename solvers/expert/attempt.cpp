#include "solvers/expert/attempt.hpp"

#include <fmt/format.h>

#include "core/runtime/context.hpp"
#include "solvers/iterative/iteration_checks.hpp"

namespace tegula::detail {
namespace {

// Factors in low precision need their pivots to be the best.
Attempt with_pivots(const SolveOptions& options, Method method, std::string reason) {
  const bool is_full = options.precision == Precision::full;
  if (!is_full && options.pivoting == Pivoting::none)
    reason += "; only double precision goes without pivoting";
  return {method, is_full ? options.pivoting : Pivoting::partial, Op::none, options.precision,
          std::move(reason)};
}

Attempt by_lu(const Problem& problem, std::string reason) {
  Attempt attempt = with_pivots(problem.options, Method::lu, std::move(reason));
  attempt.in_fronts = problem.may_have_fronts && !problem.is_wide_band;
  return attempt;
}

Attempt by_ldl_in_fronts(const Problem& problem, std::string reason) {
  Attempt attempt = with_pivots(problem.options, Method::ldl, std::move(reason));
  attempt.symmetry = problem.symmetry;
  attempt.in_fronts = true;
  return attempt;
}

// For a matrix that has no Cholesky factor.
Attempt not_definite(const Problem& problem, std::string reason) {
  return (problem.symmetry != Op::none && problem.may_have_fronts ? by_ldl_in_fronts : by_lu)(
      problem, std::move(reason));
}

// Larger pivots come first, then a matching that is free of the symmetry, and last a band's exchanges of
// rows.
Attempt after_fronts(const Attempt& failed, std::string reason) {
  if (failed.moves_rows) return {.reason = std::move(reason), .weights = failed.weights};
  return {.method = failed.is_strict ? Method::lu : failed.method,
          .symmetry = failed.is_strict ? Op::none : failed.symmetry,
          .reason = std::move(reason),
          .weights = failed.weights,
          .in_fronts = true,
          .is_strict = failed.pivoting == Pivoting::partial,
          .moves_rows = failed.is_strict,
          .rescalings = failed.rescalings};
}

std::optional<Index> first_on_diagonal(const Problem& problem, const auto& test) {
  const auto found = std::ranges::find_if(problem.diagonal, test);
  return found == problem.diagonal.end() ? std::nullopt : std::optional(found - problem.diagonal.begin());
}

}  // namespace

bool Problem::has_dense_after(const Attempt& by_ulv) const {
  return options.method == Method::automatic && !by_ulv.saves_memory && std::isfinite(dense_seconds);
}

std::string name_of(const Attempt& attempt) {
  if (attempt.method == Method::cholesky) return "Cholesky";
  if (attempt.method == Method::ulv) return "GMRES with an H²-ULV factor";
  if (is_iterative(attempt.method)) return name_of(krylov_of(attempt.method));
  if (attempt.in_fronts && attempt.pivoting == Pivoting::partial)
    return fmt::format("{} with {}1 × 1 and 2 × 2 pivots", attempt.method == Method::ldl ? "LDL" : "LU",
                       attempt.is_strict ? "large " : "");
  if (attempt.method == Method::ldl) return "LDL without pivoting";
  if (attempt.pivoting == Pivoting::none) return "LU without pivoting";
  return attempt.randomly_scaled ? "LU with partial pivoting among rows of random weights"
                                 : "LU with partial pivoting";
}

void refuse_lost_pivot(const Problem& problem) {
  throw NumericalFailure(
      fmt::format("a pivot is lost in single precision, so the matrix may be singular; try {}",
                  problem.mixed_precision()));
}

Attempt first_attempt(const Problem& problem) {
  const SolveOptions& options = problem.options;
  const char* symmetric = problem.is_complex ? "Hermitian" : "symmetric";
  if (options.method == Method::lu) return by_lu(problem, "as asked");
  if (options.method == Method::ldl && problem.may_have_fronts) return by_ldl_in_fronts(problem, "as asked");
  if (options.method == Method::ldl && options.precision != Precision::full)
    return {.precision = options.precision, .reason = "since only double precision has LDL"};
  if (options.method != Method::automatic)
    return {options.method, Pivoting::none, problem.symmetry, options.precision, "as asked"};
  if (problem.is_kernel && options.goal == Goal::solve && (options.ulv || problem.has_many_points))
    return {.method = Method::ulv,
            .reason = options.ulv
                          ? problem.spelled("since its flags were given", "since it was given options")
                          : "since that is predicted to be faster than a dense factor"};
  if (problem.symmetry != Op::adjoint)
    return not_definite(problem, fmt::format("since A is not {}", symmetric));
  // Cholesky does not scale the matrix, so its pivots would lose their digits.
  const double least =
      problem.is_double ? std::numeric_limits<double>::min() : std::numeric_limits<float>::min();
  if (const auto row = first_on_diagonal(problem, [&](double entry) { return entry < least; }))
    return not_definite(problem,
                        fmt::format("since A's diagonal is {} in row {}",
                                    problem.diagonal[*row] > 0 ? "subnormal" : "not positive", *row + 1));
  return {Method::cholesky, Pivoting::none, Op::adjoint, options.precision,
          fmt::format("since A is {} with a positive diagonal", symmetric)};
}

std::optional<Attempt> next_attempt(const Attempt& failed, const Problem& problem,
                                    const NumericalFailure& cause) {
  const std::string reason = fmt::format("since {} failed: {}", name_of(failed), cause.what());
  if (failed.method == Method::ulv && problem.has_dense_after(failed)) {
    Problem dense = problem;
    dense.has_many_points = false;
    dense.options.ulv.reset();
    Attempt next = first_attempt(dense);
    next.reason = fmt::format("since ULV fell short: {}", cause.what());
    return next;
  }
  if (problem.options.method == Method::cholesky || failed.method >= Method::ulv) return std::nullopt;
  if (failed.method == Method::cholesky) return not_definite(problem, reason);
  const auto* scaling = dynamic_cast<const BadlyScaled*>(&cause);
  if (scaling != nullptr && scaling->are_for_fronts()) {
    if (!scaling->better_weights())
      return Attempt{.reason = "since symmetric weights left A ill conditioned", .in_fronts = true};
    Attempt next = failed;
    next.weights = scaling->better_weights();
    next.rescalings = 1;
    return next;
  }
  if (scaling != nullptr && failed.may_rescale())
    return Attempt{.reason = "since the first equilibration left A ill conditioned",
                   .weights = scaling->better_weights(),
                   .rescalings = failed.rescalings + 1};
  if (failed.randomly_scaled || failed.precision == Precision::single) return std::nullopt;
  // Entries grow only under a rare order of pivots.
  Attempt next{.reason = reason,
               .randomly_scaled = failed.pivoting == Pivoting::partial,
               .weights = failed.weights,
               .rescalings = failed.rescalings};
  if (dynamic_cast<const OutOfPivots*>(&cause) != nullptr) return Attempt{.reason = reason};
  if (failed.in_fronts) next = after_fronts(failed, reason);
  if (const auto* singular = dynamic_cast<const Singular*>(&cause)) {
    next.zero_pivot = singular->column();
    next.reason = fmt::format("since rounding left {} a zero pivot", name_of(failed));
  }
  return next;
}

std::deque<Attempt> attempts_in_less_memory(const Attempt& failed, const Problem& problem,
                                            const OutOfResources& cause) {
  const SolveOptions& options = problem.options;
  std::deque<Attempt> attempts;
  if (options.method != Method::automatic || failed.method >= Method::ulv || failed.zero_pivot)
    return attempts;
  const auto add = [&](Method method, Op symmetry, Pivoting pivoting = Pivoting::none,
                       Precision precision = Precision::full) {
    attempts.push_back({method, pivoting, symmetry, precision,
                        fmt::format("since for {} {}", name_of(failed), cause.what())});
    attempts.back().saves_memory = true;
  };
  if (problem.is_kernel && options.goal == Goal::solve) add(Method::ulv, failed.symmetry);
  if (problem.is_kernel || !problem.is_sparse) return attempts;

  if (!failed.in_fronts && failed.method == Method::lu && problem.symmetry != Op::none) {
    add(Method::ldl, problem.symmetry);
  } else if (!failed.in_fronts && failed.pivoting == Pivoting::partial &&
             options.pivoting == Pivoting::partial) {
    add(Method::lu, Op::none);
  }
  if (options.goal != Goal::solve || !problem.is_double) return attempts;
  // Its factor is half as large, and its analysis may take long.
  const auto* shortage = dynamic_cast<const DoesNotFit*>(&cause);
  if (failed.precision == Precision::full && shortage != nullptr && shortage->ratio() < 2) {
    add(failed.method, failed.symmetry,
        failed.method == Method::lu || failed.in_fronts ? Pivoting::partial : Pivoting::none,
        Precision::mixed);
    attempts.back().in_fronts = failed.in_fronts;
  }
  if (failed.method == Method::cholesky ||
      (problem.symmetry == Op::adjoint &&
       !first_on_diagonal(problem, [](double entry) { return entry >= 0; })))
    add(Method::cg, Op::adjoint);
  add(Method::gmres, Op::none);
  add(Method::bicgstab, Op::none);
  return attempts;
}

}  // namespace tegula::detail
