#pragma once

/// \file
/// The runtime that runs the tasks.

#include <memory>
#include <optional>
#include <string>

#include "tegula/hardware.hpp"

struct starpu_task;

namespace tegula {

namespace detail {
class Context;
struct Internals;
}  // namespace detail

/// Which hardware a Runtime uses. What you leave unset is chosen from the machine. Counts and sizes are for
/// each rank.
struct RuntimeOptions {
  /// The number of cores that run tasks. By default all do that do not drive a GPU, within the host's limits.
  std::optional<int> cpus = std::nullopt;
  /// The number of GPUs. By default it is the rank's share of the node's.
  std::optional<int> gpus = std::nullopt;
  /// The number of streams that run tasks on each GPU, up to 16. By default there is one for every two cores,
  /// from 5 to 8.
  std::optional<int> workers_per_gpu = std::nullopt;
  /// StarPU's scheduler: "prio", "lws", "dmdas" or "eager". The default is "prio", or "dmdas" with several
  /// GPUs.
  std::optional<std::string> scheduler = std::nullopt;
  /// If false, tasks on the critical path get no precedence.
  bool priorities = true;
  /// The most bytes that tiles may take in host memory.
  std::optional<Index> host_memory = std::nullopt;
  /// The most bytes that tiles may take in each GPU's memory.
  std::optional<Index> gpu_memory = std::nullopt;
  /// A folder for the tiles that fit in neither host nor GPU memory.
  std::optional<std::string> scratch = std::nullopt;
  /// If true, this process works alone and never calls MPI, even under `mpirun`.
  bool local = false;
  /// The ranks that work together, as `MPI_Comm_c2f` gives them, in place of `MPI_COMM_WORLD`. Tegula sends
  /// only on duplicates of it. A runtime divides a node among its own ranks, so if other ranks share the
  /// node, set `cpus` and `gpus` or bind the ranks.
  std::optional<int> communicator = std::nullopt;
  /// If true, tasks run on the StarPU that your program has started, which must outlive the runtime and all
  /// that was made with it. The runtime then has that StarPU's workers, scheduler and memory, and refuses
  /// options for them.
  bool attach = false;
  /// With `attach`: the StarPU scheduling context for the tasks, in place of the initial one.
  std::optional<unsigned> scheduling_context = std::nullopt;
};

/// Gives these options with `gpus = 0` if the matrix has under 4096 rows, since the cores then finish before
/// a GPU has started. Options that ask for a GPU, or attach to your StarPU, stay as they are.
TEGULA_EXPORT RuntimeOptions suited_to(Index rows, RuntimeOptions options = {});

/// Runs the tasks on cores and GPUs. A process has one runtime at a time. It stops once this object and all
/// that was made with it are gone, and another may then start. Do not keep it in a static variable, since
/// CUDA may be unloaded before it ends.
///
/// It prints nothing, installs no signal handlers and uses no CPU while idle. While tasks are pending,
/// OpenBLAS is set to one thread, and its count is restored afterwards.
///
/// On one rank, threads may call Tegula at once, and may share what they use through `const`. On several
/// ranks every call is collective, destructors included.
class TEGULA_EXPORT Runtime {
 public:
  /// Starts the workers. Under an MPI launcher, or if your program has started MPI with
  /// `MPI_THREAD_MULTIPLE`, the runtime spans a duplicate of `MPI_COMM_WORLD`. It starts MPI if need be, and
  /// then finalizes it at exit.
  ///
  /// Throws InvalidInput if another runtime is running, and OutOfResources if the options ask for more than
  /// the machine has.
  explicit Runtime(const RuntimeOptions& options = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  /// Runs any callbacks of futures that are left, and waits for them.
  ~Runtime();

  /// This process's rank in the runtime, counted from 0.
  [[nodiscard]] int rank() const;
  /// The number of ranks.
  [[nodiscard]] int ranks() const;
  /// The number of cores that run this rank's tasks.
  [[nodiscard]] int cpus() const;
  /// The number of GPUs that this rank uses.
  [[nodiscard]] int gpus() const;
  /// Describes the node, and the part of it that this rank uses.
  [[nodiscard]] Hardware hardware() const;
  /// Counts the tasks that have run and the bytes that were sent so far. It is collective.
  [[nodiscard]] Usage usage() const;

  /// Submits your own task with `starpu_task_submit`, and returns that call's status. A trace records the
  /// task under its own or its codelet's name, in the category `host`. Any thread of any one rank may call
  /// it. Throws InvalidInput unless RuntimeOptions::attach was set.
  int submit(starpu_task* task);

 private:
  friend struct detail::Internals;
  /// A second handle on one that is running.
  explicit Runtime(std::shared_ptr<detail::Context> context) : context_(std::move(context)) {}

  std::shared_ptr<detail::Context> context_;
  bool is_first_ = false;
};

}  // namespace tegula
