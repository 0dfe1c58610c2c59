#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "core/device/device_block.hpp"

namespace tegula::detail {

/// A symmetric matrix, dense or a band, of uniform random entries, whose diagonal makes its condition number
/// about 8. Each entry is a hash of its place, so host and device agree, and answers are checked with no
/// stored copy.
class TestMatrix {
 public:
  explicit TestMatrix(Index n) : TestMatrix(n, n) { dense_ = true; }
  TestMatrix(Index n, Index half_bandwidth)
      : n_(n),
        half_bandwidth_(std::min(half_bandwidth, n - 1)),
        diagonal_(2 + 1.5 * std::sqrt(static_cast<double>(std::min(n, 2 * half_bandwidth + 1)))) {}
  /// Dense, with no symmetry and no large diagonal, so that nearly each step of LU exchanges rows.
  static TestMatrix unsymmetric(Index n) {
    TestMatrix a(n);
    a.symmetric_ = false;
    return a;
  }

  [[nodiscard]] TEGULA_ANYWHERE Index order() const { return n_; }

  [[nodiscard]] Index half_bandwidth() const { return half_bandwidth_; }
  /// The rows that an array holds of column j: all of a dense matrix, and the lower half of a band.
  [[nodiscard]] TEGULA_ANYWHERE Index top(Index j) const { return dense_ ? 0 : j; }
  [[nodiscard]] TEGULA_ANYWHERE Index end(Index j) const {
    return j + half_bandwidth_ < n_ ? j + half_bandwidth_ + 1 : n_;
  }

  /// Within the band.
  TEGULA_ANYWHERE double operator()(Index i, Index j) const {
    if (i == j && symmetric_) return diagonal_;
    return static_cast<double>(
               static_cast<std::int64_t>(hashed(i > j || !symmetric_ ? i * n_ + j : j * n_ + i))) *
           0x1p-63;
  }

  /// Puts entry (i, j) at i + j ld, on the host or on the current GPU. In LAPACK's band storage, ld is one
  /// less than the leading dimension.
  void fill(double* array, Index ld) const;
  void fill_on_gpu(double* array, Index ld) const;
  /// The same for D A Dᴴ, where D has the entries `phase(i)`.
  void fill_turned_on_gpu(std::complex<double>* array) const;
  [[nodiscard]] static TEGULA_ANYWHERE Number<std::complex<double>> phase(Index i) {
    return {std::cos(static_cast<double>(i)), std::sin(static_cast<double>(i))};
  }
  [[nodiscard]] std::vector<double> right_hand_side() const;

  // By plain loops and OpenBLAS, with none of the code under test.
  [[nodiscard]] double backward_error(std::span<const double> x) const;
  /// That of the answer from the lower triangle of a host array.
  [[nodiscard]] double backward_error_of_factor(const double* l, Index ld) const;

 private:
  Index n_;
  Index half_bandwidth_;
  bool dense_ = false;
  bool symmetric_ = true;
  double diagonal_;
};

/// The largest magnitude; infinite if one is NaN.
double largest(std::span<const double> values);
/// array[offsets[k]] = values[k], all on the current GPU.
void scatter_on_gpu(const double* values, const Index* offsets, Index count, double* array);

}  // namespace tegula::detail
