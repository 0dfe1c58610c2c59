#pragma once

#include <array>
#include <string_view>

#include "traces/file/trace.hpp"

namespace tegula::detail {

enum class Cause { kernel_rate, critical_path, transfers, imbalance, submission };
inline constexpr std::array<std::string_view, 5> cause_names{"kernel rate", "critical path", "transfers",
                                                             "imbalance", "submission"};

inline std::string_view name_of(Cause cause) { return cause_names.at(static_cast<std::size_t>(cause)); }

/// Where the time went of the workers that matter.
struct Causes {
  /// The kind that did most of the arithmetic.
  WorkerKind kind = WorkerKind::cpu;
  /// By Cause. They add up to 1.
  std::array<double, cause_names.size()> shares{};
  Cause verdict = Cause::kernel_rate;
};

/// For a trace whose tasks run from `first` to a later `last`.
Causes find_causes(const Trace& trace, Nanoseconds first, Nanoseconds last);

}  // namespace tegula::detail
