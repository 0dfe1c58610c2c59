#pragma once

// A call's stages: how long each took, and how far the present one is.

#include <chrono>
#include <memory>
#include <utility>

#include "tegula/report.hpp"

namespace tegula::detail {

class Context;

/// Charges all time within `during` to one stage: the innermost.
class StageClock {
 public:
  using Stage = double StageSeconds::*;

  explicit StageClock(StageSeconds& seconds) : seconds_(seconds) {}

  decltype(auto) during(Stage stage, const auto& work) {
    const Visit visit(*this, stage);
    return work();
  }

 private:
  using Clock = std::chrono::steady_clock;

  class Visit {
   public:
    Visit(StageClock& clock, Stage stage) : clock_(clock), outer_(clock.switch_to(stage)) {}
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { clock_.switch_to(outer_); }

   private:
    StageClock& clock_;
    Stage outer_;
  };

  Stage switch_to(Stage next) {
    const Clock::time_point now = Clock::now();
    if (stage_ != nullptr) seconds_.*stage_ += std::chrono::duration<double>(now - since_).count();
    since_ = now;
    return std::exchange(stage_, next);
  }

  StageSeconds& seconds_;
  Stage stage_ = nullptr;
  Clock::time_point since_;
};

/// Tells the user of work of so many flops on these workers.
void announce_work(const ProgressCallback& progress, const std::shared_ptr<Context>& context,
                   const char* work, double flops);

}  // namespace tegula::detail
