#pragma once

// GMRES's work on scalars. It keeps a cycle's least-squares problem in a tile with a column for each of x's.

#include "codelets/iterative/vectors.hpp"

namespace tegula::detail {

/// Where such a column has what, for a cycle of so many steps.
struct LeastSquares {
  int length = 0;

  [[nodiscard]] TEGULA_ANYWHERE static int cosine(int i) { return 4 * i; }
  [[nodiscard]] TEGULA_ANYWHERE static int sine(int i) { return 4 * i + 1; }
  /// The rotated right-hand side, and the answer.
  [[nodiscard]] TEGULA_ANYWHERE static int side(int i) { return 4 * i + 2; }
  [[nodiscard]] TEGULA_ANYWHERE static int answer(int i) { return 4 * i + 3; }
  /// The Hessenberg matrix, which the rotations turn into a triangle R.
  [[nodiscard]] TEGULA_ANYWHERE int entry(int i, int j) const {
    return 4 * (length + 1) + j * (j + 3) / 2 + i;
  }
  [[nodiscard]] int size() const { return entry(0, length); }
};

/// A step changes the residual to `kept` times itself, and `gained` times the new basis vector.
template <class Tile>
struct ResidualChange {
  Tile kept, gained;
};

template <class Device, class T>
struct Givens {
  static void append(Device& device, LeastSquares at, int j, int first, const Run<T>& entries,
                     Block<const T> start, Block<T> problem, ResidualChange<Block<T>> change);
  static void solve(Device& device, LeastSquares at, int from, int to, int first, Block<T> problem,
                    const std::vector<Out<T>>& answers);
};

TEGULA_BODIES_FOR_EACH_DOUBLE(Givens)

/// Takes up to longest_run entries of the Hessenberg matrix's column j, from row `first` on. With the last it
/// rotates the column into R. `start` is the length of the cycle's first residual.
template <class T>
struct AppendColumn {
  static constexpr const char* name = "rotate";
  static double flops(LeastSquares /*at*/, int /*j*/, int /*first*/, const Run<T>& entries, In<T> /*start*/,
                      InOut<T> /*problem*/, InOut<T> /*kept*/, InOut<T> /*gained*/) {
    return 4 * multiply_add_flops<T> * entries_in(entries);
  }

  template <class Device>
  static void run(Device& device, LeastSquares at, int j, int first, const Run<T>& entries, In<T> start,
                  InOut<T> problem, InOut<T> kept, InOut<T> gained) {
    Givens<Device, T>::append(device, at, j, first, entries, start, problem, {kept, gained});
  }
};

/// What the answer after `to` steps has beyond that after `from`, in up to longest_run rows from `first` on.
/// The later rows are due first.
template <class T>
struct SolveLeastSquares {
  static constexpr const char* name = "trsv";
  static double flops(LeastSquares /*at*/, int /*from*/, int to, int first, InOut<T> /*problem*/,
                      const std::vector<Out<T>>& answers) {
    return multiply_add_flops<T> * entries_in(answers) * (to - first);
  }

  template <class Device>
  static void run(Device& device, LeastSquares at, int from, int to, int first, InOut<T> problem,
                  const std::vector<Out<T>>& answers) {
    Givens<Device, T>::solve(device, at, from, to, first, problem, answers);
  }
};

}  // namespace tegula::detail
