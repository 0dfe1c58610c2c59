#include "codelets/ell/ell.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"
#include "core/device/scratch.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int threads = 256;
// A thread asks for this many entries before it needs the first, which keeps the memory busy. With more, it
// would take so many registers that fewer threads could run.
constexpr int batch = 4;
static_assert(slice_rows == warp);

/// A column-major array as it is stored. The CUDA kernels are bound by memory, and this takes few registers.
template <class T>
struct Plain {
  Real<T>* parts = nullptr;
  int ld = 0;

  Plain() = default;
  explicit Plain(const T* data, int leading = 0)
      : parts(reinterpret_cast<Real<T>*>(const_cast<T*>(data))), ld(leading) {}

  [[nodiscard]] __device__ Real<T>* at(int i, int j) const {
    return parts + parts_in<T> * (i + Index{j} * ld);
  }

  [[nodiscard]] __device__ Number<T> get(int i, int j = 0) const {
    return {at(i, j)[0], is_complex<T> ? at(i, j)[1] : 0};
  }

  /// For what is read once, and so should not push x out of the cache.
  [[nodiscard]] __device__ Number<T> get_once(int i) const {
    return {__ldcs(at(i, 0)), is_complex<T> ? __ldcs(at(i, 0) + 1) : 0};
  }

  __device__ void set(int i, int j, Number<T> value) const {
    at(i, j)[0] = value.re;
    if (is_complex<T>) at(i, j)[1] = value.im;
  }
};

/// With one block for each GPU, a code is simply a row.
template <class T>
struct OneTile {
  Plain<T> tile;

  [[nodiscard]] __device__ Number<T> get(int code, int j) const { return tile.get(code, j); }
};

template <class T>
struct TileTable {
  const Plain<T>* tiles;
  int shift;
  int mask;

  [[nodiscard]] __device__ Number<T> get(int code, int j) const {
    return tiles[code >> shift].get(code & mask, j);
  }
};

// Calls `use` with x, from this column on, in the form that CUDA kernels take.
template <class T>
void with_tiles(Gpu& gpu, Coded<T> x, int column, const auto& use) {
  std::vector<Plain<T>> tiles;
  for (const In<T>& tile : x.tiles) tiles.emplace_back(&tile(0, column), tile.ld);
  if (tiles.size() <= 1) return use(OneTile<T>{tiles.empty() ? Plain<T>() : tiles[0]});
  const std::size_t bytes = tiles.size() * sizeof(Plain<T>);
  void* table = scratch_of(gpu, bytes);
  // A copy from pageable memory has read its source when the call returns.
  check(cudaMemcpyAsync(table, tiles.data(), bytes, cudaMemcpyHostToDevice, gpu.stream()));
  use(TileTable<T>{static_cast<const Plain<T>*>(table), x.coding.shift, x.coding.mask()});
}

__device__ int own_item() { return static_cast<int>(blockIdx.x * threads + threadIdx.x); }

// A thread has a row, and `sides` columns of y. It never reads padding.
template <class T, class Source, int sides>
__global__ void __launch_bounds__(threads, sides == 1 && !is_complex<T> ? resident_threads / threads : 0)
    slices_kernel(int rows, Number<T> alpha, EllIndices<const int> indices, Plain<T> values, Source x,
                  Number<T> beta, Plain<T> y) {
  const int row = own_item();
  if (row >= rows) return;
  const int lane = own_lane();
  int column = indices.slice_starts[row / warp] / warp;
  Number<T> sums[sides];
  for (int left = indices.lengths[row]; left > 0; left -= batch, column += batch) {
    int codes[batch];
    Number<T> factors[batch];
    for (int k = 0; k < batch; ++k) {
      codes[k] = k < left ? indices.adjacent[column + k] : 0;
      factors[k] = k < left ? values.get_once((column + k) * warp + lane) : Number<T>{};
    }
    for (int k = 0; k < batch; ++k)
      codes[k] = codes[k] == no_entry ? __ldcs(indices.codes + (column + k) * warp + lane) : codes[k] + lane;
    for (int j = 0; j < sides; ++j) {
      Number<T> terms[batch];
      for (int k = 0; k < batch; ++k) terms[k] = k < left ? x.get(codes[k], j) : Number<T>{};
      for (int k = 0; k < batch; ++k) sums[j] = sums[j] + factors[k] * terms[k];
    }
  }
  for (int j = 0; j < sides; ++j) {
    const Number<T> old = beta.is_zero() ? Number<T>{} : beta * y.get(row, j);
    y.set(row, j, alpha * sums[j] + old);
  }
}

