#pragma once

// The loops of loops.hpp, queued on a GPU's stream.

// CUB is not plain C++ to the linters.
#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#endif

#include "codelets/blas/uploaded.hpp"
#include "codelets/loops/loops.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

namespace tegula::detail {

template <class Work>
__global__ void loop_kernel(int count, Work work) {
  const auto k = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (k < count) work(k);
}

template <class Work>
void for_each_index(Gpu& gpu, int count, Work work) {
  constexpr int threads = 256;
  if (count > 0) launch(loop_kernel<Work>, blocks_for(count, threads), threads, gpu.stream(), count, work);
}

/// Without a workspace, a routine of CUB only says how large a one it needs.
template <class Routine>
void with_workspace(Gpu& gpu, Routine routine) {
  std::size_t bytes = 0;
  check(routine(nullptr, bytes));
  check(routine(Temporary<std::byte>(gpu, bytes).data(), bytes));
}

void sum_up(Gpu& gpu, int* terms, int count);
void sort_keys(Gpu& gpu, Index* keys, int* places, int count);

#ifdef __CUDACC__
inline void sum_up(Gpu& gpu, int* terms, int count) {
  with_workspace(gpu, [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceScan::ExclusiveSum(workspace, bytes, terms, count, gpu.stream());
  });
}

inline void sort_keys(Gpu& gpu, Index* keys, int* places, int count) {
  for_each_index(gpu, count, [=] __device__(int k) { places[k] = k; });
  const Temporary<Index> other_keys(gpu, count);
  const Temporary<int> other_places(gpu, count);
  cub::DoubleBuffer<Index> both_keys(keys, other_keys.data());
  cub::DoubleBuffer<int> both_places(places, other_places.data());
  with_workspace(gpu, [&](void* workspace, std::size_t& bytes) {
    return cub::DeviceRadixSort::SortPairs(workspace, bytes, both_keys, both_places, count, 0,
                                           8 * sizeof(Index), gpu.stream());
  });
  // It leaves its results in either array.
  for_each_index(gpu, count,
                 [=, sorted = both_keys.Current(), order = both_places.Current()] __device__(int k) {
                   keys[k] = sorted[k];
                   places[k] = order[k];
                 });
}
#endif

template <class Test, class Work>
void for_each_chosen(Gpu& gpu, int count, Test is_chosen, Work work) {
  const Temporary<int> counts(gpu, count);
  int* before = counts.data();
  for_each_index(gpu, count, [=] __device__(int k) { before[k] = is_chosen(k) ? 1 : 0; });
  sum_up(gpu, before, count);
  for_each_index(gpu, count, [=] __device__(int k) {
    if (is_chosen(k)) work(k, before[k]);
  });
}

// It sorts by key, and then by stretch.
template <class Wanted>
void count_lowest(Gpu& gpu, const Index* keys, int each, int stretches, Wanted wanted, int* before) {
  const int count = each * stretches;
  const Temporary<Index> sorted(gpu, count);
  const Temporary<int> first_order(gpu, count);
  const Temporary<int> second_order(gpu, count);
  Index* own = sorted.data();
  int* by_key = first_order.data();
  int* by_stretch = second_order.data();
  for_each_index(gpu, count, [=] __device__(int k) { own[k] = keys[k]; });
  sort_keys(gpu, own, by_key, count);
  for_each_index(gpu, count, [=] __device__(int k) { own[k] = by_key[k] / each; });
  sort_keys(gpu, own, by_stretch, count);
  for_each_index(gpu, count + 1, [=] __device__(int k) {
    before[k < count ? by_key[by_stretch[k]] : k] = k < count && k % each < wanted(k / each) ? 1 : 0;
  });
  sum_up(gpu, before, count + 1);
}

template <class Item>
Uploaded<Item> reachable_from(Gpu& gpu, const std::vector<Item>& list) {
  return {gpu.stream(), list};
}

template <class Entry>
void copy_entries(Gpu& gpu, const Entry* from, Index count, Entry* to) {
  check(cudaMemcpyAsync(to, from, count * sizeof(Entry), cudaMemcpyDefault, gpu.stream()));
}

}  // namespace tegula::detail
