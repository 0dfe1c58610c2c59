// LU of a panel is halved down to slices of 32 columns, each one launch. There, a thread keeps a row in
// registers. For each column, each thread block posts its best row, and all choose the same pivot among
// those. No row moves until the end: a thread only notes the place that its row has reached.

#include "codelets/blas/halving.hpp"
#include "codelets/blas/mail.cuh"
#include "codelets/dense/eliminator.hpp"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int threads = 512;
constexpr int warps = threads / warp;
/// What the registers have room for.
template <class T>
constexpr int slice_width = sizeof(T) > sizeof(double) ? 16 : 32;
/// The columns in which a warp exchanges rows at one time.
constexpr int moved_width = 8;

__device__ int thread_in_grid() { return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x); }

/// Tiles that stand one on the other.
template <class T>
struct Stack {
  DeviceBlock<T> top;
  const DeviceBlock<T>* others = nullptr;

  [[nodiscard]] __device__ DeviceBlock<T> from(int i, int j) const {
    if (i < top.rows()) return top.from(i, j);
    const DeviceBlock<T>* tile = others;
    for (i -= top.rows(); i >= tile->rows(); ++tile) i -= tile->rows();
    return tile->from(i, j);
  }
};

/// A warp's worth of exchanges, one after the other, of row `top` + lane with that lane's `partner`. Each
/// lane follows its two rows through them all, so that an entry is then moved once.
class Exchanges {
 public:
  __device__ Exchanges(int top, int partner, Direction direction)
      : from_{top + own_lane(), partner}, to_{top + own_lane(), partner} {
    for (int k = 0; k < warp; ++k) {
      const int step = direction == Direction::forwards ? k : warp - 1 - k;
      const int other = __shfl_sync(~0U, partner, step);
      for (int& row : to_) row = row == top + step ? other : row == other ? top + step : row;
    }
  }

  template <class T>
  __device__ void make(const Stack<T>& a, int left) const {
    Number<T> entries[2][moved_width];
    for_each_move(a, from_, left,
                  [&](const DeviceBlock<T>& row, int r, int j) { entries[r][j] = row.get_or_zero(0, j); });
    __syncwarp();
    for_each_move(a, to_, left,
                  [&](const DeviceBlock<T>& row, int r, int j) { row.set_if_there(0, j, entries[r][j]); });
    __syncwarp();
  }

 private:
  template <class T, class Visit>
  __device__ void for_each_move(const Stack<T>& a, const int (&rows)[2], int left, Visit visit) const {
#pragma unroll
    for (int r = 0; r < 2; ++r) {
      if (from_[r] == to_[r]) continue;
      const DeviceBlock<T> row = a.from(rows[r], left);
#pragma unroll
      for (int j = 0; j < moved_width; ++j) visit(row, r, j);
    }
  }

  int from_[2];
  int to_[2];
};

template <class T>
__global__ void laswp_kernel(Stack<T> a, int rows, const double* swaps, int count, Direction direction) {
  const int left = thread_in_grid() / warp * moved_width;
  const int last_top = (count - 1) / warp * warp;
  for (int done = 0; done < count && left < a.top.columns(); done += warp) {
    const int top = direction == Direction::forwards ? done : last_top - done;
    const int own = top + own_lane();
    const double partner = own < count ? swaps[own] : own;
    // After a failed getrf they may hold anything.
    Exchanges(top, partner > own && partner < rows ? static_cast<int>(partner) : own, direction)
        .make(a, left);
  }
}

/// A row's claim to be the pivot. As in LAPACK, the first with the largest |re| + |im| wins.
struct Bid {
  double size = -1;
  int row = 0;

  template <class T>
  static __device__ Bid of(Number<T> entry, int row) {
    const Real<T> size = is_complex<T> ? fabs(entry.re) + fabs(entry.im) : fabs(entry.re);
    return {size < HUGE_VAL ? size : HUGE_VAL, row};
  }
  [[nodiscard]] __device__ bool beats(Bid other) const {
    return size > other.size || (size == other.size && row < other.row);
  }
  /// In each group of this many lanes.
  [[nodiscard]] __device__ Bid best_among(int lanes) const {
    Bid best = *this;
#pragma unroll
    for (int half = lanes / 2; half > 0; half /= 2) {
      const Bid other{__shfl_sync(~0U, best.size, own_lane() ^ half),
                      __shfl_sync(~0U, best.row, own_lane() ^ half)};
      if (other.beats(best)) best = other;
    }
    return best;
  }
};

/// The block must meet at a barrier between two calls.
__device__ Bid best_in_block(Bid own) {
  __shared__ double sizes[warps];
  __shared__ int rows[warps];
  own = own.best_among(warp);
  if (own_lane() == 0) {
    sizes[own_warp()] = own.size;
    rows[own_warp()] = own.row;
  }
  __syncthreads();
  return Bid{sizes[own_lane() % warps], rows[own_lane() % warps]}.best_among(warps);
}

