#include "core/tasks/flow.hpp"

#include <algorithm>
#include <array>

#include "core/mpi/exchange.hpp"
#include "core/runtime/context.hpp"
#include "core/tasks/fused_task.hpp"
#include "core/tasks/lineage.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

class TransferTask final : public Task {
 public:
  explicit TransferTask(Transfer transfer) : transfer_(std::move(transfer)) {}
  [[nodiscard]] const char* name() const override { return transfer_.name; }
  [[nodiscard]] double flops() const override { return 0; }
  void run(Cpu& cpu, std::span<const RawBlock> tiles) override { transfer_.move(cpu, tiles[0]); }
  void run(Gpu& /*gpu*/, Cpu& cpu, std::span<const RawBlock> tiles) override { run(cpu, tiles); }

 private:
  Transfer transfer_;
};

starpu_data_access_mode mode_of(const Operand& operand) {
  if (!operand.writes()) return STARPU_R;
  return operand.reads() ? STARPU_RW : STARPU_W;
}

const Operand& result_of(std::span<const Operand> operands) {
  const auto written = std::ranges::find_if(operands, &Operand::writes);
  return written == operands.end() ? operands.front() : *written;
}

// The flow is taken to treat all of its largest matrix as this task treats its tiles.
bool is_of_small_problem(std::span<const Operand> operands, double flops_per_entry) {
  return std::ranges::all_of(operands, [&](const Operand& operand) {
    return std::max(2.0, flops_per_entry) * operand.set->entries() <= most_flops_on_calling_thread;
  });
}

}  // namespace

Flow::Flow(Context& context, const char* algorithm, Urgency urgency)
    : context_(context),
      turn_(context.take_turn()),
      algorithm_(algorithm),
      urgency_(std::move(urgency)),
      lineage_(std::make_shared<Lineage>(context.next_call())),
      progress_(lineage_->progress()),
      rank_(context.communicator().rank()) {
  context_.activity().begin(*progress_);
}

Flow::~Flow() {
  // The host's tasks may write to them before the next flow.
  for (TileSet* set : shared_) {
    while (!set->copies_.empty()) set_aside({set, set->copies_.begin()->first});
  }
  std::exception_ptr failure;
  if (std::uncaught_exceptions() > exceptions_at_start_)
    failure = std::make_exception_ptr(TaskFailed("an earlier call on this matrix was cut short"));
  context_.activity().end(*progress_, is_stopped_ ? std::make_exception_ptr(Stopped()) : failure);
}

// Unlike GPUs need the scheduler to balance them, and one with a single queue would search it at each poll.
void Flow::compute_where_kept() {
  const Resources& resources = context_.resources();
  const auto name_of = [&](int gpu) { return context_.machine().gpus[gpu].name; };
  computes_where_kept_ =
      !resources.attached && resources.scheduler == "dmdas" &&
      std::ranges::adjacent_find(resources.gpus, std::not_equal_to{}, name_of) == resources.gpus.end();
}

void Flow::fuse(const char* name, const std::function<void()>& submit_all) {
  fusing_ = std::make_unique<FusedTask>(name);
  submit_all();
  const std::vector<Operand> operands = fusing_->operands();
  dispatch(operands, rank_, std::move(fusing_), nullptr);
}

void Flow::submit(const Transfer& transfer, const Operand& tile, const std::optional<Operand>& gate) {
  const std::array operands{tile, gate.value_or(tile)};
  dispatch(std::span(operands).first(gate ? 2 : 1), transfer.rank,
           transfer.rank == rank_ ? std::make_unique<TransferTask>(transfer) : nullptr, &transfer);
}

void Flow::initialize(const Transfer& transfer, const Tile& tile, const std::optional<Tile>& after,
                      int priority) {
  std::vector<Operand> operands{{tile, Access::write}};
  if (after) operands.push_back({*after, Access::write});
  run_here(operands, std::make_unique<TransferTask>(transfer), {priority}, &transfer);
}

void Flow::refresh(Handle tile, int memory) {
  if (context_.resources().caller_runs_small_tasks && Workers::try_to_hold(tile, STARPU_R))
    return starpu_data_release(tile);
  struct Request {
    Handle tile;
    int memory;
    Activity& activity;
    std::shared_ptr<Progress> progress;
  };
  const auto arrived = [](void* request) {
    const std::unique_ptr<Request> done(static_cast<Request*>(request));
    starpu_data_release_on_node(done->tile, done->memory);
    done->activity.end(*done->progress);
  };
  auto* request = new Request{tile, memory, context_.activity(), progress_};
  context_.activity().begin(*progress_);
  starpu_data_acquire_on_node_cb(tile, memory, STARPU_R, arrived, request);
}

void Flow::send_to_host(const Tile& tile) {
  if (!context_.workers().gpu_memories().empty() && tile.owner() == rank_)
    refresh(tile.handle(), STARPU_MAIN_RAM);
}

void Flow::release(const Tile& tile) {
  tile.set->released(*this, tile.position);
  set_aside(tile);
}

void Flow::set_aside(const Tile& tile) { Exchange::forget_copies(context_, progress_, tile); }

void Flow::set_check(TileSet& evidence, std::function<void()> check) {
  // Otherwise the two would keep each other alive.
  disown_history(evidence);
  lineage_->set_check(std::move(check));
}

