#pragma once

#include <initializer_list>

#include "traces/report/report.hpp"

namespace tegula::test {

/// A trace made by hand, with times in milliseconds. Its workers are the cores and then the streams of one
/// GPU.
class Sketch {
 public:
  static constexpr detail::Nanoseconds millisecond = 1'000'000;

  Sketch(int cores, int streams) {
    trace_.ranks = {{{"host", "sketch"}}};
    for (int id = 0; id < cores + streams; ++id) {
      trace_.workers.push_back({0, id, id < cores ? detail::WorkerKind::cpu : detail::WorkerKind::cuda,
                                "worker " + std::to_string(id), id < cores ? "" : "card"});
    }
  }

  /// It is submitted at 0, and is ready and has its data when it starts.
  detail::TraceTask& add(const std::string& codelet, detail::Place worker, Index start, Index end,
                         const std::vector<detail::Place>& after = {}) {
    detail::TraceTask task{.codelet = names_.place_in(trace_.names, codelet),
                           .algorithm = names_.place_in(trace_.names, "sketch"),
                           .worker = worker,
                           .flops = 1e6};
    task.ready = task.fetching = task.fetched = task.start = start * millisecond;
    task.end = end * millisecond;
    task.first_predecessor = trace_.predecessors.size();
    task.predecessor_count = after.size();
    trace_.predecessors.insert(trace_.predecessors.end(), after.begin(), after.end());
    return trace_.tasks.emplace_back(task);
  }

  detail::Trace& trace() { return trace_; }
  [[nodiscard]] detail::Study study() const { return {"sketch", trace_, detail::analyse(trace_)}; }

 private:
  detail::Trace trace_;
  detail::NameIndex names_;
};

}  // namespace tegula::test
