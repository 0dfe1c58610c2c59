#include <ctime>

#include "drivers/cli/hardware_report.hpp"
#include "drivers/cli/kernel_command.hpp"
#include "drivers/cli/kernel_flags.hpp"
#include "drivers/cli/outputs.hpp"
#include "drivers/cli/progress.hpp"
#include "drivers/cli/report.hpp"

namespace tegula::cli {
namespace {

// The time to load the libraries. The process's age would also count a script that ended in exec.
double seconds_since_launch() {
  timespec busy{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &busy);
  return static_cast<double>(busy.tv_sec) + 1e-9 * static_cast<double>(busy.tv_nsec);
}

class Laps {
 public:
  /// Since the last call, or the launch.
  double next() {
    const auto now = std::chrono::steady_clock::now();
    return std::exchange(before_, 0) + std::chrono::duration<double>(now - std::exchange(last_, now)).count();
  }

 private:
  double before_ = seconds_since_launch();
  std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
};

SolveOptions options_of(const MatrixFlags& flags, const CommonFlags& common) {
  SolveOptions options = flags.options;
  options.tile = common.tile;
  options.guess = flags.guess.has_value();
  if (flags.kernel.tunes_ulv) options.ulv = flags.kernel.ulv;
  // Only a direct method serves for an inverse, and it keeps its factor.
  if (flags.saves_factor) options.goal = options.precision == Precision::full ? Goal::inverse : Goal::solve;
  // The whole inverse is dense whatever the matrix is.
  if (options.goal == Goal::inverse && flags.entries == Entries::all) options.sparse = false;
  return options;
}

Paths outputs_of(const MatrixFlags& flags, const CommonFlags& common) {
  return {flags.output, flags.errors_output, flags.kernel.weights_output, common.trace};
}

void check_flags(const MatrixFlags& flags, const CommonFlags& common, const Job& job) {
  const SolveOptions options = options_of(flags, common);
  const bool inverts = options.goal == Goal::inverse;
  if (inverts && flags.entries == Entries::all && options.ordering > Ordering::natural)
    throw InvalidInput("--entries all needs a dense factor, which no --ordering can shorten");
  if (flags.saves_factor && options.method > Method::lu)
    throw InvalidInput("an iterative method has no factor to save");
  check_options(options, job.ranks());
  if (flags.kernel.name) check_kernel_flags(flags);
  const Paths inputs{flags.matrix, flags.rhs, flags.kernel.diagonals, flags.kernel.new_points};
  const auto is_piped = [](const std::optional<std::string>& path) {
    return file_in(path.value_or("")) == "-";
  };
  if (std::ranges::count_if(inputs, is_piped) + (is_piped(flags.guess) ? 1 : 0) > 1)
    throw InvalidInput("only one input can come from standard input");
  if (flags.output && flags.saves_factor && (*flags.output == "-" || flags.output->ends_with(".gz")))
    throw InvalidInput(*flags.output +
                       ": a factor needs a plain file, and cannot be compressed or go to standard output");
  if (flags.output && !flags.saves_factor)
    check_output_format(*flags.output, inverts && flags.entries == Entries::pattern);
  if (flags.errors_output) check_output_format(*flags.errors_output);
  if (job.rank() > 0) return;
  check_outputs(outputs_of(flags, common), inputs);
  // The answer may replace the guess.
  check_outputs({common.trace}, {flags.guess});
}

template <class T>
MatrixFile inverse_by(Solver<T>& solver, Entries entries, const Inputs& inputs, const Job& job) {
  const Index n = inputs.order;
  if (entries == Entries::all)
    return MatrixFile::collected<T>(
        n, [&](const auto& take) { solver.inverse_columns(take); }, job);
  if (entries == Entries::pattern) {
    const std::pair<std::vector<Index>, std::vector<Index>> own = solver.places();
    const SparsePattern places{SparseFormat::coordinate, n, n, own.first, own.second, 0, true};
    return MatrixFile::sparse(places, solver.inverse_entries(places), job);
  }
  const std::vector<T> diagonal = solver.inverse_diagonal();
  if (solver.report().symmetry != Op::adjoint) return MatrixFile::dense(diagonal, n, 1);
  std::vector<double> real_parts(n);
  std::ranges::transform(diagonal, real_parts.begin(), [](T entry) { return std::real(entry); });
  return MatrixFile::dense(real_parts, n, 1);
}

// A real factor solves for the two parts of a complex b.
MatrixFile solved_in_parts(Solver<double>& solver, const MatrixFile& sides, const Job& job) {
  std::vector<std::complex<double>> whole;
  std::vector<double> parts;
  job.together([&] {
    whole = sides.entries<std::complex<double>>();
    for (const auto entry : whole) parts.push_back(entry.real());
    for (const auto entry : whole) parts.push_back(entry.imag());
  });
  solver.solve(parts, parts);
  for (std::size_t k = 0; k < whole.size(); ++k) whole[k] = {parts[k], parts[whole.size() + k]};
  return MatrixFile::dense(whole, sides.rows(), sides.columns());
}

// The determinant stands without it.
template <class T>
void find_inertia_if_possible(Solver<T>& solver) {
  try {
    static_cast<void>(solver.inertia());
  } catch (const NumericalFailure&) {
  } catch (const OutOfResources&) {
  }
}

template <class T>
void fit(const Matrix<T>& a, const MatrixFile& sides, const LstsqOptions& options, const Job& job,
         CommandRun& run) {
  std::vector<T> b;
  std::vector<T> x;
  job.together([&] {
    b = sides.entries<T>();
    x.resize(a.columns * sides.columns());
  });
  const LstsqReport& report =
      run.fit.emplace(lstsq(a, {b.data(), sides.columns()}, {x.data(), sides.columns()}, options));
  run.report.stage_seconds = report.stage_seconds;
  run.report.seconds = report.stage_seconds.factor + report.stage_seconds.checks;
  run.report.warnings = report.warnings;
  run.answer = MatrixFile::dense(x, a.columns, sides.columns());
  if (options.standard_errors)
    run.standard_errors = MatrixFile::dense(report.standard_errors, a.columns, sides.columns());
}

template <class T>
void reach_goal(const MatrixFlags& flags, const SolveOptions& options, const Inputs& inputs, const Job& job,
                Runtime& runtime, CommandRun& run) {
  if (inputs.is_kernel) return solve_with_kernel<T>(flags, options, inputs, job, runtime, run);
  const Goal goal = flags.options.goal;
  std::optional<Matrix<T>> a;
  if (inputs.a) a = inputs.a->matrix<T>();
  if (flags.is_fit && a && inputs.b) {
    LstsqOptions chosen = flags.fit;
    chosen.tile = options.tile;
    chosen.progress = options.progress;
    return fit(*a, *inputs.b, chosen, job, run);
  }
  const auto prepared = [&] { return a ? Solver<T>(*a, options) : Solver<T>::load(flags.matrix, options); };
  if (goal != Goal::solve) {
    Solver<T> solver = prepared();
    if (flags.saves_factor) {
      solver.save(flags.output.value_or(""));
    } else if (goal == Goal::inverse) {
      run.answer = inverse_by(solver, flags.entries, inputs, job);
    } else {
      static_cast<void>(solver.log_determinant());
      if (solver.report().symmetry == Op::adjoint) find_inertia_if_possible(solver);
    }
    run.report = solver.report();
    return;
  }
  if constexpr (std::is_same_v<T, double>) {
    if (inputs.b && inputs.b->is_complex()) {
      Solver<T> solver = prepared();
      run.answer = solved_in_parts(solver, *inputs.b, job);
      run.report = solver.report();
      return;
    }
  }
  std::vector<T> b;
  std::vector<T> x;
  job.together([&] {
    if (inputs.b) b = inputs.b->entries<T>();
    if (inputs.guess) x = inputs.guess->entries<T>();
  });
  if (a) {
    run.report = inputs.b ? solve(*a, b, x, options) : solve_for_ones(*a, x, options);
  } else {
    run.report = inputs.b ? prepared().solve(b, x) : prepared().solve_for_ones(x);
  }
  run.answer = MatrixFile::dense(x, inputs.order, inputs.b ? inputs.b->columns() : 1);
}

CommandRun run_on_hardware(const MatrixFlags& flags, const CommonFlags& common, const Inputs& inputs,
                           const Job& job, Laps& laps) {
  CommandRun run;
  const RuntimeOptions suited = suited_to(inputs.order, common.runtime);
  Runtime runtime(suited);
  run.hardware = runtime.hardware();
  run.left_gpus_out = suited.gpus != common.runtime.gpus && !run.hardware.node.gpus.empty();
  std::optional<TraceRecorder> recorder;
  if (common.trace) recorder.emplace(runtime, *common.trace);
  const double start = laps.next();
  {
    std::optional<ProgressLine> line;
    SolveOptions options = options_of(flags, common);
    if (job.rank() == 0 && !common.quiet)
      options.progress = [&](const std::string& work, std::function<double()> done) {
        line.emplace(true, work, std::move(done));
      };
    const bool is_complex = inputs.saved ? inputs.has_complex_matrix : inputs.is_complex();
    (is_complex ? reach_goal<std::complex<double>> : reach_goal<double>)(flags, options, inputs, job, runtime,
                                                                         run);
  }
  run.report.stage_seconds.start += start;
  try {
    if (recorder) recorder->finish();
  } catch (const Error&) {
    run.trace_failure = std::current_exception();
  }
  run.usage = runtime.usage();
  return run;
}

void print_outcome(const MatrixFlags& flags, const CommonFlags& common, const Inputs& inputs,
                   const CommandRun& run) {
  if (common.json) {
    print_json(run.fit ? fit_json(inputs, run, *run.fit) : report_json(flags, inputs, run));
  } else if (!common.quiet) {
    run.fit ? print_fit(flags, inputs, run, *run.fit) : print_report(flags, inputs, run);
  }
  std::fflush(stdout);
  for (const std::string& warning : run.report.warnings)
    fmt::print(stderr, "tegula: warning: {}: {}\n", printable(flags.matrix), warning);
}

}  // namespace

void run_on_matrix(const MatrixFlags& flags, const CommonFlags& common) {
  Laps laps;
  const Job job(common.runtime);
  const bool speaks = job.rank() == 0;
  // What is wrong with the flags should not come out only after a long read.
  static_cast<void>(job.hardware());
  job.together([&] { check_flags(flags, common, job); });
  const double start = laps.next();
  const Inputs inputs = [&] {
    const ProgressLine progress(speaks && !common.quiet, "reading");
    return read_inputs(flags, common, job);
  }();
  const double reading = laps.next();
  Laps whole = laps;
  CommandRun run;
  try {
    run = run_on_hardware(flags, common, inputs, job, laps);
  } catch (const NumericalFailure& failure) {
    throw NumericalFailure(flags.matrix + ": " + failure.what());
  }
  for (const auto& [path, result] : {std::pair{flags.output, run.prediction ? run.prediction : run.answer},
                                     {flags.kernel.weights_output, run.answer},
                                     {flags.errors_output, run.standard_errors}}) {
    if (path && result) result->write(*path, job);
  }
  StageSeconds& stages = run.report.stage_seconds;
  // All that the solver has not counted came after it: the trace, the runtime's end and the output.
  stages.writing += std::max(0.0, whole.next() - stages.total());
  stages.start += start;
  stages.reading += reading;
  make_way_for(outputs_of(flags, common));
  MatrixFlags as_run = flags;
  if (inputs.saved && flags.options.goal == Goal::solve) as_run.options.precision = inputs.saved->precision;
  if (speaks) print_outcome(as_run, common, inputs, run);
  if (run.trace_failure) std::rethrow_exception(run.trace_failure);
}

}  // namespace tegula::cli
