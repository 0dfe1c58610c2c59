// A GPU takes a group's fronts level by level. Each step is one launch for all fronts of a level, in which a
// thread block has a strip or a square of one.

#include "codelets/blas/cuda_kernels.hpp"
#include "codelets/blas/square.cuh"
#include "codelets/fronts/groups.hpp"
#include "core/device/gpu.hpp"

namespace tegula::detail {
namespace {

constexpr int strip_threads = 256;
constexpr int strip_warps = strip_threads / warp;
static_assert(strip_rows == warp);

/// A listed square is so many of this type's each way.
template <class T>
constexpr int splits = square_side / panel_side<T>;

template <class T>
struct DeviceGroup {
  GroupView view;
  T* panels;
  /// Where the updates are, by SmallFront::store.
  T* const* stores;
  /// For an inverse: a level's [l₁₁⁻¹; l₂₁ l₁₁⁻¹], placed as its panels are.
  T* quotients;

  [[nodiscard]] __device__ DeviceBlock<T> panel(const SmallFront& front) const {
    return DeviceBlock<T>::dense(panels + front.panel, front.height(), front.pivots);
  }
  [[nodiscard]] __device__ DeviceBlock<T> update(const SmallFront& front) const {
    return DeviceBlock<T>::dense(stores[front.store] + front.update, front.others, front.others);
  }
  [[nodiscard]] __device__ DeviceBlock<T> quotient(const SmallFront& front) const {
    return DeviceBlock<T>::dense(quotients + front.panel, front.height(), front.pivots);
  }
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

template <class T>
__global__ void __launch_bounds__(strip_threads)
    diagonal_kernel(DeviceGroup<T> group, int strips, DeviceBlock<T> diagonal) {
  const auto k = static_cast<int>(blockIdx.x) * strip_warps + own_warp();
  if (k >= strips) return;
  const FrontPiece strip = group.view.strips[k];
  const SmallFront front = group.view.fronts[strip.front];
  if (const int i = strip.row * strip_rows + own_lane(); i < front.pivots)
    diagonal.set(front.first_pivot + i, 0, group.panel(front).get(i, i));
}

/// Sets the quotients to [I; l₂₁], and fills the upper triangles of the known parts of the inverse.
template <class T>
__global__ void __launch_bounds__(strip_threads) opening_kernel(DeviceGroup<T> group, int first_strip) {
  for_each_column(group, first_strip, [&](const SmallFront& front, int column) {
    if (column < front.pivots) {
      for (int i = own_lane(); i < front.height(); i += warp)
        group.quotient(front).set(
            i, column,
            i >= front.pivots ? group.panel(front).get(i, column) : Number<T>{i == column ? 1.0F : 0.0F});
      return;
    }
    const DeviceBlock<T> known = group.update(front);
    const int j = column - front.pivots;
    for (int i = own_lane(); i < j; i += warp) known.set(i, j, known.get(j, i).conjugated());
  });
}

/// The pivots' square is Hermitian, but its rounding errors are not, and in one triangle they could grow.
template <class T>
__global__ void __launch_bounds__(strip_threads) closing_kernel(DeviceGroup<T> group, int first_strip) {
  for_each_column(group, first_strip, [&](const SmallFront& front, int j) {
    const DeviceBlock<T> x = group.panel(front);
    for (int i = j + own_lane(); i < front.pivots; i += warp)
      x.set(i, j, (x.get(i, j) + x.get(j, i).conjugated()).times(0.5));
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
    Equation<T> equation{work, panel.lower(), false, panel.lower(),
                         counters + square.front.first_square * splits<T>};
    if constexpr (work == Work::solve) {
      equation.l = panel.first_rows(square.front.pivots).adjoint().reversed().lower();
      equation.x = group.quotient(square.front).reversed();
    }
    if (has_square(equation.x, square)) Square<T>(equation, shared, square.i, square.j).solve();
  }
}

enum class Product {
  /// update −= l₂₁ l₂₁ᴴ
  update,
  /// With the quotient [w; g], and the inverse x: x₂₁ = −x₂₂ g, and then x₁₁ = wᴴ w − x₂₁ᴴ g.
  other_rows,
  pivots
};

template <class T, Product product>
__global__ void __launch_bounds__(panel_threads<T>, panel_blocks<T>)
    product_kernel(DeviceGroup<T> group, const FrontPiece* squares) {
  alignas(2 * sizeof(double)) __shared__ SquareMemory<T> shared;
  const PlacedSquare square = square_at(group, squares, static_cast<int>(blockIdx.x));
  const SmallFront& front = square.front;
  const DeviceBlock<T> below = group.panel(front).from(front.pivots, 0);
  const DeviceBlock<T> result = product == Product::update ? group.update(front).lower()
                                : product == Product::other_rows
                                    ? below
                                    : group.panel(front).first_rows(front.pivots);
  if (!has_square(result, square)) return;
  SquareSum<T> sum(shared, square.i, square.j);
  sum.start(product == Product::update ? result : DeviceBlock<T>());
  if constexpr (product == Product::update) {
    sum.subtract_product(below, below);
  } else {
    if constexpr (product == Product::pivots) {
      const DeviceBlock<T> w = group.quotient(front).first_rows(front.pivots).adjoint();
      sum.subtract_product(w, w);
      sum.negate();
    }
    sum.subtract_product(product == Product::pivots ? below.adjoint() : group.update(front),
                         group.quotient(front).from(front.pivots, 0).adjoint());
  }
  sum.store(result);
}

template <class T>
class LevelWalk {
 public:
  /// `spare` entries follow the workspace.
  LevelWalk(Gpu& gpu, const GroupTiles<T>& tiles, Index spare)
      : stream_(gpu.stream()),
        layout_(*tiles.layout),
        room_(gpu.room((layout_.workspace + spare) * sizeof(T))),
        spare_(static_cast<T*>(room_.get()) + layout_.workspace) {
    std::vector<T*> stores{tiles.updates, static_cast<T*>(room_.get())};
    stores.insert(stores.end(), tiles.children.begin(), tiles.children.end());
    const std::size_t table_bytes = stores.size() * sizeof(T*);
    const std::size_t counter_bytes =
        (layout_.levels.size() + layout_.levels.back().panel_square * splits<T>)*sizeof(int);
    auto* table = static_cast<T**>(gpu.signals(table_bytes + counter_bytes));
    tickets_ = reinterpret_cast<int*>(table + stores.size());
    check(cudaMemcpyAsync(table, stores.data(), table_bytes, cudaMemcpyHostToDevice, stream_));
    check(cudaMemsetAsync(tickets_, 0, counter_bytes, stream_));
    group_ = {layout_.view(tiles.indices), tiles.panels, table - SmallFront::in_own_tile, nullptr};
  }

  /// Gives the pivots, as a block with each on its diagonal.
  Block<const T> factor() {
    for (int level = 0; level < levels(); ++level) {
      on_strips(children_kernel<T, true>, level);
      on_equations(equations_kernel<T, Work::factor>, level);
      on_squares(product_kernel<T, Product::update>, level, group_.view.update_squares,
                 &FrontLevel::update_square);
    }
    const int strips = layout_.levels.back().strip;
    launch(diagonal_kernel<T>, blocks_for(strips, strip_warps), strip_threads, stream_, group_, strips,
           DeviceBlock<T>::dense(spare_, layout_.pivots, 1));
    return {spare_, layout_.pivots, layout_.pivots, 0, {}};
  }

  void invert() {
    for (int level = levels() - 1; level >= 0; --level) {
      group_.quotients = spare_ - layout_.levels[level].panel;
      on_strips(opening_kernel<T>, level);
      on_equations(equations_kernel<T, Work::solve>, level);
      on_squares(product_kernel<T, Product::other_rows>, level, group_.view.panel_squares,
                 &FrontLevel::panel_square);
      on_squares(product_kernel<T, Product::pivots>, level, group_.view.panel_squares,
                 &FrontLevel::panel_square);
      on_strips(closing_kernel<T>, level);
      on_strips(children_kernel<T, false>, level);
    }
  }

 private:
  [[nodiscard]] int levels() const { return static_cast<int>(layout_.levels.size()) - 1; }
  [[nodiscard]] int count_in(int level, int FrontLevel::*list) const {
    return layout_.levels[level + 1].*list - layout_.levels[level].*list;
  }

  void on_strips(void (*kernel)(DeviceGroup<T>, int), int level) const {
    launch(kernel, count_in(level, &FrontLevel::strip), strip_threads, stream_, group_,
           layout_.levels[level].strip);
  }

  void on_squares(void (*kernel)(DeviceGroup<T>, const FrontPiece*), int level, const FrontPiece* squares,
                  int FrontLevel::*list) const {
    if (const int count = count_in(level, list); count > 0)
      launch(kernel, count * splits<T> * splits<T>, panel_threads<T>, stream_, group_,
             squares + layout_.levels[level].*list);
  }

  void on_equations(void (*kernel)(DeviceGroup<T>, const FrontPiece*, int, int*, int*), int level) const {
    // More blocks would only wait, for earlier columns or for room.
    constexpr int columns_in_hand = 3;
    constexpr int most_blocks = 1024;
    const FrontLevel& own = layout_.levels[level];
    const int count = count_in(level, &FrontLevel::panel_square) * splits<T> * splits<T>;
    launch(kernel, std::min({count, own.square_rows * splits<T> * columns_in_hand, most_blocks}),
           panel_threads<T>, stream_, group_, group_.view.panel_squares + own.panel_square, count,
           tickets_ + level, tickets_ + levels());
  }

  cudaStream_t stream_;
  const GroupLayout& layout_;
  std::shared_ptr<void> room_;
  T* spare_;
  /// One for each level, and then the equations' counters.
  int* tickets_ = nullptr;
  DeviceGroup<T> group_{};
};

}  // namespace

template <class Device, class T>
void Groups<Device, T>::factor(Device& device, const GroupTiles<T>& group, Pivots* pivots) {
  LevelWalk<T> walk(device, group, group.layout->pivots);
  check_positive_pivots(device, walk.factor(), pivots);
}

template <class Device, class T>
void Groups<Device, T>::invert(Device& device, const GroupTiles<T>& group) {
  const std::vector<FrontLevel>& levels = group.layout->levels;
  int largest = 0;
  for (std::size_t k = 1; k < levels.size(); ++k)
    largest = std::max(largest, levels[k].panel - levels[k - 1].panel);
  LevelWalk<T>(device, group, largest).invert();
}

#define TEGULA_INSTANTIATE(T) template struct Groups<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
