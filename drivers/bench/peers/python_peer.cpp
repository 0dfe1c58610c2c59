#include "drivers/bench/peers/python_peer.hpp"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <fstream>

#include "tegula/error.hpp"

namespace tegula::detail {

WorkFolder::WorkFolder(const std::optional<std::string>& parent) {
  std::string name =
      std::filesystem::path(parent.value_or(std::filesystem::temp_directory_path())) / "tegula-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw OutOfResources("cannot make the folder " + name);
  path_ = name;
}

WorkFolder::~WorkFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void run_process(std::vector<std::string> arguments) {
  std::vector<char*> pointers(arguments.size() + 1);
  for (std::size_t k = 0; k < arguments.size(); ++k) pointers[k] = arguments[k].data();
  pid_t child = 0;
  int status = 0;
  if (posix_spawnp(&child, pointers[0], nullptr, nullptr, pointers.data(), environ) != 0 ||
      waitpid(child, &status, 0) < 0 || status != 0)
    throw TaskFailed(arguments[0] + " failed");
}

bool python_has(const std::string& modules) {
  try {
    run_python("import sys\ntry:\n  import " + modules + "\nexcept Exception:\n  sys.exit(1)", 1, {});
    return true;
  } catch (const TaskFailed&) {
    return false;
  }
}

void run_python(const std::string& script, int threads, const std::vector<std::string>& words) {
  std::vector<std::string> arguments{"env",
                                     "OPENBLAS_NUM_THREADS=" + std::to_string(threads),
                                     "python3",
                                     "-W",
                                     "ignore::DeprecationWarning",
                                     "-c",
                                     script};
  arguments.insert(arguments.end(), words.begin(), words.end());
  run_process(std::move(arguments));
}

std::pair<double, double> timed_in_python(const Trial& trial, const WorkFolder& folder,
                                          const std::string& set_up, const std::string& work,
                                          const std::string& result, std::vector<std::string> words) {
  words.push_back(folder / "figures.txt");
  run_python(fmt::format(R"(import statistics, sys, time
{}
times = []
for run in range({}):
  start = time.perf_counter()
  {}
  times.append(time.perf_counter() - start)
with open(sys.argv[-1], "w") as figures:
  print(statistics.median(times[1:]), float({}), file=figures))",
                         set_up, trial.repeats + 1, work, result),
             cores_for(trial), words);
  std::pair<double, double> figures{NAN, NAN};
  std::ifstream(words.back()) >> figures.first >> figures.second;
  return figures;
}

}  // namespace tegula::detail
