#pragma once

// Gaussian elimination within a task, once for a core and once for a GPU stream.

#include <optional>
#include <vector>

#include "codelets/blas/blas.hpp"

namespace tegula::detail {

/// The most rows that Eliminator::eliminate takes.
inline constexpr int largest_eliminated = 32;

enum class Direction { forwards, backwards };

template <class Device, class T>
struct Eliminator {
  /// P a = l u, for a as it is stored. Step k exchanged rows k and swaps[k], both counted from 0. It goes on
  /// past a zero pivot.
  static void getrf(Device& device, Block<T> a, double* swaps);
  /// Makes those exchanges, or undoes them, in blocks that stand one on the other, as they are stored.
  static void laswp(Device& device, Block<const double> swaps, Direction direction,
                    const std::vector<Block<T>>& a);
  /// a = l u without pivoting, for a small square that may be seen in any way. Given a's symmetry,
  /// only its lower triangle is touched, and u's diagonal is the d of l d lᵀ or l d lᴴ.
  static void eliminate(Device& device, std::optional<Orientation> symmetry, Block<T> a);
};

TEGULA_BODIES_FOR_EACH_SCALAR(Eliminator)

}  // namespace tegula::detail
