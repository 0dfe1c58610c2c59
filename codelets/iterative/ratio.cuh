#pragma once

#include "codelets/iterative/vectors.hpp"
#include "core/device/device_math.cuh"

namespace tegula::detail {

/// A Ratio as a CUDA kernel's argument.
template <class T>
struct DeviceRatio {
  DeviceRatio() = default;
  DeviceRatio(Ratio ratio, const Run<T>& scalars) : factor(ratio.factor) {
    if (ratio.above >= 0) above = DeviceBlock<T>(scalars[ratio.above]);
    if (ratio.below >= 0) below = DeviceBlock<T>(scalars[ratio.below]);
  }

  /// A reciprocal is faster than a true division, but that of a subnormal number overflows.
  template <bool divides = false>
  [[nodiscard]] __device__ Number<T> in(int column) const {
    const Number<T> value = above.rows() > 0 ? above.get(0, column).times(factor) : Number<T>{factor};
    if (below.rows() == 0) return value;
    if (divides) return below.get(0, column).is_zero() ? Number<T>{} : value / below.get(0, column);
    return below.get(0, column).is_zero() ? Number<T>{} : value * below.get(0, column).reciprocal();
  }

  double factor = 0;
  DeviceBlock<T> above;
  DeviceBlock<T> below;
};

}  // namespace tegula::detail
