#include "codelets/integer/byte_products.hpp"
#include "core/device/cublas.hpp"
#include "core/device/device_math.cuh"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int threads = 256;
/// The bytes in a word.
constexpr int quad = 4;

__device__ int own_thread() { return static_cast<int>(threadIdx.x); }
__device__ int thread_in_grid() { return static_cast<int>(blockIdx.x * threads + threadIdx.x); }

template <class T>
__global__ void units_kernel(DeviceBlock<T> diagonal, double* units) {
  if (const int i = thread_in_grid(); i < diagonal.rows()) units[i] = unit_of_row<T>(diagonal.get(i, i).re);
}

template <class T>
constexpr int rows_in_block = ResidueTile::rows_at_once / parts_in<T>;

// A block turns some rows of one run. A lane then has four neighbours in a row.
template <class T>
__global__ void __launch_bounds__(threads)
    split_kernel(DeviceBlock<T> l, const double* units, ResidueTile to) {
  constexpr int run = ResidueTile::run;
  constexpr int rows = rows_in_block<T>;
  __shared__ SharedBlock<T, run, rows + 1> entries;
  const auto top = static_cast<int>(blockIdx.x) * rows;
  const auto of_run = static_cast<int>(blockIdx.y);
#pragma unroll
  for (int place = own_thread(); place < rows * run; place += threads) {
    const int i = l.transposed() ? place / run : place % rows;
    const int k = l.transposed() ? place % run : place / rows;
    entries.set(i, k, l.get_or_zero(top + i, of_run * run + k));
  }
  __syncthreads();
  for (int i = own_warp(); i < rows; i += threads / warp) {
    const double unit = top + i < l.rows() ? units[top + i] : 1;
    const double scale = 1 / unit;
    std::uint32_t words[planes<T>] = {};
    double squares = 0;
#pragma unroll
    for (int k = 0; k < quad; ++k) {
      const Number<T> entry = entries.get(i, own_lane() * quad + k);
      squares += (entry * entry.conjugated()).re;
      split_into_residues(entry.times(scale), of_run * run + own_lane() * quad + k,
                          [&](int plane, std::int8_t residue) {
                            words[plane] |= std::uint32_t{static_cast<std::uint8_t>(residue)} << 8 * k;
                          });
    }
#pragma unroll
    for (int plane = 0; plane < planes<T>; ++plane)
      reinterpret_cast<std::uint32_t*>(to.row(plane, top + i))[of_run * warp + own_lane()] = words[plane];
    squares = sum_over_warp(Number<double>{squares}).re;
    if (own_lane() > 0) continue;
    to.squares(of_run)[top + i] = squares;
    if (of_run == 0) to.units()[top + i] = unit;
  }
}

// A thread joins four neighbours of one column, and the block then takes them in the order of its threads.
template <class T>
__global__ void __launch_bounds__(threads)
    join_kernel(const __grid_constant__ ResidueSum sum, ByteProducts products, DeviceBlock<T> c) {
  __shared__ SharedBlock<T, quad, threads + quad> joined;
  const auto top = static_cast<int>(blockIdx.y) * threads * quad;
  const auto j = static_cast<int>(blockIdx.x);
  Number<T> entries[quad];
#pragma unroll
  for (int k = 0; k < quad; ++k) {
    if (const int i = top + k * threads + own_thread(); sum.has(i, j)) entries[k] = c.get(i, j);
  }
  if (const int i = top + own_thread() * quad; sum.has(i, j) || sum.has(least(i + quad, c.rows()) - 1, j)) {
    std::uint32_t words[planes<T>];
#pragma unroll
    for (int plane = 0; plane < planes<T>; ++plane)
      words[plane] =
          i < c.rows() ? *reinterpret_cast<const std::uint32_t*>(products.bytes + products.place(plane, i, j))
                       : 0;
#pragma unroll
    for (int k = 0; k < quad; ++k)
      joined.set(own_thread(), k,
                 joined_residues<T>([&](int plane) { return words[plane] >> 8 * k & 0xFFU; }));
  }
  __syncthreads();
#pragma unroll
  for (int k = 0; k < quad; ++k) {
    const int place = k * threads + own_thread();
    if (const int i = top + place; sum.has(i, j))
      c.set(i, j,
            less_joined(entries[k], joined.get(place / quad, place % quad), sum.down[0].units()[i],
                        sum.across[0].units()[j]));
  }
}

