#include "codelets/iterative/ratio.cuh"
#include "codelets/iterative/sweep.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int threads = 256;
// A thread loads this many entries of a vector before it needs the first, which keeps the memory busy.
constexpr int entries_at_once = 4;

template <class T>
struct DeviceProgram {
  struct Operation {
    int result = -1;
    DeviceBlock<T> x;
    DeviceBlock<T> y;
    DeviceBlock<T> weights;
    DeviceRatio<T> alpha;
    DeviceRatio<T> beta;
  };

  DeviceProgram(const SweepProgram& program, const Run<T>& scalars, const std::vector<Block<T>>& vectors)
      : count(static_cast<int>(program.operations.size())),
        results(static_cast<int>(program.results.size())) {
    const auto vector = [&](int k) { return k < 0 ? DeviceBlock<T>() : DeviceBlock<T>(vectors[k]); };
    for (int k = 0; k < count; ++k) {
      const SweepOperation& one = program.operations[k];
      operations[k] = {one.result,          vector(one.x),        vector(one.y),
                       vector(one.weights), {one.alpha, scalars}, {one.beta, scalars}};
    }
    std::ranges::copy(program.results, kinds);
  }

  int count;
  int results;
  Operation operations[most_sweep_operations];
  Reducing kinds[most_sweep_results] = {};
};

template <class T>
struct PartJoin {
  Reducing kind;

  __device__ Number<T> operator()(Number<T> one, Number<T> other) const {
    return kind == Reducing::largest ? Number<T>{joined(Join::maximum, one.re, other.re)} : one + other;
  }
};

/// A thread's entries of one vector. Those past its end are zero.
template <class T>
struct Entries {
  __device__ Entries(const DeviceBlock<T>& vector, int first, int column) {
    for (int k = 0; k < entries_at_once; ++k)
      at[k] = vector.get_or_zero(first + k * threads, vector.columns() > 1 ? column : 0);
  }

  Number<T> at[entries_at_once];
};

// A thread takes the same entries through all operations, so it finds in the cache what it has just touched.
template <class T>
__global__ void sweep_kernel(const __grid_constant__ DeviceProgram<T> program, int rows,
                             DeviceBlock<T> parts) {
  __shared__ SharedBlock<T, most_sweep_operations, 2> coefficients;
  __shared__ SharedBlock<T, most_sweep_results, threads> sums;
  const auto thread = static_cast<int>(threadIdx.x);
  const auto lane = static_cast<int>(blockIdx.x);
  const auto lanes = static_cast<int>(gridDim.x);
  const auto j = static_cast<int>(blockIdx.y);
  if (thread < program.count) {
    coefficients.set(0, thread, program.operations[thread].alpha.template in<true>(j));
    coefficients.set(1, thread, program.operations[thread].beta.template in<true>(j));
  }
  for (int result = 0; result < program.results; ++result) sums.set(thread, result, {});
  __syncthreads();

  constexpr int strip = threads * entries_at_once;
  for (int first = lane * strip + thread; first < rows; first += lanes * strip) {
    for (int step = 0; step < program.count; ++step) {
      const auto& operation = program.operations[step];
      const bool reduces = operation.result >= 0;
      Entries<T> x(operation.x, first, j);
      Entries<T> y(reduces || operation.beta.factor != 0 ? operation.y : DeviceBlock<T>(), first, j);
      if (operation.weights.rows() > 0) {
        const Entries<T> weights(operation.weights, first, j);
        for (int k = 0; k < entries_at_once; ++k) {
          x.at[k] = weights.at[k] * x.at[k];
          if (reduces) y.at[k] = weights.at[k] * y.at[k];
        }
      }
      if (reduces) {
        const PartJoin<T> join{program.kinds[operation.result]};
        Number<T> sum = sums.get(thread, operation.result);
        for (int k = 0; k < entries_at_once; ++k)
          sum = join(sum, join.kind == Reducing::largest ? Number<T>{x.at[k].magnitude()}
                                                         : x.at[k].conjugated() * y.at[k]);
        sums.set(thread, operation.result, sum);
        continue;
      }
      for (int k = 0; k < entries_at_once; ++k)
        operation.y.set_if_there(first + k * threads, j,
                                 coefficients.get(0, step) * x.at[k] + coefficients.get(1, step) * y.at[k]);
    }
  }

  for (int result = 0; result < program.results; ++result) {
    const Number<T> sum =
        join_over_block<threads>(sums.get(thread, result), PartJoin<T>{program.kinds[result]});
    if (thread == 0) parts.set(result * lanes + lane, j, sum);
  }
}

template <class T>
struct Totals {
  Reducing kinds[most_sweep_results] = {};
  DeviceBlock<T> results[most_sweep_results];
};

// A block joins one tile's parts of one result, in one column, to those of the tiles before.
template <class T>
__global__ void total_kernel(const __grid_constant__ Totals<T> totals, DeviceBlock<T> parts, int lanes,
                             bool is_first, bool is_last) {
  const auto k = static_cast<int>(blockIdx.x);
  const auto j = static_cast<int>(blockIdx.y);
  const PartJoin<T> join{totals.kinds[k]};
  Number<T> sum;
  for (auto lane = static_cast<int>(threadIdx.x); lane < lanes; lane += threads)
    sum = join(sum, parts.get(k * lanes + lane, j));
  sum = join_over_block<threads>(sum, join);
  if (threadIdx.x != 0) return;
  if (!is_first) sum = join(totals.results[k].get(0, j), sum);
  totals.results[k].set(0, j, is_last && join.kind == Reducing::length ? Number<T>{sqrt(sum.re)} : sum);
}

}  // namespace

template <class Device, class T>
void Sweeper<Device, T>::run(Device& device, const SweepProgram& program, const Run<T>& scalars,
                             const std::vector<Block<T>>& vectors, int columns, Block<T> parts) {
  const int rows = vectors[0].rows();
  const unsigned lanes =
      program.results.empty() ? blocks_for(rows, threads * entries_at_once) : lanes_in(parts);
  launch(sweep_kernel<T>, dim3(lanes, columns), threads, device.stream(),
         DeviceProgram<T>(program, scalars, vectors), rows, DeviceBlock<T>(parts));
}

template <class Device, class T>
void Sweeper<Device, T>::total(Device& device, const std::vector<Reducing>& kinds, const Run<T>& parts,
                               const std::vector<Out<T>>& results) {
  Totals<T> totals;
  for (std::size_t k = 0; k < kinds.size(); ++k) {
    totals.kinds[k] = kinds[k];
    totals.results[k] = DeviceBlock<T>(results[k]);
  }
  for (const In<T>& tile : parts)
    launch(total_kernel<T>, dim3(kinds.size(), tile.columns()), threads, device.stream(), totals,
           DeviceBlock<T>(tile), lanes_in(tile), &tile == &parts.front(), &tile == &parts.back());
}

#define TEGULA_INSTANTIATE(T) template struct Sweeper<Gpu, T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
