#pragma once

#include <fmt/format.h>

#include "core/base/internals.hpp"
#include "core/base/patterns.hpp"
#include "core/memory/host_array.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

template <class Item>
HostArray<Item> on_host(Cpu& cpu, const Item* data, Index count, const char* what) {
  if (count <= 0) return {cpu, data, 0, {}};
  if (data == nullptr) throw InvalidInput(fmt::format("the list of {} is a null pointer", what));
  const auto [location, wait_for_stream] = whereabouts_of(data);
  if (wait_for_stream) wait_for_stream();
  return {cpu, data, count, location};
}

/// A checked pattern whose indices the host can read.
class HostPattern {
 public:
  HostPattern(Cpu& cpu, const SparsePattern& given) : pattern_(given) {
    for (Indices* indices : {&pattern_.row_indices, &pattern_.column_indices}) {
      const auto [narrow, wide] = Internals::arrays(*indices);
      const Index size = indices->size();
      *indices = narrow != nullptr
                     ? Indices(narrow_.emplace_back(on_host(cpu, narrow, size, "indices")).data(), size)
                     : Indices(wide_.emplace_back(on_host(cpu, wide, size, "indices")).data(), size);
    }
    entries_ = check_pattern(pattern_);
  }

  [[nodiscard]] const SparsePattern& pattern() const { return pattern_; }
  [[nodiscard]] Index entries() const { return entries_; }

 private:
  SparsePattern pattern_;
  Index entries_ = 0;
  std::vector<HostArray<std::int32_t>> narrow_;
  std::vector<HostArray<std::int64_t>> wide_;
};

}  // namespace tegula::detail
