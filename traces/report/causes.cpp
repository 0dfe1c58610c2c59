#include "traces/report/causes.hpp"

#include <algorithm>
#include <limits>

#include "traces/report/spans.hpp"

namespace tegula::detail {
namespace {

// With kernels running this much of the time, no other remedy can gain much.
constexpr double well_fed = 0.75;
// Beside tasks shorter than this, the runtime's own work for each counts.
constexpr Nanoseconds short_task = 100'000;

/// What a rank's tasks can be doing. The first three count only tasks of the kind that matters.
enum State { computing, fetching, queued, moving_data, awaiting_message, awaiting_submission, states };

struct Change {
  Nanoseconds time;
  State state;
  int by;
};

// Other tasks without flops, such as conversions, are kernels all the same.
bool is_copy(std::string_view codelet) {
  constexpr std::array<std::string_view, 5> copies{"load", "store", "scatter", "gather", "copy"};
  return std::ranges::find(copies, codelet) != copies.end();
}

WorkerKind main_kind(const Trace& trace) {
  std::array<std::pair<double, Nanoseconds>, worker_kinds> work{};
  for (const TraceTask& task : trace.tasks) {
    auto& [flops, time] = work.at(static_cast<std::size_t>(trace.worker_of(task).kind));
    flops += task.flops;
    time += task.duration();
  }
  return work[1] > work[0] ? WorkerKind::cuda : WorkerKind::cpu;
}

class Accountant {
 public:
  Accountant(const Trace& trace, Nanoseconds first, Nanoseconds last)
      : trace_(trace), first_(first), last_(last) {
    causes_.kind = main_kind(trace);
    std::vector<Span> queued_anywhere;
    std::vector<Span> pending_anywhere;
    std::vector<Nanoseconds> durations;
    for (const TraceTask& task : trace.tasks) {
      auto& began = calls_.try_emplace({trace.worker_of(task).rank, task.call}, task.submitted).first->second;
      began = std::min(began, task.submitted);
      pending_anywhere.push_back({task.submitted, task.end});
      if (!matters(task)) continue;
      queued_anywhere.push_back({task.ready, task.fetching});
      durations.push_back(task.duration());
    }
    work_is_waiting_ = Spans(std::move(queued_anywhere));
    work_is_pending_ = Spans(std::move(pending_anywhere));
    tasks_are_short_ = !durations.empty() && median(durations) < short_task;
  }

  Causes account() {
    std::vector<std::vector<Place>> tasks(trace_.ranks.size());
    std::vector<int> workers(trace_.ranks.size());
    for (Place task = 0; task < trace_.task_count(); ++task)
      tasks[trace_.worker_of(trace_.tasks[task]).rank].push_back(task);
    for (const TraceWorker& worker : trace_.workers)
      workers[worker.rank] += worker.kind == causes_.kind ? 1 : 0;
    for (std::size_t rank = 0; rank < tasks.size(); ++rank)
      account_rank(changes_of(tasks[rank]), workers[rank]);

    auto& shares = causes_.shares;
    double total = 0;
    for (const double share : shares) total += share;
    for (double& share : shares) share /= std::max(total, 1.0);
    if (shares[0] < well_fed)
      causes_.verdict =
          static_cast<Cause>(std::max_element(shares.begin() + 1, shares.end()) - shares.begin());
    return causes_;
  }

 private:
  [[nodiscard]] bool matters(const TraceTask& task) const {
    return trace_.worker_of(task).kind == causes_.kind;
  }

  [[nodiscard]] std::vector<Change> changes_of(const std::vector<Place>& tasks) const {
    std::vector<Change> changes{{last_, computing, 0}};
    const auto add = [&](State state, Nanoseconds from, Nanoseconds to) {
      if (std::max(from, first_) >= std::min(to, last_)) return;
      changes.push_back({std::max(from, first_), state, 1});
      changes.push_back({std::min(to, last_), state, -1});
    };
    for (const Place place : tasks) {
      const TraceTask& task = trace_.tasks[place];
      const int rank = trace_.worker_of(task).rank;
      Nanoseconds inputs_done = std::numeric_limits<Nanoseconds>::min();
      bool remote = false;
      for (const Place before : trace_.before(task)) {
        inputs_done = std::max(inputs_done, trace_.tasks[before].end);
        remote = remote || trace_.worker_of(trace_.tasks[before]).rank != rank;
      }

      add(awaiting_submission, std::max(inputs_done, calls_.at({rank, task.call})), task.submitted);
      if (remote) add(awaiting_message, std::max(inputs_done, task.submitted), task.ready);
      const bool moves_data = is_copy(trace_.names[task.codelet]);
      if (moves_data) add(moving_data, task.start, task.end);
      if (!matters(task)) continue;
      add(moves_data ? fetching : computing, task.start, task.end);
      add(queued, task.ready, task.fetching);
      // Finding that the tiles are in place is the runtime's own work, and no transfer.
      add(task.fetched - task.fetching > short_task / 10 ? fetching : queued, task.fetching, task.fetched);
      add(queued, task.fetched, task.start);
    }
    std::ranges::sort(changes, {}, &Change::time);
    return changes;
  }

  void account_rank(const std::vector<Change>& changes, int workers) {
    std::array<int, states> counts{};
    Nanoseconds before = first_;
    for (const auto& [time, state, by] : changes) {
      if (time > before) account_moment(counts, workers, {before, time});
      before = time;
      counts.at(state) += by;
    }
  }

  // Gives each worker's share of a stretch in which nothing changes to the first cause that explains it.
  void account_moment(const std::array<int, states>& counts, int workers, Span stretch) {
    const auto length = static_cast<double>(stretch.end - stretch.start);
    const auto charge = [&](Cause cause, int count) {
      count = std::min(count, workers);
      causes_.shares.at(static_cast<std::size_t>(cause)) += count * length;
      workers -= count;
    };
    charge(Cause::kernel_rate, counts[computing]);
    charge(Cause::transfers, counts[fetching]);
    // A ready task beside an idle worker waits for a busy one, or else is passing through the runtime.
    const bool behind_others = !tasks_are_short_ && counts[computing] + counts[fetching] > 0;
    charge(behind_others ? Cause::imbalance : Cause::submission, counts[queued]);
    charge(Cause::submission, counts[awaiting_submission]);
    charge(Cause::transfers,
           counts[awaiting_message] + (causes_.kind == WorkerKind::cuda ? counts[moving_data] : 0));
    const double while_work_waits =
        counts[queued] > 0 ? 0 : static_cast<double>(work_is_waiting_.overlap(stretch));
    causes_.shares[static_cast<std::size_t>(Cause::imbalance)] += workers * while_work_waits;
    // With nothing submitted on any rank, the program itself is what they wait for.
    const auto while_submitted = static_cast<double>(work_is_pending_.overlap(stretch));
    causes_.shares[static_cast<std::size_t>(Cause::critical_path)] +=
        workers * (while_submitted - while_work_waits);
    causes_.shares[static_cast<std::size_t>(Cause::submission)] += workers * (length - while_submitted);
  }

  const Trace& trace_;
  Nanoseconds first_;
  Nanoseconds last_;
  /// When each rank began to submit each call.
  std::map<std::pair<int, Index>, Nanoseconds> calls_;
  Spans work_is_waiting_;
  Spans work_is_pending_;
  bool tasks_are_short_ = false;
  Causes causes_;
};

}  // namespace

Causes find_causes(const Trace& trace, Nanoseconds first, Nanoseconds last) {
  return Accountant(trace, first, last).account();
}

}  // namespace tegula::detail
