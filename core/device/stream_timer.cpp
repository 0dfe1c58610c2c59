#include <algorithm>
#include <deque>

#include "core/device/cuda.hpp"
#include "core/device/gpu.hpp"

namespace tegula::detail {
namespace {

class EventTimer final : public StreamTimer {
 public:
  explicit EventTimer(cudaStream_t stream) : stream_(stream) {}

  void mark() override {
    if (spare_.empty()) spare_.push_back(own(cudaEventCreateWithFlags, cudaEventDestroy, cudaEventDefault));
    marks_.push_back(std::move(spare_.back()));
    spare_.pop_back();
    check(cudaEventRecord(marks_.back().get(), stream_));
  }

  // Events give only distances, in single precision. So each task is placed by its distance from the one
  // before, and pushed into the span that the host saw, which also undoes the drift between the clocks.
  Interval oldest(Interval on_host) override {
    if (marks_.size() < 2) return on_host;
    const double length = std::min(microseconds(marks_[0], marks_[1]), on_host.end - on_host.start);
    const double estimate = last_mark_ ? last_time_ + microseconds(last_mark_, marks_[0]) : on_host.start;
    const double start = std::max(on_host.start, std::min(estimate, on_host.end - length));
    if (last_mark_) spare_.push_back(last_mark_);
    spare_.push_back(marks_[0]);
    last_mark_ = marks_[1];
    last_time_ = start + length;
    marks_.erase(marks_.begin(), marks_.begin() + 2);
    return {start, last_time_};
  }

 private:
  using Event = Owned<cudaEvent_t>;

  static double microseconds(const Event& from, const Event& to) {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, from.get(), to.get()));
    return 1e3 * milliseconds;
  }

  cudaStream_t stream_;
  std::deque<Event> marks_;
  std::vector<Event> spare_;
  Event last_mark_;
  double last_time_ = 0;
};

}  // namespace

std::unique_ptr<StreamTimer> make_stream_timer(const Gpu& gpu) {
  return std::make_unique<EventTimer>(gpu.stream());
}

}  // namespace tegula::detail
