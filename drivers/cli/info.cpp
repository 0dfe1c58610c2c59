#include <cblas.h>
#include <hwloc.h>
#include <starpu.h>

#include <array>

#include "drivers/cli/commands.hpp"
#include "drivers/cli/hardware_report.hpp"

namespace tegula::detail {
namespace {

Json versions() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int length = 0;
  MPI_Get_library_version(text.data(), &length);
  const std::string mpi = text.data();
  std::array<int, 3> starpu{};
  starpu_get_version(&starpu[0], &starpu[1], &starpu[2]);
  return {{"tegula", TEGULA_VERSION},
          {"starpu", fmt::to_string(fmt::join(starpu, "."))},
          {"cuda", with_cuda ? Json(cuda_version()) : Json()},
          {"mpi", mpi.substr(0, mpi.find_first_of(",\n"))},
          {"blas", openblas_get_config()},
          {"hwloc", HWLOC_VERSION}};
}

Json info_json(const Machine& machine, const Resources& resources, int ranks) {
  Json gpus = Json::array();
  for (const GpuDescription& gpu : machine.gpus)
    gpus.push_back({{"name", gpu.name}, {"bytes", static_cast<Index>(gpu.bytes)}});
  return {{"versions", versions()},
          {"machine",
           {{"processor", machine.processor},
            {"cores", machine.cores},
            {"usable_cores", machine.usable_cores.size()},
            {"numa_nodes", machine.numa_nodes},
            {"available_bytes", static_cast<Index>(machine.available_bytes)},
            {"gpus", gpus}}},
          {"hardware", hardware_json(resources, ranks)},
          {"schedulers", schedulers}};
}

void print_info(const Machine& machine, const Resources& resources, int ranks) {
  const auto line = [](std::string_view label, const std::string& text) {
    fmt::print("{:<10} {}\n", label, text);
  };
  const Json all = versions();
  for (const auto& part : all.items())
    line(part.key(), part.value().is_null() ? "not built in" : part.value().get<std::string>());
  line("processor",
       fmt::format("{}: {}, {} usable; {}", machine.processor, format_count(machine.cores, "core"),
                   machine.usable_cores.size(), format_count(machine.numa_nodes, "NUMA node")));
  line("memory", format_bytes(machine.available_bytes) + " available");
  for (const GpuDescription& gpu : machine.gpus)
    line("gpu", fmt::format("{}, {}", gpu.name, format_bytes(gpu.bytes)));
  if (machine.gpus.empty()) line("gpu", "none");
  line("schedulers", fmt::to_string(fmt::join(schedulers, ", ")));
  line("would use", describe_hardware(machine, resources, ranks));
}

}  // namespace

void run_info(const CommonFlags& common, const Communicator& ranks) {
  const auto [machine, resources] = plan_for(common.runtime, ranks);
  if (ranks.rank() != 0) return;
  common.json ? print_json(info_json(machine, resources, ranks.size()))
              : print_info(machine, resources, ranks.size());
}

}  // namespace tegula::detail
