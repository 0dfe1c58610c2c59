#include "drivers/cli/report.hpp"

#include <fmt/format.h>

#include <numeric>

#include "drivers/cli/hardware_report.hpp"

namespace tegula::detail {
namespace {

void line(std::string_view label, const std::string& text) {
  fmt::print("{:<9} {}\n", label, printable(text));
}

std::string first_entries(const FileMatrix& x) {
  constexpr Index shown = 4;
  std::vector<std::string> entries;
  for (Index i = 0; i < std::min(x.rows, shown); ++i) {
    const Complex value = x(i, 0);
    entries.push_back(x.complex ? fmt::format("{:.6g}{:+.6g}j", value.real(), value.imag())
                                : fmt::format("{:.6g}", value.real()));
  }
  return fmt::format("({}{}){}", fmt::join(entries, ", "), x.rows > shown ? ", ..." : "",
                     x.columns > 1 ? " in the first column" : "");
}

std::vector<std::string> notes_on(const MatrixFlags& flags, const Problem& problem,
                                  const Solution& solution) {
  std::vector<std::string> notes = problem.notes;
  if (solution.check_fell_back)
    notes.emplace_back(
        "mixed precision served this right-hand side, but the check of A's condition needed a factor in "
        "double");
  if (flags.tunes_iteration && !solution.convergence)
    notes.emplace_back("the method is direct, so the flags of iterative methods had no effect");
  if (flags.precision != Precision::full && solution.convergence)
    notes.emplace_back("the method is iterative, so all of it was in double precision");
  if (is_iterative(flags.method) && (flags.ordering || flags.pivoting == Pivoting::none))
    notes.emplace_back("the method is iterative, so --ordering and --no-pivoting have no effect");
  if (solution.convergence && flags.grid.rows > 0)
    notes.emplace_back("the method is iterative, so --grid has no effect");
  if (flags.kernel.tunes_ulv && !solution.compression)
    notes.emplace_back("the factor is dense, so the flags of ULV had no effect");
  return notes;
}

std::string describe_mixed(const Refinement& outcome, Method method, bool half_updates) {
  const std::string factor = fmt::format(
      "a factor in FP32{}{}", half_updates ? " with FP16 updates" : "",
      outcome.shift > 0 ? fmt::format(", shifted by {:.1e} after a bad pivot,", outcome.shift) : "");
  const std::string steps =
      format_count(outcome.iterations, method == Method::cholesky ? "CG step" : "GMRES step");
  if (outcome.fallback == Fallback::none) return fmt::format("mixed: {} and {} in double", factor, steps);
  const std::string cause = outcome.fallback == Fallback::bad_pivot
                                ? (method == Method::cholesky ? "failed again" : "had a bad pivot")
                            : outcome.fallback == Fallback::slow_progress
                                ? "gained too little in " + steps
                                : "led CG to doubt that A is positive definite";
  return fmt::format("mixed fell back to double: {} {}", factor, cause);
}

void print_method(const MatrixFlags& flags, const CommandRun& run) {
  constexpr double large_flops = 1e11;
  const Solution& solution = run.solution;
  line("method", fmt::format("{}, {}", name_of(solution.attempt), solution.attempt.reason));
  if (solution.compression)
    return line("steps", std::to_string(solution.convergence.value_or(Convergence{}).iterations));
  if (solution.convergence) {
    const std::string help =
        flags.preconditioner == Preconditioner::none
            ? "no preconditioner"
            : fmt::format("the preconditioner {}", name_in(preconditioner_names, flags.preconditioner));
    return line("steps", fmt::format("{}, with {}", solution.convergence->iterations, help));
  }
  if (solution.attempt.precision == Precision::full && flags.precision != Precision::full)
    return line("precision",
                fmt::format("{} fell back to double", name_in(precision_names, flags.precision)));
  if (solution.attempt.precision != Precision::full) {
    line("precision", solution.mixed
                          ? describe_mixed(*solution.mixed, solution.attempt.method, solution.half_updates)
                          : "single: plain FP32 on a scaled matrix");
    return;
  }
  if (flags.goal == Goal::solve && run.tasks[1] > 0 && solution.choice.flops >= large_flops)
    line("note",
         "--precision mixed is as accurate in half the memory, and faster for a library caller whose matrix "
         "is "
         "on the GPU");
}

void print_choice(const MatrixFlags& flags, const Choice& choice) {
  if (choice.ordering) {
    line("ordering", fmt::format("{}, {}; analysed in {}", name_in(ordering_names, *choice.ordering),
                                 flags.ordering.value_or(Ordering::automatic) == Ordering::automatic
                                     ? "predicted to be the fastest that fits"
                                     : "as asked",
                                 format_seconds(choice.analysis_seconds)));
  }
  line("factor", fmt::format("{}, in tiles of {}: {}, {}", choice.ordering ? "sparse" : "dense", choice.tile,
                             format_bytes(choice.bytes), format_quantity(choice.flops, "Flop")));
}

void print_storage(const Choice& choice) {
  line("storage", fmt::format("{:.0f} entries in sliced ELL, in blocks of {}: {}; packed in {}",
                              choice.entries, format_count(choice.tile, "row"), format_bytes(choice.bytes),
                              format_seconds(choice.analysis_seconds)));
}

std::string describe_form(const UlvSummary::Form& form, const char* rebuilt) {
  return fmt::format(
      "{}; {}{}",
      form.ranks.empty() ? "no compression"
                         : fmt::format("ranks {} from the leaves up", fmt::join(form.ranks, " ")),
      format_bytes(static_cast<double>(form.bytes)),
      form.builds > 1 ? fmt::format("; {} {}", rebuilt, format_count(form.builds - 1, "time")) : "");
}

std::vector<std::pair<const char*, double>> stages_of(const UlvSummary& summary) {
  const auto& [tree, bases, factor, compression, steps, check] = summary.seconds;
  return {{"tree", tree},   {"bases", bases}, {"factor", factor}, {"compression", compression},
          {"steps", steps}, {"check", check}};
}

void print_compression(const UlvSummary& summary) {
  line("factor",
       fmt::format("leaves of at most {} points, admissibility {:g}; {}", summary.options.leaf,
                   summary.options.admissibility, describe_form(summary.factor, "the rank was raised")));
  line("product", describe_form(summary.product, "the compression was tightened"));
  std::vector<std::string> stages;
  for (const auto& [name, seconds] : stages_of(summary))
    stages.push_back(fmt::format("{} {}", name, format_seconds(seconds)));
  line("stages", fmt::to_string(fmt::join(stages, ", ")));
}

Json compression_json(const UlvSummary& summary) {
  const auto form_json = [](const UlvSummary::Form& form) {
    return Json{{"ranks", form.ranks}, {"bytes", form.bytes}, {"builds", form.builds}};
  };
  const auto& [leaf, rank, growth, admissibility] = summary.options;
  Json report{{"leaf", leaf},
              {"rank", rank},
              {"growth", growth},
              {"admissibility", admissibility},
              {"factor", form_json(summary.factor)},
              {"product", form_json(summary.product)}};
  for (const auto& [name, seconds] : stages_of(summary)) report["stage_seconds"][name] = seconds;
  return report;
}

void print_hardware(const Machine& machine, const CommandRun& run) {
  line("hardware", describe_hardware(machine, run.resources, run.ranks) +
                       (run.left_gpus_out ? "; too small for a GPU to pay (--gpus 1 uses it)" : ""));
  if (run.ranks > 1 && machine.usable_cores.size() == 1 && machine.cores > run.ranks) {
    line("note",
         fmt::format("the launcher bound each rank to one of {} cores; mpirun --bind-to none frees the rest",
                     machine.cores));
  }
  if (const Resources& resources = run.resources; resources.capped) {
    const bool caps_gpu = !resources.gpus.empty() && std::isfinite(resources.gpu_cap);
    line("memory",
         fmt::format("{} of the host's{} for tiles{}", format_bytes(resources.host_bytes),
                     caps_gpu ? fmt::format(" and {} of a GPU's", format_bytes(resources.gpu_cap)) : "",
                     resources.scratch ? fmt::format(", and {} in {}", format_bytes(resources.scratch_bytes),
                                                     *resources.scratch)
                                       : ""));
  }
  if (run.ranks > 1) {
    const auto bytes = [](Index count) { return format_bytes(static_cast<double>(count)); };
    const auto [least, most] = std::ranges::minmax(run.sent_bytes);
    line("sent", fmt::format("{} in all; from {} to {} by a rank",
                             bytes(std::reduce(run.sent_bytes.begin(), run.sent_bytes.end())), bytes(least),
                             bytes(most)));
  }
  const Solution& solution = run.solution;
  line("time",
       fmt::format("{} at {}; {:.0f} tasks on cores, {:.0f} on GPUs", format_seconds(solution.seconds),
                   format_quantity(solution.flops / solution.seconds, "Flop/s"), run.tasks[0], run.tasks[1]));
}

std::string describe_digits(int digits) {
  return fmt::format("trust {} of x, counted from its largest entry", format_count(digits, "digit"));
}

std::string describe_error(const Problem& problem, const Solution& solution) {
  if (problem.kernel) {
    const bool sampled = solution.compression && solution.checked_rows < problem.a.rows;
    return fmt::format(
        "{:.1e} in the residual, relative to b, and {:.1e} backward, by the exact kernel in {}",
        solution.residual, solution.backward_error,
        sampled ? fmt::format("{} sampled rows", solution.checked_rows) : "all rows");
  }
  if (solution.convergence)
    return fmt::format(
        "{:.1e} in the residual, relative to b, {:.1e} with the rows equilibrated, and {:.1e} backward; {}",
        solution.convergence->residual, solution.convergence->scaled_residual, solution.backward_error,
        solution.digits ? describe_digits(*solution.digits) : "that of x can be far larger");
  if (solution.diagonal_difference)
    return fmt::format("the diagonal is within {:.1e}, relatively, of sampled columns that were solved for",
                       *solution.diagonal_difference);
  return fmt::format("{:.1e} backward{}", solution.backward_error,
                     solution.refinement_steps > 0
                         ? ", after " + format_count(solution.refinement_steps, "refinement step")
                         : "");
}

std::string describe_kind(const Problem& problem) {
  const bool hermitian = problem.a.complex && problem.symmetry == Op::adjoint;
  return fmt::format("{} {}", problem.a.complex ? "complex" : "real",
                     hermitian                      ? "Hermitian"
                     : problem.symmetry == Op::none ? "unsymmetric"
                                                    : "symmetric");
}

std::string describe_determinant(const std::optional<Determinant>& determinant) {
  if (!determinant) return "not given, as it needs a stable factor in double";
  const Complex sign = determinant->sign;
  return fmt::format("{:.12g}{}", determinant->logarithm,
                     sign == 1.0    ? ""
                     : sign == -1.0 ? ", of a negative determinant"
                                    : fmt::format(", of a determinant with the phase {:.6g}{:+.6g}j",
                                                  sign.real(), sign.imag()));
}

}  // namespace

void print_report(const MatrixFlags& flags, const Problem& problem, const Machine& machine,
                  const CommandRun& run) {
  const Solution& solution = run.solution;
  line("matrix", fmt::format("{0}: {1} x {1}, {2}, {3}", flags.matrix, problem.a.rows, describe_kind(problem),
                             problem.a.format));
  if (flags.goal == Goal::solve) {
    line("rhs", flags.rhs
                    ? fmt::format("{}: {}", *flags.rhs, format_count(problem.b->columns, "right-hand side"))
                    : "none given, so A times a vector of ones");
  }
  for (const std::string& note : notes_on(flags, problem, solution)) line("note", note);
  print_method(flags, run);
  solution.compression   ? print_compression(*solution.compression)
  : solution.convergence ? print_storage(solution.choice)
                         : print_choice(flags, solution.choice);
  print_hardware(machine, run);
  if (flags.goal != Goal::log_determinant) line("error", describe_error(problem, solution));
  if (solution.rcond) {
    line("rcond", fmt::format("about {:.1e}{}", *solution.rcond,
                              solution.digits ? "; " + describe_digits(*solution.digits) : ""));
  } else if (solution.digits && !solution.convergence) {
    line("digits", describe_digits(*solution.digits));
  }
  if (solution.compression && solution.determinant)
    line("logdet", fmt::format("approximately {:.7g} for log |det A|, by the compressed factor",
                               solution.determinant->logarithm));
  if (!solution.convergence) line("logdet", describe_determinant(solution.determinant));
  if (flags.goal == Goal::log_determinant) return;
  const FileMatrix& answer = solution.answer;
  line(flags.goal == Goal::solve            ? "x"
       : flags.entries == Entries::diagonal ? "diagonal"
                                            : "inverse",
       fmt::format(
           "{}; {}",
           answer.sparse ? fmt::format("at the {} places of A", answer.listed()) : first_entries(answer),
           flags.output ? "written to " + *flags.output : "-o FILE saves it"));
}

Json report_json(const MatrixFlags& flags, const Problem& problem, const CommandRun& run) {
  const Solution& solution = run.solution;
  const Choice& choice = solution.choice;
  Json report{
      {"n", problem.a.rows},
      {"method", problem.kernel ? name_in(kernel_method_names, solution.attempt.method)
                                : name_in(method_names, solution.attempt.method)},
      {"reason", solution.attempt.reason},
      {"precision", name_in(precision_names, flags.precision)},
      {"sparse", choice.ordering || (solution.convergence && !problem.kernel)},
      {"tile", choice.tile},
      {"analysis_seconds", choice.analysis_seconds},
      {"seconds", solution.seconds},
      {"flops", solution.flops},
      {"tasks", {{"cpu", static_cast<Index>(run.tasks[0])}, {"cuda", static_cast<Index>(run.tasks[1])}}},
      {"hardware", hardware_json(run.resources, run.ranks)},
      {"sent_bytes", run.sent_bytes},
      {"notes", notes_on(flags, problem, solution)},
      {"warnings", solution.warnings}};
  if (problem.kernel) {
    report.update({{"kernel", name_in(kernel_names, problem.kernel->formula.kernel)},
                   {"dimensions", problem.kernel->dimensions},
                   {"residual", solution.residual},
                   {"checked_rows", solution.compression ? solution.checked_rows : problem.a.rows},
                   {"logdet_is_approximate", solution.compression.has_value()}});
  }
  if (const std::optional<Determinant>& determinant = solution.determinant)
    report["logdet"] = determinant->logarithm;
  if (solution.digits) report["digits"] = *solution.digits;
  if (const std::optional<Convergence>& convergence = solution.convergence) {
    report.update(solution.compression
                      ? compression_json(*solution.compression)
                      : Json{{"preconditioner", name_in(preconditioner_names, flags.preconditioner)},
                             {"matrix_bytes", static_cast<Index>(choice.bytes)},
                             {"scaled_residual", convergence->scaled_residual}});
    report.update({{"right_hand_sides", solution.answer.columns},
                   {"backward_error", solution.backward_error},
                   {"residual", convergence->residual},
                   {"iterations", convergence->iterations},
                   {"history", convergence->history}});
    return report;
  }
  report.update({{"pivoting", solution.attempt.pivoting == Pivoting::partial},
                 {"ordering", name_in(ordering_names, choice.ordering.value_or(Ordering::natural))},
                 {"factor_bytes", static_cast<Index>(choice.bytes)}});
  if (const std::optional<Determinant>& determinant = solution.determinant) {
    const Complex sign = determinant->sign;
    report["sign"] = problem.a.complex ? Json{sign.real(), sign.imag()} : Json(sign.real());
  }
  if (solution.rcond) report["rcond"] = *solution.rcond;
  if (const std::optional<Refinement>& outcome = solution.mixed) {
    report["updates"] = solution.half_updates ? "fp16" : "fp32";
    report["iterations"] = outcome->iterations;
    report["shift"] = outcome->shift;
    report["fallback"] =
        outcome->fallback == Fallback::none ? Json() : Json(name_in(fallback_names, outcome->fallback));
  }
  if (solution.attempt.precision == Precision::full && flags.precision == Precision::mixed)
    report["fallback"] = "failed check";
  if (flags.goal == Goal::log_determinant) return report;
  report["backward_error"] = solution.backward_error;
  report["refinement_steps"] = solution.refinement_steps;
  if (flags.goal == Goal::solve) {
    report["right_hand_sides"] = solution.answer.columns;
  } else {
    report["entries"] = name_in(entries_names, flags.entries);
    if (solution.diagonal_difference) report["diagonal_difference"] = *solution.diagonal_difference;
  }
  return report;
}

}  // namespace tegula::detail
