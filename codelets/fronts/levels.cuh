#pragma once

// A GPU takes a group's fronts level by level. Each step is one launch for all fronts of a level, in which a
// thread block has a strip or a square of one.

#include "codelets/blas/square.cuh"
#include "codelets/fronts/groups.hpp"
#include "codelets/fronts/pivot_blocks.hpp"
#include "core/device/gpu.hpp"

namespace tegula::detail {

inline constexpr int strip_threads = 256;
inline constexpr int strip_warps = strip_threads / warp;
static_assert(strip_rows == warp);

/// A listed square is so many of this type's each way.
template <class T>
inline constexpr int splits = square_side / panel_side<T>;

template <class T>
struct DeviceGroup {
  GroupView view;
  T* panels;
  /// Where the updates are, by SmallFront::store.
  T* const* stores;
  /// Placed as a level's panels are: [l₁₁⁻¹; l₂₁ l₁₁⁻¹] for an inverse, and else as in PivotedPanel.
  T* quotients;
  Index first_panel;

  [[nodiscard]] __device__ DeviceBlock<T> panel(const SmallFront& front) const {
    return DeviceBlock<T>::dense(panels + front.panel, front.height(), front.pivots);
  }
  [[nodiscard]] __device__ DeviceBlock<T> update(const SmallFront& front) const {
    return DeviceBlock<T>::dense(stores[front.store] + front.update, front.others, front.others);
  }
  [[nodiscard]] __device__ DeviceBlock<T> quotient(const SmallFront& front) const {
    return DeviceBlock<T>::dense(quotients + (front.panel - first_panel), front.height(), front.pivots);
  }
};

/// One side of a factor, and the other, which may be the same.
template <class T>
struct DeviceSides {
  DeviceGroup<T> own;
  DeviceGroup<T> other;
  PivotRule rule;
};

/// Calls `work(front, column)` for the columns of the block's strip, each on one warp.
template <class T, class Work>
__device__ void for_each_column(const DeviceGroup<T>& group, int first_strip, Work work) {
  const FrontPiece strip = group.view.strips[first_strip + blockIdx.x];
  const SmallFront front = group.view.fronts[strip.front];
  const int end = least(front.height(), (strip.row + 1) * strip_rows);
  for (int column = strip.row * strip_rows + own_warp(); column < end; column += strip_warps)
    work(front, column);
}

/// The extend-add, or its reverse. A warp takes a column's children in turn, so the sums have one order.
template <class T, bool adds>
__global__ void __launch_bounds__(strip_threads) children_kernel(DeviceGroup<T> group, int first_strip) {
  constexpr int at_once = 4;
  for_each_column(group, first_strip, [&](const SmallFront& front, int column) {
    const int top = column < front.pivots ? 0 : front.pivots;
    const DeviceBlock<T> own =
        (column < front.pivots ? group.panel(front) : group.update(front)).from(-top, column - top);
    const int* links = group.view.child_row_starts + front.first_row() + column;
    const int end = links[1];
    for (int i = column + own_lane(); adds && column >= front.pivots && i < front.height(); i += warp)
      own.set(i, 0, {});
    for (int link = links[0]; link < end; ++link) {
      const ChildRow from = group.view.child_rows[link];
      const SmallFront child = group.view.fronts[from.front];
      const int j = from.row - child.first_row() - child.pivots;
      const DeviceBlock<T> update = group.update(child).from(0, j);
      const int* in_parent = group.view.in_parent + child.first_other;
      __syncwarp();
      for (int first = j + own_lane(); first < child.others; first += at_once * warp) {
        // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices
        int rows[at_once];
        Number<T> values[at_once];
        // NOLINTEND(modernize-avoid-c-arrays)
#pragma unroll
        for (int k = 0; k < at_once; ++k) rows[k] = in_parent[least(first + k * warp, child.others - 1)];
#pragma unroll
        for (int k = 0; k < at_once; ++k) {
          if (const int i = first + k * warp; i < child.others)
            values[k] = adds ? own.get(rows[k], 0) + update.get(i, 0) : own.get(rows[k], 0);
        }
#pragma unroll
        for (int k = 0; k < at_once; ++k) {
          if (const int i = first + k * warp; i < child.others)
            adds ? own.set(rows[k], 0, values[k]) : update.set(i, 0, values[k]);
        }
      }
    }
  });
}

struct PlacedSquare {
  SmallFront front;
  int i = 0;
  int j = 0;
};

// Those of one listed square go column by column, as the list does.
template <class T>
__device__ PlacedSquare square_at(const DeviceGroup<T>& group, const FrontPiece* squares, int k) {
  const FrontPiece square = squares[k / (splits<T> * splits<T>)];
  return {group.view.fronts[square.front], square.row * splits<T> + k % splits<T>,
          square.column * splits<T> + k / splits<T> % splits<T>};
}

template <class T>
__device__ bool has_square(const DeviceBlock<T>& block, const PlacedSquare& square) {
  return block.has(square.i * panel_side<T>, square.j * panel_side<T>);
}

/// Factors the panels, or divides the quotients by l₁₁. `counters` has those of all the group's equations.
template <class T, Work work>
__global__ void __launch_bounds__(panel_threads<T>, panel_blocks<T>)
    equations_kernel(DeviceGroup<T> group, const FrontPiece* squares, int count, int* tickets,
                     int* counters) {
  alignas(2 * sizeof(double)) __shared__ SquareMemory<T> shared;
  for (int ticket = next_ticket(tickets); ticket < count; ticket = next_ticket(tickets)) {
    const PlacedSquare square = square_at(group, squares, ticket);
    const DeviceBlock<T> panel = group.panel(square.front);
    Equation<T> equation{
        work, panel.lower(), false, panel.lower(), {counters + square.front.first_square * splits<T>}};
    if constexpr (work == Work::solve) {
      equation.l = panel.first_rows(square.front.pivots).adjoint().reversed().lower();
      equation.x = group.quotient(square.front).reversed();
    }
    if (has_square(equation.x, square)) Square<T>(equation, shared, square.i, square.j).solve();
  }
}

/// update −= l₂₁ symmetry(w₂₁), where w is the other side's quotient, or for Cholesky the panel itself.
template <class T, bool has_quotients>
__global__ void __launch_bounds__(panel_threads<T>, panel_blocks<T>)
    update_kernel(DeviceSides<T> sides, const FrontPiece* squares) {
  alignas(2 * sizeof(double)) __shared__ SquareMemory<T> shared;
  const auto [front, i, j] = square_at(sides.own, squares, static_cast<int>(blockIdx.x));
  const DeviceBlock<T> update = sides.own.update(front).lower();
  if (!update.has(i * panel_side<T>, j * panel_side<T>)) return;
  const DeviceBlock<T> l = sides.own.panel(front).from(front.pivots, 0);
  SquareSum<T> sum(shared, i, j);
  sum.start(update);
  sum.subtract_product(
      l, has_quotients
             ? sides.other.quotient(front).from(front.pivots, 0).conjugated(!sides.rule.symmetry.conjugated)
             : l);
  sum.store(update);
}

template <class T>
class LevelWalk {
 public:
  /// Each side's workspace is followed by `spare` entries.
  LevelWalk(Gpu& gpu, const PivotRule& rule, const std::vector<GroupTiles<T>>& sides, Index spare)
      : stream_(gpu.stream()),
        rule_(rule),
        layout_(*sides[0].layout),
        room_(gpu.room(rule.sides * (layout_.workspace + spare) * sizeof(T))),
        counters_in_side_(layout_.levels.size() + layout_.levels.back().panel_square * splits<T>) {
    std::vector<T*> stores;
    for (auto* workspace = static_cast<T*>(room_.get()); const GroupTiles<T>& side : sides) {
      stores.insert(stores.end(), {side.updates, workspace});
      stores.insert(stores.end(), side.children.begin(), side.children.end());
      spares_.push_back(workspace + layout_.workspace);
      workspace += layout_.workspace + spare;
    }
    const std::size_t table_bytes = stores.size() * sizeof(T*);
    const std::size_t counter_bytes = rule.sides * counters_in_side_ * sizeof(int);
    auto* table = static_cast<T**>(gpu.signals(table_bytes + counter_bytes));
    tickets_ = reinterpret_cast<int*>(table + stores.size());
    check(cudaMemcpyAsync(table, stores.data(), table_bytes, cudaMemcpyHostToDevice, stream_));
    check(cudaMemsetAsync(tickets_, 0, counter_bytes, stream_));
    for (const GroupTiles<T>& side : sides) {
      groups_.push_back({layout_.view(side.indices), side.panels, table - SmallFront::in_own_tile,
                         spares_[groups_.size()], 0});
      table += stores.size() / rule.sides;
    }
  }

