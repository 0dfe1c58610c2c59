#pragma once

// Other programs, which the cases on whole commands run.

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "drivers/bench/case.hpp"

namespace tegula::detail {

/// A folder of its own, which goes with all its files.
class WorkFolder {
 public:
  /// Within this one, or the system's temporary folder.
  explicit WorkFolder(const std::optional<std::string>& parent);
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;
  ~WorkFolder();

  [[nodiscard]] std::string operator/(const char* name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Waits for a program on the PATH, and throws TaskFailed unless it ends well.
void run_process(std::vector<std::string> arguments);
/// Whether python3 can import these, which have commas between them.
bool python_has(const std::string& modules);
/// The words after the script become its sys.argv from 1 on. Its BLAS gets so many threads.
void run_python(const std::string& script, int threads, const std::vector<std::string>& words);
/// The median time of Python's `work`, after its `set_up`, and then the number that `result` gives.
std::pair<double, double> timed_in_python(const Trial& trial, const WorkFolder& folder,
                                          const std::string& set_up, const std::string& work,
                                          const std::string& result, std::vector<std::string> words);

}  // namespace tegula::detail
