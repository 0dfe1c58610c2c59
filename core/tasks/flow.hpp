#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <span>

#include "core/tasks/stopping.hpp"
#include "core/tasks/task.hpp"

namespace tegula::detail {

class Context;
class FusedTask;
struct Progress;

/// Moves a tile's entries between its own memory and somewhere else, by a worker's thread.
struct Transfer {
  const char* name = "";
  std::function<void(Cpu&, const RawBlock& tile)> move;
  /// The rank that does it, and the StarPU memory in which it reaches the tile.
  int rank = 0;
  int memory = 0;
  /// Then it never runs on the calling thread.
  bool may_block = false;
};

struct Priority {
  /// Among ready tasks, the highest starts first.
  Index rank = 0;
  /// On a GPU its CUDA kernels also overtake those of the tasks that are running.
  bool critical = false;

  /// StarPU's are of type int.
  static constexpr Index last = -std::numeric_limits<int>::max();
};

/// The tasks of one call. Every rank submits all of them in the same order; each runs its own and
/// exchanges the tiles that those need. (OwnUpdates says when a rank may skip one.) A thread's flow must
/// end before its next begins, and other threads' wait for it unless it waits for room.
class Flow {
 public:
  /// The priority of a task, from the step of the algorithm and the stored position of the tile that it
  /// writes.
  using Urgency = std::function<Priority(Index step, TilePosition written)>;

  /// `algorithm` names it in traces.
  Flow(Context& context, const char* algorithm, Urgency urgency = nullptr);
  Flow(const Flow&) = delete;
  Flow& operator=(const Flow&) = delete;
  ~Flow();

  /// Tasks from here on belong to the algorithm's next step.
  void next_step() { ++step_; }
  void go_to_step(Index step) { step_ = step; }

  /// From here on a task runs on the GPU that keeps its result, as it does on that rank. It suits a flow
  /// whose tasks write one tile each.
  void compute_where_kept();

  /// From here on tasks run on GPUs, or on cores, where a rank has those; and not as their tiles' sizes suit.
  void prefer_gpus(bool prefers) { prefers_gpus_ = prefers; }

  template <class Codelet, class... Arguments>
  requires std::constructible_from < CodeletTask<Codelet>,
  const Arguments&... > void submit(Codelet /*codelet*/, const Arguments&... arguments) {
    const std::vector<Operand> operands = CodeletTask<Codelet>::operands(arguments...);
    const int rank = executor(operands);
    // Not make_unique, which would compile a pointer type for each codelet.
    dispatch(operands, rank,
             std::unique_ptr<Task>(rank == rank_ ? new CodeletTask<Codelet>(arguments...) : nullptr),
             nullptr);
  }

  /// On a single rank: the codelets that `submit_all` submits become one task. That suits a chain of short
  /// ones, between which a GPU would idle.
  void fuse(const char* name, const std::function<void()>& submit_all);

  /// `gate`, a tile of the transfer's rank, only orders it among the other tasks that name the gate.
  void submit(const Transfer& transfer, const Operand& tile,
              const std::optional<Operand>& gate = std::nullopt);
  /// For one rank alone, while it prepares the tile: gives it its memory or its first contents, but not
  /// before the earlier tasks on `after` have ended.
  void initialize(const Transfer& transfer, const Tile& tile, const std::optional<Tile>& after, int priority);
  /// For a tile's owner alone: brings the tile's copy in this memory up to date.
  void refresh(Handle tile, int memory);

  /// Has a finished tile copied from its GPU in the background. That spares a later wait, and StarPU gives
  /// its room to others first.
  void send_to_host(const Tile& tile);

  /// Says that this flow is done with the tile, so copies of it can go and a view's array can be updated.
  void release(const Tile& tile);
  /// Says that it will not need the tile for long, so other ranks drop their copies.
  void set_aside(const Tile& tile);

  /// For a matrix that is about to be overwritten whole: earlier failures in it no longer matter.
  static void disown_history(TileSet& matrix) { matrix.lineage_.reset(); }

  /// Whoever waits for the matrix from now on waits for this flow, as if it had written to it.
  void join_history(TileSet& matrix) { matrix.lineage_ = lineage_; }

  /// Sets what runs when somebody first waits for this call's results. It reads and owns `evidence`,
  /// which this flow wrote, and may throw an Error.
  void set_check(TileSet& evidence, std::function<void()> check);
  [[nodiscard]] const std::shared_ptr<Lineage>& lineage() const { return lineage_; }

 private:
  [[nodiscard]] Index step() const { return std::max<Index>(step_, 0); }
  static int executor(std::span<const Operand> operands);
  [[nodiscard]] Priority priority(std::span<const Operand> operands) const;
  void dispatch(std::span<const Operand> operands, int executor, std::unique_ptr<Task> task,
                const Transfer* transfer);

  void run_here(std::span<const Operand> operands, std::unique_ptr<Task> task, Priority priority,
                const Transfer* transfer);

  Context& context_;
  std::unique_lock<std::recursive_mutex> turn_;
  const char* algorithm_;
  Urgency urgency_;
  std::shared_ptr<Lineage> lineage_;
  std::shared_ptr<Progress> progress_;
  /// Those it has used whose handles the host has too.
  std::set<TileSet*> shared_;
  int rank_;
  std::stop_token stop_ = callers_stop_token();
  int exceptions_at_start_ = std::uncaught_exceptions();
  Index step_ = -1;
  bool computes_where_kept_ = false;
  std::optional<bool> prefers_gpus_;
  bool is_stopped_ = false;
  std::unique_ptr<FusedTask> fusing_;
};

/// Submits a flow, waits for it, and throws if it or what it read has failed.
void run_flow(Context& context, const char* algorithm, const std::function<void(Flow&)>& submit);

}  // namespace tegula::detail
