// A triangular solve with a few columns, in one launch. Each warp has 32 rows of one column. It takes in the
// earlier rows' answers as they appear, solves for its own by shuffles, and posts them.

#include "tegula/codelets/kernels.hpp"
#include "tegula/core/device_math.cuh"
#include "tegula/core/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

/// What shared memory has room for.
template <class T>
constexpr int warps = sizeof(T) > sizeof(double) ? 2 : 4;
constexpr int squares_ahead = 4;

/// Answers pass between blocks through memory whose bits are all set at first, so that a value is its own
/// signal. A flag and a fence would double the delay.
template <class T>
struct Mail {
  using Bits = std::conditional_t<sizeof(Real<T>) == sizeof(long long), long long, int>;
  static constexpr Bits empty = -1;

  Bits parts[parts_in<T>];

  __device__ void post(Number<T> value) volatile {
    for (int part = 0; part < parts_in<T>; ++part) {
      Bits bits = 0;
      memcpy(&bits, part == 0 ? &value.re : &value.im, sizeof bits);
      // That pattern is a NaN, and so is its neighbour.
      parts[part] = bits == empty ? empty - 1 : bits;
    }
  }
  /// A first look, whose delay other work can hide.
  [[nodiscard]] __device__ Mail glance() const volatile {
    Mail seen;
    for (int part = 0; part < parts_in<T>; ++part) seen.parts[part] = parts[part];
    return seen;
  }
  [[nodiscard]] __device__ Number<T> await(Mail seen) const volatile {
    Number<T> value;
    for (int part = 0; part < parts_in<T>; ++part) {
      Bits bits = seen.parts[part];
      while (bits == empty) bits = parts[part];
      memcpy(part == 0 ? &value.re : &value.im, &bits, sizeof bits);
    }
    return value;
  }
};

/// l x = b, with x in b's place.
template <class T>
struct System {
  DeviceBlock<T> l;
  DeviceBlock<T> b;
  Mail<T>* answers;
  /// It starts at -1, as the answers do.
  int* tickets;
};

/// One square of a warp's rows of l at a time, which is fetched along whichever direction is contiguous.
template <class T>
class Squares {
 public:
  using Shared = SharedBlock<T, warp, warp + 1>;

  __device__ Squares(const DeviceBlock<T>& l, int top, Shared& shared) : l_(l), top_(top), shared_(shared) {}

  __device__ void fetch(int left) {
    const bool down = l_.transposed();
    const int i = top_ + (down ? 0 : own_lane());
    const int j = left + (down ? own_lane() : 0);
    const int first = down ? j - i : 0;
    const int end = down ? l_.rows() - i : i < l_.rows() ? i - j + 1 : 0;
    const Real<T>* entry = l_.at(i, j);
    const Index step = l_.at(down ? i + 1 : i, down ? j : j + 1) - entry;
#pragma unroll
    for (int k = 0; k < warp; ++k, entry += step)
      fetched_[k] = first <= k && k < end ? l_.read(entry) : Number<T>{};
  }
  __device__ void prefetch([[maybe_unused]] int left) const {
#ifdef __CUDA_ARCH__
    if (left >= top_ || top_ + warp > l_.rows()) return;
    for (const int k : {0, warp / 2, warp - 1}) {
      const Real<T>* entry =
          l_.transposed() ? l_.at(top_ + own_lane(), left + k) : l_.at(top_ + k, left + own_lane());
      asm volatile("prefetch.global.L2 [%0];" : : "l"(entry));
    }
#endif
  }
  __device__ void advance() {
    __syncwarp();
    // Two loops, so that each has constant offsets.
    if (l_.transposed()) {
#pragma unroll
      for (int k = 0; k < warp; ++k) shared_.set(k, own_lane(), fetched_[k]);
    } else {
#pragma unroll
      for (int k = 0; k < warp; ++k) shared_.set(own_lane(), k, fetched_[k]);
    }
    __syncwarp();
  }
  /// In the lane's row.
  __device__ Number<T> operator()(int k) const { return shared_.get(own_lane(), k); }

 private:
  const DeviceBlock<T>& l_;
  int top_;
  Shared& shared_;
  Number<T> fetched_[warp];
};

