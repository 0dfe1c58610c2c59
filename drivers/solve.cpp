#include <fmt/format.h>

#include <array>

#include "tegula/core/context.hpp"
#include "tegula/core/error.hpp"
#include "tegula/core/internals.hpp"
#include "tegula/drivers/hardware_report.hpp"
#include "tegula/drivers/outputs.hpp"
#include "tegula/drivers/progress.hpp"
#include "tegula/drivers/solution.hpp"
#include "tegula/traces/recorder.hpp"

namespace tegula::detail {
namespace {

// Below this the cores have finished long before a GPU has started.
constexpr Index smallest_order_for_gpus = 4096;

struct Run {
  Solution solution;
  Resources resources;
  /// Tasks on cores, and on GPUs, over all ranks.
  std::array<double, 2> tasks{};
  bool left_gpus_out = false;
};

Run run_on_hardware(const Problem& problem, const Machine& machine, const CommonFlags& common,
                    bool show_progress) {
  Run run;
  RuntimeOptions options = common.runtime;
  if (problem.a.rows < smallest_order_for_gpus && !options.gpus && !options.workers_per_gpu &&
      options.cpus != 0) {
    options.gpus = 0;
    run.left_gpus_out = !machine.gpus.empty();
  }
  Runtime runtime(options);
  std::optional<TraceRecorder> recorder;
  if (common.trace) recorder.emplace(runtime, *common.trace);
  run.solution = solve_and_check(runtime, problem, common.tile, show_progress);
  if (recorder) recorder->finish();
  Context& context = *Internals::context(runtime);
  const TaskCounts& executed = context.workers().executed();
  run.tasks = {static_cast<double>(executed.cpu), static_cast<double>(executed.cuda)};
  context.communicator().sum(run.tasks);
  run.resources = context.resources();
  return run;
}

std::string first_entries(const FileMatrix& x) {
  constexpr Index shown = 4;
  std::vector<std::string> entries;
  for (Index i = 0; i < std::min(x.rows, shown); ++i) {
    const Complex value = x(i, 0);
    entries.push_back(x.complex ? fmt::format("{:.6g}{:+.6g}j", value.real(), value.imag())
                                : fmt::format("{:.6g}", value.real()));
  }
  return fmt::format("({}{})", fmt::join(entries, ", "), x.rows > shown ? ", ..." : "");
}

void print_report(const SolveFlags& flags, const Problem& problem, const Machine& machine, const Run& run,
                  int ranks) {
  const Solution& solution = run.solution;
  const auto line = [](std::string_view label, const std::string& text) {
    fmt::print("{:<9} {}\n", label, printable(text));
  };
  line("matrix", fmt::format("{0}: {1} x {1}, {2}, {3}", flags.matrix, problem.a.rows,
                             problem.a.complex ? "complex Hermitian" : "real symmetric", problem.a.format));
  line("rhs", flags.rhs
                  ? fmt::format("{}: {}", *flags.rhs, format_count(problem.b->columns, "right-hand side"))
                  : "none given, so A times a vector of ones");
  for (const std::string& note : problem.notes) line("note", note);
  line("method",
       fmt::format("Cholesky, since A is positive definite; double precision, tiles of {}", solution.tile));
  line("hardware", describe_hardware(machine, run.resources, ranks) +
                       (run.left_gpus_out ? "; too small for a GPU to pay (--gpus 1 uses it)" : ""));
  if (ranks > 1 && machine.usable_cores.size() == 1 && machine.cores > ranks) {
    line("note",
         fmt::format("the launcher bound each rank to one of {} cores; mpirun --bind-to none frees the rest",
                     machine.cores));
  }
  line("time",
       fmt::format("{} at {}; {:.0f} tasks on cores, {:.0f} on GPUs", format_seconds(solution.seconds),
                   format_quantity(solution.flops / solution.seconds, "Flop/s"), run.tasks[0], run.tasks[1]));
  line("error", fmt::format("{:.1e} backward{}", solution.backward_error,
                            solution.refinement_steps > 0
                                ? ", after " + format_count(solution.refinement_steps, "refinement step")
                                : ""));
  line("logdet", fmt::format("{:.12g}", solution.log_determinant));
  line("x", fmt::format("{}{}; {}", first_entries(solution.x),
                        solution.x.columns > 1 ? " in the first column" : "",
                        flags.output ? "written to " + *flags.output : "-o FILE saves it"));
}

Json report_json(const Problem& problem, const Run& run, int ranks) {
  const Solution& solution = run.solution;
  return {{"n", solution.x.rows},
          {"right_hand_sides", solution.x.columns},
          {"method", "cholesky"},
          {"precision", "double"},
          {"backward_error", solution.backward_error},
          {"refinement_steps", solution.refinement_steps},
          {"logdet", solution.log_determinant},
          {"seconds", solution.seconds},
          {"flops", solution.flops},
          {"tile", solution.tile},
          {"tasks", {{"cpu", static_cast<Index>(run.tasks[0])}, {"cuda", static_cast<Index>(run.tasks[1])}}},
          {"hardware", hardware_json(run.resources, ranks)},
          {"notes", problem.notes}};
}

}  // namespace

void run_solve(const SolveFlags& flags, const CommonFlags& common, const Communicator& ranks) {
  const bool speaks = ranks.rank() == 0;
  const bool show_progress = speaks && !common.quiet;
  // What is wrong with the flags should not come out only after a long read.
  const Plan plan = plan_for(common.runtime, ranks);
  Problem problem;
  ranks.together([&] {
    if (flags.output) check_output_format(*flags.output);
    if (speaks) check_outputs({flags.output, common.trace}, {flags.matrix, flags.rhs});
    const ProgressLine progress(show_progress, "reading");
    problem = read_problem(flags, {.available_bytes = plan.resources.host_bytes});
  });
  require_same_on_all_ranks(problem, ranks);
  Run run;
  try {
    run = run_on_hardware(problem, plan.machine, common, show_progress);
  } catch (const NumericalFailure& failure) {
    throw NumericalFailure(flags.matrix + ": " + failure.what());
  }
  ranks.together([&] {
    if (speaks && flags.output) write_matrix(*flags.output, run.solution.x);
  });
  if (!speaks) return;
  if (common.json) {
    print_json(report_json(problem, run, ranks.size()));
  } else if (!common.quiet) {
    print_report(flags, problem, plan.machine, run, ranks.size());
  }
}

}  // namespace tegula::detail
