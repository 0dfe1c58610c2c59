#include "codelets/fronts/users_rows.hpp"
#include "core/runtime/context.hpp"
#include "solvers/fronts/multifrontal.hpp"
#include "solvers/operations/arguments.hpp"
#include "solvers/operations/substitution.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula::detail {
namespace {

using PartList = std::vector<const FrontPart*>;

// Those that one task takes, or a large front, in an order for the forward pass. Groups of one height in the
// tree of parts do not wait for each other.
std::vector<PartList> batches_of(const FrontPlan& plan) {
  const std::vector<FrontPart>& parts = plan.parts();
  const double most_entries = plan.limits().entries_in_solve;
  std::vector<int> heights(parts.size());
  PartList sorted;
  for (std::size_t k = 0; k < parts.size(); ++k) {
    for (const int child : parts[k].children) heights[k] = std::max(heights[k], heights[child] + 1);
    sorted.push_back(&parts[k]);
  }
  const auto key_of = [&](const FrontPart* part) {
    return std::pair{heights[part - parts.data()], part->is_large};
  };
  if (most_entries > 0) std::ranges::stable_sort(sorted, {}, key_of);
  std::vector<PartList> batches;
  for (double entries = 0; const FrontPart* part : sorted) {
    if (batches.empty() || part->is_large || key_of(batches.back()[0]) != key_of(part) ||
        entries + part->group.entries > most_entries) {
      batches.emplace_back();
      entries = 0;
    }
    batches.back().push_back(part);
    entries += part->group.entries;
  }
  return batches;
}

// How many batches, from the first of these on, become one task. A GPU runs batches of groups one after the
// other in any case, and so does any worker the steps of a front that has one block of pivots and one of
// other rows.
Index batches_to_fuse(const FrontLimits& limits, std::span<const PartList> batches) {
  // Each is a launch on a GPU.
  constexpr std::size_t most_segments = 256;
  if (limits.entries_in_solve == 0) return 0;
  if (const FrontPart& front = *batches[0][0]; front.is_large)
    return front.blocks.count() <= 2 && front.block_segments.size() <= most_segments ? 1 : 0;
  const auto has_large_front = [](const PartList& batch) { return batch[0]->is_large; };
  return limits.on_gpus ? std::ranges::find_if(batches, has_large_front) - batches.begin() : 0;
}

template <class T>
void submit_groups(Flow& flow, Pass pass, const Fronts<T>& l, std::span<const FrontPart* const> groups,
                   const SolveVectors<T>& vectors) {
  std::vector<SharedLayout> layouts;
  std::vector<TileRef<int>> indices;
  std::vector<TileRef<T>> panels;
  std::vector<TileRef<T>> x;
  std::vector<TileRef<T>> read;
  std::vector<TileRef<T>> written;
  for (const FrontPart* group : groups) {
    layouts.push_back(l.layout(*group));
    indices.push_back(l.indices(*group));
    panels.push_back(l.panels(*group));
    x.push_back(vectors.block(*group, 0));
    written.push_back(vectors.block(*group, 1));
    for (const int child : group->children) read.push_back(vectors.block(l.plan().parts()[child], 1));
  }
  if (pass == Pass::backward) std::swap(read, written);
  flow.submit(SolveGroups<T>{}, pass, layouts, indices, panels, x, read, written);
}

// With the tiles in the rows of block i and the columns of block k.
template <class T>
void submit_block(Flow& flow, Pass pass, const Fronts<T>& l, const FrontPart& front, int i, int k,
                  const SolveVectors<T>& vectors) {
  const FrontCuts& cuts = front.tiles;
  const int top = front.blocks.start(i);
  const int left = front.blocks.start(k);
  const int first = cuts.holding(left);
  Places places;
  std::vector<TileRef<T>> tiles;
  for (int column = first; cuts.start(column) < front.blocks.start(k + 1); ++column) {
    for (int row = std::max(column, cuts.holding(top)); cuts.start(row) < front.blocks.start(i + 1); ++row) {
      places.push_back(i == k ? std::pair{row - first, column - first}
                              : std::pair{cuts.start(row) - top, cuts.start(column) - left});
      tiles.push_back(l.tile(front, row, column));
    }
  }
  if (i == k) return flow.submit(SolveWithTiles<T>{}, pass, places, tiles, vectors.block(front, k));
  const auto [from, to] = pass == Pass::forward ? std::pair{k, i} : std::pair{i, k};
  flow.submit(MultiplyByTiles<T>{}, pass, places, tiles, vectors.block(front, from),
              vectors.block(front, to));
}

// A task has a few tiles of each vector, beside those of the factor.
Index columns_in_tile(const Context& context, const FrontPlan& plan) {
  const double most_entries =
      std::min(context.common().task_bytes / sizeof(std::complex<double>) / 16, 0x1p26);
  const int longest = std::max({plan.pivot_rows().largest_size(), plan.update_rows().largest_size(), 1});
  return std::clamp<Index>(static_cast<Index>(most_entries / longest), 1, plan.limits().on_gpus ? 256 : 64);
}

// From b to x if it writes to x, and else back.
template <class T, Access access>
void copy_sides(const Fronts<T>& l, const Tiles<T>& b, const Tiles<T>& x, const RowChange& change) {
  constexpr bool loads = access == Access::write;
  Storage& view = b.storage();
  auto turn = l.context()->take_turn();
  if (!moves_at_once(l, b)) {
    turn.unlock();
    return loads ? copy_across_cuts(view, x.storage()) : copy_across_cuts(x.storage(), view);
  }
  Flow flow(*l.context(), "reorder");
  flow.prefer_gpus(true);
  const auto [array, gate] = view.lend_array(flow, Access::write);
  for (const TileIndex j : x.tile_columns()) {
    std::vector<TileRef<T>> tiles;
    for (const TileIndex i : x.tile_rows()) tiles.push_back(x(i, j));
    flow.submit(MoveRows<T, access>{}, tiles, l.order(), change.rows, change.weights,
                array.part(0, x.columns().start(j), array.rows, x.columns().size(j)).template as<T>(),
                array.on_device(), TileRef<double>{gate, {}});
  }
  if (!loads) flow.join_history(view);
}

}  // namespace

