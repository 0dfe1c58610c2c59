#include "drivers/cli/report_lines.hpp"

#include <numeric>

namespace tegula::cli {

void line(std::string_view label, const std::string& text) {
  fmt::print("{:<9} {}\n", label, printable(text));
}

std::string first_entries(const MatrixFile& x) {
  constexpr Index shown = 4;
  std::vector<std::string> entries;
  for (Index i = 0; i < std::min(x.rows(), shown); ++i) {
    const std::complex<double> value = x(i, 0);
    entries.push_back(x.is_complex() ? fmt::format("{:.6g}{:+.6g}j", value.real(), value.imag())
                                     : fmt::format("{:.6g}", value.real()));
  }
  return fmt::format("({}{}){}", fmt::join(entries, ", "), x.rows() > shown ? ", ..." : "",
                     x.columns() > 1 ? " in the first column" : "");
}

Stages stages_of(const StageSeconds& seconds) {
  const auto& [start, reading, analysis, factor, solve, checks, writing] = seconds;
  return {{"start", start}, {"reading", reading}, {"analysis", analysis}, {"factor", factor},
          {"solve", solve}, {"checks", checks},   {"writing", writing}};
}

std::string describe_stages(const Stages& stages) {
  std::vector<std::string> texts;
  for (const auto& [name, seconds] : stages)
    texts.push_back(fmt::format("{} {}", name, format_seconds(seconds)));
  return fmt::to_string(fmt::join(texts, ", "));
}

void print_hardware(const CommandRun& run) {
  line("hardware", describe_hardware(run.hardware) +
                       (run.left_gpus_out ? "; too small for a GPU to pay (--gpus 1 uses it)" : ""));
  if (run.hardware.ranks > 1 && run.hardware.node.usable_cores == 1 &&
      run.hardware.node.cores > run.hardware.ranks) {
    line("note",
         fmt::format("the launcher bound each rank to one of {} cores; mpirun --bind-to none frees the rest",
                     run.hardware.node.cores));
  }
  if (const Hardware& hardware = run.hardware; hardware.is_capped) {
    const bool caps_gpu = !hardware.gpus.empty() && hardware.gpu_cap;
    line("memory",
         fmt::format(
             "{} of the host's{} for tiles{}", format_bytes(hardware.host_bytes),
             caps_gpu ? fmt::format(" and {} of a GPU's", format_bytes(hardware.gpu_cap.value_or(0))) : "",
             hardware.scratch
                 ? fmt::format(", and {} in {}", format_bytes(hardware.scratch_bytes), *hardware.scratch)
                 : ""));
  }
  if (run.hardware.ranks > 1) {
    const auto bytes = [](Index count) { return format_bytes(static_cast<double>(count)); };
    const auto [least, most] = std::ranges::minmax(run.usage.sent_bytes);
    line("sent", fmt::format("{} in all; from {} to {} by a rank",
                             bytes(std::reduce(run.usage.sent_bytes.begin(), run.usage.sent_bytes.end())),
                             bytes(least), bytes(most)));
  }
  const Report& report = run.report;
  line("time", fmt::format("{}{}; {} tasks on cores, {} on GPUs", format_seconds(report.seconds),
                           run.fit ? "" : " at " + format_quantity(report.flops / report.seconds, "Flop/s"),
                           run.usage.cpu_tasks, run.usage.gpu_tasks));
  line("total", fmt::format("{}: {}", format_seconds(report.stage_seconds.total()),
                            describe_stages(stages_of(report.stage_seconds))));
}

Json run_json(const CommandRun& run) {
  const Report& report = run.report;
  Json json{{"seconds", report.seconds},
            {"total_seconds", report.stage_seconds.total()},
            {"tasks", {{"cpu", run.usage.cpu_tasks}, {"cuda", run.usage.gpu_tasks}}},
            {"hardware", hardware_json(run.hardware)},
            {"sent_bytes", run.usage.sent_bytes},
            {"warnings", report.warnings}};
  for (const auto& [name, seconds] : stages_of(report.stage_seconds)) json["stage_seconds"][name] = seconds;
  return json;
}

}  // namespace tegula::cli
