#pragma once

// The thin typed layer under the codelets: each routine once for a core and once for a GPU stream.
// Inputs may be seen transposed or as adjoints; outputs are as stored, and so are the triangles named.

#include <cmath>

#include "tegula/core/block.hpp"

namespace tegula::detail {

class Cpu;
class Gpu;

/// How a norm joins the magnitudes of two entries.
enum class Join { sum, maximum, hypotenuse };

inline double joined(Join join, double x, double y) {
  if (join == Join::sum) return x + y;
  if (join == Join::hypotenuse) return std::hypot(x, y);
  return y > x || std::isnan(y) ? y : x;
}

/// Which entries of a block are stored, and what stands for the others.
struct Unfolding {
  bool whole = true;
  Triangle stored = Triangle::lower;
  /// Otherwise they are zero.
  bool mirrored = false;
};

template <class Device, class T>
struct Blas {
  using Input = Block<const T>;

  /// `failed` becomes the first row, from 1, whose pivot is not positive and finite, or 0. That pivot
  /// becomes NaN, so that nothing computed from the factor looks right.
  static void potrf(Device& device, Triangle triangle, Block<T> a, double* failed);
  static void trsm(Device& device, Side side, Triangle triangle, Input a, Block<T> b);
  /// c += alpha a aᴴ
  static void herk(Device& device, Triangle triangle, Real<T> alpha, Input a, Block<T> c);
  static void gemm(Device& device, T alpha, Input a, Input b, T beta, Block<T> c);
  /// x and y are single columns, and either may be seen transposed.
  static void gemv(Device& device, T alpha, Input a, Input x, T beta, Block<T> y);
};

/// What BLAS lacks. All blocks may be seen in any way.
template <class Device, class T>
struct Entrywise {
  using Input = Block<const T>;

  /// b = alpha a + beta b, and b is not read if beta is 0.
  static void add(Device& device, T alpha, Input a, Unfolding unfolding, T beta, Block<T> b);
  /// Joins each row's magnitudes into its entry of `norms`. A NaN stays.
  static void row_norms(Device& device, Join join, Input a, double* norms);
  static void sum_log_diagonal(Device& device, Input a, double* sum);
};

/// The distance between the entries of a block that is one column as it is seen.
template <class T>
int stride(const Block<T>& vector) {
  return vector.orientation.transposed ? vector.ld : 1;
}

}  // namespace tegula::detail
