#include <fmt/format.h>

#include <algorithm>

#include "tegula/text.hpp"
#include "traces/report/report.hpp"

namespace tegula::detail {
namespace {

template <class Key>
const auto& slowest(const std::map<Key, CodeletTotals>& codelets) {
  return *std::ranges::max_element(codelets, {}, [](const auto& entry) { return entry.second.time; });
}

std::string explanation(const Study& study) {
  const auto& [name, trace, analysis] = study;
  const Causes& causes = analysis.causes;
  const char* workers = causes.kind == WorkerKind::cuda ? "GPU streams" : "cores";
  const double percent = 100 * causes.shares.at(static_cast<std::size_t>(causes.verdict));
  switch (causes.verdict) {
    case Cause::kernel_rate:
      return fmt::format(
          "Bound by kernel rate: the {} ran kernels {:.0f}% of the time, most of it {}, for {} in all. Try "
          "larger tiles if that is below the hardware's rate, and otherwise more hardware.",
          workers, percent, trace.names[slowest(analysis.codelets).first.first],
          format_quantity(analysis.makespan > 0 ? analysis.flops / analysis.makespan : 0, "Flop/s"));
    case Cause::critical_path:
      return fmt::format(
          "Bound by the critical path: the {} had no ready task {:.0f}% of the time, and the chain that "
          "ended the run spent most in {}. Try {}, or several problems at once.",
          workers, percent, trace.names[slowest(analysis.chain.codelets).first],
          // A GPU's panel kernels are bound by latency, so halving their tiles need not shorten the path.
          causes.kind == WorkerKind::cuda ? "another tile size" : "smaller tiles");
    case Cause::transfers:
      return fmt::format(
          "Bound by transfers: the {} waited for tiles, or copied them, {:.0f}% of the time. Try {}, or "
          "larger tiles.",
          workers, percent,
          causes.kind == WorkerKind::cuda ? "more device memory, pinned or device arrays"
                                          : "views in place of copies, fewer ranks");
    case Cause::imbalance:
      return fmt::format(
          "Bound by imbalance: {} stood idle {:.0f}% of the time while ready tasks waited for other workers. "
          "Try another grid, smaller tiles, or the prio scheduler.",
          workers, percent);
    case Cause::submission:
      break;
  }
  return fmt::format(
      "Bound by submission: the {} lost {:.0f}% of the time to tasks that were not yet submitted or were "
      "passing through the runtime. Try larger tiles{}.",
      workers, percent, trace.fact("method") ? "" : ", or fewer waits for results in your own code");
}

}  // namespace

std::string verdict_of(const Study& study) {
  if (study.trace.tasks.empty()) return "The trace is empty: it has no tasks.";
  if (study.analysis.out_of_order == 0) return explanation(study);
  return fmt::format(
      "{} Warning: {} started before a predecessor ended, so the clocks disagree and the bounds may not "
      "hold.",
      explanation(study), format_count(study.analysis.out_of_order, "task"));
}

}  // namespace tegula::detail
