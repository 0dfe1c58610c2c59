#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

namespace tegula::detail {

/// The pauses grow with the wait, up to a millisecond.
void poll_until(const auto& is_done) {
  using namespace std::chrono_literals;
  for (auto pause = 10us; !is_done(); pause = std::min<decltype(pause)>(pause * 5 / 4, 1ms))
    std::this_thread::sleep_for(pause);
}

/// For what is expected at once.
void yield_until(const auto& is_done) {
  while (!is_done()) std::this_thread::yield();
}

}  // namespace tegula::detail
