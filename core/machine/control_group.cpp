#include "core/machine/control_group.hpp"

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

namespace tegula::detail {
namespace {

using Folder = std::filesystem::path;

// Those of the group and its parents. A line is "number:controllers:group", with no controllers in version 2.
std::vector<Folder> folders_for(const std::string& controller, const Folder& membership,
                                const Folder& mount) {
  std::vector<Folder> folders;
  std::ifstream lines(membership);
  for (std::string number, controllers, path; std::getline(lines, number, ':') &&
                                              std::getline(lines, controllers, ':') &&
                                              std::getline(lines, path);) {
    if (!controllers.empty() && ("," + controllers + ",").find("," + controller + ",") == std::string::npos)
      continue;
    for (Folder group = Folder(path).relative_path();; group = group.parent_path()) {
      folders.push_back((controllers.empty() ? mount : mount / controller) / group);
      if (group.empty()) break;
    }
  }
  return folders;
}

// A missing file, "max" and -1 all mean that there is none.
double limit_in(std::istream&& file) {
  double value = 0;
  return file >> value && value > 0 ? value : std::numeric_limits<double>::infinity();
}

double quota_of(const Folder& group) {
  double quota = 0;
  double period = 0;
  if (std::ifstream(group / "cpu.max") >> quota >> period) return quota / period;
  if (std::ifstream(group / "cpu.cfs_period_us") >> period)
    return limit_in(std::ifstream(group / "cpu.cfs_quota_us")) / period;
  return std::numeric_limits<double>::infinity();
}

double held_bytes(const Folder& group, std::initializer_list<std::string_view> kinds) {
  double held = 0;
  std::ifstream lines(group / "memory.stat");
  std::string kind;
  for (double bytes = 0; lines >> kind >> bytes;) held += std::ranges::count(kinds, kind) > 0 ? bytes : 0;
  return held;
}

}  // namespace

GroupLimits group_limits(double own_bytes, const Folder& membership, const Folder& mount) {
  GroupLimits limits;
  for (const Folder& group : folders_for("cpu", membership, mount))
    limits.cores = std::min(limits.cores, quota_of(group));
  for (const Folder& group : folders_for("memory", membership, mount)) {
    const auto free_under = [&](const char* cap, std::initializer_list<std::string_view> kinds) {
      return limit_in(std::ifstream(group / cap)) - std::max(own_bytes, held_bytes(group, kinds));
    };
    limits.free_bytes = std::min({limits.free_bytes, free_under("memory.max", {"anon", "shmem"}),
                                  free_under("memory.limit_in_bytes", {"total_rss", "total_shmem"})});
  }
  return limits;
}

}  // namespace tegula::detail
