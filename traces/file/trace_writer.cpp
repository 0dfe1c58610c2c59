#include <fmt/format.h>

#include <algorithm>

#include "core/base/anywhere.hpp"
#include "core/base/json.hpp"
#include "core/files/output_file.hpp"
#include "traces/file/trace_file.hpp"

namespace tegula::detail {
namespace {

double microseconds(Nanoseconds time) { return static_cast<double>(time) / 1e3; }

// Viewers take process 0 for the idle one.
int process_of(int rank) { return rank + 1; }

class Writer {
 public:
  Writer(const std::string& path, const Trace& trace) : file_(path), trace_(trace) {}

  void write() {
    file_.write(fmt::format("{{\"otherData\":{},\n\"traceEvents\":[", one_line(header_of(trace_))));
    write_tracks();
    write_tasks();
    for (const TraceMemory& memory : trace_.memories) {
      for (const auto& [time, bytes] : memory.bytes) {
        event(one_line({{"name", memory.name},
                        {"cat", "memory"},
                        {"ph", "C"},
                        {"pid", process_of(memory.rank)},
                        {"ts", microseconds(time)},
                        {"args", {{"bytes", static_cast<Index>(bytes)}}}}));
      }
    }
    write_queues();
    file_.write("\n]}\n");
    file_.commit();
  }

 private:
  void event(std::string_view text) {
    file_.write(std::exchange(separator_, ",\n"));
    file_.write(text);
  }

  void write_tracks() {
    for (std::size_t rank = 0; rank < trace_.ranks.size(); ++rank) {
      event(one_line({{"name", "process_name"},
                      {"ph", "M"},
                      {"pid", process_of(static_cast<int>(rank))},
                      {"args", {{"name", fmt::format("rank {}", rank)}}}}));
    }
    for (const TraceWorker& worker : trace_.workers) {
      event(one_line({{"name", "thread_name"},
                      {"ph", "M"},
                      {"pid", process_of(worker.rank)},
                      {"tid", worker.id},
                      {"args", {{"name", worker.name}}}}));
    }
  }

  void write_tasks() {
    std::vector<std::string> names;
    std::ranges::transform(trace_.names, std::back_inserter(names),
                           [](const std::string& name) { return one_line(name); });
    for (Place id = 0; id < trace_.task_count(); ++id) {
      const TraceTask& task = trace_.tasks[id];
      const TraceWorker& worker = trace_.worker_of(task);
      event(fmt::format(
          R"({{"name":{},"cat":{},"ph":"X","pid":{},"tid":{},"ts":{},"dur":{},"args":{{"id":{},"call":{},)"
          R"("step":{},"row":{},"column":{},"priority":{},"flops":{},"entries":{},"submitted":{},"ready":{},)"
          R"("fetching":{},"fetched":{},"predecessors":[{}]}}}})",
          names[task.codelet], names[task.algorithm], process_of(worker.rank), worker.id,
          microseconds(task.start), microseconds(task.duration()), id, task.call, task.step, task.row,
          task.column, task.priority, task.flops, task.entries, microseconds(task.submitted),
          microseconds(task.ready), microseconds(task.fetching), microseconds(task.fetched),
          fmt::join(trace_.before(task), ",")));
    }
  }

  // For other viewers only: ours has the tasks' own times.
  void write_queues() {
    constexpr Nanoseconds samples = 500;
    Nanoseconds last = 0;
    for (const TraceTask& task : trace_.tasks) last = std::max(last, task.end);
    const Nanoseconds stride = last / samples + 1;
    using Changes = std::vector<std::pair<Index, Index>>;
    std::vector<Changes> changes(trace_.tasks.empty() ? 0 : trace_.ranks.size(), Changes(samples + 1));
    for (const TraceTask& task : trace_.tasks) {
      const auto at = [&](Nanoseconds time) -> auto& {
        return changes[trace_.worker_of(task).rank]
                      [std::clamp<Nanoseconds>(divided_up(time, stride), 0, samples)];
      };
      ++at(task.submitted).first, --at(task.end).first;
      ++at(task.ready).second, --at(task.start).second;
    }
    for (std::size_t rank = 0; rank < changes.size(); ++rank) {
      Index submitted = 0;
      Index ready = 0;
      for (Nanoseconds sample = 0; sample <= samples; ++sample) {
        if (sample > 0 && changes[rank][sample] == Changes::value_type{}) continue;
        submitted += changes[rank][sample].first;
        ready += changes[rank][sample].second;
        event(one_line({{"name", "tasks"},
                        {"ph", "C"},
                        {"pid", process_of(static_cast<int>(rank))},
                        {"ts", microseconds(sample * stride)},
                        {"args", {{"submitted", submitted}, {"ready", ready}}}}));
      }
    }
  }

  OutputFile file_;
  const Trace& trace_;
  std::string_view separator_ = "\n";
};

}  // namespace

Json header_of(const Trace& trace) {
  Json header{{"tegula_trace", trace_format_version},
              {"ranks", Json::array()},
              {"workers", Json::array()},
              {"transfers", Json::array()},
              {"traffic", Json::array()}};
  for (const Facts& facts : trace.ranks)
    header["ranks"].push_back(Json::object_t(facts.begin(), facts.end()));
  for (const auto& [rank, id, kind, name, device] : trace.workers) {
    header["workers"].push_back(
        {{"rank", rank}, {"id", id}, {"kind", name_of(kind)}, {"name", name}, {"device", device}});
  }
  for (const auto& [rank, from, to, bytes] : trace.transfers) {
    header["transfers"].push_back({{"rank", rank}, {"from", from}, {"to", to}, {"bytes", bytes}});
  }
  for (const auto& [from, to, messages, bytes] : trace.traffic) {
    header["traffic"].push_back({{"from", from}, {"to", to}, {"messages", messages}, {"bytes", bytes}});
  }
  return header;
}

void write_trace(const std::string& path, const Trace& trace) { Writer(path, trace).write(); }

}  // namespace tegula::detail
