#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace tegula::test {

struct Outcome {
  int status = 0;
  std::string out;
  std::string err;

  /// Fails the test unless the run succeeded and printed just one JSON object.
  [[nodiscard]] nlohmann::json json() const;
};

Outcome run_program(std::vector<std::string> words);
/// Runs the tegula program, under mpirun if `ranks` is above 1.
Outcome run_tegula(const std::vector<std::string>& arguments, int ranks = 1);

/// The status of a forked child that does this and exits: 0 if it returns true within a minute.
int status_of_child(const std::function<bool()>& work);

/// Checks that this program's test "scenario: NAME" passes in a process of its own, with these variables.
void check_scenario(const std::string& name, const std::vector<std::string>& settings = {}, int ranks = 1);

/// The setting under which a program finds GPUs whose kernels do nothing.
inline constexpr const char* fake_gpus =
    "LD_PRELOAD=" TEGULA_STAND_INS "/libsplit_gpu.so " TEGULA_STAND_INS "/libfake_gpu.so";

/// Checks for this status, no output, and one line of ours on standard error that holds `cause`.
void check_failure(const Outcome& outcome, int status, const std::string& cause);

}  // namespace tegula::test
