#include "tegula/core/workers.hpp"

#include <algorithm>
#include <array>

#include "tegula/core/colours.hpp"
#include "tegula/core/error.hpp"
#include "tegula/core/starpu_instance.hpp"

namespace tegula::detail {
namespace {

// Typical rates in place of measured ones, so that dmdas needs no calibration. In microseconds.
double expected_duration(starpu_task* task, starpu_perfmodel_arch* arch, unsigned /*implementation*/) {
  constexpr double core_flops = 3e4;
  constexpr double gpu_flops = 1e7;
  constexpr double launch = 10;
  return arch->devices[0].type == STARPU_CUDA_WORKER ? launch + task->flops / gpu_flops
                                                     : 1 + task->flops / core_flops;
}

// An exception must not pass through StarPU's frames.
void attempt(std::exception_ptr& failure, const auto& work) noexcept {
  try {
    work();
  } catch (...) {
    if (!failure) failure = std::current_exception();
  }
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

Location location_of(int memory_node) {
  if (memory_node >= 0 && starpu_node_get_kind(memory_node) == STARPU_DISK_RAM)
    return {.gpu = Location::on_disk};
  if (memory_node < 0 || starpu_node_get_kind(memory_node) != STARPU_CUDA_RAM) return {};
  return {Location::device, starpu_memory_node_get_devid(memory_node)};
}

struct Workers::Job {
  Workers& workers;
  Activity& activity;
  std::shared_ptr<Progress> progress;
  Submission submission;
  std::exception_ptr failure;
  double launched = 0;
};

Workers::Workers(const StarpuInstance& starpu) : starpu_(starpu), workers_(starpu_worker_get_count()) {
  for (unsigned node = 0; node < starpu_memory_nodes_get_count(); ++node) {
    const auto id = static_cast<int>(node);
    if (location_of(id).kind != Location::device) continue;
    gpu_memories_.push_back({id, location_of(id), static_cast<double>(starpu_memory_get_total(node))});
  }
  starpu_execute_on_each_worker(
      [](void* self) {
        Worker& worker = static_cast<Workers*>(self)->workers_[starpu_worker_get_id()];
        attempt(worker.failure, [&] {
          worker.gpu = make_gpu();
          worker.timer = make_stream_timer(*worker.gpu);
        });
      },
      this, STARPU_CUDA);
  for (const Worker& worker : workers_) {
    const std::exception_ptr failure = worker.failure;
    if (!failure) continue;
    release_gpus();
    std::rethrow_exception(failure);
  }
}

Workers::~Workers() { release_gpus(); }

void Workers::release_gpus() {
  starpu_execute_on_each_worker(
      [](void* self) { static_cast<Workers*>(self)->workers_[starpu_worker_get_id()] = {}; }, this,
      STARPU_CUDA);
}

bool Workers::keeps_on_gpu(Index entries) const {
  return !gpu_memories_.empty() && entries > longest_side_for_cores * longest_side_for_cores;
}

std::uint32_t Workers::kinds_for(const Submission& submission) const {
  if (gpu_memories_.empty()) return STARPU_CPU;
  if (starpu_cpu_worker_get_count() == 0) return STARPU_CUDA;
  if (submission.memory || submission.for_cores) return STARPU_CPU;
  return submission.longest_side > longest_side_for_cores && !submission.bound_by_bus
             ? STARPU_CUDA
             : STARPU_CPU | STARPU_CUDA;
}

void Workers::submit(Submission submission, Activity& activity, const std::shared_ptr<Progress>& progress) {
  static Codelets codelets(execute);
  starpu_task* task = starpu_task_create();
  task->cl = codelets.in(submission.memory);
  task->name = submission.task->name();
  task->flops = submission.task->flops();
  task->priority = submission.priority;
  task->color = colour_of(task->name);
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
  // For StarPU's own traces, as is the colour.
  starpu_iteration_push(job->submission.step);
  const int status = starpu_task_submit(task);
  starpu_iteration_pop();
  if (status != 0) {
    job->submission.log = nullptr;
    job->failure = std::make_exception_ptr(OutOfResources(std::string("no worker can run ") + task->name));
    finish(job);
  }
}

void Workers::execute(void** buffers, void* job) {
  auto& [workers, activity, progress, submission, failure, launched] = *static_cast<Job*>(job);
  Worker& worker = workers.workers_[starpu_worker_get_id()];
  const bool timed = submission.log != nullptr && worker.gpu;
  if (worker.gpu)
    attempt(failure, [&, critical = submission.critical] { set_precedence(*worker.gpu, critical); });
  if (timed) {
    launched = starpu_timing_now();
    attempt(failure, [&] { worker.timer->mark(); });
  }
  attempt(failure, [&, &submission = submission, &starpu = workers.starpu_] {
    const Location location =
        location_of(submission.memory.value_or(static_cast<int>(starpu_worker_get_local_memory_node())));
    std::vector<RawBlock> tiles(submission.memory ? 1 : submission.operands.size());
    for (std::size_t k = 0; k < tiles.size(); ++k) {
      const auto& tile = *static_cast<const starpu_matrix_interface*>(buffers[k]);
      // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps addresses as integers
      auto* data = reinterpret_cast<std::byte*>(tile.ptr);
      tiles[k] = {data, tile.nx, tile.ny, tile.ld, static_cast<Index>(tile.elemsize), location};
    }
    // A lost tile may have held indices. So may the results, which other ranks will still get.
    if (const std::exception_ptr lost = starpu.disk_failure()) {
      for (std::size_t k = 0; k < tiles.size(); ++k) {
        if (submission.operands[k].mode == STARPU_W) worker.cpu.set_bytes(tiles[k], std::byte{0});
      }
      std::rethrow_exception(lost);
    }
    worker.gpu ? submission.task->run(*worker.gpu, worker.cpu, tiles)
               : submission.task->run(worker.cpu, tiles);
  });
  if (timed) attempt(failure, [&] { worker.timer->mark(); });
  ++(worker.gpu ? workers.executed_.cuda : workers.executed_.cpu);
  workers.executed_.flops += submission.task->flops();
}

void Workers::log_times(Job& job) {
  starpu_profiling_task_info& seen = *starpu_task_get_current()->profiling_info;
  const auto time = [](timespec& moment) { return starpu_timing_timespec_to_us(&moment); };
  Interval run{time(seen.start_time), time(seen.end_time)};
  if (const auto& timer = workers_[seen.workerid].timer) run = timer->oldest({job.launched, run.end});
  job.submission.logged->worker = seen.workerid;
  job.submission.logged->times = {time(seen.submit_time),
                                  time(seen.push_start_time),
                                  time(seen.acquire_data_start_time),
                                  time(seen.acquire_data_end_time),
                                  run.start,
                                  run.end};
  job.submission.log->sample_memory();
}

MovedBytes Workers::take_moved_bytes() {
  MovedBytes moved;
  for (int bus = 0; bus < starpu_bus_get_count(); ++bus) {
    starpu_profiling_bus_info traffic{};
    starpu_bus_get_profiling_info(bus, &traffic);
    moved[{location_of(starpu_bus_get_src(bus)).gpu, location_of(starpu_bus_get_dst(bus)).gpu}] +=
        traffic.transferred_bytes;
  }
  for (Worker& worker : workers_) {
    for (const auto& [ends, bytes] : worker.cpu.take_moved_bytes()) moved[ends] += bytes;
  }
  return moved;
}

void Workers::finish(void* job) {
  const std::unique_ptr<Job> done(static_cast<Job*>(job));
  if (done->submission.log != nullptr) attempt(done->failure, [&] { done->workers.log_times(*done); });
  // Whoever waits may go on to free what the task's arguments refer to.
  done->submission.task.reset();
  done->activity.end(*done->progress, done->failure);
}

}  // namespace tegula::detail