/// A lane's row of the square on the diagonal, divided by its pivot.
template <class T>
class Diagonal {
 public:
  __device__ Diagonal(const Squares<T>& square, bool exists)
      : inverse_pivot_(exists ? square(own_lane()).reciprocal() : Number<T>{}) {
#pragma unroll
    for (int k = 0; k < warp; ++k) row_[k] = k < own_lane() ? square(k) * inverse_pivot_ : Number<T>{};
  }

  // Two rows at a time, since a shuffle takes three times as long as a product.
  [[nodiscard]] __device__ Number<T> solve(Number<T> b) const {
    Number<T> x = b * inverse_pivot_;
#pragma unroll
    for (int k = 0; k < warp; k += 2) {
      const Number<T> between = row_[k].of_lane(k + 1);
      const Number<T> first = x.of_lane(k);
      const Number<T> second = x.of_lane(k + 1) - between * first;
      x = x - row_[k] * first - row_[k + 1] * second;
    }
    return x;
  }

 private:
  Number<T> inverse_pivot_;
  Number<T> row_[warp];
};

template <class T>
__device__ Number<T> product(const Squares<T>& square, const SharedBlock<T, 1, warp>& x) {
  constexpr int chains = 4;
  Number<T> sums[chains];
#pragma unroll
  for (int k = 0; k < warp; ++k) sums[k % chains] = sums[k % chains] + square(k) * x.get(k, 0);
  return (sums[0] + sums[1]) + (sums[2] + sums[3]);
}

template <class T>
__global__ void __launch_bounds__(warps<T>* warp) substitution_kernel(System<T> system) {
  __shared__ typename Squares<T>::Shared shared[warps<T>];
  __shared__ SharedBlock<T, 1, warp> answers[warps<T>];
  const auto& [l, b, all_mail, tickets] = system;
  const int ticket = next_ticket(tickets) + 1;
  const int column = ticket % b.columns();
  const int first = ticket / b.columns() * warps<T> * warp;
  const int top = first + own_warp() * warp;
  const int i = top + own_lane();
  Mail<T>* mail = all_mail + Index{column} * b.rows();

  Squares<T> square(l, top, shared[own_warp()]);
  for (int ahead = 0; ahead < squares_ahead; ++ahead) square.prefetch(ahead * warp);
  Number<T> rest = b.get_or_zero(i, column);
  square.fetch(top);
  square.advance();
  square.fetch(0);
  const Diagonal<T> diagonal(square, i < b.rows());
  for (int left = 0; left < first + warps<T> * warp; left += warp) {
    const int solver = (left - first) / warp;
    const Mail<T> seen = left < first ? mail[left + own_lane()].glance() : Mail<T>{};
    if (left < top) {
      square.advance();
      if (left + warp < top) square.fetch(left + warp);
      square.prefetch(left + squares_ahead * warp);
    }
    if (left < first) {
      answers[own_warp()].set(own_lane(), 0, mail[left + own_lane()].await(seen));
      __syncwarp();
    } else if (left == top) {
      rest = diagonal.solve(rest);
      answers[solver].set(own_lane(), 0, rest);
      if (i < b.rows()) mail[i].post(rest);
    }
    if (left >= first) __syncthreads();
    if (left < top) rest = rest - product(square, answers[left < first ? own_warp() : solver]);
    __syncwarp();
  }
  b.set_if_there(i, column, rest);
}

}  // namespace

template <class T>
void substitute_in_tile(Gpu& gpu, Triangle seen, Block<const T> a, Block<T> b) {
  const bool backwards = seen == Triangle::upper;
  const auto entries = static_cast<std::size_t>(b.size());
  const std::size_t bytes = sizeof(Mail<T>) * (entries + 1);
  auto* answers = static_cast<Mail<T>*>(gpu.signals(bytes));
  check(cudaMemsetAsync(answers, Mail<T>::empty, bytes, gpu.stream()));
  launch(substitution_kernel<T>, blocks_for(b.rows(), warps<T> * warp) * b.columns(), warps<T> * warp,
         gpu.stream(),
         System<T>{DeviceBlock<T>(a).reversed(backwards), DeviceBlock<T>(b).reversed(backwards), answers,
                   reinterpret_cast<int*>(answers + entries)});
}

#define TEGULA_INSTANTIATE(T) template void substitute_in_tile(Gpu&, Triangle, Block<const T>, Block<T>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