/// What a thread block posts for one column: its Bid, as the two parts of a number, and that row.
template <class T>
struct Offer {
  Mail<std::complex<double>> bid;
  Mail<T> row[slice_width<T>];
};

template <class T>
struct Winners {
  /// For the latest column.
  SharedBlock<T, 1, slice_width<T>> row;
  int places[slice_width<T>];
};

/// One warp reads all blocks' offers for column k.
template <class T>
__device__ void elect(const Offer<T>* offers, int k, Winners<T>& winners) {
  Bid own;
  int own_block = 0;
  for (int block = own_lane(); block < static_cast<int>(gridDim.x); block += warp) {
    const auto posted = offers[block].bid.await();
    if (const Bid bid{posted.re, static_cast<int>(posted.im)}; bid.beats(own)) {
      own = bid;
      own_block = block;
    }
  }
  const Bid best = own.best_among(warp);
  const int lane = __ffs(static_cast<int>(__ballot_sync(~0U, !best.beats(own)))) - 1;
  const Offer<T>& winner = offers[__shfl_sync(~0U, own_block, lane)];
  if (k + own_lane() < slice_width<T>) winners.row.set(own_lane(), 0, winner.row[own_lane()].await());
  if (own_lane() == 0) winners.places[k] = best.row;
}

/// Factors the slice of `panel` from (first, first) on, and makes its exchanges in all the panel's columns.
template <class T>
__global__ void __launch_bounds__(threads)
    slice_kernel(DeviceBlock<T> panel, int first, Offer<T>* offers, double* swaps) {
  constexpr int width = slice_width<T>;
  __shared__ Winners<T> winners;
  const int steps = least(width, least(panel.rows(), panel.columns()) - first);
  int place = first + thread_in_grid();
  Number<T> row[width];
#pragma unroll
  for (int j = 0; j < width; ++j) row[j] = panel.from(place, first).get_or_zero(0, j);

    // Registers cannot be indexed by k, so the row is rotated: at step k, row[j] is column k + j.
#pragma unroll 1
  for (int k = 0; k < width; ++k) {
    bool eliminates = false;
    Number<T> lead = row[0];
    if (k < steps) {
      const int diagonal = first + k;
      const bool bids = place >= diagonal && place < panel.rows();
      const Bid best = best_in_block(bids ? Bid::of(lead, place) : Bid{});
      Offer<T>& offer = offers[k * gridDim.x + blockIdx.x];
      if (threadIdx.x == 0) offer.bid.post({best.size, static_cast<double>(best.row)});
      if (bids && place == best.row) {
#pragma unroll
        for (int j = 0; j < width; ++j) {
          if (k + j < width) offer.row[j].post(row[j]);
        }
      }
      if (own_warp() == 0) elect(offers + k * gridDim.x, k, winners);
      __syncthreads();

      const int winner = winners.places[k];
      place = place == winner ? diagonal : place == diagonal ? winner : place;
      const Number<T> pivot = winners.row.get(0, 0);
      eliminates = place > diagonal && !pivot.is_zero();
      if (eliminates) lead = lead / pivot;
    }
#pragma unroll
    for (int j = 1; j < width; ++j)
      row[j - 1] = eliminates && k + j < width ? row[j] - lead * winners.row.get(j, 0) : row[j];
    row[width - 1] = lead;
  }

#pragma unroll
  for (int j = 0; j < width; ++j) panel.from(place, first).set_if_there(0, j, row[j]);
  const int partner = own_lane() < steps ? winners.places[own_lane()] : first + own_lane();
  if (thread_in_grid() < steps) swaps[first + own_lane()] = partner;
  const Exchanges exchanges(first, partner, Direction::forwards);
  const auto blocks = static_cast<int>(gridDim.x);
  for (int left = (own_warp() * blocks + static_cast<int>(blockIdx.x)) * moved_width; left < panel.columns();
       left += blocks * warps * moved_width) {
    if (left < first || left >= first + width) exchanges.make(Stack<T>{panel}, left);
  }
}

/// The same for one column, by one block, in a panel with more rows than the GPU has threads for.
template <class T>
__global__ void __launch_bounds__(threads) column_kernel(DeviceBlock<T> panel, int k, double* swaps) {
  Bid own;
  for (int i = k + thread_in_grid(); i < panel.rows(); i += threads) {
    if (const Bid bid = Bid::of(panel.get(i, k), i); bid.beats(own)) own = bid;
  }
  const int winner = best_in_block(own).row;
  if (threadIdx.x == 0) swaps[k] = winner;
  for (int j = thread_in_grid(); j < panel.columns(); j += threads) {
    const Number<T> entry = panel.get(k, j);
    panel.set(k, j, panel.get(winner, j));
    panel.set(winner, j, entry);
  }
  __syncthreads();
  const Number<T> pivot = panel.get(k, k);
  for (int i = k + 1 + thread_in_grid(); i < panel.rows() && !pivot.is_zero(); i += threads)
    panel.set(i, k, panel.get(i, k) / pivot);
}