template <class T>
SolveVectors<T> vectors_for(const Fronts<T>& l, const Partition& columns, Source of_pivots,
                            Source of_updates) {
  const std::shared_ptr<const FrontPlan>& plan = l.shared_plan();
  const auto make = [&](const Partition& rows, Index FrontPart::*first, Source source) {
    const auto part_of = [plan, first](TilePosition tile) -> const FrontPart& {
      return std::ranges::upper_bound(plan->parts(), number(tile.row), {}, first)[-1];
    };
    Distribution homes;
    if (plan->homes()) homes = [plan, part_of](TilePosition tile) { return plan->gpu_of(part_of(tile)); };
    source = beside_fronts(*plan, std::move(source), homes);
    if (l.tiles().storage().exceeds_gpus()) source.on_gpus = false;
    return Tiles<T>::from(l.context(),
                          {rows, columns, Pattern::dense(rows.count(), columns.count()),
                           [plan, part_of](TilePosition tile) { return plan->rank_of(part_of(tile)); }},
                          Structure::general, std::move(source));
  };
  return {make(plan->pivot_rows(), &FrontPart::first_of_pivots, std::move(of_pivots)),
          make(plan->update_rows(), &FrontPart::first_of_updates, std::move(of_updates))};
}

template <class T>
void submit_pass(Flow& flow, Pass pass, const Fronts<T>& l, std::span<const FrontPart* const> parts,
                 const SolveVectors<T>& vectors) {
  const FrontPart& front = *parts[0];
  if (!front.is_large) return submit_groups(flow, pass, l, parts, vectors);
  const FrontCuts& blocks = front.blocks;
  if (pass == Pass::forward) {
    submit_overlaps(flow, Way::up, l, front, vectors);
    for (int k = 0; k < blocks.of_pivots(); ++k) {
      for (int i = k; i < blocks.count(); ++i) submit_block(flow, pass, l, front, i, k, vectors);
    }
    return;
  }
  for (int k = blocks.of_pivots() - 1; k >= 0; --k) {
    for (int i = blocks.count() - 1; i >= k; --i) submit_block(flow, pass, l, front, i, k, vectors);
  }
  submit_overlaps(flow, Way::down, l, front, vectors);
}

