#pragma once

#include <span>

#include "core/device/gpu.hpp"

namespace tegula::detail {

/// A copy of a list, for the work that follows on a stream. CUDA has read the list by the time it returns.
template <class Item>
class Uploaded {
 public:
  Uploaded(cudaStream_t stream, std::span<const Item> items)
      : memory_(temporary_on(stream, items.size_bytes())) {
    check(cudaMemcpyAsync(memory_.get(), items.data(), items.size_bytes(), cudaMemcpyHostToDevice, stream));
  }

  [[nodiscard]] const Item* data() const { return static_cast<const Item*>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
};

}  // namespace tegula::detail
