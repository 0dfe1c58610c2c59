#pragma once

#include <algorithm>
#include <vector>

#include "core/device/cpu.hpp"

namespace tegula::detail {

/// Copies between plain arrays of any length, of which either may be on a GPU.
template <class T>
void copy_array(Cpu& cpu, const T* from, Location from_location, T* to, Location to_location, Index count) {
  // CUDA takes a piece's length for a pitch, which has 32 bits.
  constexpr Index piece = Index{1} << 24U;
  for (Index first = 0; first < count; first += piece) {
    const Index rows = std::min(piece, count - first);
    cpu.copy(column_in(from + first, rows, from_location), column_in(to + first, rows, to_location));
  }
}

/// An array for the host to read: itself, or a copy of one that is on a GPU.
template <class T>
class HostArray {
 public:
  HostArray(Cpu& cpu, const T* data, Index count, Location location) : data_(data) {
    if (location.kind != Location::device) return;
    copy_.resize(count);
    copy_array(cpu, data, location, copy_.data(), {}, count);
    data_ = copy_.data();
  }

  /// A tile whose columns are adjacent.
  HostArray(Cpu& cpu, const RawBlock& tile)
      : HostArray(cpu, reinterpret_cast<const T*>(tile.data), tile.rows * tile.columns, tile.location) {}

  HostArray(HostArray&&) noexcept = default;
  HostArray(const HostArray&) = delete;
  HostArray& operator=(const HostArray&) = delete;

  [[nodiscard]] const T* data() const { return data_; }
  const T& operator[](Index k) const { return data_[k]; }

 private:
  const T* data_;
  std::vector<T> copy_;
};

}  // namespace tegula::detail
