#pragma once

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

#include "tegula/types.hpp"

namespace tegula::detail {

/// Calls `work(k)` for each k below `count`, on the calling thread and others. It is for work that comes
/// before there are tiles. Of several failures it throws that of the lowest k.
void in_parallel(int threads, Index count, const auto& work) {
  std::atomic<Index> next = 0;
  std::vector<std::exception_ptr> failures(count);
  const auto take_turns = [&] {
    for (Index k = next++; k < count; k = next++) {
      try {
        work(k);
      } catch (...) {
        failures[k] = std::current_exception();
        next = count;
      }
    }
  };
  std::vector<std::future<void>> others;
  // With both policies, a thread that cannot be started leaves its turns to the others.
  for (Index other = 1; other < std::min<Index>(threads, count); ++other)
    others.push_back(std::async(std::launch::async | std::launch::deferred, take_turns));
  take_turns();
  others.clear();
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace tegula::detail
