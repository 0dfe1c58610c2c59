#pragma once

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

/// What is left unset is chosen from the hardware. Counts are per rank.
struct RuntimeOptions {
  /// Cores that run tasks.
  std::optional<int> cpus = std::nullopt;
  std::optional<int> gpus = std::nullopt;
  /// Streams that run tasks on each GPU.
  std::optional<int> workers_per_gpu = std::nullopt;
  /// One of StarPU's "prio", "lws", "dmdas" and "eager".
  std::optional<std::string> scheduler = std::nullopt;
  /// If false, tasks on the critical path get no precedence.
  bool priorities = true;
  /// The most bytes that tiles may take in host memory, and in each GPU's.
  std::optional<Index> host_memory = std::nullopt;
  std::optional<Index> gpu_memory = std::nullopt;
  /// A folder for the tiles that fit in neither.
  std::optional<std::string> scratch = std::nullopt;
  /// If true, this process works alone and never calls MPI.
  bool local = false;
  /// The ranks that work together, as MPI_Comm_c2f gives them, in place of MPI_COMM_WORLD.
  std::optional<int> communicator = std::nullopt;
  /// If true, tasks run on the StarPU that the program has started, which must outlive the runtime.
  bool attach = false;
  /// That StarPU's context for them, in place of the initial one.
  std::optional<unsigned> scheduling_context = std::nullopt;
};

/// These options, but with no GPU for a matrix of so few rows that the cores have finished before one has
/// started, unless they ask for one.
TEGULA_EXPORT RuntimeOptions suited_to(Index rows, RuntimeOptions options = {});

/// Runs the tasks. A process has one at a time; it stops once it and all that was made with it are gone.
/// On one rank, threads may call it at once. On several, every call, destructors included, is collective.
class TEGULA_EXPORT Runtime {
 public:
  /// Starts the workers, and MPI if it is under a launcher. Throws InvalidInput if another runtime is
  /// running, and OutOfResources if the options ask for more than the machine has.
  explicit Runtime(const RuntimeOptions& options = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  /// Waits for the callbacks of futures.
  ~Runtime();

  /// This process's place among the runtime's ranks, from 0, and their number.
  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  /// What this rank got.
  [[nodiscard]] int cpus() const;
  [[nodiscard]] int gpus() const;
  [[nodiscard]] Hardware hardware() const;
  /// Collective.
  [[nodiscard]] Usage usage() const;

  /// As starpu_task_submit, whose status it returns, but a trace records the task. Any one rank may call it.
  /// Throws InvalidInput unless the runtime is attached.
  int submit(starpu_task* task);

 private:
  friend struct detail::Internals;
  /// A second handle on one that is running.
  explicit Runtime(std::shared_ptr<detail::Context> context) : context_(std::move(context)) {}

  std::shared_ptr<detail::Context> context_;
  bool is_first_ = false;
};

}  // namespace tegula