template <class T>
void sweep_fronts(Pass pass, const Fronts<T>& l, SolveVectors<T> vectors) {
  const FrontPlan& plan = l.plan();
  std::vector<PartList> batches = batches_of(plan);
  Flow flow(*l.context(), pass == Pass::forward ? "forward solve" : "backward solve");
  flow.prefer_gpus(plan.limits().on_gpus);
  if (pass == Pass::backward) std::ranges::reverse(batches);
  for (std::span<const PartList> rest = batches; !rest.empty();) {
    flow.next_step();
    const Index fused = batches_to_fuse(plan.limits(), rest);
    const std::span<const PartList> step = rest.first(std::max<Index>(fused, 1));
    const auto submit_step = [&] {
      for (const PartList& parts : step) submit_pass<T>(flow, pass, l, parts, vectors);
    };
    for (const TileIndex column : vectors.pivots.tile_columns()) {
      vectors.column = column;
      fused > 0 ? flow.fuse(SolveGroups<T>::name, submit_step) : submit_step();
    }
    for (const PartList& parts : step) {
      for (const FrontPart* part : parts)
        l.for_each_tile(*part, true, [&](const Tile& tile) { flow.release(tile); });
    }
    rest = rest.subspan(step.size());
  }
}

// The cores would take longer to reorder a few columns than the GPU takes to solve for them.
template <class T>
bool moves_at_once(const Fronts<T>& l, const Tiles<T>& b) {
  const Storage& view = b.storage();
  return l.plan().limits().solves_on_one_gpu() && view.can_lend_array() &&
         (view.is_on_own_gpu() || (view.is_on_host() && b.columns().entries() <= few_columns));
}

template <class T>
void with_vectors(const Fronts<T>& l, const Tiles<T>& b,
                  const std::function<void(const SolveVectors<T>&)>& solve, const RowChange& in,
                  const RowChange& out) {
  shared_cuts({l.plan().pivot_rows(), false, "rows of the matrix"},
              rows_of(b, "rows of the right-hand side"));
  const SolveVectors<T> vectors = vectors_for(
      l, Partition::uniform(b.columns().entries(), columns_in_tile(*l.context(), l.plan())), {}, {});
  copy_sides<T, Access::write>(l, b, vectors.pivots, in);
  solve(vectors);
  copy_sides<T, Access::read>(l, b, vectors.pivots, out);
}

template <class T>
void solve_in_fronts(const Fronts<T>& l, std::optional<Orientation> op, const Tiles<T>& b) {
  with_vectors<T>(l, b, [&](const SolveVectors<T>& vectors) {
    if (!op) return sweep_fronts(Pass::backward, l, vectors);
    solve_symmetric(as_adjoint<T>, *op, vectors.pivots, [&] {
      sweep_fronts(Pass::forward, l, vectors);
      sweep_fronts(Pass::backward, l, vectors);
    });
  });
}

#define TEGULA_INSTANTIATE(T)                                                                      \
  template SolveVectors<T> vectors_for(const Fronts<T>&, const Partition&, Source, Source);        \
  template void submit_pass(Flow&, Pass, const Fronts<T>&, std::span<const FrontPart* const>,      \
                            const SolveVectors<T>&);                                               \
  template void sweep_fronts(Pass, const Fronts<T>&, SolveVectors<T>);                             \
  template void with_vectors(const Fronts<T>&, const Tiles<T>&,                                    \
                             const std::function<void(const SolveVectors<T>&)>&, const RowChange&, \
                             const RowChange&);                                                    \
  template bool moves_at_once(const Fronts<T>&, const Tiles<T>&);                                  \
  template void solve_in_fronts(const Fronts<T>&, std::optional<Orientation>, const Tiles<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
