#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tegula/core/communicator.hpp"
#include "tegula/core/runtime.hpp"

namespace tegula::detail {

/// The flags that several commands take.
struct CommonFlags {
  RuntimeOptions runtime;
  Index tile = 0;
  std::optional<std::string> trace;
  bool json = false;
  bool quiet = false;
};

struct SolveFlags {
  std::string matrix;
  std::optional<std::string> rhs;
  std::optional<std::string> output;
};

struct TraceFlags {
  std::string file;
  std::optional<std::string> against;
  std::optional<std::string> html;
  std::optional<std::string> dot;
};

struct BenchFlags {
  std::vector<std::string> cases;
  std::vector<Index> sizes;
  int repeats = 3;
  bool without_peers = false;
};

// Each command runs on all ranks, prints on rank 0, and throws the same error on all.
void run_solve(const SolveFlags& flags, const CommonFlags& common, const Communicator& ranks);
void run_trace(const TraceFlags& flags, const CommonFlags& common, const Communicator& ranks);
void run_info(const CommonFlags& common, const Communicator& ranks);
void run_bench(const BenchFlags& flags, const CommonFlags& common, const Communicator& ranks);

/// A line for each benchmark case.
std::string describe_bench_cases();

}  // namespace tegula::detail
