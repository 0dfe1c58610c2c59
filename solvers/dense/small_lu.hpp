#pragma once

// Solves with a factor that is one block, on the calling thread.

#include "codelets/dense/eliminator.hpp"
#include "core/device/cpu.hpp"

namespace tegula::detail {

/// b = a⁻¹ b. With a few columns, trsm's packing costs more than it saves.
template <class T>
void solve_with_triangle(Cpu& cpu, Triangular shape, Block<const T> a, const Block<T>& b) {
  const int width = b.columns() <= few_columns ? 1 : b.columns();
  for (int j = 0; j < b.columns(); j += width)
    Blas<Cpu, T>::trsm(cpu, Side::left, shape, a, b.part(0, j, b.rows(), width));
}

/// b = A⁻¹ b or b = A⁻ᴴ b, from what Eliminator::getrf has left.
template <class T>
void solve_with_lu(Cpu& cpu, Block<const T> lu, const std::vector<double>& swaps, Op op, const Block<T>& b) {
  const Block<const double> exchanges = block_of(swaps.data(), std::ssize(swaps), std::ssize(swaps));
  if (op == Op::none) {
    Eliminator<Cpu, T>::laswp(cpu, exchanges, Direction::forwards, {b});
    solve_with_triangle(cpu, unit_lower, lu, b);
    solve_with_triangle(cpu, Triangle::upper, lu, b);
  } else {
    solve_with_triangle(cpu, Triangle::upper, lu.seen(as_adjoint<T>), b);
    solve_with_triangle(cpu, unit_lower, lu.seen(as_adjoint<T>), b);
    Eliminator<Cpu, T>::laswp(cpu, exchanges, Direction::backwards, {b});
  }
}

}  // namespace tegula::detail
