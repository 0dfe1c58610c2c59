#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "tegula/text.hpp"
#include "traces/report/report.hpp"

namespace tegula::detail {
namespace {

std::string percent(double part, double whole = 1) {
  return whole > 0 ? fmt::format("{:.1f}%", 100 * part / whole) : "-";
}
std::string rate(double flops, double time) {
  return flops > 0 && time > 0 ? format_quantity(flops / time, "Flop/s") : "-";
}
std::string ratio(double one, double other) {
  return one > 0 && other > 0 ? fmt::format("{:.2f}", one / other) : "-";
}

std::string name_of(const Trace& trace, const TraceWorker& worker) {
  return trace.ranks.size() > 1 ? fmt::format("rank {} {}", worker.rank, worker.name) : worker.name;
}

Table bounds_table(const Analysis& analysis) {
  Table table{"Makespan and bounds",
              {"", "time", "of makespan", "distance"},
              {{"makespan", format_seconds(analysis.makespan), "", ""}}};
  for (const auto& [name, bound] : {std::pair{"critical-path bound", analysis.bounds.critical_path},
                                    {"area bound", analysis.bounds.area}}) {
    table.rows.push_back({name, format_seconds(bound), percent(bound, analysis.makespan),
                          format_seconds(analysis.makespan - bound)});
  }
  return table;
}

Table causes_table(const Causes& causes) {
  Table table{fmt::format("Time of the {}", causes.kind == WorkerKind::cuda ? "GPU streams" : "cores"),
              {"cause", "share"},
              {}};
  for (std::size_t cause = 0; cause < cause_names.size(); ++cause) {
    table.rows.push_back({std::string(cause_names.at(cause)), percent(causes.shares.at(cause))});
  }
  return table;
}

Table workers_table(const Trace& trace, const Analysis& analysis) {
  Table table{"Workers", {"worker", "busy", "waiting for data", "idle"}, {}};
  for (std::size_t worker = 0; worker < trace.workers.size(); ++worker) {
    const auto [busy, waiting, idle] = analysis.workers[worker];
    table.rows.push_back({name_of(trace, trace.workers[worker]), format_seconds(busy),
                          format_seconds(waiting), format_seconds(idle)});
  }
  return table;
}

Table codelets_table(const Trace& trace, const Analysis& analysis) {
  std::vector<std::pair<std::pair<Place, WorkerKind>, CodeletTotals>> codelets(analysis.codelets.begin(),
                                                                               analysis.codelets.end());
  std::ranges::stable_sort(codelets, {}, [](const auto& entry) { return -entry.second.time; });
  Table table{"Codelets", {"codelet", "on", "count", "time", "each", "rate", "charged"}, {}};
  for (const auto& [key, totals] : codelets) {
    table.rows.push_back({trace.names[key.first], name_of(key.second), std::to_string(totals.count),
                          format_seconds(totals.time),
                          format_seconds(totals.time / static_cast<double>(totals.count)),
                          rate(totals.flops, totals.time), format_seconds(totals.charged)});
  }
  return table;
}

Table chain_table(const Trace& trace, const Analysis& analysis) {
  const EndingChain& chain = analysis.chain;
  Table table{"The chain that ended the run", {"", "count", "time", "of makespan"}, {}};
  const auto add = [&](const std::string& name, const std::string& count, double time) {
    table.rows.push_back({name, count, format_seconds(time), percent(time, analysis.makespan)});
  };
  for (const auto& [codelet, totals] : chain.codelets)
    add(trace.names[codelet], std::to_string(totals.count), totals.time);
  for (const auto& [what, time] : {std::pair{"submission", chain.submission},
                                   {"messages", chain.messages},
                                   {"a worker", chain.worker},
                                   {"data", chain.data}}) {
    if (time > 0) add(fmt::format("waiting for {}", what), "", time);
  }
  return table;
}

Table outliers_table(const Trace& trace, const Analysis& analysis) {
  const std::size_t count = analysis.outliers.size();
  Table table{count > outliers_shown ? fmt::format("Outliers: the worst {} of {}", outliers_shown, count)
                                     : "Outliers",
              {"task", "step", "worker", "time", "median"},
              {}};
  for (const Outlier& outlier : std::span(analysis.outliers).first(std::min(count, outliers_shown))) {
    const TraceTask& task = trace.tasks[outlier.task];
    table.rows.push_back({label_of(trace, task), std::to_string(task.step),
                          name_of(trace, trace.worker_of(task)), format_seconds(outlier.time),
                          format_seconds(outlier.median)});
  }
  return table;
}

Table transfers_table(const Trace& trace) {
  Table table{"Transfers", {"from", "to", "volume"}, {}};
  for (const auto& [rank, from, to, bytes] : trace.transfers) {
    table.rows.push_back({trace.ranks.size() > 1 ? fmt::format("rank {} {}", rank, from) : from, to,
                          format_bytes(static_cast<double>(bytes))});
  }
  std::map<int, double> sent;
  for (const TraceTraffic& traffic : trace.traffic) sent[traffic.from] += static_cast<double>(traffic.bytes);
  for (const auto& [rank, bytes] : sent)
    table.rows.push_back({fmt::format("rank {}", rank), "other ranks", format_bytes(bytes)});
  return table;
}

double bytes_in(const auto& list) {
  double bytes = 0;
  for (const auto& entry : list) bytes += static_cast<double>(entry.bytes);
  return bytes;
}

}  // namespace

std::string label_of(const Trace& trace, const TraceTask& task) {
  return fmt::format("{}({}, {})", trace.names[task.codelet], task.row, task.column);
}

std::vector<Table> tables_of(const Study& study) {
  const auto& [name, trace, analysis] = study;
  if (trace.tasks.empty()) return {};
  std::vector tables{bounds_table(analysis),          causes_table(analysis.causes),
                     codelets_table(trace, analysis), chain_table(trace, analysis),
                     workers_table(trace, analysis),  outliers_table(trace, analysis),
                     transfers_table(trace)};
  std::erase_if(tables, [](const Table& table) { return table.rows.empty(); });
  return tables;
}

Table comparison_of(const Study& study, const Study& other) {
  Table table{"Comparison", {"", study.name, other.name, "ratio"}, {}};
  const auto add = [&](const std::string& name, const auto& figure, const auto& format) {
    table.rows.push_back(
        {name, format(figure(study)), format(figure(other)), ratio(figure(study), figure(other))});
  };
  add(
      "makespan", [](const Study& run) { return run.analysis.makespan; }, format_seconds);
  add(
      "critical-path bound", [](const Study& run) { return run.analysis.bounds.critical_path; },
      format_seconds);
  add(
      "area bound", [](const Study& run) { return run.analysis.bounds.area; }, format_seconds);
  add(
      "tasks", [](const Study& run) { return static_cast<double>(run.trace.tasks.size()); },
      [](double count) { return fmt::format("{:.0f}", count); });
  add(
      "moved within ranks", [](const Study& run) { return bytes_in(run.trace.transfers); }, format_bytes);
  add(
      "sent between ranks", [](const Study& run) { return bytes_in(run.trace.traffic); }, format_bytes);
  std::map<std::string, std::map<const Study*, double>> times;
  for (const Study* run : {&study, &other}) {
    for (const auto& [key, totals] : run->analysis.codelets)
      times[fmt::format("{} on {}", run->trace.names[key.first], name_of(key.second))][run] = totals.time;
  }
  for (auto& entry : times)
    add(
        entry.first, [&](const Study& run) { return entry.second[&run]; }, format_seconds);
  const auto cause = [](const Study& run) {
    return std::string(run.trace.tasks.empty() ? "-" : name_of(run.analysis.causes.verdict));
  };
  table.rows.push_back({"bound by", cause(study), cause(other), ""});
  return table;
}

}  // namespace tegula::detail
