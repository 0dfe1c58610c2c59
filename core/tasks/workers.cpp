#include "core/tasks/workers.hpp"

#include <cblas.h>

#include <algorithm>
#include <array>

#include "core/base/colours.hpp"
#include "core/runtime/starpu_instance.hpp"
#include "core/tuning/rates.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// An exception must not pass through StarPU's frames.
void attempt(std::exception_ptr& failure, const auto& work) noexcept {
  try {
    work();
  } catch (...) {
    if (!failure) failure = std::current_exception();
  }
}

// Some schedulers keep a queue for each priority.
int within_range(int priority, unsigned context) {
  return std::max(starpu_sched_ctx_get_min_priority(context),
                  std::min(priority, starpu_sched_ctx_get_max_priority(context)));
}

std::vector<std::uint32_t> workers_of_memory(unsigned node) {
  constexpr unsigned bits = 32;
  std::vector<std::uint32_t> mask(divided_up(starpu_worker_get_count(), bits));
  for (unsigned id = 0; id < starpu_worker_get_count(); ++id)
    mask[id / bits] |= (starpu_worker_get_memory_node(id) == node ? 1U : 0U) << id % bits;
  return mask;
}

RawBlock block_in(const void* interface, Location location) {
  const auto& tile = *static_cast<const starpu_matrix_interface*>(interface);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps addresses as integers
  auto* data = reinterpret_cast<std::byte*>(tile.ptr);
  return {data, tile.nx, tile.ny, tile.ld, static_cast<Index>(tile.elemsize), location};
}

// Names and modes go with each task, so StarPU needs a codelet only for each choice of memory.
// StarPU keeps pointers to these until it has stopped.
class Codelets {
 public:
  Codelets(starpu_cpu_func_t body, decltype(starpu_perfmodel::arch_cost_function) expected_duration) {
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
  bool has_begun = false;
};

Workers::Workers(StarpuInstance& starpu, const Machine& machine, const Resources& resources)
    : starpu_(starpu), machine_(machine), resources_(resources), workers_(starpu_worker_get_count()) {
  for (unsigned node = 0; node < starpu_memory_nodes_get_count(); ++node) {
    const auto id = static_cast<int>(node);
    if (std::ranges::count(resources.gpus, location_of(id).gpu) == 0) continue;
    gpu_memories_.push_back({id, location_of(id), workers_of_memory(node)});
  }
  if (!resources.gpus.empty()) {
    on_gpu_workers([](Worker& worker) {
      worker.gpu = make_gpu();
      worker.timer = make_stream_timer(*worker.gpu);
    });
  }
  for (const Worker& worker : workers_) {
    const std::exception_ptr failure = worker.failure;
    if (!failure) continue;
    release_gpus();
    std::rethrow_exception(failure);
  }
}

Workers::~Workers() {
  release_gpus();
  with_home_gpu([&] { workers_.clear(); });
}

void Workers::on_gpu_workers(const std::function<void(Worker&)>& work) {
  std::vector<unsigned> ids;
  for (int id = 0; id < std::ssize(workers_); ++id) {
    if (starpu_worker_get_type(id) == STARPU_CUDA_WORKER &&
        starpu_sched_ctx_contains_worker(id, resources_.scheduling_context) != 0)
      ids.push_back(id);
  }
  std::function<void()> on_this = [&] {
    Worker& worker = workers_[starpu_worker_get_id()];
    attempt(worker.failure, [&] { work(worker); });
  };
  starpu_execute_on_specific_workers([](void* call) { (*static_cast<std::function<void()>*>(call))(); },
                                     &on_this, ids.size(), ids.data(), "tegula");
}

void Workers::release_gpus() {
  if (!gpu_memories_.empty()) on_gpu_workers([](Worker& worker) { worker = {}; });
}

std::uint32_t Workers::kinds_for(const Submission& submission) const {
  if (gpu_memories_.empty()) return STARPU_CPU;
  if (resources_.cpus == 0) return STARPU_CUDA;
  if (submission.memory || submission.for_cores) return STARPU_CPU;
  return (submission.for_gpus || submission.longest_side > longest_side_for_cores) && !submission.bound_by_bus
             ? STARPU_CUDA
             : STARPU_CPU | STARPU_CUDA;
}

void Workers::submit(Submission submission, Activity& activity, const std::shared_ptr<Progress>& progress) {
  static Codelets codelets(execute, expected_duration);
  starpu_task* task = starpu_task_create();
  task->cl = codelets.in(submission.memory);
  task->name = submission.task->name();
  task->flops = submission.task->flops();
  task->sched_ctx = resources_.scheduling_context;
  task->priority =
      resources_.attached ? within_range(submission.priority, task->sched_ctx) : submission.priority;
  task->color = colour_of(task->name);
  task->where = static_cast<std::int32_t>(kinds_for(submission));
  if (submission.gpu && task->where == STARPU_CUDA && !submission.memory) {
    std::vector<std::uint32_t>& mask = gpu_memories_[*submission.gpu].workers;
    task->workerids = mask.data();
    task->workerids_len = mask.size();
  }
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
  activity.wake();
  // For StarPU's own traces, as is the colour. A host has its own iterations.
  if (!resources_.attached) starpu_iteration_push(job->submission.step);
  const int status = starpu_task_submit(task);
  if (!resources_.attached) starpu_iteration_pop();
  if (status != 0) {
    job->submission.log = nullptr;
    job->failure = std::make_exception_ptr(OutOfResources(std::string("no worker can run ") + task->name));
    finish(job);
  }
}

// For dmdas, in microseconds. It takes each stream for a worker of its own.
double Workers::expected_duration(starpu_task* task, starpu_perfmodel_arch* arch,
                                  unsigned /*implementation*/) {
  const Job& job = *static_cast<const Job*>(task->cl_arg);
  const starpu_perfmodel_device& device = arch->devices[0];
  const bool is_gpu = with_cuda && device.type == STARPU_CUDA_WORKER;
  const Rates rates = is_gpu ? gpu_rates(job.workers.machine_.gpus[device.devid].peak_flops) : core_rates;
  const int sharers = is_gpu ? job.workers.resources_.workers_per_gpu : 1;
  return 1e6 * (rates.per_task + sharers * task->flops / rates.flops_per_second);
}

void Workers::run_body(Worker& worker, const Submission& submission, std::span<const RawBlock> tiles) {
  ++(worker.gpu ? executed_.cuda : executed_.cpu);
  executed_.flops += submission.task->flops();
  // An OpenMP build of OpenBLAS counts its threads for each caller.
  if (openblas_get_parallel() == OPENBLAS_OPENMP) openblas_set_num_threads(1);
  // A lost tile may have held indices. So may the results, which other ranks will still get.
  if (const std::exception_ptr lost =
          submission.stop.stop_requested() ? std::make_exception_ptr(Stopped()) : starpu_.loss()) {
    for (std::size_t k = 0; k < tiles.size(); ++k) {
      if (submission.operands[k].mode == STARPU_W && !starpu_.memory().is_dummy(tiles[k].data))
        worker.cpu.set_bytes(tiles[k], std::byte{0});
    }
    std::rethrow_exception(lost);
  }
  worker.gpu ? submission.task->run(*worker.gpu, worker.cpu, tiles) : submission.task->run(worker.cpu, tiles);
}

bool Workers::try_to_hold(Handle tile, starpu_data_access_mode mode) {
  return starpu_worker_get_id() < 0 && starpu_data_acquire_try(tile, mode) == 0;
}

bool Workers::try_now(const Submission& submission, Activity& activity, Progress& progress) {
  const std::vector<starpu_data_descr>& operands = submission.operands;
  // It would wait for ever for a tile that it holds.
  for (const starpu_data_descr& one : operands) {
    if (one.mode != STARPU_R && std::ranges::count(operands, one.handle, &starpu_data_descr::handle) > 1)
      return false;
  }
  std::vector<RawBlock> tiles;
  tiles.reserve(operands.size());
  for (auto [handle, mode] : operands) {
    if (!try_to_hold(handle, mode)) break;
    tiles.push_back(block_in(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM), {}));
  }
  const bool has_all = tiles.size() == operands.size();
  std::exception_ptr failure;
  if (has_all)
    attempt(failure, [&] {
      run_body(caller_, submission, std::span(tiles).first(submission.memory ? 1 : tiles.size()));
    });
  for (std::size_t k = 0; k < tiles.size(); ++k) starpu_data_release(operands[k].handle);
  if (failure) {
    activity.begin(progress);
    activity.end(progress, failure);
  }
  return has_all;
}

