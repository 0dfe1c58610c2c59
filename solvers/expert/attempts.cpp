#include "solvers/expert/attempts.hpp"

#include <fmt/format.h>

namespace tegula::detail {
namespace {

// It ends at the first success. If all fail, what an iteration found says the most. Next comes the shortage
// of the first iteration that would have suited A.
void try_in_less_memory(std::deque<Attempt> attempts, const std::string& shortage, const Problem& problem,
                        const std::function<void(const Attempt&)>& work) {
  std::string failure;
  std::string further_shortage;
  std::string earlier;
  bool has_iterated = false;
  bool lacks_room_to_iterate = false;
  for (Attempt& attempt : attempts) {
    try {
      attempt.reason += earlier;
      return work(attempt);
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
  throw NumericalFailure(fmt::format(
      "{} (it was taken since {}{})", failure, shortage,
      has_iterated && !problem.options.tolerance
          ? problem.spelled("; --tol asks only for a residual", "; a tolerance asks only for a residual")
          : ""));
}

}  // namespace

void try_attempts(Attempt attempt, const Problem& problem, const std::function<void(const Attempt&)>& work) {
  for (;;) {
    try {
      return work(attempt);
    } catch (const NumericalFailure& failure) {
      if (attempt.zero_pivot) throw Singular(*attempt.zero_pivot);
      if (dynamic_cast<const Unsolvable*>(&failure) != nullptr) throw;
      const std::optional<Attempt> next = next_attempt(attempt, problem, failure);
      if (!next || (problem.stays_in_fronts && attempt.in_fronts && !next->in_fronts)) throw;
      attempt = *next;
    } catch (const OutOfResources& shortage) {
      if (std::deque<Attempt> others = attempts_in_less_memory(attempt, problem, shortage); !others.empty())
        return try_in_less_memory(std::move(others),
                                  fmt::format("for {} {}", name_of(attempt), shortage.what()), problem, work);
      if (attempt.method == Method::ulv && problem.has_dense_after(attempt)) {
        attempt = next_attempt(attempt, problem, NumericalFailure(shortage.what())).value_or(attempt);
        continue;
      }
      if (attempt.method == Method::cholesky || attempt.method == Method::ldl) throw;
      throw OutOfResources(
          fmt::format("{}; that is for {}, {}", shortage.what(), name_of(attempt), attempt.reason));
    }
  }
}

}  // namespace tegula::detail
