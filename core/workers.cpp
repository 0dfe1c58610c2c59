#include "tegula/core/workers.hpp"

#include <algorithm>
#include <array>

#include "tegula/core/error.hpp"

namespace tegula::detail {
namespace {

// Past this, a core takes so much longer than a GPU that it holds the graph up, and the tile would cross the
// bus.
constexpr Index largest_tile_for_cores = Index{256} * 256;

// Typical rates in place of measured ones, so that dmdas needs no calibration. In microseconds.
double expected_duration(starpu_task* task, starpu_perfmodel_arch* arch, unsigned /*implementation*/) {
  constexpr double core_flops = 3e4;
  constexpr double gpu_flops = 1e7;
  constexpr double launch = 10;
  return arch->devices[0].type == STARPU_CUDA_WORKER ? launch + task->flops / gpu_flops
                                                     : 1 + task->flops / core_flops;
}

Location location_of(int node) {
  if (node < 0 || starpu_node_get_kind(node) != STARPU_CUDA_RAM) return {};
  return {Location::device, starpu_memory_node_get_devid(node)};
}

// Names and modes go with each task, so StarPU needs a codelet only for each choice of memory.
// StarPU keeps pointers to these until it has stopped.
class Codelets {
 public:
  explicit Codelets(starpu_cpu_func_t body) {
    model_.type = STARPU_PER_ARCH;
    model_.arch_cost_function = expected_duration;
    starpu_codelet_init(&computing_);
    computing_.where = STARPU_CPU | (with_cuda ? STARPU_CUDA : 0);
    computing_.cpu_funcs[0] = body;
    if (with_cuda) computing_.cuda_funcs[0] = body;
    computing_.cuda_flags[0] = STARPU_CUDA_ASYNC;
    computing_.nbuffers = STARPU_VARIABLE_NBUFFERS;
    computing_.model = &model_;
    for (int node = 0; node < STARPU_MAXNODES; ++node) {
      starpu_codelet& codelet = moving_.at(node) = computing_;
      codelet.specific_nodes = 1;
      std::ranges::fill(codelet.nodes, STARPU_SPECIFIC_NODE_NONE);
      codelet.nodes[0] = node;
    }
  }

  starpu_codelet* in(std::optional<int> memory) { return memory ? &moving_.at(*memory) : &computing_; }

 private:
  starpu_perfmodel model_{};
  starpu_codelet computing_{};
  std::array<starpu_codelet, STARPU_MAXNODES> moving_{};
};

}  // namespace

struct Workers::Job {
  Workers& workers;
  Activity& activity;
  std::shared_ptr<Progress> progress;
  Submission submission;
  std::exception_ptr failure;
};

Workers::Workers() : workers_(starpu_worker_get_count()) {
  for (unsigned node = 0; node < starpu_memory_nodes_get_count(); ++node) {
    const auto id = static_cast<int>(node);
    if (location_of(id).kind != Location::device) continue;
    gpu_memories_.push_back({id, location_of(id), static_cast<double>(starpu_memory_get_total(node))});
  }
  starpu_execute_on_each_worker(
      [](void* self) {
        Worker& worker = static_cast<Workers*>(self)->workers_[starpu_worker_get_id()];
        try {
          worker.gpu = make_gpu();
        } catch (...) {
          worker.failure = std::current_exception();
        }
      },
      this, STARPU_CUDA);
  for (const Worker& worker : workers_) {
    if (!worker.failure) continue;
    release_gpus();
    std::rethrow_exception(worker.failure);
  }
}

Workers::~Workers() { release_gpus(); }

void Workers::release_gpus() {
  starpu_execute_on_each_worker(
      [](void* self) { static_cast<Workers*>(self)->workers_[starpu_worker_get_id()].gpu.reset(); }, this,
      STARPU_CUDA);
}

bool Workers::keeps_on_gpu(Index entries) const {
  return !gpu_memories_.empty() && entries > largest_tile_for_cores;
}

std::uint32_t Workers::kinds_for(const Submission& submission) const {
  if (gpu_memories_.empty()) return STARPU_CPU;
  if (starpu_cpu_worker_get_count() == 0) return STARPU_CUDA;
  if (submission.memory) return STARPU_CPU;
  return keeps_on_gpu(submission.largest) ? STARPU_CUDA : STARPU_CPU | STARPU_CUDA;
}

void Workers::submit(Submission submission, Activity& activity, const std::shared_ptr<Progress>& progress) {
  static Codelets codelets(execute);
  starpu_task* task = starpu_task_create();
  task->cl = codelets.in(submission.memory);
  task->name = submission.task->name();
  task->flops = submission.task->flops();
  task->priority = submission.priority;
  task->where = static_cast<std::int32_t>(kinds_for(submission));
  task->nbuffers = static_cast<int>(submission.operands.size());
  if (task->nbuffers > STARPU_NMAXBUFS) {
    // StarPU frees these.
    task->dyn_handles = static_cast<Handle*>(std::calloc(task->nbuffers, sizeof(void*)));
    task->dyn_modes =
        static_cast<starpu_data_access_mode*>(std::calloc(task->nbuffers, sizeof(starpu_data_access_mode)));
    if (task->dyn_handles == nullptr || task->dyn_modes == nullptr) throw std::bad_alloc();
  }
  for (int k = 0; k < task->nbuffers; ++k) {
    (task->dyn_handles != nullptr ? task->dyn_handles : task->handles)[k] = submission.operands[k].handle;
    (task->dyn_modes != nullptr ? task->dyn_modes : task->modes)[k] = submission.operands[k].mode;
  }
  auto* job = new Job{*this, activity, progress, std::move(submission), nullptr};
  task->cl_arg = task->callback_arg = job;
  task->callback_func = finish;
  activity.begin(*progress);
  if (starpu_task_submit(task) != 0) {
    job->failure = std::make_exception_ptr(OutOfResources(std::string("no worker can run ") + task->name));
    finish(job);
  }
}

void Workers::execute(void** buffers, void* job) {
  auto& [workers, activity, progress, submission, failure] = *static_cast<Job*>(job);
  Worker& worker = workers.workers_[starpu_worker_get_id()];
  try {
    const Location location =
        location_of(submission.memory.value_or(static_cast<int>(starpu_worker_get_local_memory_node())));
    std::vector<RawBlock> tiles(submission.memory ? 1 : submission.operands.size());
    for (std::size_t k = 0; k < tiles.size(); ++k) {
      const auto& tile = *static_cast<const starpu_matrix_interface*>(buffers[k]);
      // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps addresses as integers
      auto* data = reinterpret_cast<std::byte*>(tile.ptr);
      tiles[k] = {data, tile.nx, tile.ny, tile.ld, static_cast<Index>(tile.elemsize), location};
    }
    worker.gpu ? submission.task->run(*worker.gpu, worker.cpu, tiles)
               : submission.task->run(worker.cpu, tiles);
  } catch (...) {
    failure = std::current_exception();
  }
  ++(worker.gpu ? workers.executed_.cuda : workers.executed_.cpu);
  workers.executed_.flops += submission.task->flops();
}

void Workers::finish(void* job) {
  const std::unique_ptr<Job> done(static_cast<Job*>(job));
  // Whoever waits may go on to free what the task's arguments refer to.
  done->submission.task.reset();
  done->activity.end(*done->progress, done->failure);
}

}  // namespace tegula::detail
