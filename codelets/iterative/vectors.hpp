#pragma once

// The codelets of iterative methods. Each takes a run of tiles from one column of tiles, since a task for
// each would cost more than its work. Scalars are tiles of one row, with an entry for each column.

#include <optional>
#include <vector>

#include "codelets/blas/blas.hpp"

namespace tegula::detail {

/// What a CUDA kernel's arguments have room for.
inline constexpr std::size_t longest_run = 32;

/// Tiles as they are stored. Weights are a single column for all, or none.
template <class T>
using Run = std::vector<In<T>>;

/// factor × above / below, where each of the two is a place in the task's list of scalars, or none. It is 0
/// where `below` is, so that a column that is solved exactly stays as it is.
struct Ratio {
  double factor = 1;
  int above = -1;
  int below = -1;
};

/// For scalars in host memory.
template <class T>
T value_of(Ratio ratio, const Run<T>& scalars, int column) {
  const auto scalar = [&](int place) { return place < 0 ? T{1} : scalars[place](0, column); };
  return scalar(ratio.below) == T{} ? T{} : ratio.factor * scalar(ratio.above) / scalar(ratio.below);
}

template <class Device, class T>
struct Reduction {
  /// Without a way to join magnitudes, it sums conj(x) y. With one, y is weights.
  static void reduce(Device& device, std::optional<Join> join, const Run<T>& x, const Run<T>& y, bool adds,
                     Block<T> result);
};

template <class Device, class T, class X, class Y>
struct Combination {
  static void combine(Device& device, const Run<T>& scalars, Ratio alpha, const Run<T>& weights,
                      const Run<X>& x, Ratio beta, const std::vector<Block<Y>>& y);
};

#define TEGULA_FOR_EACH_COMBINATION(prefix, Device, T) \
  prefix struct Reduction<Device, T>;                  \
  prefix struct Combination<Device, T, T, T>;          \
  prefix struct Combination<Device, T, T, Single<T>>;  \
  prefix struct Combination<Device, T, Single<T>, T>;
#define TEGULA_DECLARE(T) \
  TEGULA_FOR_EACH_COMBINATION(extern template, Cpu, T) TEGULA_FOR_EACH_COMBINATION(extern template, Gpu, T)
TEGULA_FOR_EACH_DOUBLE(TEGULA_DECLARE)
#undef TEGULA_DECLARE

template <class Tiles>
double entries_in(const Tiles& run) {
  double entries = 0;
  for (const auto& tile : run) entries += tile.size();
  return entries;
}

/// Each column's inner product or norm. A result that is read takes in the earlier runs'.
template <class T, Access access>
struct Reduce {
  static constexpr const char* name = "reduce";
  static double flops(std::optional<Join> /*join*/, const Run<T>& x, const Run<T>& /*y*/,
                      Parameter<T, access> /*result*/) {
    return multiply_add_flops<T> * entries_in(x);
  }

  template <class Device>
  static void run(Device& device, std::optional<Join> join, const Run<T>& x, const Run<T>& y,
                  Parameter<T, access> result) {
    Reduction<Device, T>::reduce(device, join, x, y, access == Access::read_write, result);
  }
};

/// y = alpha diag(weights) x + beta y, computed in T. y is not read if beta's factor is 0.
template <class T, class X, class Y, Access access>
struct Combine {
  using Results = std::vector<Parameter<Y, access>>;

  static constexpr const char* name = "axpby";
  static double flops(const Run<T>& /*scalars*/, Ratio /*alpha*/, const Run<T>& /*weights*/, const Run<X>& x,
                      Ratio /*beta*/, const Results& /*y*/) {
    return multiply_add_flops<T> * entries_in(x);
  }

  template <class Device>
  static void run(Device& device, const Run<T>& scalars, Ratio alpha, const Run<T>& weights, const Run<X>& x,
                  Ratio beta, const Results& y) {
    Combination<Device, T, X, Y>::combine(device, scalars, alpha, weights, x, beta, {y.begin(), y.end()});
  }
};

}  // namespace tegula::detail
