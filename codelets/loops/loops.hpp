#pragma once

// Loops whose turns are independent, as a core runs them. loops.cuh has the same for a GPU, where they only
// queue the work.

#include <algorithm>
#include <numeric>
#include <span>
#include <vector>

#include "core/base/anywhere.hpp"
#include "core/device/scratch.hpp"

namespace tegula::detail {

/// An array in the device's memory, for one task.
template <class Entry>
class Temporary {
 public:
  Temporary(auto& device, Index count)
      : memory_(temporary_of(device, std::max<Index>(count, 1) * sizeof(Entry))) {}

  [[nodiscard]] Entry* data() const { return static_cast<Entry*>(memory_.get()); }

 private:
  std::shared_ptr<void> memory_;
};

template <class Work>
void for_each_index(Cpu& /*cpu*/, int count, Work work) {
  for (int k = 0; k < count; ++k) work(k);
}

/// Calls `work(k, n)` for each k that is chosen, where n are chosen before it.
template <class Test, class Work>
void for_each_chosen(Cpu& /*cpu*/, int count, Test is_chosen, Work work) {
  for (int k = 0, before = 0; k < count; ++k) {
    if (is_chosen(k)) work(k, before++);
  }
}

/// Replaces each term by the sum of those before it.
inline void sum_up(Cpu& /*cpu*/, int* terms, int count) {
  std::exclusive_scan(terms, terms + count, terms, 0);
}

/// Also gives the places that they had. Equal ones keep their order.
inline void sort_keys(Cpu& /*cpu*/, Index* keys, int* places, int count) {
  std::iota(places, places + count, 0);
  if (std::is_sorted(keys, keys + count)) return;
  std::vector<std::pair<Index, int>> pairs(count);
  for (int k = 0; k < count; ++k) pairs[k] = {keys[k], k};
  std::ranges::sort(pairs);
  for (int k = 0; k < count; ++k) std::tie(keys[k], places[k]) = pairs[k];
}

/// `keys` has stretches of `each`, and the `wanted(s)` lowest of stretch s are chosen; of equal ones, the
/// earlier. Gives how many are chosen before each key, and in all.
template <class Wanted>
void count_lowest(Cpu& cpu, const Index* keys, int each, int stretches, Wanted wanted, int* before) {
  std::fill_n(before, stretches * each + 1, 0);
  std::vector<std::pair<Index, int>> pairs(each);
  for (int s = 0; s < stretches; ++s) {
    for (int k = 0; k < each; ++k) pairs[k] = {keys[s * each + k], s * each + k};
    const int count = wanted(s);
    std::ranges::nth_element(pairs, pairs.begin() + count);
    for (int k = 0; k < count; ++k) before[pairs[k].second] = 1;
  }
  sum_up(cpu, before, stretches * each + 1);
}

/// What has the list's `data()` in the device's memory.
template <class Item>
std::span<const Item> reachable_from(Cpu& /*cpu*/, const std::vector<Item>& list) {
  return list;
}

/// Either may be in the host's memory.
template <class Entry>
void copy_entries(Cpu& /*cpu*/, const Entry* from, Index count, Entry* to) {
  std::copy_n(from, count, to);
}

// Several turns may do these to one figure.

template <class Value>
TEGULA_ANYWHERE void add_to(Value* total, Value term) {
#ifdef __CUDA_ARCH__
  atomicAdd(total, term);
#else
  *total += term;
#endif
}

TEGULA_ANYWHERE inline void raise_to(int* highest, int value) {
#ifdef __CUDA_ARCH__
  if (*highest < value) atomicMax(highest, value);
#else
  *highest = std::max(*highest, value);
#endif
}

/// For numbers that are not negative, whose bits are ordered as integers are.
template <std::floating_point Value>
TEGULA_ANYWHERE void raise_to(Value* highest, Value value) {
#ifdef __CUDA_ARCH__
  using Bits = std::conditional_t<sizeof(Value) == sizeof(int), int, long long>;
  Bits bits = 0;
  memcpy(&bits, &value, sizeof bits);
  if (*highest < value) atomicMax(reinterpret_cast<Bits*>(highest), bits);
#else
  *highest = std::max(*highest, value);
#endif
}

}  // namespace tegula::detail
