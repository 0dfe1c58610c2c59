#pragma once

#include <filesystem>
#include <limits>

namespace tegula::detail {

/// What a batch system or a container allows this process, through its control group or one of the parents.
struct GroupLimits {
  /// The quota of processor time, in cores.
  double cores = std::numeric_limits<double>::infinity();
  /// The cap on memory, less what the group's processes hold. Cached files make way, so they do not count.
  double free_bytes = std::numeric_limits<double>::infinity();
};

/// `own_bytes` is what this process holds, for a group that does not tell.
GroupLimits group_limits(double own_bytes, const std::filesystem::path& membership = "/proc/self/cgroup",
                         const std::filesystem::path& mount = "/sys/fs/cgroup");

}  // namespace tegula::detail
