#include "solvers/lstsq/householder.hpp"

#include "codelets/lstsq/reflectors.hpp"
#include "codelets/operations/entrywise.hpp"

namespace tegula::detail {
namespace {

template <class T>
Tiles<T> work_tiles(const TallLayout& layout, const Partition& columns, bool are_kept) {
  return are_kept ? layout.in_blocks<T>(columns, {}) : layout.passing<T>(columns);
}

template <class T>
Tiles<T> tiles_for_t(const TallLayout& layout, bool are_kept) {
  const Partition columns = layout.diagonal();
  const Index width = columns.largest_size();
  const Index blocks = layout.rows().count();
  Source source;
  if (!are_kept) source.window = static_cast<double>(width * columns.entries() * sizeof(T));
  return Tiles<T>::from(layout.context(),
                        {Partition::uniform(blocks * width, width), columns,
                         Pattern::dense(blocks, columns.count()), layout.owner()},
                        Structure::general, std::move(source));
}

template <class T>
void release_row(Flow& flow, const Tiles<T>& a, TileIndex i) {
  for (const TileIndex j : a.tile_columns()) flow.release(a(i, j));
}

}  // namespace

template <class T>
Householder<T>::Householder(const TallMatrix<T>& a, bool keeps_q, const TallMatrix<T>* sides)
    : layout_(a.layout()),
      diagonal_(layout_.diagonal()),
      lanes_(layout_.lanes(layout_.columns().count())),
      a_(with_tops(work_tiles<T>(layout_, layout_.columns(), keeps_q), Structure::upper_triangular)),
      t_of_blocks_(tiles_for_t<T>(layout_, keeps_q)) {
  if (sides != nullptr) sides_ = with_tops(layout_.passing<T>(sides->tiles().columns()), Structure::general);
  for (Index lane = 1; lane < lanes_; ++lane)
    t_of_lanes_.emplace(lane, layout_.of_lane<T>(lane & (lane - 1), diagonal_, Structure::upper_triangular));

  // The longest path from a task runs along its column to the diagonal, and then through all later panels.
  const Index steps = diagonal_.count();
  Flow flow(*layout_.context(), "qr", [steps](Index step, TilePosition tile) {
    const Index distance = std::max<Index>(0, number(tile.column) - step % steps);
    return Priority{-4 * step - 3 * distance, distance <= 1};
  });
  for (const TileIndex i : layout_.rows().tiles()) {
    flow.go_to_step(std::ssize(nodes_) * steps);
    load(flow, a.tiles(), a_, i);
    if (sides_) load(flow, sides->tiles(), *sides_, i);
    eliminate(flow, {number(i) % lanes_, i});
    release_row(flow, a_.blocks, i);
    release_row(flow, t_of_blocks_, i);
    if (sides_) release_row(flow, sides_->blocks, i);
  }
  for (Index apart = 1; apart < lanes_; apart *= 2) {
    for (Index lane = 0; lane + apart < lanes_; lane += 2 * apart) {
      bring_over(flow, lane, lane + apart);
      for (const TileIndex row : diagonal_.tiles()) eliminate(flow, {lane, row, lane + apart});
    }
  }
}

template <class T>
typename Householder<T>::Columns Householder<T>::with_tops(Tiles<T> blocks, Structure structure) const {
  Columns columns{std::move(blocks), {}};
  for (Index lane = 0; lane < lanes_; ++lane)
    columns.tops.push_back(layout_.of_lane<T>(lane, columns.blocks.columns(), structure));
  return columns;
}

template <class T>
std::span<const TileIndex> Householder<T>::steps_of(const Node& node) const {
  return std::span(diagonal_.tiles()).subspan(node.other_lane ? number(node.row) : 0);
}

template <class T>
int Householder<T>::first_row(const Node& node, TileIndex k) const {
  return node.is_head() ? static_cast<int>(diagonal_.start(k)) : 0;
}

template <class T>
TileRef<T> Householder<T>::t(const Node& node, TileIndex k) const {
  return (node.other_lane ? t_of_lanes_.at(*node.other_lane) : t_of_blocks_)(node.row, k);
}

template <class T>
void Householder<T>::load(Flow& flow, const Tiles<T>& from, const Columns& to, TileIndex i) const {
  for (const TileIndex j : from.tile_columns())
    flow.submit(unfold<T>, from(i, j), Unfolding{}, to.blocks(i, j));
  release_row(flow, from, i);
}

// The triangle then crosses between two ranks once.
template <class T>
void Householder<T>::bring_over(Flow& flow, Index lane, Index other_lane) {
  const Tiles<T> there = a_.tops[other_lane];
  if (there({}, {}).owner() == a_.tops[lane]({}, {}).owner()) return;
  const Tiles<T> here = layout_.of_lane<T>(lane, there.columns(), there.structure());
  for (const TileIndex j : there.tile_columns()) {
    for (const TileIndex i : there.column(j)) {
      flow.submit(unfold<T>, there(i, j), Unfolding{}, here(i, j));
      flow.release(there(i, j));
    }
  }
  a_.tops[other_lane] = here;
}

template <class T>
void Householder<T>::eliminate(Flow& flow, const Node& node) {
  const Tiles<T>& r = a_.tops[node.lane];
  for (const TileIndex k : steps_of(node)) {
    flow.go_to_step(std::ssize(nodes_) * diagonal_.count() + number(k));
    node.is_head() ? flow.submit(Geqrt<T>{}, first_row(node, k), node.tile(a_, k), r(k, k), t(node, k))
                   : flow.submit(Tpqrt<T>{}, node.tile(a_, k), r(k, k), t(node, k));
    reflect(flow, as_adjoint<T>, node, k, a_, r.right_of(k));
    if (sides_) reflect(flow, as_adjoint<T>, node, k, *sides_, sides_->blocks.tile_columns());
  }
  nodes_.push_back(node);
  if (!node.is_head()) return;
  move_top(flow, true, a_, node.lane);
  if (sides_) move_top(flow, true, *sides_, node.lane);
}

template <class T>
void Householder<T>::reflect(Flow& flow, Orientation op, const Node& node, TileIndex k, const Columns& c,
                             std::span<const TileIndex> columns) const {
  for (const TileIndex j : columns) {
    std::vector<TileRef<T>> top;
    if (!node.is_head()) top.push_back(c.tops[node.lane](k, j));
    flow.submit(Reflect<T>{}, op, first_row(node, k), node.tile(a_, k), t(node, k), node.tile(c, j), top);
  }
  flow.set_aside(node.tile(a_, k));
  flow.set_aside(t(node, k));
}

// Between a lane's first block and its top. A triangle's diagonal is there already.
template <class T>
void Householder<T>::move_top(Flow& flow, bool is_taken, const Columns& c, Index lane) const {
  const Tiles<T>& top = c.tops[lane];
  for (const TileIndex j : top.tile_columns()) {
    for (const TileIndex k : top.structure() == Structure::general ? top.column(j) : top.above(j)) {
      const auto first = static_cast<int>(diagonal_.start(k));
      const TileRef<T> tall = c.blocks(TileIndex{lane}, j);
      is_taken ? flow.submit(TakeRows<T>{}, first, tall, top(k, j))
               : flow.submit(ReturnRows<T>{}, first, tall, top(k, j));
    }
  }
}

template <class T>
void Householder<T>::multiply(bool is_adjoint, const Tiles<T>& c) const {
  const Columns columns = with_tops(c, Structure::general);
  Flow flow(*layout_.context(), "multiply by q");
  for (Index lane = 0; !is_adjoint && lane < lanes_; ++lane) move_top(flow, true, columns, lane);
  for (std::size_t n = 0; n < nodes_.size(); ++n) {
    flow.next_step();
    const Node& node = nodes_[is_adjoint ? n : nodes_.size() - 1 - n];
    if (node.is_head() && !is_adjoint) move_top(flow, false, columns, node.lane);
    const std::span<const TileIndex> steps = steps_of(node);
    for (std::size_t k = 0; k < steps.size(); ++k)
      reflect(flow, is_adjoint ? as_adjoint<T> : Orientation{}, node,
              steps[is_adjoint ? k : steps.size() - 1 - k], columns, c.tile_columns());
    if (node.is_head() && is_adjoint) move_top(flow, true, columns, node.lane);
  }
  for (Index lane = 0; is_adjoint && lane < lanes_; ++lane) move_top(flow, false, columns, lane);
}

#define TEGULA_INSTANTIATE(T) template class Householder<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
