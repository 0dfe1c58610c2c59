// A panel of L D Uᴴ is factored square by square in one launch, as square.cuh does for Cholesky. A thread
// block has the same square of both sides.

#include "codelets/fronts/levels.cuh"
#include "codelets/fronts/pivoted.hpp"

namespace tegula::detail {
namespace {

constexpr int entry_threads = 256;

/// A lane keeps to one row, and a warp to one column.
template <class T>
struct BlockTeam {
  static __device__ bool is_first() { return threadIdx.x == 0; }
  static __device__ void meet() { __syncthreads(); }
  template <class Visit>
  static __device__ void for_each(int first, int end, int reach, Visit visit) {
    const int i = first + static_cast<int>(threadIdx.x) % panel_side<T>;
    for (int j = first + static_cast<int>(threadIdx.x) / panel_side<T>;
         i < end && j < least(end, i + reach + 1); j += panel_threads<T> / panel_side<T>)
      visit(i, j);
  }
};

template <class T>
class PivotedSquare {
 public:
  __device__ PivotedSquare(const PivotedPanel<T>& panel, int* counters, SquareMemory<T>& shared, int i, int j)
      : panel_(panel),
        progress_{counters},
        shared_(shared),
        i_(i),
        j_(j),
        left_(j * side),
        width_(least(side, panel.first.l.columns() - left_)) {}

  __device__ void run() {
    if (i_ < j_ || !panel_.first.l.has(i_ * side, left_)) return;
    subtract_earlier_columns();
    if (i_ == j_) {
      __syncthreads();
      SquareElimination<T, decltype(shared_.l), BlockTeam<T>>(panel_, left_, width_, shared_.l, {}).run();
    } else {
      progress_.wait_beyond(j_, j_, j_);
    }
    const int top = i_ == j_ ? left_ + width_ : i_ * side;
    const int rows = least((i_ + 1) * side, panel_.first.l.rows()) - top;
#pragma unroll 1
    for (int own = 0; rows > 0 && own < panel_.rule.sides; ++own) solve_rows(own, top, rows);
    progress_.announce(i_, j_ + 1);
  }

 private:
  static constexpr int side = panel_side<T>;

  /// Products take the adjoint of their second factor.
  [[nodiscard]] __device__ DeviceBlock<T> to_mirror(const DeviceBlock<T>& block) const {
    return block.conjugated(!panel_.rule.symmetry.conjugated);
  }

  __device__ void subtract_earlier_columns() {
    for (int done = 0; done < j_;) {
      const int known = least(j_, progress_.wait_beyond(done, i_, j_));
#pragma unroll 1
      for (int own = 0; own < panel_.rule.sides; ++own) {
        const DeviceBlock<T> l = panel_.side(own).l;
        const DeviceBlock<T> w = to_mirror(panel_.side(panel_.rule.other(own)).w);
        SquareSum<T> sum(shared_, i_, j_);
        sum.start(l.lower());
        sum.subtract_product(l.first_columns(known * side).from(0, done * side),
                             w.first_columns(known * side).from(0, done * side));
        sum.store(l.lower());
      }
      done = known;
    }
  }

  __device__ void solve_rows(int own, int top, int rows) {
    const DeviceBlock<T> l = panel_.side(own).l.from(top, left_).first_rows(rows).first_columns(width_);
    const DeviceBlock<T> w = panel_.side(own).w.from(top, left_);
    const DeviceBlock<T> u =
        panel_.side(panel_.rule.other(own)).l.from(left_, left_).first_rows(width_).first_columns(width_);
    __syncthreads();
    const Equation<T> equation{Work::solve, to_mirror(u).lower(), true, l, {}};
    Square<T>(equation, shared_, 0, 0).substitute();
    __syncthreads();
    BlockTeam<T>::for_each(0, side, side, [&](int i, int k) {
      if (!l.has(i, k)) return;
      const auto take = [&](int m) {
        const Number<T> entry = l.get(i, k + m);
        w.set(i, k + m, entry);
        return entry;
      };
      PivotInverse<T>(panel_.d, left_ + k, division_of_side(own)).apply(take, [&](int m, Number<T> entry) {
        l.set(i, k + m, entry);
      });
    });
  }