void Workers::execute(void** buffers, void* job) {
  auto& [workers, activity, progress, submission, failure, launched, has_begun] = *static_cast<Job*>(job);
  Worker& worker = workers.workers_[starpu_worker_get_id()];
  has_begun = true;
  workers.starpu_.memory().task_begins();
  const bool timed = submission.log != nullptr && worker.gpu;
  if (worker.gpu)
    attempt(failure, [&, critical = submission.critical] { set_precedence(*worker.gpu, critical); });
  if (timed) {
    launched = starpu_timing_now();
    attempt(failure, [&] { worker.timer->mark(); });
  }
  attempt(failure, [&, &submission = submission, &workers = workers] {
    const Location location =
        location_of(submission.memory.value_or(static_cast<int>(starpu_worker_get_local_memory_node())));
    std::vector<RawBlock> tiles(submission.memory ? 1 : submission.operands.size());
    for (std::size_t k = 0; k < tiles.size(); ++k) tiles[k] = block_in(buffers[k], location);
    workers.run_body(worker, submission, tiles);
  });
  if (timed) attempt(failure, [&] { worker.timer->mark(); });
  // The stream is the host's too.
  if (worker.gpu && workers.resources_.attached)
    attempt(failure, [&] { set_precedence(*worker.gpu, false); });
}

void Workers::log_times(Job& job) {
  LoggedTask& logged = *job.submission.logged;
  logged.take_times_of(*starpu_task_get_current());
  if (const auto& timer = workers_[logged.worker].timer) {
    const Interval run = timer->oldest({job.launched, logged.times.ended});
    logged.times.started = run.start;
    logged.times.ended = run.end;
  }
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
  if (done->has_begun) done->workers.starpu_.memory().task_ends();
  // Whoever waits may go on to free what the task's arguments refer to.
  done->submission.task.reset();
  done->activity.end(*done->progress, done->failure);
}

}  // namespace tegula::detail
