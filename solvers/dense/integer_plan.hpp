#pragma once

// How long the panels of integer updates are, and what they then take.

#include "codelets/integer/residues.hpp"
#include "core/runtime/context.hpp"
#include "solvers/dense/super_panels.hpp"

namespace tegula::detail {

struct IntegerPlan {
  /// Columns of tiles in a panel, and the most of them in one task.
  Index width = 0;
  Index terms = 0;
  /// The tiles of residues that each GPU has, or each rank without one.
  Index slots = 0;
  Index slot_bytes = 0;
};

/// The columns before `end`, in the panel of the one before that, which update column j.
template <class T>
std::span<const TileIndex> terms_of(const Tiles<T>& a, Index width, TileIndex j, Index end) {
  const std::span<const TileIndex> steps = steps_on(a, j);
  return {std::ranges::lower_bound(steps, TileIndex{(end - 1) / width * width}),
          std::ranges::lower_bound(steps, TileIndex{end})};
}

/// A row's residues last until its own column has been updated. One more column's worth lets the next
/// residues be made while those updates run.
template <class T>
Index slots_for(const Tiles<T>& a, Index width) {
  Index most = 0;
  Index longest = 0;
  Index in_use = 0;
  for (const TileIndex k : a.tile_columns()) {
    in_use = number(k) % width == 0 ? 0 : in_use - std::ssize(terms_of(a, width, k, number(k)));
    most = std::max(most, in_use += std::ssize(a.below(k)));
    longest = std::max(longest, std::ssize(a.below(k)));
  }
  return most + longest;
}

template <class T>
IntegerCosts costs_of(const Tiles<T>& a, const IntegerPlan& plan) {
  IntegerCosts costs{.is_complex = is_complex<T>, .planes = planes<T>, .tile = a.rows().largest_size()};
  for (const TileIndex j : a.tile_columns()) {
    const double size = a.columns().size(j);
    const double below = a.entries_in(j) / size - size;
    const Index terms = std::ssize(steps_on(a, j)) - 1;
    const auto passes = static_cast<double>(divided_up(terms, std::min(plan.width, plan.terms)));
    costs.products += size * below * below / 2;
    costs.passed_entries += size * below + passes * size * (below + size / 2);
    costs.tasks += static_cast<double>(a.column(j).size()) * (passes + 1);
    costs.steps += 1;
  }
  return costs;
}

/// The longest panels for which each GPU has `find_room()` bytes, or nothing if the arithmetic is to be
/// native.
template <class T>
std::optional<IntegerPlan> plan_integers(const Tiles<T>& a, Arithmetic wanted, const auto& find_room) {
  const Context& context = *a.context();
  const auto tile = static_cast<int>(a.rows().largest_size());
  if (wanted == Arithmetic::native || a.columns().count() < 2) return std::nullopt;
  IntegerPlan plan{.width = std::min(a.columns().count(), context.tuning().longest_integer_panel(tile)),
                   .slot_bytes = ResidueTile{nullptr, tile, tile, planes<T>}.size()};
  // A task has two lists of residues, and its tile.
  const double in_task = context.common().task_bytes / static_cast<double>(plan.slot_bytes);
  // The rows of a longer product would leave the cache before all its blocks have had them.
  constexpr double most_columns = 32768;
  static_assert(most_columns <= ResidueSum::most_columns);
  plan.terms =
      static_cast<Index>(std::min<double>({ResidueSum::most_terms, most_columns / tile, (in_task - 2) / 2}));
  const auto pays = [&] {
    return wanted == Arithmetic::integer || context.tuning().integers_pay(costs_of(a, plan));
  };
  if (plan.terms < 1 || !pays()) return std::nullopt;
  const Index widest = plan.width;
  const double room = find_room();
  // Each stream has a sum's residues, and on some cards one plane of them in 32 bits.
  const Index workspaces = context.common().any_has_gpus ? most_chosen_streams * 4 / 3 : 0;
  for (; plan.width > 0; plan.width -= divided_up(plan.width, 16)) {
    plan.slots = slots_for(a, plan.width);
    if (plan.slots == 0) return std::nullopt;
    if (static_cast<double>(plan.slots + workspaces) *
            (static_cast<double>(plan.slot_bytes) + bytes_per_tile) <=
        room)
      return plan.width == widest || pays() ? std::optional(plan) : std::nullopt;
  }
  return std::nullopt;
}

}  // namespace tegula::detail
