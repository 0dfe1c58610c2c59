#include <fmt/format.h>

#include "core/machine/machine.hpp"

#include "drivers/cli/commands.hpp"
#include "drivers/cli/hardware_report.hpp"
#include "drivers/cli/outputs.hpp"
#include "drivers/cli/progress.hpp"
#include "traces/file/trace_file.hpp"
#include "traces/report/report.hpp"

namespace tegula::detail {
namespace {

Study study_of(const std::string& path, bool show_progress) {
  const ProgressLine progress(show_progress, "reading");
  Study study{path, read_trace(path, available_host_bytes()), {}};
  study.analysis = analyse(study.trace);
  return study;
}

void report(const TraceFlags& flags, const CommonFlags& common) {
  check_outputs({flags.html, flags.dot}, {flags.file, flags.against});
  const Study study = study_of(flags.file, !common.quiet);
  if (flags.dot) check_dot_size(study);
  const std::optional<Study> against =
      flags.against ? std::optional(study_of(*flags.against, !common.quiet)) : std::nullopt;
  const Study* other = against ? &*against : nullptr;
  if (flags.html) write_page(*flags.html, study, other);
  if (flags.dot) write_dot(*flags.dot, study);
  if (common.json) {
    print_json(report_json(study, other));
  } else if (!common.quiet) {
    fmt::print("{}", report_text(study, other));
  }
}

}  // namespace

void run_trace(const TraceFlags& flags, const CommonFlags& common, const Communicator& ranks) {
  ranks.together([&] {
    if (ranks.rank() == 0) report(flags, common);
  });
}

}  // namespace tegula::detail
