#pragma once

// Code that is written once, for cores and for a GPU's threads.

#include <cstdint>

#ifdef __CUDACC__
#define TEGULA_ANYWHERE __host__ __device__
#else
#define TEGULA_ANYWHERE
#endif

/// The build serves every x86-64. A loop that is bound by the cache also gets a version for AVX2, which gives
/// the same bits. Clang cannot clone templates, and a sanitizer is not yet running when the version is
/// chosen.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__CUDACC__) && !defined(__SANITIZE_THREAD__) && \
    !defined(__SANITIZE_ADDRESS__)
#define TEGULA_WIDE_VECTORS __attribute__((target_clones("avx2", "default"), flatten))
/// One that is bound by its arithmetic gets versions with fused products, for AVX2 and AVX-512, whose bits
/// differ as the BLAS's do.
#define TEGULA_FUSED_VECTORS \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default"), flatten))
#else
#define TEGULA_WIDE_VECTORS
#define TEGULA_FUSED_VECTORS
#endif

namespace tegula::detail {

template <class Whole, class Part>
TEGULA_ANYWHERE constexpr auto divided_up(Whole whole, Part part) {
  return (whole + part - 1) / part;
}

/// The first number from `first` to `end` that is not too low.
template <class Integer, class Test>
TEGULA_ANYWHERE Integer first_reaching(Integer first, Integer end, Test is_too_low) {
  while (first < end) {
    const Integer middle = first + (end - first) / 2;
    is_too_low(middle) ? first = middle + 1 : end = middle;
  }
  return first;
}

template <class Value>
TEGULA_ANYWHERE Value least(Value one, Value other) {
  return one < other ? one : other;
}

template <class Value>
TEGULA_ANYWHERE Value greatest(Value one, Value other) {
  return one < other ? other : one;
}

/// Spreads each bit of a counter over all bits, by odd multipliers.
TEGULA_ANYWHERE inline std::uint64_t hashed(std::uint64_t bits) {
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31U) * 0x9E3779B97F4A7C15U + 1;
  return bits;
}

}  // namespace tegula::detail
