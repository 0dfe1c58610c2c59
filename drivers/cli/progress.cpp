#include "drivers/cli/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <mutex>

namespace tegula::cli {

ProgressLine::ProgressLine(bool wanted, std::string work, std::function<double()> fraction_done) {
  if (!wanted || isatty(STDERR_FILENO) == 0) return;
  thread_ = std::jthread([work = std::move(work),
                          fraction_done = std::move(fraction_done)](const std::stop_token& stop) {
    constexpr const char* clear_line = "\r\033[K";
    const auto start = std::chrono::steady_clock::now();
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any sleeper;
    while (!sleeper.wait_for(lock, stop, std::chrono::milliseconds(500),
                             [&] { return stop.stop_requested(); })) {
      const std::string done =
          fraction_done ? fmt::format(" {:.0f}%,", std::min(99.0, 100 * fraction_done())) : "";
      std::fputs(fmt::format("{}{}:{} {:.0f} s", clear_line, work, done,
                             std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count())
                     .c_str(),
                 stderr);
    }
    std::fputs(clear_line, stderr);
  });
}

}  // namespace tegula::cli
