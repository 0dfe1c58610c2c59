#pragma once

#include <memory>
#include <optional>
#include <string>

#include "tegula/core/types.hpp"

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
};

/// Owns the workers. A process has one at a time; it stops once it and all that was made with it are gone.
/// On several ranks every call into Tegula, destructors included, is collective.
class Runtime {
 public:
  explicit Runtime(const RuntimeOptions& options = {});
  Runtime(const Runtime&) = delete;
  Runtime& operator=(const Runtime&) = delete;
  ~Runtime();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int ranks() const;
  [[nodiscard]] int cpus() const;
  [[nodiscard]] int gpus() const;

 private:
  friend struct detail::Internals;
  /// A second handle on one that is running.
  explicit Runtime(std::shared_ptr<detail::Context> context) : context_(std::move(context)) {}

  std::shared_ptr<detail::Context> context_;
};

}  // namespace tegula
