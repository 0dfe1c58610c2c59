#include "solvers/expert/approach.hpp"

#include <fmt/format.h>

#include <atomic>

#include "core/runtime/context.hpp"

namespace tegula::detail {

void announce_work(const ProgressCallback& progress, const std::shared_ptr<Context>& context,
                   const char* work, double flops) {
  if (!progress || !context) return;
  progress(work, [context = std::weak_ptr(context), before = context->workers().executed().flops.load(),
                  share = flops / context->communicator().size()] {
    const std::shared_ptr<Context> running = context.lock();
    return running ? (running->workers().executed().flops - before) / share : 1;
  });
}

void Setting::announce(const std::shared_ptr<Context>& context, const char* work, double flops) const {
  report.flops += flops;
  announce_work(options().progress, context, work, flops);
}

IterativeOptions Setting::announce_steps(const char* work) const {
  IterativeOptions iteration = problem.iteration();
  if (!options().progress) return iteration;
  const auto fraction_done = std::make_shared<std::atomic<double>>();
  iteration.progress = [fraction_done, tolerance = iteration.tolerance](Index /*step*/, double residual) {
    *fraction_done = std::max(fraction_done->load(), std::log(residual) / std::log(tolerance));
  };
  options().progress(work, [fraction_done] { return fraction_done->load(); });
  return iteration;
}

void Setting::report_singular(const std::string& finding) const {
  const bool single = attempt.precision == Precision::single;
  if (!options().allow_singular)
    throw Unsolvable(
        single ? fmt::format("{}; that is in single precision, so try {}", finding, problem.mixed_precision())
               : fmt::format("{}; {} gives a result all the same", finding,
                             problem.spelled("--allow-singular", "the option allow_singular")));
  const std::string warning =
      fmt::format("{}{}; the results may be all wrong", finding, single ? " in single precision" : "");
  if (std::ranges::count(report.warnings, warning) == 0) report.warnings.push_back(warning);
}

template <class T>
void require_room_for_vectors(const GivenMatrix<T>& a, Index count, double other_bytes) {
  constexpr double copies = 3;
  if (a.context())
    a.context()->budget().require_room(other_bytes + copies * static_cast<double>(a.order()) *
                                                         static_cast<double>(count) * sizeof(T));
}

#define TEGULA_INSTANTIATE(T) template void require_room_for_vectors(const GivenMatrix<T>&, Index, double);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
