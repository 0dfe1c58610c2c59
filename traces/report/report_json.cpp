#include <algorithm>

#include "traces/file/trace_file.hpp"
#include "traces/report/report.hpp"

namespace tegula::detail {
namespace {

std::string key_of(std::string_view name) {
  std::string key(name);
  std::ranges::replace(key, ' ', '_');
  return key;
}

Json codelets_json(const Trace& trace, const Analysis& analysis) {
  Json list = Json::array();
  for (const auto& [key, totals] : analysis.codelets) {
    list.push_back({{"codelet", trace.names[key.first]},
                    {"kind", name_of(key.second)},
                    {"count", totals.count},
                    {"seconds", totals.time},
                    {"flops_per_second", totals.rate()},
                    {"charged_seconds", totals.charged}});
  }
  return list;
}

Json workers_json(const Trace& trace, const Analysis& analysis) {
  Json list = Json::array();
  for (std::size_t k = 0; k < trace.workers.size(); ++k) {
    const auto [busy, waiting, idle] = analysis.workers[k];
    list.push_back({{"rank", trace.workers[k].rank},
                    {"name", trace.workers[k].name},
                    {"kind", name_of(trace.workers[k].kind)},
                    {"busy", busy},
                    {"waiting_for_data", waiting},
                    {"idle", idle}});
  }
  return list;
}

Json outliers_json(const Trace& trace, const Analysis& analysis) {
  Json worst = Json::array();
  for (const Outlier& outlier :
       std::span(analysis.outliers).first(std::min(analysis.outliers.size(), outliers_shown))) {
    const TraceTask& task = trace.tasks[outlier.task];
    worst.push_back({{"codelet", trace.names[task.codelet]},
                     {"row", task.row},
                     {"column", task.column},
                     {"step", task.step},
                     {"rank", trace.worker_of(task).rank},
                     {"worker", trace.worker_of(task).name},
                     {"seconds", outlier.time},
                     {"median", outlier.median}});
  }
  return {{"count", analysis.outliers.size()}, {"worst", worst}};
}

Json chain_json(const Trace& trace, const EndingChain& chain) {
  Json codelets = Json::object();
  for (const auto& [codelet, totals] : chain.codelets)
    codelets[trace.names[codelet]] = {{"count", totals.count}, {"seconds", totals.time}};
  return {{"codelets", codelets},
          {"waiting_for",
           {{"submission", chain.submission},
            {"messages", chain.messages},
            {"worker", chain.worker},
            {"data", chain.data}}}};
}

}  // namespace

Json report_json(const Study& study, const Study* other) {
  const auto& [name, trace, analysis] = study;
  std::map<std::string, Index> counts;
  for (const auto& [key, totals] : analysis.codelets) counts[trace.names[key.first]] += totals.count;
  Json shares = Json::object();
  for (std::size_t cause = 0; cause < cause_names.size(); ++cause)
    shares[key_of(cause_names.at(cause))] = analysis.causes.shares.at(cause);
  const Json header = header_of(trace);
  Json report{{"makespan", analysis.makespan},
              {"critical_path_bound", analysis.bounds.critical_path},
              {"area_bound", analysis.bounds.area},
              {"critical_path_distance", analysis.makespan - analysis.bounds.critical_path},
              {"area_distance", analysis.makespan - analysis.bounds.area},
              {"tasks", counts},
              {"flops", analysis.flops},
              {"bound_by", trace.tasks.empty() ? Json() : Json(key_of(name_of(analysis.causes.verdict)))},
              {"verdict", verdict_of(study)},
              {"time_shares", shares},
              {"codelets", codelets_json(trace, analysis)},
              {"workers", workers_json(trace, analysis)},
              {"ending_chain", chain_json(trace, analysis.chain)},
              {"outliers", outliers_json(trace, analysis)},
              {"transfers", header["transfers"]},
              {"traffic", header["traffic"]},
              {"ranks", header["ranks"]}};
  if (other != nullptr) report["against"] = report_json(*other, nullptr);
  return report;
}

}  // namespace tegula::detail
