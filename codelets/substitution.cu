// A triangular solve in one launch. A warp keeps a few columns of b in its registers, with the rows dealt to
// its lanes, and hands each solved row round by shuffles. The block's warps share a's columns, a panel at a
// time.

#include "tegula/codelets/kernels.hpp"
#include "tegula/core/device_math.cuh"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int threads = 256;
constexpr int columns_per_warp = 4;
constexpr int columns_per_block = threads / warp * columns_per_warp;
constexpr int panel_width = 16;

/// a x = b, numbered so that a is lower triangular, and with zeros beyond its ends.
template <class T>
struct System {
  DeviceBlock<T> a;
  DeviceBlock<T> b;
  bool backwards;

  [[nodiscard]] __device__ int order() const { return a.rows(); }
  [[nodiscard]] __device__ int place(int i) const { return backwards ? order() - 1 - i : i; }
  [[nodiscard]] __device__ bool has(int i, int column) const { return i < order() && column < b.columns(); }

  [[nodiscard]] __device__ Number<T> below_diagonal(int i, int k) const {
    return k < i && i < order() ? a.get(place(i), place(k)) : Number<T>{};
  }
  [[nodiscard]] __device__ Number<T> inverse_pivot(int i) const {
    return i < order() ? a.get(place(i), place(i)).reciprocal() : Number<T>{};
  }
};

/// Some columns of a below its diagonal, from a given row on. They pass through registers, so that the next
/// ones are on their way while these are used.
template <class T>
class Panel {
 public:
  static constexpr int height = largest_substitution<T>;
  using Shared = Real<T>[is_complex<T> ? 2 : 1][panel_width][height + 1];

  __device__ Panel(const System<T>& system, Shared& shared) : system_(system), shared_(shared) {}

  __device__ void fetch(int top, int left) {
#pragma unroll
    for (int turn = 0; turn < turns; ++turn)
      fetched_[turn] = system_.below_diagonal(top + row(turn), left + column(turn));
  }
  __device__ void share() {
    __syncthreads();
#pragma unroll
    for (int turn = 0; turn < turns; ++turn) {
      shared_[0][column(turn)][row(turn)] = fetched_[turn].re;
      if constexpr (is_complex<T>) shared_[1][column(turn)][row(turn)] = fetched_[turn].im;
    }
    __syncthreads();
  }
  __device__ Number<T> operator()(int i, int k) const {
    if constexpr (is_complex<T>) return {shared_[0][k][i], shared_[1][k][i]};
    return {shared_[0][k][i]};
  }

 private:
  static constexpr int turns = height * panel_width / threads;

  // Neighbouring threads read neighbouring addresses.
  [[nodiscard]] __device__ int row(int turn) const {
    return system_.a.transposed() ? entry(turn) / panel_width : entry(turn) % height;
  }
  [[nodiscard]] __device__ int column(int turn) const {
    return system_.a.transposed() ? entry(turn) % panel_width : entry(turn) / height;
  }
  static __device__ int entry(int turn) { return turn * threads + static_cast<int>(threadIdx.x); }

  const System<T>& system_;
  Shared& shared_;
  Number<T> fetched_[turns];
};

template <class T>
__global__ void __launch_bounds__(threads) substitution_kernel(System<T> system) {
  constexpr int groups = largest_substitution<T> / warp;
  __shared__ typename Panel<T>::Shared shared;
  Panel<T> panel(system, shared);
  const int lane = static_cast<int>(threadIdx.x) % warp;
  const auto first = static_cast<int>(blockIdx.x * columns_per_block + threadIdx.x / warp * columns_per_warp);

  // x[g][c] is row top + g warp + lane of column first + c.
  Number<T> x[groups][columns_per_warp];
#pragma unroll
  for (int g = 0; g < groups; ++g) {
    for (int c = 0; c < columns_per_warp; ++c) {
      const int i = g * warp + lane;
      if (system.has(i, first + c)) x[g][c] = system.b.get(system.place(i), first + c);
    }
  }
  panel.fetch(0, 0);
  for (int top = 0; top < system.order(); top += warp) {
    const Number<T> inverse_pivot = system.inverse_pivot(top + lane);
    for (int left = 0; left < warp; left += panel_width) {
      panel.share();
      panel.fetch(top + (left + panel_width) / warp * warp, top + left + panel_width);
      for (int k = 0; k < panel_width; ++k) {
        Number<T> solved[columns_per_warp];
        for (int c = 0; c < columns_per_warp; ++c) solved[c] = (x[0][c] * inverse_pivot).of_lane(left + k);
#pragma unroll
        for (int g = 0; g < groups; ++g) {
          if (top + g * warp >= system.order()) break;
          const Number<T> entry = panel(g * warp + lane, k);
          for (int c = 0; c < columns_per_warp; ++c) x[g][c] = x[g][c] - entry * solved[c];
        }
      }
    }
#pragma unroll
    for (int c = 0; c < columns_per_warp; ++c) {
      if (system.has(top + lane, first + c))
        system.b.set(system.place(top + lane), first + c, x[0][c] * inverse_pivot);
      // Registers cannot be indexed, so the rows move up.
      for (int g = 1; g < groups; ++g) x[g - 1][c] = x[g][c];
    }
  }
}

}  // namespace

template <class T>
void substitute_in_tile(cudaStream_t stream, Triangle seen, Block<const T> a, Block<T> b) {
  launch(substitution_kernel<T>, blocks_for(b.columns(), columns_per_block), threads, stream,
         System<T>{DeviceBlock<T>(a), DeviceBlock<T>(b), seen == Triangle::upper});
}

#define TEGULA_INSTANTIATE(T) \
  template void substitute_in_tile(cudaStream_t, Triangle, Block<const T>, Block<T>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
