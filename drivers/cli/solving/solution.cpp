#include "drivers/cli/solving/solution.hpp"

#include <fmt/format.h>

#include "core/base/internals.hpp"
#include "core/base/units.hpp"
#include "core/runtime/context.hpp"
#include "drivers/cli/solving/compressed.hpp"
#include "drivers/cli/solving/factored.hpp"
#include "drivers/cli/solving/iterated.hpp"

namespace tegula::detail {
namespace {

// No reader has checked that of an array which is not in memory.
void require_room_for_list(const Context& context, const Problem& problem) {
  context.communicator().together([&] {
    const double bytes = problem.entries * sizeof(Entry) / context.communicator().size();
    if (problem.a.sparse || !problem.a.elsewhere || bytes <= context.resources().host_bytes) return;
    throw OutOfResources(
        fmt::format("the matrix does not fit in memory: a list of its entries needs {}, and {} is available",
                    format_bytes(bytes), format_bytes(context.resources().host_bytes)));
  });
}

template <class T>
Solution solve_in(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, const Attempt& attempt,
                  Index tile, bool show_progress) {
  if (attempt.method == Method::ulv)
    return solve_compressed<T>(runtime, problem, flags, attempt, show_progress);
  // The whole inverse is dense whatever the matrix is.
  const bool dense = (flags.goal == Goal::inverse && flags.entries == Entries::all) ||
                     (!flags.ordering && !problem.sparse());
  if (!dense || is_iterative(attempt.method)) require_room_for_list(*Internals::context(runtime), problem);
  if (is_iterative(attempt.method))
    return iterate_and_check<T>(runtime, problem, flags, attempt, tile, show_progress);
  const auto ordering = dense ? std::nullopt : std::optional(flags.ordering.value_or(Ordering::automatic));
  try {
    return factor_and_check<T>(runtime, problem, flags, attempt, ordering, tile, show_progress);
  } catch (const OutOfResources&) {
    if (flags.goal != Goal::log_determinant || ordering != Ordering::automatic ||
        attempt.method != Method::cholesky)
      throw;
    // The search judges whole factors, but a band holds few of its columns at a time.
    return factor_and_check<T>(runtime, problem, flags, attempt, Ordering::rcm, tile, show_progress);
  }
}

// Returns the first success. If all fail, what an iteration found says the most. Next comes the shortage of
// the first iteration that would have suited A.
Solution solve_in_less_memory(std::deque<Attempt> attempts, const std::string& shortage,
                              const MatrixFlags& flags, const auto& solve) {
  std::string failure;
  std::string further_shortage;
  std::string earlier;
  bool has_iterated = false;
  bool lacks_room_to_iterate = false;
  for (Attempt& attempt : attempts) {
    try {
      attempt.reason += earlier;
      return solve(attempt);
    } catch (const Unsolvable&) {
      throw;
    } catch (const NumericalFailure& cause) {
      const auto* stop = dynamic_cast<const NotConverged*>(&cause);
      const bool is_indefinite = stop != nullptr && stop->cause() == NotConverged::Cause::indefinite;
      earlier +=
          is_indefinite ? ", and CG found A indefinite" : fmt::format(", and {} failed", name_of(attempt));
      if (!has_iterated)
        failure = attempt.method >= Method::ulv
                      ? cause.what()
                      : fmt::format("{} failed: {}", name_of(attempt), cause.what());
      has_iterated = has_iterated || (is_iterative(attempt.method) && !is_indefinite);
      // No other method gains faster on a definite matrix.
      if (attempt.method == Method::cg && stop != nullptr &&
          stop->cause() == NotConverged::Cause::iteration_limit)
        break;
    } catch (const OutOfResources& cause) {
      if (!lacks_room_to_iterate)
        further_shortage =
            fmt::format("{}; that is for {}, {}", cause.what(), name_of(attempt), attempt.reason);
      lacks_room_to_iterate = lacks_room_to_iterate || is_iterative(attempt.method);
    }
  }
  if (!has_iterated && (lacks_room_to_iterate || failure.empty())) throw OutOfResources(further_shortage);
  throw NumericalFailure(
      fmt::format("{} (it was taken since {}{})", failure, shortage,
                  has_iterated && !flags.has_tolerance ? "; --tol asks only for a residual" : ""));
}

}  // namespace

void report_singular(const std::string& finding, const MatrixFlags& flags, Solution& solution) {
  const bool single = solution.attempt.precision == Precision::single;
  if (!flags.allow_singular)
    throw Unsolvable(finding + (single ? "; that is in single precision, so try --precision mixed"
                                       : "; --allow-singular gives a result all the same"));
  solution.warnings.push_back(
      fmt::format("{}{}; the results may be all wrong", finding, single ? " in single precision" : ""));
}

Solution solve_and_check(Runtime& runtime, const Problem& problem, const MatrixFlags& flags, Index tile,
                         bool show_progress) {
  const auto solve = [&](const Attempt& attempt) {
    return (problem.complex() ? solve_in<Complex> : solve_in<double>)(runtime, problem, flags, attempt, tile,
                                                                      show_progress);
  };
  for (Attempt attempt = first_attempt(problem, flags);;) {
    try {
      return solve(attempt);
    } catch (const NumericalFailure& failure) {
      if (attempt.zero_pivot) throw Singular(*attempt.zero_pivot);
      if (dynamic_cast<const Unsolvable*>(&failure) != nullptr) throw;
      const std::optional<Attempt> next = next_attempt(attempt, flags, failure);
      if (!next) throw;
      attempt = *next;
    } catch (const OutOfResources& shortage) {
      if (std::deque<Attempt> others = attempts_in_less_memory(attempt, problem, flags, shortage);
          !others.empty())
        return solve_in_less_memory(
            std::move(others), fmt::format("for {} {}", name_of(attempt), shortage.what()), flags, solve);
      if (attempt.method == Method::cholesky || attempt.method == Method::ldl) throw;
      throw OutOfResources(
          fmt::format("{}; that is for {}, {}", shortage.what(), name_of(attempt), attempt.reason));
    }
  }
}

}  // namespace tegula::detail
