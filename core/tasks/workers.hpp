#pragma once

#include <starpu.h>

#include <atomic>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "core/device/cpu.hpp"
#include "core/tasks/activity.hpp"
#include "core/tasks/task.hpp"
#include "core/tasks/task_log.hpp"
#include "core/tuning/thresholds.hpp"

namespace tegula::detail {

class StarpuInstance;
struct Machine;
struct Resources;

/// A StarPU memory: the host's, or a GPU's.
struct MemoryNode {
  int id = STARPU_MAIN_RAM;
  Location location;
  /// Which workers are a GPU's, as StarPU takes it: a bit for each.
  std::vector<std::uint32_t> workers;
};

Location location_of(int memory_node);

/// A task as this rank hands it to StarPU.
struct Submission {
  std::unique_ptr<Task> task;
  std::vector<starpu_data_descr> operands;
  int priority = 0;
  bool critical = false;
  Index step = 0;
  /// That of any operand. It decides the kind of worker, so a vector's tasks run where its matrix's do.
  int longest_side = 0;
  bool for_cores = false;
  bool for_gpus = false;
  /// It takes less time than its tiles would to cross the bus, and they may well not be on a GPU.
  bool bound_by_bus = false;
  /// If set, the task moves data: it reaches its first operand in this memory, and only waits for any others.
  std::optional<int> memory = std::nullopt;
  /// If set, the one of this rank's GPUs that is to run it, if a GPU does.
  std::optional<int> gpu = std::nullopt;
  std::stop_token stop = {};
  /// Set while a trace is being recorded.
  TaskLog* log = nullptr;
  LoggedTask* logged = nullptr;
};

struct TaskCounts {
  std::atomic<Index> cpu = 0;
  std::atomic<Index> cuda = 0;
  std::atomic<double> flops = 0;
};

/// Runs tasks on this rank's cores and GPUs.
class Workers {
 public:
  Workers(StarpuInstance& starpu, const Machine& machine, const Resources& resources);
  Workers(const Workers&) = delete;
  Workers& operator=(const Workers&) = delete;
  ~Workers();

  [[nodiscard]] const std::vector<MemoryNode>& gpu_memories() const { return gpu_memories_; }
  [[nodiscard]] const TaskCounts& executed() const { return executed_; }

  /// What StarPU and our own tasks have copied between memories since the last call. No task may be pending.
  MovedBytes take_moved_bytes();

  void submit(Submission submission, Activity& activity, const std::shared_ptr<Progress>& progress);
  /// Runs it on the calling thread, which has its turn, unless one of its tiles is waiting for other tasks.
  bool try_now(const Submission& submission, Activity& activity, Progress& progress);
  /// Acquires a tile in host memory, on those terms.
  static bool try_to_hold(Handle tile, starpu_data_access_mode mode);

 private:
  struct Worker {
    Cpu cpu;
    std::shared_ptr<Gpu> gpu;
    std::unique_ptr<StreamTimer> timer;
    std::exception_ptr failure;
  };
  struct Job;

  static double expected_duration(starpu_task* task, starpu_perfmodel_arch* arch, unsigned implementation);
  static void execute(void** buffers, void* job);
  static void finish(void* job);
  void run_body(Worker& worker, const Submission& submission, std::span<const RawBlock> tiles);
  void log_times(Job& job);
  void on_gpu_workers(const std::function<void(Worker&)>& work);
  void release_gpus();
  [[nodiscard]] std::uint32_t kinds_for(const Submission& submission) const;

  StarpuInstance& starpu_;
  const Machine& machine_;
  const Resources& resources_;
  std::vector<Worker> workers_;
  Worker caller_;
  std::vector<MemoryNode> gpu_memories_;
  TaskCounts executed_;
};

}  // namespace tegula::detail
