#include "solvers/dense/pivots.hpp"

#include <fmt/format.h>

#include <numbers>

#include "core/base/bytes.hpp"
#include "core/tasks/lineage.hpp"
#include "core/tasks/pending.hpp"

namespace tegula::detail {
namespace {

// Whole half turns give exactly ±1.
std::complex<double> phase_of(double half_turns) {
  const double whole = std::round(half_turns);
  const std::complex<double> rest = std::polar(1.0, std::numbers::pi * (half_turns - whole));
  return std::fmod(whole, 2) == 0 ? rest : 0.0 - rest;
}

}  // namespace

// Past the first pivot that fails the demand the factor is meaningless, so later ones say nothing.
Determinant determinant_from(std::span<const Pivots> tiles, const Numbering& column_of, Demand demand) {
  long double logarithm = 0;
  double half_turns = 0;
  std::optional<Index> zero_pivot;
  for (Index k = 0; k < std::ssize(tiles); ++k) {
    const Pivots& pivots = tiles[k];
    logarithm += pivots.sum_of_logarithms;
    half_turns = std::fmod(half_turns + pivots.half_turns, 2);
    if (pivots.first_bad == 0) continue;
    const Index bad = column_of(k, static_cast<Index>(pivots.first_bad) - 1);
    if (demand == Demand::positive) throw NotPositiveDefinite(bad);
    if (demand == Demand::nonzero)
      throw NumericalFailure(
          fmt::format("without pivoting, the pivot of row {} is zero or not finite", bad + 1));
    if (!(pivots.sum_of_logarithms < HUGE_VAL))
      throw NumericalFailure(fmt::format(
          "the factor overflows, or A has an entry that is not finite, from column {} on", bad + 1));
    zero_pivot = zero_pivot.value_or(bad);
  }
  return {static_cast<double>(demand == Demand::positive ? 2 * logarithm : logarithm),
          zero_pivot ? 0 : phase_of(half_turns), zero_pivot};
}

Future<Determinant> judge_pivots(Flow& flow, const Figures& pivots, const Numbering& column_of,
                                 Demand demand) {
  const auto determinant = std::make_shared<Determinant>();
  flow.set_check(pivots.storage(), [=] {
    *determinant = determinant_from(items_in<Pivots>(bytes_of(pivots.gather_finished())), column_of, demand);
  });
  const std::shared_ptr<Context>& context = pivots.storage().context();
  return future_of({context, {flow.lineage()}}, [context, call = flow.lineage(), determinant] {
    call->wait(*context);
    return *determinant;
  });
}

}  // namespace tegula::detail
