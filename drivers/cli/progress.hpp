#pragma once

#include <functional>
#include <string>
#include <thread>

namespace tegula::cli {

/// While it exists, and once the work has proved long, shows a line on the terminal if there is one.
class ProgressLine {
 public:
  /// `fraction_done`, if given, is called from another thread.
  ProgressLine(bool wanted, std::string work, std::function<double()> fraction_done = nullptr);

 private:
  std::jthread thread_;
};

}  // namespace tegula::cli