  /// The entries in the panels of the level that has the most.
  static Index largest_level(const GroupLayout& layout) {
    int largest = 0;
    for (std::size_t k = 1; k < layout.levels.size(); ++k)
      largest = std::max(largest, layout.levels[k].panel - layout.levels[k - 1].panel);
    return largest;
  }

  [[nodiscard]] int levels() const { return static_cast<int>(layout_.levels.size()) - 1; }
  /// Its quotients start where the spare entries do.
  void go_to(int level) {
    level_ = level;
    for (DeviceGroup<T>& group : groups_) group.first_panel = layout_.levels[level].panel;
  }

  [[nodiscard]] const DeviceGroup<T>& group(int side) const { return groups_[side]; }
  [[nodiscard]] DeviceSides<T> sides(int own) const {
    return {groups_[own], groups_[rule_.other(own)], rule_};
  }
  [[nodiscard]] T* spare() const { return spares_[0]; }

  // The kernels take these arguments, and then the level's part of a list.

  void on_strips(auto kernel, const auto&... arguments) const {
    launch(kernel, count_in(&FrontLevel::strip), strip_threads, stream_, arguments...,
           layout_.levels[level_].strip);
  }
  void on_panels(auto kernel, const auto&... arguments) const {
    on_squares(kernel, groups_[0].view.panel_squares, &FrontLevel::panel_square, arguments...);
  }
  void on_updates(auto kernel, const auto&... arguments) const {
    on_squares(kernel, groups_[0].view.update_squares, &FrontLevel::update_square, arguments...);
  }
  /// Once for each level and side. Last come the number of squares, the tickets and the counters.
  void on_equations(auto kernel, int side, const auto&... arguments) const {
    // More blocks would only wait, for earlier columns or for room.
    constexpr int columns_in_hand = 3;
    constexpr int most_blocks = 1024;
    const FrontLevel& own = layout_.levels[level_];
    const int count = count_in(&FrontLevel::panel_square) * splits<T> * splits<T>;
    int* tickets = tickets_ + side * counters_in_side_;
    launch(kernel, std::min({count, own.square_rows * splits<T> * columns_in_hand, most_blocks}),
           panel_threads<T>, stream_, arguments..., groups_[0].view.panel_squares + own.panel_square, count,
           tickets + level_, tickets + levels());
  }