template <class T>
__global__ void diagonal_kernel(const __grid_constant__ ResidueSum sum, DeviceBlock<T> c) {
  if (const int i = thread_in_grid(); i < c.rows()) c.set(i, i, {sum.less_squares(i, c.get(i, i).re)});
}

__global__ void remainder_kernel(const int* sums, int rows, const __grid_constant__ ByteProducts products,
                                 int plane) {
  const auto i = static_cast<int>(blockIdx.y * threads + threadIdx.x);
  const auto j = static_cast<int>(blockIdx.x);
  if (i < rows)
    products.bytes[products.place(plane, i, j)] =
        Remainder(products.moduli[plane]).of(sums[i + Index{j} * rows]);
}

}  // namespace

void multiply_by_cublas(Gpu& gpu, const ResidueSum& sum, const ByteProducts& products) {
  const int rows = sum.down[0].height();
  const int columns = sum.across[0].height();
  const std::shared_ptr<void> room = temporary_of(gpu, sizeof(int) * rows * columns);
  for (int plane = 0; plane < products.planes; ++plane) {
    for (int k = 0; k < sum.terms; ++k) {
      const int one = 1;
      const int kept = k > 0 ? 1 : 0;
      const int depth = sum.down[k].pitch();
      check(TEGULA_CUBLAS_AS(GemmEx, cublasGemmEx)(
          gpu.blas(), CUBLAS_OP_T, CUBLAS_OP_N, rows, columns, depth, &one, sum.down[k].row(plane, 0),
          CUDA_R_8I, depth, sum.across[k].row(products.partners[plane], 0), CUDA_R_8I, depth, &kept,
          room.get(), CUDA_R_32I, rows, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
    }
    launch(remainder_kernel, dim3(columns, blocks_for(rows, threads)), threads, gpu.stream(),
           static_cast<const int*>(room.get()), rows, products, plane);
  }
}

template <class Device, class T>
void IntegerBlas<Device, T>::find_units(Device& device, Block<const T> diagonal, double* units) {
  launch(units_kernel<T>, blocks_for(diagonal.rows(), threads), threads, device.stream(),
         DeviceBlock<T>(diagonal), units);
}

template <class Device, class T>
void IntegerBlas<Device, T>::split(Device& device, Block<const T> l, const double* units,
                                   const ResidueTile& residues) {
  launch(split_kernel<T>, dim3(residues.height() / rows_in_block<T>, residues.runs()), threads,
         device.stream(), DeviceBlock<T>(l), units, residues);
}

template <class Device, class T>
void IntegerBlas<Device, T>::subtract(Device& device, const ResidueSum& sum, Block<T> c) {
  ByteProducts products = ByteProducts::shaped_for<T>(sum);
  const std::shared_ptr<void> room = device.room(products.place(planes<T>, 0, 0));
  products.bytes = static_cast<std::uint8_t*>(room.get());
  if (!multiply_on_hopper(device, sum, products)) multiply_by_cublas(device, sum, products);
  launch(join_kernel<T>, dim3(c.columns(), blocks_for(c.rows(), threads * quad)), threads, device.stream(),
         sum, products, DeviceBlock<T>(c));
  if (sum.is_diagonal)
    launch(diagonal_kernel<T>, blocks_for(c.rows(), threads), threads, device.stream(), sum,
           DeviceBlock<T>(c));
}

#define TEGULA_INSTANTIATE(T) template struct IntegerBlas<Gpu, T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
