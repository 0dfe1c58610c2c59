#pragma once

#include <algorithm>
#include <vector>

#include "traces/file/trace.hpp"

namespace tegula::detail {

struct Span {
  Nanoseconds start = 0;
  Nanoseconds end = 0;
};

/// The union of some spans of time.
class Spans {
 public:
  Spans() = default;
  explicit Spans(std::vector<Span> spans) {
    std::ranges::sort(spans, {}, &Span::start);
    for (const Span& span : spans) {
      if (span.end <= span.start) continue;
      if (spans_.empty() || span.start > spans_.back().end) {
        length_before_.push_back(spans_.empty() ? 0 : length_until(span.start));
        spans_.push_back(span);
      }
      spans_.back().end = std::max(spans_.back().end, span.end);
    }
  }

  [[nodiscard]] Nanoseconds overlap(Span span) const {
    return length_until(span.end) - length_until(span.start);
  }

 private:
  [[nodiscard]] Nanoseconds length_until(Nanoseconds time) const {
    const auto started = std::ranges::upper_bound(spans_, time, {}, &Span::start) - spans_.begin();
    if (started == 0) return 0;
    return length_before_[started - 1] + std::min(time, spans_[started - 1].end) - spans_[started - 1].start;
  }

  std::vector<Span> spans_;
  std::vector<Nanoseconds> length_before_;
};

/// Of a list that is not empty, which this reorders.
template <class T>
T median(std::vector<T>& values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::nth_element(values.begin(), middle, values.end());
  return *middle;
}

}  // namespace tegula::detail