 private:
  [[nodiscard]] int count_in(int FrontLevel::*list) const {
    return layout_.levels[level_ + 1].*list - layout_.levels[level_].*list;
  }

  void on_squares(auto kernel, const FrontPiece* squares, int FrontLevel::*list,
                  const auto&... arguments) const {
    if (const int count = count_in(list); count > 0)
      launch(kernel, count * splits<T> * splits<T>, panel_threads<T>, stream_, arguments...,
             squares + layout_.levels[level_].*list);
  }

  cudaStream_t stream_;
  PivotRule rule_;
  const GroupLayout& layout_;
  std::shared_ptr<void> room_;
  std::size_t counters_in_side_;
  /// For each side, one for each level, and then the equations' counters.
  int* tickets_ = nullptr;
  std::vector<T*> spares_;
  std::vector<DeviceGroup<T>> groups_;
  int level_ = 0;
};

/// Groups::invert and Pivoted::invert_group. Cholesky has one side, and an empty d.
template <class T>
void invert_levels(Gpu& gpu, const PivotRule& rule, const std::vector<GroupTiles<T>>& sides,
                   Block<const T> d);

/// As Symmetrizing::share, for the entry (i, j) of the lower triangle.
template <class T>
__device__ void share_entry(const PivotRule& rule, const DeviceBlock<T>& first, const DeviceBlock<T>& last,
                            int i, int j) {
  const Number<T> image = first.get(j, i).conjugated(rule.symmetry.conjugated);
  last.set(i, j, rule.sides == 2 ? image : (first.get(i, j) + image).times(0.5));
}

}  // namespace tegula::detail
