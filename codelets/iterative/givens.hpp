#pragma once

// GMRES's work on scalars, each a tile of one row with an entry for each column.

#include "codelets/iterative/vectors.hpp"

namespace tegula::detail {

/// What the rotation that clears a column's last entry gives. The rest are as in Gmres.
template <class Tile>
struct NewRotation {
  Tile cosine, sine, pivot, step, spare, squared_sine;
};

template <class Device, class T>
struct Givens {
  static void rotate(Device& device, const Run<T>& cosines, const Run<T>& sines,
                     const std::vector<InOut<T>>& column);
  static void clear(Device& device, Block<const T> upper, Block<const T> lower, Block<T> g,
                    NewRotation<Block<T>> results);
};

#define TEGULA_DECLARE(T)                \
  extern template struct Givens<Cpu, T>; \
  extern template struct Givens<Gpu, T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_DECLARE)
#undef TEGULA_DECLARE

/// Applies up to longest_run rotations in turn. Rotation i takes entries i and i + 1 of the column to
/// (conj(c) upper + conj(s) lower, c lower − s upper).
template <class T>
struct Rotate {
  static constexpr const char* name = "rotate";
  static double flops(const Run<T>& cosines, const Run<T>& /*sines*/,
                      const std::vector<InOut<T>>& /*column*/) {
    return 4 * multiply_add_flops<T> * entries_in(cosines);
  }

  template <class Device>
  static void run(Device& device, const Run<T>& cosines, const Run<T>& sines,
                  const std::vector<InOut<T>>& column) {
    Givens<Device, T>::rotate(device, cosines, sines, column);
  }
};

/// Finds the rotation that clears `lower`, and applies it to (g, 0). That leaves the step and the new g.
/// The spare is −sine × step. All are 0 if both entries are.
template <class T>
struct ClearByRotation {
  static constexpr const char* name = "rotate";
  static double flops(In<T> upper, In<T> /*lower*/, InOut<T> /*g*/, const std::vector<Out<T>>& /*results*/) {
    return 8 * multiply_add_flops<T> * upper.size();
  }

  /// `results` are in the order of NewRotation.
  template <class Device>
  static void run(Device& device, In<T> upper, In<T> lower, InOut<T> g, const std::vector<Out<T>>& results) {
    Givens<Device, T>::clear(device, upper, lower, g,
                             {results[0], results[1], results[2], results[3], results[4], results[5]});
  }
};

}  // namespace tegula::detail
