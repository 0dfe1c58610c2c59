#include "core/base/internals.hpp"
#include "core/runtime/context.hpp"
#include "drivers/cli/hardware_report.hpp"
#include "drivers/cli/kernel_problem.hpp"
#include "drivers/cli/outputs.hpp"
#include "drivers/cli/progress.hpp"
#include "drivers/cli/report.hpp"
#include "solvers/iterative/iteration_checks.hpp"
#include "tegula/error.hpp"
#include "tegula/recorder.hpp"
#include "tiles/matrix/distribution.hpp"

namespace tegula::detail {
namespace {

CommandRun run_on_hardware(const Problem& problem, const Machine& machine, const MatrixFlags& flags,
                           const CommonFlags& common, bool show_progress) {
  CommandRun run;
  RuntimeOptions options = common.runtime;
  if (!is_worth_starting_gpus(problem.a.rows) && !options.gpus && !options.workers_per_gpu &&
      options.cpus != 0) {
    options.gpus = 0;
    run.left_gpus_out = !machine.gpus.empty();
  }
  Runtime runtime(options);
  std::optional<TraceRecorder> recorder;
  if (common.trace) recorder.emplace(runtime, *common.trace);
  run.solution = solve_and_check(runtime, problem, flags, common.tile, show_progress);
  try {
    if (recorder) recorder->finish();
  } catch (const Error&) {
    run.trace_failure = std::current_exception();
  }
  if (problem.kernel) require_tolerance(flags, run.solution);
  Context& context = *Internals::context(runtime);
  const TaskCounts& executed = context.workers().executed();
  run.tasks = {static_cast<double>(executed.cpu), static_cast<double>(executed.cuda)};
  context.communicator().sum(run.tasks);
  run.sent_bytes.resize(runtime.ranks());
  run.sent_bytes[runtime.rank()] = context.sent_bytes();
  context.communicator().merge(run.sent_bytes);
  run.resources = context.resources();
  run.ranks = runtime.ranks();
  return run;
}

void print_outcome(const MatrixFlags& flags, const CommonFlags& common, const Problem& problem,
                   const Machine& machine, const CommandRun& run) {
  if (common.json) {
    print_json(report_json(flags, problem, run));
  } else if (!common.quiet) {
    print_report(flags, problem, machine, run);
  }
  std::fflush(stdout);
  for (const std::string& warning : run.solution.warnings)
    fmt::print(stderr, "tegula: warning: {}: {}\n", printable(flags.matrix), warning);
}

}  // namespace

void run_on_matrix(const MatrixFlags& flags, const CommonFlags& common, const Communicator& ranks) {
  const bool speaks = ranks.rank() == 0;
  const bool show_progress = speaks && !common.quiet;
  // What is wrong with the flags should not come out only after a long read.
  const Plan plan = plan_for(common.runtime, ranks);
  ranks.together([&] {
    const bool inverts = flags.goal == Goal::inverse;
    if (inverts && flags.entries == Entries::all &&
        flags.ordering.value_or(Ordering::automatic) > Ordering::natural)
      throw InvalidInput("--entries all needs a dense factor, which no --ordering can shorten");
    if (flags.goal != Goal::solve && flags.precision != Precision::full) {
      throw InvalidInput(fmt::format("--precision {} only solves: its factor is too inexact for {}",
                                     name_in(precision_names, flags.precision),
                                     inverts ? "an inverse" : "a log-determinant"));
    }
    if (is_iterative(flags.method) && (flags.goal != Goal::solve || flags.precision != Precision::full)) {
      throw InvalidInput(fmt::format("--method {} only solves, and only in double precision",
                                     name_in(method_names, flags.method)));
    }
    if (flags.kernel.name) check_kernel_flags(flags);
    check_options(flags.iteration);
    check_grid({.grid = flags.grid}, ranks.size());
    if (flags.output) check_output_format(*flags.output, inverts && flags.entries == Entries::pattern);
    if (speaks) {
      check_outputs({flags.output, common.trace}, {flags.matrix, flags.rhs});
      // The answer may replace the guess.
      check_outputs({common.trace}, {flags.guess});
    }
  });
  const Problem problem = [&] {
    const ProgressLine progress(show_progress, "reading");
    return read_problem(flags, plan.resources, ranks);
  }();
  CommandRun run;
  try {
    run = run_on_hardware(problem, plan.machine, flags, common, show_progress);
  } catch (const NumericalFailure& failure) {
    throw NumericalFailure(flags.matrix + ": " + failure.what());
  }
  ranks.together([&] {
    if (speaks && flags.output) write_matrix(*flags.output, run.solution.answer);
  });
  if (speaks) print_outcome(flags, common, problem, plan.machine, run);
  if (run.trace_failure) std::rethrow_exception(run.trace_failure);
}

}  // namespace tegula::detail
