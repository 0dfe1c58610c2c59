#pragma once

#include <vector>

#include "core/device/cuda_status.hpp"

namespace tegula::test {

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values)
      : size_(values.size()), memory_(detail::allocate_on_gpu(size_ * sizeof(T))) {
    detail::check(cudaMemcpy(data(), values.data(), size_ * sizeof(T), cudaMemcpyDefault));
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(memory_.get()); }
  [[nodiscard]] std::vector<T> values() const {
    std::vector<T> values(size_);
    detail::check(cudaMemcpy(values.data(), data(), size_ * sizeof(T), cudaMemcpyDefault));
    return values;
  }

 private:
  std::size_t size_;
  detail::Owned<void*> memory_;
};

}  // namespace tegula::test