// The result's owner, unless a vector can travel there and back in place of a much larger tile.
int Flow::executor(std::span<const Operand> operands) {
  constexpr Index much_larger = 8;
  const Operand& result = result_of(operands);
  const Operand& largest = *std::ranges::max_element(operands, {}, &Tile::size);
  return (largest.size() >= much_larger * result.size() ? largest : result).owner();
}

Priority Flow::priority(std::span<const Operand> operands) const {
  if (!context_.resources().priorities) return {};
  const auto [rank, critical] = urgency_ ? urgency_(step(), result_of(operands).position) : Priority{-step()};
  return {std::clamp(rank, Priority::last, -Priority::last), critical};
}

void Flow::dispatch(std::span<const Operand> operands, int executor, std::unique_ptr<Task> task,
                    const Transfer* transfer) {
  if (transfer == nullptr && fusing_) return fusing_->append(operands, std::move(task));
  if (transfer == nullptr && stop_.stop_requested()) {
    is_stopped_ = true;
    // Other ranks would wait for our messages.
    if (context_.communicator().size() == 1) throw Stopped();
  }
  if (context_.common().capped) {
    Index bytes = 0;
    for (const Operand& operand : transfer == nullptr ? operands : operands.first(1))
      bytes += operand.bytes();
    context_.require_room_for_task(static_cast<double>(bytes));
  }
  if (!context_.activity().has_room()) {
    turn_.unlock();
    context_.activity().wait_for_room();
    turn_.lock();
  }
  // Nothing waits for a tile that is on its way out, so it yields to those on their way in.
  const bool outward =
      transfer != nullptr && operands.size() == 1 && !operands[0].writes() && context_.resources().priorities;
  const Priority chosen = outward ? Priority{Priority::last} : priority(operands);
  const auto urgency = static_cast<int>(chosen.rank);
  const Exchange exchange(context_, progress_, executor, urgency);
  for (const Operand& operand : operands) {
    lineage_->add_parent(operand.set->lineage_);
    if (operand.set->is_shared()) shared_.insert(operand.set);
    if (rank_ != executor && rank_ != operand.owner()) continue;
    operand.set->prepare(*this, operand.position, operand.access, urgency);
    exchange.before(operand);
  }
  if (rank_ == executor) run_here(operands, std::move(task), chosen, transfer);
  for (const Operand& operand : operands) {
    exchange.after(operand);
    if (!operand.writes()) continue;
    operand.set->lineage_ = lineage_;
    operand.set->written(operand.position);
  }
}

void Flow::run_here(std::span<const Operand> operands, std::unique_ptr<Task> task, Priority priority,
                    const Transfer* transfer) {
  Submission submission{.task = std::move(task),
                        .operands = {},
                        .priority = static_cast<int>(priority.rank),
                        .critical = priority.critical,
                        .step = step()};
  if (transfer != nullptr) submission.memory = transfer->memory;
  // A transfer may fill a tile that later calls read, so it must see to that itself.
  if (transfer == nullptr) submission.stop = stop_;
  if (computes_where_kept_) submission.gpu = result_of(operands).set->home_gpu(result_of(operands).position);
  Index entries = 0;
  for (const Operand& operand : transfer == nullptr ? operands : operands.first(1)) {
    const auto [rows, columns] = operand.set->extent(operand.position);
    submission.longest_side = std::max({submission.longest_side, rows, columns});
    entries += operand.size();
  }
  submission.for_gpus = prefers_gpus_.value_or(false);
  submission.for_cores = !prefers_gpus_.value_or(submission.longest_side > longest_tiny_side ||
                                                 context_.resources().gpus_asked_for);
  // Those of a complex product with a vector.
  constexpr double few_flops_per_entry = 8;
  submission.bound_by_bus =
      !priority.critical &&
      std::ranges::any_of(operands, [](const Operand& operand) { return operand.set->exceeds_gpus(); }) &&
      submission.task->flops() > 0 &&
      submission.task->flops() <= few_flops_per_entry * static_cast<double>(entries);
  for (const Operand& operand : operands) submission.operands.push_back({operand.handle(), mode_of(operand)});
  if (context_.resources().caller_runs_small_tasks && context_.log() == nullptr &&
      (transfer == nullptr || !transfer->may_block) &&
      is_of_small_problem(operands, submission.task->flops() / static_cast<double>(entries)) &&
      context_.workers().try_now(submission, context_.activity(), *progress_))
    return;
  if (TaskLog* log = context_.log()) {
    const TaskLabel label{algorithm_, lineage_->order(), step(), result_of(operands).position};
    log->add_result(*result_of(operands).set, submission.task->flops());
    submission.log = log;
    submission.logged = &log->add_task(
        {submission.task->name(), label, submission.priority, submission.task->flops(), entries, {}, 0, {}},
        submission.operands);
  }
  context_.workers().submit(std::move(submission), context_.activity(), progress_);
}

void run_flow(Context& context, const char* algorithm, const std::function<void(Flow&)>& submit) {
  std::shared_ptr<Lineage> call;
  {
    Flow flow(context, algorithm);
    call = flow.lineage();
    submit(flow);
  }
  call->wait(context);
}

}  // namespace tegula::detail
