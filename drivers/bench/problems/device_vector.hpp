#pragma once

#include <vector>

#include "core/device/cuda_status.hpp"

namespace tegula::detail {

/// A copy of an array in device memory.
template <class T>
class DeviceVector {
 public:
  explicit DeviceVector(const std::vector<T>& values)
      : size_(values.size()), memory_(allocate_on_gpu(bytes())) {
    assign(values);
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

  void assign(const std::vector<T>& values) const {
    check(cudaMemcpy(data(), values.data(), bytes(), cudaMemcpyDefault));
    // Other streams do not wait for the default one.
    check(cudaDeviceSynchronize());
  }
  [[nodiscard]] std::vector<T> downloaded() const {
    std::vector<T> values(size_);
    check(cudaMemcpy(values.data(), data(), bytes(), cudaMemcpyDefault));
    return values;
  }

 private:
  std::size_t size_;
  Owned<void*> memory_;
};

}  // namespace tegula::detail
