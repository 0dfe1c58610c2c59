#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "tegula/core/types.hpp"

#ifdef __CUDACC__
#define TEGULA_ON_BOTH_SIDES __host__ __device__
#else
#define TEGULA_ON_BOTH_SIDES
#endif

namespace tegula::detail {

/// A symmetric matrix of uniform random entries, whose diagonal makes its condition number about 8. Each
/// entry is a hash of its place, so host and device agree, and answers are checked with no stored copy.
class TestMatrix {
 public:
  explicit TestMatrix(Index n) : n_(n), diagonal_(2 + 1.5 * std::sqrt(static_cast<double>(n))) {}

  [[nodiscard]] TEGULA_ON_BOTH_SIDES Index order() const { return n_; }

  TEGULA_ON_BOTH_SIDES double operator()(Index i, Index j) const {
    if (i == j) return diagonal_;
    auto bits = static_cast<std::uint64_t>(i > j ? i * n_ + j : j * n_ + i);
    for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31U) * 0x9E3779B97F4A7C15U + 1;
    return static_cast<double>(static_cast<std::int64_t>(bits)) * 0x1p-63;
  }

  /// Fills an n × n array on the host, or on the current GPU.
  void fill(double* array) const;
  void fill_on_gpu(double* array) const;
  [[nodiscard]] std::vector<double> right_hand_side() const;

  // By plain loops and OpenBLAS, with none of the code under test.
  [[nodiscard]] double backward_error(std::span<const double> x) const;
  /// That of the answer from the lower triangle of a host array.
  [[nodiscard]] double backward_error_of_factor(const double* l) const;

 private:
  Index n_;
  double diagonal_;
};

}  // namespace tegula::detail