// Of adjacent lanes with the same row, the first adds their terms to y.
template <class T>
__device__ void add_by_rows(int row, Number<T> term, Plain<T> y, int j) {
  const int lane = own_lane();
  const bool is_first = __shfl_sync(~0U, row, lane + warp - 1) != row || lane == 0;
  const unsigned later_firsts = __ballot_sync(~0U, is_first) >> lane >> 1U;
  const int with_its_row = later_firsts == 0 ? warp - lane : __ffs(static_cast<int>(later_firsts));
  for (int distance = 1; distance < warp; distance *= 2) {
    const Number<T> later = of_lane(lane + distance, term);
    if (distance < with_its_row) term = term + later;
  }
  if (row == no_entry || !is_first) return;
  atomicAdd(y.at(row, j), term.re);
  if (is_complex<T>) atomicAdd(y.at(row, j) + 1, term.im);
}

// A thread has a batch of entries, however long their rows are.
template <class T, class Source>
__global__ void loose_kernel(int count, Number<T> alpha, const int* rows, const int* codes, Plain<T> values,
                             Source x, Plain<T> y) {
  const auto first = static_cast<int>(blockIdx.x * threads * batch + threadIdx.x);
  const auto j = static_cast<int>(blockIdx.y);
  int own_rows[batch];
  int own_codes[batch];
  Number<T> terms[batch];
  for (int k = 0; k < batch; ++k) {
    // Past the end it takes the last entry again, for no row.
    const int place = least(first + k * threads, count - 1);
    own_rows[k] = first + k * threads < count ? __ldcs(rows + place) : no_entry;
    own_codes[k] = __ldcs(codes + place);
    terms[k] = values.get_once(place);
  }
  for (int k = 0; k < batch; ++k) terms[k] = alpha * (terms[k] * x.get(own_codes[k], j));
  for (int k = 0; k < batch; ++k) add_by_rows(own_rows[k], terms[k], y, j);
}

template <class T, class Source>
__global__ void pick_kernel(int rows, const int* codes, Source x, Plain<T> y) {
  const int row = own_item();
  const auto j = static_cast<int>(blockIdx.y);
  if (row < rows) y.set(row, j, codes[row] == no_entry ? Number<T>{} : x.get(codes[row], j));
}

}  // namespace

template <class Device, class T>
void Ell<Device, T>::multiply(Device& device, T alpha, EllIndices<const int> indices, const T* values,
                              Coded<T> x, T beta, Block<T> y) {
  for (int side = 0; side < y.columns();) {
    const int left = y.columns() - side;
    const int sides = left >= 4 ? 4 : left >= 2 ? 2 : 1;
    with_tiles(device, x, side, [&]<class Source>(Source source) {
      launch(sides == 4   ? slices_kernel<T, Source, 4>
             : sides == 2 ? slices_kernel<T, Source, 2>
                          : slices_kernel<T, Source, 1>,
             blocks_for(y.rows(), threads), threads, device.stream(), y.rows(), Number<T>::from(alpha),
             indices, Plain<T>(values), source, Number<T>::from(beta), Plain<T>(&y(0, side), y.ld));
    });
    side += sides;
  }
}

template <class Device, class T>
void Ell<Device, T>::add(Device& device, T alpha, LooseEntries<T> a, Coded<T> x, Block<T> y) {
  with_tiles(device, x, 0, [&]<class Source>(Source source) {
    launch(loose_kernel<T, Source>, dim3(blocks_for(a.count, threads * batch), y.columns()), threads,
           device.stream(), a.count, Number<T>::from(alpha), a.rows, a.codes, Plain<T>(a.values), source,
           Plain<T>(y.data, y.ld));
  });
}

template <class Device, class T>
void Ell<Device, T>::pick(Device& device, const int* codes, Coded<T> x, Block<T> y) {
  with_tiles(device, x, 0, [&]<class Source>(Source source) {
    launch(pick_kernel<T, Source>, dim3(blocks_for(y.rows(), threads), y.columns()), threads, device.stream(),
           y.rows(), codes, source, Plain<T>(y.data, y.ld));
  });
}

#define TEGULA_INSTANTIATE(T) template struct Ell<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
