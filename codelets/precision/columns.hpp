#pragma once

#include <algorithm>

#include "codelets/blas/blas.hpp"

namespace tegula::detail {

/// Copies the columns that both tiles have from a to b.
template <class T>
struct CopyFirstColumns {
  static constexpr const char* name = "copy";
  static double flops(In<T> /*a*/, InOut<T> /*b*/) { return 0; }

  template <class Device>
  static void run(Device& device, In<T> a, InOut<T> b) {
    const int count = std::min(a.columns(), b.columns());
    Entrywise<Device, T>::add(device, 1, a.part(0, 0, a.rows(), count), {}, 0, b.part(0, 0, b.rows(), count));
  }
};

}  // namespace tegula::detail