template <class T>
void factor_slice(Gpu& gpu, Block<T> panel, int first, double* swaps) {
  const unsigned blocks = blocks_for(panel.rows() - first, threads);
  const std::size_t bytes = sizeof(Offer<T>) * slice_width<T> * blocks;
  auto* offers = static_cast<Offer<T>*>(gpu.signals(bytes));
  check(cudaMemsetAsync(offers, Mail<T>::empty, bytes, gpu.stream()));
  launch_together(slice_kernel<T>, blocks, threads, gpu.stream(), DeviceBlock<T>(panel), first, offers,
                  swaps);
}

/// Columns `first` to before `end`, in slices of this width.
template <class T>
void factor_columns(Gpu& gpu, Block<T> panel, int first, int end, int width, double* swaps) {
  if (end - first <= width) {
    return width > 1
               ? factor_slice(gpu, panel, first, swaps)
               : launch(column_kernel<T>, 1, threads, gpu.stream(), DeviceBlock<T>(panel), first, swaps);
  }
  const int middle = first + half_of(end - first, width);
  factor_columns(gpu, panel, first, middle, width, swaps);
  const int solved = std::min(middle, panel.rows()) - first;
  const int below = panel.rows() - first - solved;
  const Block<T> u = panel.part(first, middle, solved, end - middle);
  Blas<Gpu, T>::trsm(gpu, Side::left, unit_lower, panel.part(first, first, solved, solved).read_only(), u);
  if (below == 0) return;
  Blas<Gpu, T>::gemm(gpu, -1, panel.part(middle, first, below, solved).read_only(), u.read_only(), 1,
                     panel.part(middle, middle, below, end - middle));
  factor_columns(gpu, panel, middle, end, width, swaps);
}

/// A thread for each entry.
template <class T>
__global__ void eliminate_kernel(DeviceBlock<T> a, bool symmetric, bool conjugated) {
  // Column k, and then row k.
  __shared__ SharedBlock<T, 2, largest_eliminated> cross;
  const auto i = static_cast<int>(threadIdx.x);
  const auto j = static_cast<int>(threadIdx.y);
  Number<T> entry = a.get_or_zero(i, j);
  for (int k = 0; k < a.rows(); ++k) {
    if (conjugated && i == j) entry.im = 0;
    if (j == k) cross.set(i, 0, entry);
    if (i == k) cross.set(j, 1, entry);
    __syncthreads();
    if (i > k && j >= k) {
      const Number<T> multiplier = cross.get(i, 0) / cross.get(k, 0);
      entry =
          j == k ? multiplier : entry - multiplier * cross.get(j, symmetric ? 0 : 1).conjugated(conjugated);
    }
    __syncthreads();
  }
  a.set_if_there(i, j, entry);
}

}  // namespace

template <class Device, class T>
void Eliminator<Device, T>::getrf(Device& device, Block<T> a, double* swaps) {
  factor_columns(device, a, 0, a.columns(), a.rows() <= multiprocessors() * threads ? slice_width<T> : 1,
                 swaps);
}

template <class Device, class T>
void Eliminator<Device, T>::laswp(Device& device, Block<const double> swaps, Direction direction,
                                  const std::vector<Block<T>>& a) {
  constexpr int warps_in_block = 8;
  Stack<T> stack{DeviceBlock<T>(a[0])};
  int rows = 0;
  for (const Block<T>& tile : a) rows += tile.rows();
  if (const std::vector<DeviceBlock<T>> others(a.begin() + 1, a.end()); !others.empty()) {
    const std::size_t bytes = others.size() * sizeof others[0];
    void* table = device.signals(bytes);
    // CUDA has taken pageable memory's contents when this returns.
    check(cudaMemcpyAsync(table, others.data(), bytes, cudaMemcpyHostToDevice, device.stream()));
    stack.others = static_cast<const DeviceBlock<T>*>(table);
  }
  launch(laswp_kernel<T>, blocks_for(a[0].columns(), warps_in_block * moved_width), warps_in_block * warp,
         device.stream(), stack, rows, swaps.data, swaps.rows(), direction);
}

template <class Device, class T>
void Eliminator<Device, T>::eliminate(Device& device, std::optional<Orientation> symmetry, Block<T> a) {
  launch(eliminate_kernel<T>, 1, {largest_eliminated, largest_eliminated}, device.stream(),
         symmetry ? DeviceBlock<T>(a).lower() : DeviceBlock<T>(a), symmetry.has_value(),
         symmetry && symmetry->conjugated);
}

#define TEGULA_INSTANTIATE(T) template struct Eliminator<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
