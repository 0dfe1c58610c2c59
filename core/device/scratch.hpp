#pragma once

#include <cstddef>
#include <memory>

#include "core/base/block.hpp"

namespace tegula::detail {

class Cpu;
class Gpu;

/// A workspace for the task that asks. A device has one, so a second request takes the place of the first.
void* scratch_of(Cpu& cpu, std::size_t bytes);
void* scratch_of(Gpu& gpu, std::size_t bytes);

/// Memory too large for each device to keep. It may be dropped once the work on it is queued.
std::shared_ptr<void> temporary_of(Cpu& cpu, std::size_t bytes);
std::shared_ptr<void> temporary_of(Gpu& gpu, std::size_t bytes);

template <class T>
Block<T> scratch_block(auto& device, int rows, int columns) {
  return {static_cast<T*>(scratch_of(device, sizeof(T) * rows * columns)), rows, columns, rows, {}};
}

}  // namespace tegula::detail
