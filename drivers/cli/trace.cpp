#include <fmt/format.h>

#include "drivers/cli/commands.hpp"
#include "drivers/cli/outputs.hpp"
#include "drivers/cli/progress.hpp"

namespace tegula::cli {
namespace {

TraceAnalysis analysis_of(const std::string& path, bool show_progress) {
  const ProgressLine progress(show_progress, "reading");
  return TraceAnalysis(path, available_memory());
}

void report(const TraceFlags& flags, const CommonFlags& common) {
  check_outputs({flags.html, flags.dot}, {flags.file, flags.against});
  const TraceAnalysis analysis = analysis_of(flags.file, !common.quiet);
  const std::optional<TraceAnalysis> against =
      flags.against ? std::optional(analysis_of(*flags.against, !common.quiet)) : std::nullopt;
  const TraceAnalysis* other = against ? &*against : nullptr;
  // This one can be refused, so it comes before any file is written.
  if (flags.dot) analysis.write_dot(*flags.dot);
  if (flags.html) analysis.write_page(*flags.html, other);
  make_way_for({flags.html, flags.dot});
  if (common.json) {
    fmt::print("{}\n", analysis.json(other));
  } else if (!common.quiet) {
    fmt::print("{}", analysis.text(other));
  }
}

}  // namespace

void run_trace(const TraceFlags& flags, const CommonFlags& common) {
  const Job job(common.runtime);
  job.together([&] {
    if (job.rank() == 0) report(flags, common);
  });
}

}  // namespace tegula::cli
