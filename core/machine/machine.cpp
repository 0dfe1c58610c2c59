#include "core/machine/machine.hpp"

#include <hwloc.h>
#include <sys/resource.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <utility>

#include "core/machine/control_group.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

GroupLimits own_group() { return group_limits(kernel_figure("/proc/self/status", "RssAnon:")); }

double free_within(const GroupLimits& group) {
  return std::min(kernel_figure("/proc/meminfo", "MemAvailable:"), group.free_bytes);
}

void survey_cores(hwloc_topology_t topology, Machine& machine) {
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> allowed(hwloc_bitmap_alloc_full(),
                                                                          hwloc_bitmap_free);
  hwloc_get_cpubind(topology, allowed.get(), HWLOC_CPUBIND_THREAD);
  const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
  machine.cores = static_cast<int>(hwloc_get_nbobjs_by_depth(topology, depth));
  machine.numa_nodes = std::max(1, hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_NUMANODE));
  hwloc_obj_t last_core = nullptr;
  hwloc_obj_t thread = nullptr;
  while ((thread = hwloc_get_next_obj_inside_cpuset_by_type(topology, allowed.get(), HWLOC_OBJ_PU, thread)) !=
         nullptr) {
    hwloc_obj_t core = hwloc_get_ancestor_obj_by_depth(topology, depth, thread);
    if (std::exchange(last_core, core) != core) machine.usable_cores.push_back(thread->logical_index);
  }
  hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
  const char* model = package == nullptr ? nullptr : hwloc_obj_get_info_by_name(package, "CPUModel");
  machine.processor = model == nullptr ? "unknown processor" : model;
}

void locate_gpus(hwloc_topology_t topology, Machine& machine) {
  for (GpuDescription& gpu : machine.gpus) {
    hwloc_obj_t card = hwloc_get_pcidev_by_busidstring(topology, gpu.pci_address.c_str());
    if (card == nullptr) continue;
    hwloc_obj_t thread = hwloc_get_obj_inside_cpuset_by_type(
        topology, hwloc_get_non_io_ancestor_obj(topology, card)->cpuset, HWLOC_OBJ_PU, 0);
    if (thread != nullptr) gpu.nearest_core = thread->logical_index;
  }
}

}  // namespace

double kernel_figure(const std::string& file, const std::string& label) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(label)) return 1024 * std::stod(line.substr(label.size()));
  }
  return 0;
}

double address_space_left() {
  const auto left = [](auto resource, const char* used) {
    rlimit limit{};
    getrlimit(resource, &limit);
    return static_cast<double>(limit.rlim_cur) - kernel_figure("/proc/self/status", used);
  };
  return std::min(left(RLIMIT_AS, "VmSize:"), left(RLIMIT_DATA, "VmData:"));
}

double free_host_bytes() { return free_within(own_group()); }

Machine survey_machine() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::bad_alloc();
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> owner(topology, hwloc_topology_destroy);
  Machine machine;
  machine.gpus = visible_gpus();
  // Searching the buses takes time, and one GPU leaves no choice.
  if (machine.gpus.size() > 1) hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  if (hwloc_topology_load(topology) != 0) throw OutOfResources("hwloc cannot find the processors");
  survey_cores(topology, machine);
  locate_gpus(topology, machine);
  const GroupLimits group = own_group();
  machine.address_space = address_space_left();
  machine.available_bytes = std::min(free_within(group), machine.address_space);
  machine.quota = group.cores;
  machine.obstacle = obstacle_on_gpu;
  machine.blas = blas_limit();
  return machine;
}

}  // namespace tegula::detail
