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

/// Calls `work(first, end)` for stretches that cover the numbers below `count`, whose turns are short.
void in_stretches(int threads, Index count, const auto& work) {
  // They take a few times as long as a thread takes to start.
  constexpr Index fewest_turns = 8192;
  const Index stretches = std::clamp<Index>(count / fewest_turns, 1, Index{4} * threads);
  in_parallel(threads, stretches, [&](Index k) { work(count * k / stretches, count * (k + 1) / stretches); });
}

void for_each_in_parallel(int threads, Index count, const auto& work) {
  in_stretches(threads, count, [&](Index first, Index end) {
    for (Index k = first; k < end; ++k) work(k);
  });
}

}  // namespace tegula::detail
