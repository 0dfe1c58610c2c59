#pragma once

#include "codelets/blas/blas.hpp"

namespace tegula::detail {

/// A place near the middle of n rows that is a multiple of `granule`, which must be less than n.
constexpr int half_of(int n, int granule) { return std::max(1, n / 2 / granule) * granule; }

/// Blas::trsm as two solves with half the triangle, and a product between them that has half the flops.
template <class Device, class T>
void solve_by_halves(Device& device, Side side, Triangular shape, Block<const T> a, Block<T> b, int granule) {
  using Routines = Blas<Device, T>;
  const int n = a.rows();
  const int half = half_of(n, granule);
  const bool top_first = (a.orientation(shape.triangle) == Triangle::lower) == (side == Side::left);
  const auto [first, first_size] = top_first ? std::pair{0, half} : std::pair{half, n - half};
  const auto [second, second_size] = top_first ? std::pair{half, n - half} : std::pair{0, half};
  const auto of_b = [&](int start, int size) {
    return side == Side::left ? b.part(start, 0, size, b.columns()) : b.part(0, start, b.rows(), size);
  };
  const Block<T> solved = of_b(first, first_size);
  const Block<T> rest = of_b(second, second_size);
  Routines::trsm(device, side, shape, a.part(first, first, first_size, first_size), solved);
  if (side == Side::left) {
    Routines::gemm(device, -1, a.part(second, first, second_size, first_size), solved.read_only(), 1, rest);
  } else {
    Routines::gemm(device, -1, solved.read_only(), a.part(first, second, first_size, second_size), 1, rest);
  }
  Routines::trsm(device, side, shape, a.part(second, second, second_size, second_size), rest);
}

}  // namespace tegula::detail
