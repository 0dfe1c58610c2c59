// Householder's QR of many blocks at once. With pivoting a step is two launches: one finds each block's
// reflection, and the other applies it with a warp for each column. So a few large blocks fill the GPU as
// well as many small ones. Without pivoting a thread block takes a panel, and cuBLAS the rest.

#include "codelets/hierarchical/batched.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

namespace tegula::detail {
namespace {

constexpr int threads = 256;
constexpr int warps = threads / warp;
// The reciprocal of a smaller square could overflow.
constexpr double least_square = 1e-290;

template <class T>
__device__ double square_of(Number<T> value) {
  return is_complex<T> ? value.re * value.re + value.im * value.im : value.re * value.re;
}

/// A column of the block that this thread block works on.
template <class T>
__device__ DeviceBlock<T> column_in(const Stack<T>& a, int j) {
  return DeviceBlock<T>::dense(a.data + (Index{blockIdx.x} * a.columns + j) * a.rows, a.rows, 1);
}

template <class Entry>
__device__ Entry* own_part(Entry* all, int each) {
  return all + Index{blockIdx.x} * each;
}

__device__ int own_column() { return static_cast<int>(blockIdx.y) * warps + own_warp(); }

/// What pivoting keeps for each block. Columns stay in their places.
struct Search {
  /// The columns that were eliminated, and then the others.
  int* order = nullptr;
  /// By place, of what is left of each column.
  double* squares = nullptr;
  int* ranks = nullptr;
  double* enough = nullptr;
  Cutoff cutoff;
};

template <class T>
__global__ void measure_columns(Stack<T> a, Search search) {
  const int j = own_column();
  if (j >= a.columns) return;
  const DeviceBlock<T> column = column_in(a, j);
  Number<double> square;
  for (int i = own_lane(); i < a.rows; i += warp) square.re += square_of(column.get(i, 0));
  square = sum_over_warp(square);
  if (own_lane() != 0) return;
  own_part(search.order, a.columns)[j] = j;
  own_part(search.squares, a.columns)[j] = square.re;
  if (j == 0) search.ranks[blockIdx.x] = 0;
}

// Moves the longest column to this step's place in the order, and gives it; or −1 if the block is done.
__device__ int take_longest(const Search& search, int columns, int step) {
  struct Candidate {
    double square;
    int place;
  };
  if (search.ranks[blockIdx.x] < step) return -1;
  int* order = own_part(search.order, columns);
  const auto longer = [](Candidate one, Candidate other) {
    return other.square > one.square || (other.square == one.square && other.place < one.place) ? other : one;
  };
  Candidate longest{-1, step};
  for (int place = step + static_cast<int>(threadIdx.x); place < columns; place += threads)
    longest = longer(longest, {own_part(search.squares, columns)[order[place]], place});
  longest = join_over_block<threads>(longest, longer);
  return from_first_thread([&] {
    const double length = sqrt(longest.square);
    if (step == 0)
      search.enough[blockIdx.x] = greatest(search.cutoff.absolute, search.cutoff.relative * length);
    if (!(length > search.enough[blockIdx.x] && longest.square >= least_square)) return -1;
    const int chosen = order[longest.place];
    order[longest.place] = order[step];
    search.ranks[blockIdx.x] = step + 1;
    return order[step] = chosen;
  });
}

// It has fewer barriers than a join over the block.
template <int team>
__device__ double sum_over_block(double term) {
  __shared__ double of_warps[team / warp];  // NOLINT(modernize-avoid-c-arrays): std::array is not for devices
  const Number<double> sum = sum_over_warp(Number<double>{term});
  if (own_lane() == 0) of_warps[own_warp()] = sum.re;
  __syncthreads();
  return sum_over_warp(Number<double>{own_lane() < team / warp ? of_warps[own_lane()] : 0}).re;
}

// By a whole thread block: the v whose reflection I − v vᴴ clears a column below this step's row.
template <int team, class T>
__device__ void clear_column(DeviceBlock<T> column, DeviceBlock<T> v, int step) {
  const Number<T> first = column.get(step, 0);
  double square = 0;
  for (int i = step + static_cast<int>(threadIdx.x); i < column.rows(); i += team)
    square += square_of(column.get(i, 0));
  square = sum_over_block<team>(square);
  const double length = sqrt(square);
  const double size = first.magnitude();
  const Number<T> shift =
      size == 0 ? Number<T>{length} : Number<T>{first.re / size, first.im / size}.times(length);
  const double scale = square < least_square ? 0 : rsqrt(length * (length + size));
  for (int i = step + static_cast<int>(threadIdx.x); i < column.rows(); i += team) {
    v.set(i, 0, (i == step ? first + shift : column.get(i, 0)).times(scale));
    column.set(i, 0, i == step ? shift.times(-1) : Number<T>{});
  }
}

// By a warp, for a v that begins at this step's row. Gives each lane's part of the squared length that is
// left below that row.
template <class T>
__device__ double reflect(DeviceBlock<T> column, DeviceBlock<T> v, int step) {
  Number<T> product;
#pragma unroll 8
  for (int i = step + own_lane(); i < column.rows(); i += warp)
    product = product + v.get(i, 0).conjugated() * column.get(i, 0);
  product = sum_over_warp(product);
  // Several loads go before their stores, which the compiler cannot tell apart from them.
  constexpr int at_once = 4;
  double square = 0;
  for (int top = step + own_lane(); top < column.rows(); top += at_once * warp) {
    Number<T> entries[at_once];  // NOLINT(modernize-avoid-c-arrays): std::array is not for devices
#pragma unroll
    for (int k = 0; k < at_once; ++k) {
      if (const int i = top + k * warp; i < column.rows())
        entries[k] = column.get(i, 0) - v.get(i, 0) * product;
    }
#pragma unroll
    for (int k = 0; k < at_once; ++k) {
      if (const int i = top + k * warp; i < column.rows()) column.set(i, 0, entries[k]);
      if (top + k * warp > step) square += square_of(entries[k]);
    }
  }
  return square;
}

template <class T>
__global__ void find_reflection(Stack<T> a, Stack<T> vectors, Search search, int step) {
  const int j = take_longest(search, a.columns, step);
  if (j >= 0) clear_column<threads>(column_in(a, j), column_in(vectors, 0), step);
}

template <class T>
__global__ void reflect_columns(Stack<T> a, Stack<T> vectors, Search search, int step) {
  const int place = step + 1 + own_column();
  if (place >= a.columns || search.ranks[blockIdx.x] <= step) return;
  const int j = own_part(search.order, a.columns)[place];
  const Number<double> square =
      sum_over_warp(Number<double>{reflect(column_in(a, j), column_in(vectors, 0), step)});
  if (own_lane() == 0) own_part(search.squares, a.columns)[j] = square.re;
}

template <class T>
__device__ void copy_by_warp(DeviceBlock<T> from, DeviceBlock<T> to) {
#pragma unroll 8
  for (int i = own_lane(); i < to.rows(); i += warp) to.set(i, 0, from.get(i, 0));
}

// A warp has a column of the panel until that is cleared. It then reflects a copy of that column's v, so that
// the product of all the reflections is I − y vᴴ. Each step goes over all these columns, so they are in
// shared memory if they fit, and else in y.
template <class T, int panel>
__global__ void __launch_bounds__(panel* warp)
    reflect_panel(Stack<T> a, int first, int width, Stack<T> vectors, Stack<T> y, bool is_shared) {
  extern __shared__ double shared[];  // NOLINT(modernize-avoid-c-arrays): CUDA has no other form
  const int own = own_warp();
  const int height = a.rows - first;
  const auto lower = [&](const Stack<T>& stack, int j) {
    return DeviceBlock<T>::dense(stack.data + (Index{blockIdx.x} * stack.columns + j) * stack.rows + first,
                                 height, 1);
  };
  const auto held = [&](int j, const Stack<T>& otherwise, int there) {
    return is_shared ? DeviceBlock<T>::dense(reinterpret_cast<T*>(shared) + j * height, height, 1)
                     : lower(otherwise, there);
  };
  const DeviceBlock<T> column = held(own, y, own);
  if (own < width) copy_by_warp(lower(a, first + own), column);
  for (int k = 0; k < width; ++k) {
    const DeviceBlock<T> v = held(width, vectors, k);
    __syncthreads();
    clear_column<panel * warp>(held(k, y, k), v, k);
    __syncthreads();
    if (own != k && own < width) reflect(column, v, k);
    for (int i = own_lane(); own == k && i < height; i += warp) {
      const Number<T> entry = i < k ? Number<T>{} : v.get(i, 0);
      lower(a, first + k).set(i, 0, column.get(i, 0));
      lower(vectors, k).set(i, 0, entry);
      column.set(i, 0, entry);
    }
  }
  __syncthreads();
  if (is_shared && own < width) copy_by_warp(column, lower(y, own));
}

// That of the chosen columns, with an identity past the block's rank.
template <class T>
__global__ void gather_triangle(Stack<T> a, Search search, Stack<T> triangles) {
  const int s = own_column();
  if (s >= triangles.columns) return;
  const bool is_chosen = s < search.ranks[blockIdx.x];
  const DeviceBlock<T> from = column_in(a, own_part(search.order, a.columns)[s]);
  for (int i = own_lane(); i < triangles.rows; i += warp)
    column_in(triangles, s).set(i, 0, is_chosen ? from.get(i, 0) : Number<T>{i == s ? 1.0 : 0.0});
}

template <class T>
__global__ void write_interpolation(Stack<T> a, Search search, Stack<T> z, int* chosen) {
  const int s = own_column();
  if (s >= z.columns) return;
  const int rank = search.ranks[blockIdx.x];
  const int* order = own_part(search.order, a.columns);
  if (own_lane() == 0) own_part(chosen, z.columns)[s] = s < rank ? order[s] : -1;
  for (int place = own_lane(); place < z.rows; place += warp) {
    const int j = order[place];
    const bool is_interpolated = s < rank && place >= rank;
    column_in(z, s).set(
        j, 0, is_interpolated ? column_in(a, j).get(s, 0) : Number<T>{s < rank && place == s ? 1.0 : 0.0});
  }
}

template <class T>
__global__ void sum_logarithms(Stack<T> a, double* logarithms) {
  Number<double> sum;
  for (int i = own_lane(); i < a.rows; i += warp) sum.re += log(column_in(a, i).get(i, 0).magnitude());
  sum = sum_over_warp(sum);
  if (own_lane() == 0) logarithms[blockIdx.x] = sum.re;
}

template <class T>
dim3 for_columns(const Stack<T>& a, int columns) {
  return {static_cast<unsigned>(a.count), blocks_for(columns, warps)};
}

template <class T>
void eliminate(Gpu& gpu, const Stack<T>& a, int steps, const Search& search) {
  const TemporaryStack<T> vectors(gpu, a.rows, 1, a.count);
  for (int step = 0; step < steps; ++step) {
    launch(find_reflection<T>, a.count, threads, gpu.stream(), a, vectors, search, step);
    if (const int rest = a.columns - step - 1; rest > 0)
      launch(reflect_columns<T>, for_columns(a, rest), threads, gpu.stream(), a, vectors, search, step);
  }
}

}  // namespace

template <class Device, class T>
void BatchedQr<Device, T>::triangularize(Device& device, const Stack<T>& a, int columns) {
  // Each step goes over its panel, and each panel over the rest of the block.
  constexpr int narrow = 16;
  constexpr int wide = 32;
  const int panel = a.columns <= wide * narrow ? narrow : wide;
  const TemporaryStack<T> v(device, a.rows, panel, a.count);
  const TemporaryStack<T> y(device, a.rows, panel, a.count);
  const TemporaryStack<T> products(device, panel, a.columns, a.count);
  const auto kernel = panel == wide ? reflect_panel<T, wide> : reflect_panel<T, narrow>;
  const int room = allow_most_shared_memory(kernel);
  for (int first = 0, width = 0; first < columns; first += width) {
    const int height = a.rows - first;
    const int bytes = height * static_cast<int>(sizeof(T));
    const int fitting = std::min(panel, (room / bytes - 1) / 4 * 4);
    const bool is_shared = 4 * fitting >= 3 * panel;
    width = std::min(is_shared ? fitting : panel, columns - first);
    launch_sharing(is_shared ? (width + 1) * bytes : 0, kernel, a.count, panel * warp, device.stream(), a,
                   first, width, v, y, is_shared);
    const int rest = a.columns - first - width;
    std::vector<BlockProduct<T>> projections;
    std::vector<BlockProduct<T>> updates;
    for (int k = 0; k < a.count && rest > 0; ++k) {
      const Block<T> right = a[k].part(first, first + width, height, rest);
      const Block<T> along = products[k].part(0, 0, width, rest);
      projections.push_back({v[k].part(first, 0, height, width).seen(as_adjoint<T>), right, along});
      updates.push_back({y[k].part(first, 0, height, width), along, right});
    }
    BatchedBlas<Gpu, T>::gemm(device, 1, projections, 0);
    BatchedBlas<Gpu, T>::gemm(device, -1, updates, 1);
  }
}

template <class Device, class T>
void BatchedQr<Device, T>::interpolate(Device& device, const Stack<T>& a, Cutoff cutoff, const Stack<T>& z,
                                       int* chosen) {
  const Index columns = Index{a.count} * a.columns;
  const Temporary<int> whole(device, columns + a.count);
  const Temporary<double> real(device, columns + a.count);
  const Search search{whole.data(), real.data(), whole.data() + columns, real.data() + columns, cutoff};
  launch(measure_columns<T>, for_columns(a, a.columns), threads, device.stream(), a, search);
  eliminate(device, a, z.columns, search);
  const TemporaryStack<T> triangles(device, z.columns, z.columns, a.count);
  launch(gather_triangle<T>, for_columns(a, z.columns), threads, device.stream(), a, search, triangles);
  BatchedBlas<Gpu, T>::trsm(device, triangles, a, 0);
  launch(write_interpolation<T>, for_columns(a, z.columns), threads, device.stream(), a, search, z, chosen);
}

template <class Device, class T>
void BatchedQr<Device, T>::solve(Device& device, const Stack<T>& a, double* logarithms) {
  triangularize(device, a, a.rows);
  launch(sum_logarithms<T>, a.count, warp, device.stream(), a, logarithms);
  if (a.rows > 0) BatchedBlas<Gpu, T>::trsm(device, a, a, a.rows);
}

#define TEGULA_INSTANTIATE(T) template struct BatchedQr<Gpu, T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