  const PivotedPanel<T>& panel_;
  SquareProgress progress_;
  SquareMemory<T>& shared_;
  int i_;
  int j_;
  int left_;
  int width_;
};

template <class T>
__global__ void __launch_bounds__(panel_threads<T>, panel_blocks<T>)
    pivoted_panels_kernel(DeviceSides<T> sides, DeviceBlock<T> d, const FrontPiece* squares, int count,
                          int* tickets, int* counters) {
  alignas(2 * sizeof(double)) __shared__ SquareMemory<T> shared;
  for (int ticket = next_ticket(tickets); ticket < count; ticket = next_ticket(tickets)) {
    const auto [front, i, j] = square_at(sides.own, squares, ticket);
    const PivotedPanel<T> panel{{sides.own.panel(front), sides.own.quotient(front)},
                                {sides.other.panel(front), sides.other.quotient(front)},
                                d.from(front.first_pivot, 0),
                                sides.rule};
    PivotedSquare<T>(panel, counters + front.first_square * splits<T>, shared, i, j).run();
  }
}

template <class T>
__global__ void __launch_bounds__(panel_threads<T>, panel_blocks<T>)
    pivoted_tile_kernel(PivotedPanel<T> panel, int* counters) {
  alignas(2 * sizeof(double)) __shared__ SquareMemory<T> shared;
  const int rows = divided_up(panel.d.rows(), panel_side<T>);
  for (int ticket = next_ticket(counters); ticket < rows * rows; ticket = next_ticket(counters))
    PivotedSquare<T>(panel, counters, shared, ticket % rows, ticket / rows).run();
}

/// Calls `visit(row, column)` for a block as it is stored, in the grid of `grid_for`.
template <class Visit>
__device__ void for_each_stored(int rows, int columns, Visit visit) {
  const auto i = static_cast<int>(blockIdx.x * entry_threads + threadIdx.x);
  for (auto j = static_cast<int>(blockIdx.y); i < rows && j < columns; j += static_cast<int>(gridDim.y))
    visit(i, j);
}

template <class T>
dim3 grid_for(const Block<T>& block) {
  constexpr unsigned most_columns = 1024;
  return {blocks_for(block.stored_rows, entry_threads),
          std::min<unsigned>(block.stored_columns, most_columns)};
}

template <class T>
__global__ void __launch_bounds__(entry_threads)
    divide_kernel(DeviceBlock<T> d, Orientation op, DeviceBlock<T> from, DeviceBlock<T> to) {
  const bool flips = to.transposed();
  for_each_stored(flips ? to.columns() : to.rows(), flips ? to.rows() : to.columns(),
                  [&](int row, int column) {
                    const int k = flips ? column : row;
                    const int j = flips ? row : column;
                    PivotInverse<T>(d, k, op).apply([&](int m) { return from.get(k + m, j); },
                                                    [&](int m, Number<T> entry) { to.set(k + m, j, entry); });
                  });
}

template <class T>
__global__ void __launch_bounds__(entry_threads)
    symmetrize_kernel(Symmetrizing how, PivotRule rule, DeviceBlock<T> first, DeviceBlock<T> last) {
  for_each_stored(first.rows(), first.rows(), [&](int i, int j) {
    if (how == Symmetrizing::share && i >= j) share_entry(rule, first, last, i, j);
    if (how != Symmetrizing::unfold || i <= j) return;
    first.set(j, i, last.get(i, j).conjugated(rule.symmetry.conjugated));
    if (rule.sides == 2) last.set(j, i, first.get(i, j).conjugated());
  });
}

}  // namespace

template <class Device, class T>
void Pivoted<Device, T>::factor_square(Device& device, const PivotRule& rule,
                                       const std::vector<Block<T>>& sides, Block<T> d) {
  constexpr unsigned columns_in_hand = 3;
  const int n = d.rows();
  const Block<T> w = scratch_block<T>(device, n, rule.sides * n);
  const unsigned rows = blocks_for(n, panel_side<T>);
  const std::size_t bytes = sizeof(int) * (1 + rows);
  auto* counters = static_cast<int*>(device.signals(bytes));
  check(cudaMemsetAsync(counters, 0, bytes, device.stream()));
  launch(pivoted_tile_kernel<T>, rows * std::min(rows, columns_in_hand), panel_threads<T>, device.stream(),
         PivotedPanel<T>{{DeviceBlock<T>(sides.front()), DeviceBlock<T>(w.part(0, 0, n, n))},
                         {DeviceBlock<T>(sides.back()), DeviceBlock<T>(w.part(0, w.columns() - n, n, n))},
                         DeviceBlock<T>(d),
                         rule},
         counters);
}

template <class Device, class T>
void Pivoted<Device, T>::divide(Device& device, Block<const T> d, Orientation op, Block<const T> from,
                                Block<T> to) {
  launch(divide_kernel<T>, grid_for(to), entry_threads, device.stream(), DeviceBlock<T>(d), op,
         DeviceBlock<T>(from), DeviceBlock<T>(to));
}

template <class Device, class T>
void Pivoted<Device, T>::symmetrize(Device& device, Symmetrizing how, const PivotRule& rule,
                                    const std::vector<Block<T>>& sides) {
  launch(symmetrize_kernel<T>, grid_for(sides[0]), entry_threads, device.stream(), how, rule,
         DeviceBlock<T>(sides.front()), DeviceBlock<T>(sides.back()));
}

template <class Device, class T>
void Pivoted<Device, T>::factor_group(Device& device, const PivotRule& rule,
                                      const std::vector<GroupTiles<T>>& sides, Block<T> d) {
  LevelWalk<T> walk(device, rule, sides, LevelWalk<T>::largest_level(*sides[0].layout));
  for (int level = 0; level < walk.levels(); ++level) {
    walk.go_to(level);
    for (int side = 0; side < rule.sides; ++side) walk.on_strips(children_kernel<T, true>, walk.group(side));
    walk.on_equations(pivoted_panels_kernel<T>, 0, walk.sides(0), DeviceBlock<T>(d));
    for (int side = 0; side < rule.sides; ++side) walk.on_updates(update_kernel<T, true>, walk.sides(side));
  }
}

template <class Device, class T>
void Pivoted<Device, T>::invert_group(Device& device, const PivotRule& rule,
                                      const std::vector<GroupTiles<T>>& sides, Block<const T> d) {
  invert_levels(device, rule, sides, d);
}

#define TEGULA_INSTANTIATE(T) template struct Pivoted<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
