#include "traces/record/shared_clock.hpp"

#include <starpu.h>

#include <chrono>
#include <cmath>
#include <limits>

namespace tegula::detail {
namespace {

constexpr int tries = 10;

Nanoseconds now() {
  return std::chrono::duration_cast<std::chrono::nanoseconds>(
             std::chrono::steady_clock::now().time_since_epoch())
      .count();
}

// Rank 0's answer to each question was read between the asking and the arrival, which bounds the offset.
Nanoseconds offset_to_rank_0(const Communicator& ranks) {
  Nanoseconds least = std::numeric_limits<Nanoseconds>::min();
  Nanoseconds most = std::numeric_limits<Nanoseconds>::max();
  for (int question = 0; question < tries * (ranks.rank() == 0 ? ranks.size() - 1 : 1); ++question) {
    if (ranks.rank() == 0) {
      const int asker = 1 + question / tries;
      ranks.receive(asker);
      ranks.send(asker, std::to_string(now()));
      continue;
    }
    const Nanoseconds asked = now();
    ranks.send(0, "");
    const std::string answer = ranks.receive(0);
    least = std::max<Nanoseconds>(least, std::stoll(answer) - now());
    most = std::min<Nanoseconds>(most, std::stoll(answer) - asked);
  }
  // Ranks on rank 0's node read its very clock.
  return least <= 0 && most >= 0 ? 0 : least / 2 + most / 2;
}

}  // namespace

SharedClock::SharedClock(const Communicator& ranks)
    : ranks_(ranks), first_(read()), origin_(ranks.minimum(first_.on_rank_0)) {}

void SharedClock::stop() { last_ = read(); }

SharedClock::Reading SharedClock::read() const {
  const Nanoseconds offset = offset_to_rank_0(ranks_);
  // The closest pair of readings is one that nothing interrupted.
  Reading best;
  for (Nanoseconds attempt = 0, closest = std::numeric_limits<Nanoseconds>::max(); attempt < tries;
       ++attempt) {
    const Nanoseconds before = now();
    const double on_starpu = starpu_timing_now();
    if (const Nanoseconds gap = now() - before; gap < closest) {
      closest = gap;
      best = {on_starpu, before + gap / 2 + offset};
    }
  }
  return best;
}

Nanoseconds SharedClock::operator()(double starpu_microseconds) const {
  const double rate = static_cast<double>(last_.on_rank_0 - first_.on_rank_0) /
                      (last_.starpu_microseconds - first_.starpu_microseconds);
  return first_.on_rank_0 - origin_ + std::llround((starpu_microseconds - first_.starpu_microseconds) * rate);
}

}  // namespace tegula::detail
