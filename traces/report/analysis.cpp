#include "traces/report/analysis.hpp"

#include <algorithm>
#include <utility>

#include "traces/report/spans.hpp"

namespace tegula::detail {
namespace {

std::vector<WorkerTimes> worker_times(const Trace& trace, Span run) {
  std::vector<std::vector<Span>> busy(trace.workers.size());
  std::vector<std::vector<Span>> occupied(trace.workers.size());
  for (const TraceTask& task : trace.tasks) {
    busy[task.worker].push_back({task.start, task.end});
    occupied[task.worker].push_back({task.start, task.end});
    occupied[task.worker].push_back({task.fetching, task.fetched});
  }
  std::vector<WorkerTimes> times;
  for (std::size_t worker = 0; worker < busy.size(); ++worker) {
    // A stream fetches for its next task while it runs one, and that is no waiting.
    const Nanoseconds running = Spans(std::move(busy[worker])).overlap(run);
    const Nanoseconds not_idle = Spans(std::move(occupied[worker])).overlap(run);
    times.push_back({seconds(running), seconds(not_idle - running), seconds(run.end - run.start - not_idle)});
  }
  return times;
}

std::vector<Outlier> find_outliers(const Trace& trace, const std::vector<double>& charged,
                                   const std::vector<Place>& classes) {
  constexpr std::size_t fewest_to_compare = 5;
  constexpr double factor = 3;
  constexpr double least_excess = 100'000;
  std::map<std::pair<Place, WorkerKind>, std::vector<Place>> groups;
  for (Place task = 0; task < trace.task_count(); ++task)
    groups[{classes[task], trace.worker_of(trace.tasks[task]).kind}].push_back(task);
  std::vector<Outlier> outliers;
  for (const auto& [group, tasks] : groups) {
    if (tasks.size() < fewest_to_compare) continue;
    std::vector<double> times(tasks.size());
    std::ranges::transform(tasks, times.begin(), [&](Place task) { return charged[task]; });
    const double usual = median(times);
    for (const Place task : tasks) {
      if (charged[task] > std::max(factor * usual, usual + least_excess))
        outliers.push_back({task, charged[task] / 1e9, usual / 1e9});
    }
  }
  std::ranges::sort(outliers, {}, [](const Outlier& outlier) { return outlier.median - outlier.time; });
  return outliers;
}

// Divides the time from `free`, when its last predecessor ended, to the task's start.
void add_waits(const TraceTask& task, Nanoseconds free, bool after_message, EndingChain& chain) {
  const auto until = [&](Nanoseconds time) {
    time = std::max(free, std::min(time, task.start));
    return seconds(time - std::exchange(free, time));
  };
  chain.submission += until(task.submitted);
  (after_message ? chain.messages : chain.worker) += until(task.ready);
  chain.worker += until(task.fetching);
  chain.data += until(task.fetched);
  chain.worker += until(task.start);
}

EndingChain ending_chain(const Trace& trace, Nanoseconds first_start) {
  EndingChain chain;
  chain.tasks = {
      static_cast<Place>(std::ranges::max_element(trace.tasks, {}, &TraceTask::end) - trace.tasks.begin())};
  while (true) {
    const TraceTask& task = trace.tasks[chain.tasks.back()];
    CodeletTotals& totals = chain.codelets[task.codelet];
    totals = {totals.count + 1, totals.time + seconds(task.duration()), totals.flops + task.flops};
    const auto before = trace.before(task);
    if (before.empty()) {
      add_waits(task, first_start, false, chain);
      break;
    }
    chain.tasks.push_back(
        *std::ranges::max_element(before, {}, [&](Place place) { return trace.tasks[place].end; }));
    const bool remote = std::ranges::any_of(before, [&](Place place) {
      return trace.worker_of(trace.tasks[place]).rank != trace.worker_of(task).rank;
    });
    add_waits(task, trace.tasks[chain.tasks.back()].end, remote, chain);
  }
  std::ranges::reverse(chain.tasks);
  return chain;
}

// A few large tasks fill a GPU, and its other streams then idle at no cost.
bool has_full_gpus(const Analysis& analysis) {
  const Causes& causes = analysis.causes;
  return causes.kind == WorkerKind::cuda &&
         (causes.verdict == Cause::critical_path || causes.verdict == Cause::imbalance) &&
         analysis.bounds.area >= 0.9 * analysis.makespan &&
         analysis.bounds.critical_path <= analysis.makespan / 4;
}

}  // namespace

Analysis analyse(const Trace& trace) {
  Analysis analysis;
  analysis.workers.resize(trace.workers.size());
  if (trace.tasks.empty()) return analysis;
  const Span run{std::ranges::min_element(trace.tasks, {}, &TraceTask::start)->start,
                 std::ranges::max_element(trace.tasks, {}, &TraceTask::end)->end};
  const std::vector<double> charged = charged_times(trace);
  const std::vector<Place> classes = classes_of_like_tasks(trace);
  analysis.first_start = run.start;
  analysis.makespan = seconds(run.end - run.start);
  analysis.bounds = find_bounds(trace, charged, classes);
  // Rounding must not lift a bound that is met exactly above the makespan.
  for (double* bound : {&analysis.bounds.area, &analysis.bounds.critical_path}) {
    if (*bound < analysis.makespan * (1 + 1e-9)) *bound = std::min(*bound, analysis.makespan);
  }
  analysis.causes = find_causes(trace, run.start, run.end);
  if (has_full_gpus(analysis)) analysis.causes.verdict = Cause::kernel_rate;
  analysis.workers = worker_times(trace, run);
  analysis.outliers = find_outliers(trace, charged, classes);
  analysis.chain = ending_chain(trace, run.start);
  for (Place place = 0; place < trace.task_count(); ++place) {
    const TraceTask& task = trace.tasks[place];
    CodeletTotals& totals = analysis.codelets[{task.codelet, trace.worker_of(task).kind}];
    totals = {totals.count + 1, totals.time + seconds(task.duration()), totals.flops + task.flops,
              totals.charged + charged[place] / 1e9};
    analysis.flops += task.flops;
    if (std::ranges::any_of(trace.before(task),
                            [&](Place before) { return trace.tasks[before].end > task.start; }))
      ++analysis.out_of_order;
  }
  return analysis;
}

}  // namespace tegula::detail
