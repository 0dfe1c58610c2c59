#pragma once

// A warp's products, with the entries distributed to its lanes as tensor cores want them.

#include "core/device/device_math.cuh"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {

inline constexpr int fragment_rows = 16;
inline constexpr int fragment_columns = 8;
inline constexpr int entries_per_lane = fragment_rows * fragment_columns / warp;
inline constexpr int quad = 4;

/// Where a lane's first entry stands in a row of fragments that is the left factor of a product, and how far
/// from that its others are.
struct FactorPlace {
  static __device__ int row() { return own_lane() / quad; }
  static __device__ int column() { return own_lane() % quad; }
  static __device__ int down(int entry) { return entry % 2 * (fragment_rows / 2); }
  static __device__ int across(int entry) { return entry / 2 * quad; }
};

/// The same in the result.
struct SumPlace {
  static __device__ int row() { return own_lane() / quad; }
  static __device__ int column() { return own_lane() % quad * 2; }
  static __device__ int down(int entry) { return entry / 2 % 2 * (fragment_rows / 2); }
  static __device__ int across(int entry) { return entry / entries_per_lane * fragment_columns + entry % 2; }
};

template <class R>
using Fragment = R[entries_per_lane];

#if __CUDA_ARCH__ >= 800
/// c += a b on tensor cores, where a lane has rows lane % 4 and lane % 4 + 4 of column lane / 4 of b.
inline __device__ void multiply_add(Fragment<double>& c, const Fragment<double>& a, const double (&b)[2]) {
#if __CUDA_ARCH__ >= 900
  asm volatile(
      "mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(c[0]), "+d"(c[1]), "+d"(c[2]), "+d"(c[3])
      : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
#else
#pragma unroll
  for (int e = 0; e < entries_per_lane; ++e) {
    asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
                 : "+d"(c[e % 2 * 2]), "+d"(c[e % 2 * 2 + 1])
                 : "d"(a[e]), "d"(b[e / 2]));
  }
#endif
}

/// The bits of a number rounded to TF32, or of what that leaves out.
inline __device__ unsigned tf32_part(float value, bool rest) {
  constexpr unsigned last_place = 1U << 13U;
  const unsigned leading = (__float_as_uint(value) + last_place / 2) & -last_place;
  return rest ? __float_as_uint(value - __uint_as_float(leading)) : leading;
}

// Three products in TF32 are as accurate as one in FP32. Tensor cores round sums towards zero, so the long
// sum is kept out of them.
inline __device__ void multiply_add(Fragment<float>& c, const Fragment<float>& a, const float (&b)[2]) {
  Fragment<float> sum{};
#pragma unroll
  for (int term = 0; term < 3; ++term) {
    asm("mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, "
        "{%0,%1,%2,%3};"
        : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
        : "r"(tf32_part(a[0], term == 0)), "r"(tf32_part(a[1], term == 0)), "r"(tf32_part(a[2], term == 0)),
          "r"(tf32_part(a[3], term == 0)), "r"(tf32_part(b[0], term == 1)), "r"(tf32_part(b[1], term == 1)));
  }
#pragma unroll
  for (int e = 0; e < entries_per_lane; ++e) c[e] += sum[e];
}
#endif

/// c += a bᵀ for the fragments of c from `first` on. b has 8 rows for each, and is in shared memory.
template <int ld, int fragments, class R>
__device__ void add_real_product(Fragment<R> (&c)[fragments], const Fragment<R>& a, const R* b, int first) {
#if __CUDA_ARCH__ >= 800
  b += own_lane() / quad + own_lane() % quad * ld;
#pragma unroll
  for (int f = 0; f < fragments; ++f) {
    if (f >= first) multiply_add(c[f], a, {b[f * fragment_columns], b[f * fragment_columns + quad * ld]});
  }
#else
  for (int k = 0; k < fragment_columns; ++k) {
    const int holder = own_lane() / quad * quad + k % quad;
    const R left[2] = {__shfl_sync(~0U, k < quad ? a[0] : a[2], holder),
                       __shfl_sync(~0U, k < quad ? a[1] : a[3], holder)};
#pragma unroll
    for (int e = 0; e < fragments * entries_per_lane; ++e) {
      if (e / entries_per_lane < first) continue;
      c[e / entries_per_lane][e % entries_per_lane] +=
          left[e / 2 % 2] * b[SumPlace::column() + SumPlace::across(e) + k * ld];
    }
  }
#endif
}

/// 16 rows of a result, in a warp's registers.
template <class T, int columns>
class Strip {
 public:
  static constexpr int fragments = columns / fragment_columns;

  /// `entry` takes offsets from the lane's SumPlace.
  template <class Entry>
  __device__ void assign(Entry entry) {
#pragma unroll
    for (int f = 0; f < fragments; ++f) {
#pragma unroll
      for (int e = 0; e < entries_per_lane; ++e) {
        const Number<T> value = entry(SumPlace::down(e), SumPlace::across(f * entries_per_lane + e));
        sums_[0][f][e] = value.re;
        if constexpr (is_complex<T>) sums_[1][f][e] = value.im;
      }
    }
  }

  /// `visit` takes such offsets, and the entry.
  template <class Visit>
  __device__ void for_each(Visit visit) const {
#pragma unroll
    for (int f = 0; f < fragments; ++f) {
#pragma unroll
      for (int e = 0; e < entries_per_lane; ++e) {
        visit(SumPlace::down(e), SumPlace::across(f * entries_per_lane + e),
              Number<T>{sums_[0][f][e], is_complex<T> ? sums_[parts_in<T> - 1][f][e] : 0});
      }
    }
  }

  __device__ void negate() {
#pragma unroll
    for (int k = 0; k < parts_in<T> * fragments; ++k) {
#pragma unroll
      for (Real<T>& sum : sums_[k / fragments][k % fragments]) sum = -sum;
    }
  }

  /// Subtracts a bᴴ, for the lane's entries of a fragment a, the rows of b from `top` on, and its 8 columns
  /// from `left` on.
  template <int width, int ld>
  __device__ void subtract(const Number<T>* a, const SharedBlock<T, width, ld>& b, int top, int left) {
    const auto add = [&](int to, Real<T> sign, Real<T> Number<T>::*of_a, int of_b) {
      const Fragment<Real<T>> part = {sign * (a[0].*of_a), sign * (a[1].*of_a), sign * (a[2].*of_a),
                                      sign * (a[3].*of_a)};
      add_real_product<ld>(sums_[to], part, b.parts[of_b][left], top / fragment_columns);
    };
    add(0, -1, &Number<T>::re, 0);
    if constexpr (is_complex<T>) {
      add(0, -1, &Number<T>::im, 1);
      add(1, -1, &Number<T>::im, 0);
      add(1, 1, &Number<T>::re, 1);
    }
  }

  /// Copies the 8 columns from `left` on into the rows of `to` from `top` on.
  template <int ld>
  __device__ void copy(int left, SharedBlock<T, fragment_columns, ld>& to, int top) const {
    // Registers cannot be indexed.
#pragma unroll
    for (int f = 0; f < fragments; ++f) {
      if (f * fragment_columns != left) continue;
#pragma unroll
      for (int e = 0; e < entries_per_lane; ++e) {
        to.set(top + SumPlace::row() + SumPlace::down(e), SumPlace::column() + SumPlace::across(e),
               {sums_[0][f][e], sums_[parts_in<T> - 1][f][e]});
      }
    }
  }

 private:
  Fragment<Real<T>> sums_[parts_in<T>][fragments];
};

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
