#include <cblas.h>
#include <fmt/format.h>
#include <hwloc.h>
#include <starpu.h>

#include <cmath>

#include "core/machine/openmp_places.hpp"
#include "core/runtime/job_state.hpp"

namespace tegula {

const detail::Plan& detail::JobState::plan() {
  if (made_plan) return *made_plan;
  const InAllOpenMpPlaces places;
  return made_plan.emplace(plan_for(options, ranks));
}

Hardware detail::hardware_of(const Machine& machine, const Resources& resources, int ranks) {
  Hardware hardware{{machine.processor,
                     machine.cores,
                     static_cast<int>(machine.usable_cores.size()),
                     machine.numa_nodes,
                     machine.available_bytes,
                     {}},
                    ranks,
                    resources.cpus,
                    {},
                    resources.cpus_limit,
                    resources.gpus_limit,
                    resources.workers_per_gpu,
                    resources.scheduler,
                    resources.capped,
                    resources.host_bytes,
                    std::isfinite(resources.gpu_cap) ? std::optional(resources.gpu_cap) : std::nullopt,
                    resources.scratch,
                    resources.scratch_bytes};
  for (const GpuDescription& gpu : machine.gpus) hardware.node.gpus.push_back({gpu.name, gpu.bytes});
  for (const int gpu : resources.gpus) hardware.gpus.push_back(hardware.node.gpus[gpu]);
  return hardware;
}

Job::Job(const RuntimeOptions& options) : state_(std::make_shared<detail::JobState>(options)) {}

int Job::rank() const { return state_->ranks.rank(); }
int Job::ranks() const { return state_->ranks.size(); }
Hardware Job::hardware() const {
  return detail::hardware_of(state_->plan().machine, state_->plan().resources, ranks());
}
void Job::together(const std::function<void()>& work) const { state_->ranks.together(work); }

double available_memory() { return detail::available_host_bytes(); }

std::vector<std::pair<std::string, std::string>> versions() {
  std::array<int, 3> starpu{};
  starpu_get_version(&starpu[0], &starpu[1], &starpu[2]);
  return {{"tegula", TEGULA_VERSION},
          {"starpu", fmt::to_string(fmt::join(starpu, "."))},
          {"cuda", detail::with_cuda ? detail::cuda_version() : ""},
          {"mpi", detail::mpi_version()},
          {"blas", openblas_get_config()},
          {"hwloc", HWLOC_VERSION}};
}

}  // namespace tegula
