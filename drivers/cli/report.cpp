#include "drivers/cli/report.hpp"

#include <fmt/format.h>

#include "drivers/cli/kernel_command.hpp"
#include "drivers/cli/report_lines.hpp"

namespace tegula::cli {
namespace {

Index answer_columns(const CommandRun& run) { return run.answer ? run.answer->columns() : 0; }

std::vector<std::string> notes_on(const MatrixFlags& flags, const Inputs& inputs, const Report& report) {
  std::vector<std::string> notes = inputs.notes;
  if (report.check_fell_back)
    notes.emplace_back(
        "mixed precision served this right-hand side, but the check of A's condition needed a factor in "
        "double");
  if (flags.tunes_iteration && !report.convergence)
    notes.emplace_back("the method is direct, so the flags of iterative methods had no effect");
  if (flags.options.precision != Precision::full && report.convergence)
    notes.emplace_back("the method is iterative, so all of it was in double precision");
  if (flags.options.method >= Method::cg &&
      (flags.options.ordering || flags.options.pivoting == Pivoting::none))
    notes.emplace_back("the method is iterative, so --ordering and --no-pivoting have no effect");
  if (report.convergence && flags.options.grid.rows > 0)
    notes.emplace_back("the method is iterative, so --grid has no effect");
  if (flags.options.arithmetic == Arithmetic::integer && report.arithmetic != Arithmetic::integer)
    notes.emplace_back(
        "the arithmetic was native: integers serve a Cholesky factor in several tiles of doubles, and need "
        "room");
  if (flags.kernel.tunes_ulv && !report.compression)
    notes.emplace_back("the factor is dense, so the flags of ULV had no effect");
  return notes;
}

std::string describe_mixed(const Refinement& outcome, const Report& report) {
  const Method method = report.method;
  const std::string factor = fmt::format(
      "a factor in FP32{}{}", report.half_updates ? " with FP16 updates" : "",
      outcome.shift > 0 ? fmt::format(", shifted by {:.1e} after a bad pivot,", outcome.shift) : "");
  const std::string steps = format_count(outcome.iterations, report.in_fronts             ? "refinement step"
                                                             : method == Method::cholesky ? "CG step"
                                                                                          : "GMRES step");
  if (outcome.fallback == Fallback::none) return fmt::format("mixed: {} and {} in double", factor, steps);
  const std::string cause =
      outcome.fallback == Fallback::bad_pivot       ? (outcome.shift > 0 ? "failed again" : "had a bad pivot")
      : outcome.fallback == Fallback::slow_progress ? "gained too little in " + steps
                                                    : "led CG to doubt that A is positive definite";
  return fmt::format("mixed fell back to double: {} {}", factor, cause);
}

void print_method(const MatrixFlags& flags, const CommandRun& run) {
  constexpr double large_flops = 1e11;
  const Report& report = run.report;
  line("method", fmt::format("{}, {}", report.method_name, report.reason));
  if (report.compression)
    return line("steps", std::to_string(report.convergence.value_or(Convergence{}).iterations));
  if (report.convergence) {
    const std::string help = flags.options.preconditioner == Preconditioner::none
                                 ? "no preconditioner"
                                 : fmt::format("the preconditioner {}",
                                               name_in(preconditioner_names, flags.options.preconditioner));
    return line("steps", fmt::format("{}, with {}", report.convergence->iterations, help));
  }
  if (report.precision == Precision::full && flags.options.precision != Precision::full)
    return line("precision",
                fmt::format("{} fell back to double", name_in(precision_names, flags.options.precision)));
  if (report.precision != Precision::full) {
    line("precision", report.mixed ? describe_mixed(*report.mixed, report)
                      : report.precision == Precision::mixed
                          ? "mixed: a factor in FP32, whose answers are refined in double"
                          : "single: plain FP32 on a scaled matrix");
    return;
  }
  if (flags.options.goal == Goal::solve && run.usage.gpu_tasks > 0 && report.factor_flops >= large_flops)
    line("note", "--precision mixed is as accurate with a factor of half the size, but gives no determinant");
}

void print_choice(const MatrixFlags& flags, const Inputs& inputs, const Report& report) {
  if (report.ordering && inputs.saved) {
    line("ordering", fmt::format("{}, as saved", name_in(ordering_names, *report.ordering)));
  } else if (report.ordering) {
    line("ordering", fmt::format("{}, {}; analysed in {}", name_in(ordering_names, *report.ordering),
                                 flags.options.ordering.value_or(Ordering::automatic) == Ordering::automatic
                                     ? "predicted to be the fastest that fits"
                                     : "as asked",
                                 format_seconds(report.analysis_seconds)));
  }
  line("factor", fmt::format("{}, in {}: {}, {}", report.ordering ? "sparse" : "dense",
                             report.in_fronts ? "fronts" : fmt::format("tiles of {}", report.tile),
                             format_bytes(report.bytes), format_quantity(report.factor_flops, "Flop")));
  if (report.arithmetic == Arithmetic::integer) line("products", "exact, in integers");
  if (report.delayed_pivots + report.replaced_pivots > 0)
    line("pivots", fmt::format("{} delayed; {} replaced, for which all results are corrected",
                               report.delayed_pivots, report.replaced_pivots));
}

void print_storage(const Report& report) {
  line("storage", fmt::format("{:.0f} entries in sliced ELL, in blocks of {}: {}; packed in {}",
                              report.entries, format_count(report.tile, "row"), format_bytes(report.bytes),
                              format_seconds(report.analysis_seconds)));
}

std::string describe_form(const UlvSummary::Form& form, const char* rebuilt) {
  return fmt::format(
      "{}; {}{}",
      form.ranks.empty() ? "no compression"
                         : fmt::format("ranks {} from the leaves up", fmt::join(form.ranks, " ")),
      format_bytes(static_cast<double>(form.bytes)),
      form.builds > 1 ? fmt::format("; {} {}", rebuilt, format_count(form.builds - 1, "time")) : "");
}

Stages ulv_stages(const UlvSummary& summary) {
  const auto& [tree, bases, factor, compression, steps, check, logdet] = summary.seconds;
  return {{"tree", tree},   {"bases", bases}, {"factor", factor}, {"compression", compression},
          {"steps", steps}, {"check", check}, {"logdet", logdet}};
}

void print_compression(const UlvSummary& summary) {
  line("factor",
       fmt::format("leaves of at most {} points, admissibility {:g}; {}", summary.options.leaf,
                   summary.options.admissibility, describe_form(summary.factor, "the rank was raised")));
  line("product", describe_form(summary.product, "the compression was tightened"));
  line("stages", describe_stages(ulv_stages(summary)));
}

Json compression_json(const UlvSummary& summary) {
  const auto form_json = [](const UlvSummary::Form& form) {
    return Json{{"ranks", form.ranks}, {"bytes", form.bytes}, {"builds", form.builds}};
  };
  const auto& [leaf, rank, growth, admissibility] = summary.options;
  Json json{{"leaf", leaf},
            {"rank", rank},
            {"growth", growth},
            {"admissibility", admissibility},
            {"factor", form_json(summary.factor)},
            {"product", form_json(summary.product)}};
  for (const auto& [name, seconds] : ulv_stages(summary)) json["stage_seconds"][name] = seconds;
  return json;
}

std::string describe_digits(int digits) {
  return fmt::format("trust {} of x, counted from its largest entry", format_count(digits, "digit"));
}

std::string describe_error(const Inputs& inputs, const Report& report) {
  if (inputs.is_kernel) {
    const bool sampled = report.compression && report.checked_rows < report.n;
    return fmt::format(
        "{:.1e} in the residual, relative to b, and {:.1e} backward, by {}", report.residual,
        report.backward_error,
        sampled ? fmt::format("a closer product in all rows, and the exact kernel in {}", report.checked_rows)
                : "the exact kernel in all rows");
  }
  if (report.convergence)
    return fmt::format(
        "{:.1e} in the residual, relative to b, {:.1e} with the rows equilibrated, and {:.1e} backward; {}",
        report.convergence->residual, report.convergence->scaled_residual, report.backward_error,
        report.digits ? describe_digits(*report.digits) : "that of x can be far larger");
  if (report.diagonal_difference)
    return fmt::format("the {} within {:.1e}, relatively, of sampled columns that were solved for",
                       report.method == Method::cholesky ? "diagonal is" : "entries are",
                       *report.diagonal_difference);
  return fmt::format("{:.1e} backward{}", report.backward_error,
                     report.refinement_steps > 0
                         ? ", after " + format_count(report.refinement_steps, "refinement step")
                         : "");
}

std::string describe_kind(const Inputs& inputs, const Report& report) {
  const bool hermitian = inputs.has_complex_matrix && report.symmetry == Op::adjoint;
  return fmt::format("{} {}", inputs.has_complex_matrix ? "complex" : "real",
                     hermitian                     ? "Hermitian"
                     : report.symmetry == Op::none ? "unsymmetric"
                                                   : "symmetric");
}

std::string describe_determinant(const Report& report) {
  if (!report.log_determinant) return "not given, as it needs a stable factor in double";
  const std::complex<double> sign = report.sign;
  return fmt::format("{:.12g}{}", *report.log_determinant,
                     sign == 1.0    ? ""
                     : sign == -1.0 ? ", of a negative determinant"
                                    : fmt::format(", of a determinant with the phase {:.6g}{:+.6g}j",
                                                  sign.real(), sign.imag()));
}

}  // namespace

void print_report(const MatrixFlags& flags, const Inputs& inputs, const CommandRun& run) {
  const Report& report = run.report;
  line("matrix", fmt::format("{0}: {1} x {1}, {2}, {3}", flags.matrix, report.n,
                             describe_kind(inputs, report), inputs.description));
  if (flags.options.goal == Goal::solve) {
    line("rhs", flags.rhs
                    ? fmt::format("{}: {}", *flags.rhs, format_count(answer_columns(run), "right-hand side"))
                    : "none given, so A times a vector of ones");
  }
  for (const std::string& note : notes_on(flags, inputs, report)) line("note", note);
  print_method(flags, run);
  report.compression   ? print_compression(*report.compression)
  : report.convergence ? print_storage(report)
                       : print_choice(flags, inputs, report);
  print_hardware(run);
  if (flags.options.goal != Goal::log_determinant) line("error", describe_error(inputs, report));
  if (report.rcond) {
    line("rcond", fmt::format("about {:.1e}{}", *report.rcond,
                              report.digits ? "; " + describe_digits(*report.digits) : ""));
  } else if (report.digits && (!report.convergence || report.compression)) {
    line("digits", describe_digits(*report.digits));
  }
  if (report.compression && report.log_determinant)
    line("logdet", fmt::format("{:.12g} ± {:.2g} for log |det A|", *report.log_determinant,
                               report.log_determinant_error));
  if (!report.log_determinant_failure.empty()) line("logdet", "not given: " + report.log_determinant_failure);
  if (!report.convergence) line("logdet", describe_determinant(report));
  if (report.inertia && report.method != Method::cholesky)
    line("inertia", fmt::format("{} positive, {} negative and {} zero eigenvalues", report.inertia->positive,
                                report.inertia->negative, report.inertia->zero));
  if (flags.saves_factor)
    line("saved",
         fmt::format("{}, which solve, inverse and logdet take in A's place", flags.output.value_or("")));
  if (!run.answer) return;
  const MatrixFile& answer = *run.answer;
  const std::optional<std::string>& output = run.prediction ? flags.kernel.weights_output : flags.output;
  line(flags.options.goal == Goal::solve    ? "x"
       : flags.entries == Entries::diagonal ? "diagonal"
                                            : "inverse",
       fmt::format(
           "{}; {}",
           answer.is_sparse() ? fmt::format("at the {} places of A", answer.listed()) : first_entries(answer),
           output           ? "written to " + *output
           : run.prediction ? "--weights FILE saves it"
                            : "-o FILE saves it"));
  print_process(flags, run);
}

Json report_json(const MatrixFlags& flags, const Inputs& inputs, const CommandRun& run) {
  const Report& report = run.report;
  Json json{{"n", report.n},
            {"method", inputs.is_kernel ? name_in(kernel_method_names, report.method)
                                        : name_in(method_names, report.method)},
            {"reason", report.reason},
            {"precision", name_in(precision_names, flags.options.precision)},
            {"sparse", report.ordering || (report.convergence && !inputs.is_kernel)},
            {"tile", report.tile},
            {"analysis_seconds", report.analysis_seconds},
            {"flops", report.flops},
            {"notes", notes_on(flags, inputs, report)}};
  json.update(run_json(run));
  if (inputs.is_kernel) {
    json.update({{"kernel", name_in(kernel_names, flags.kernel.name.value_or(Kernel{}))},
                 {"dimensions", inputs.dimensions},
                 {"residual", report.residual},
                 {"checked_rows", report.compression ? report.checked_rows : report.n},
                 {"logdet_is_approximate", report.compression.has_value()}});
    json.update(process_json(run));
    if (report.log_determinant) json["logdet_error"] = report.log_determinant_error;
    if (!report.log_determinant_failure.empty()) json["logdet_failure"] = report.log_determinant_failure;
  }
  if (report.log_determinant) json["logdet"] = *report.log_determinant;
  if (report.digits) json["digits"] = *report.digits;
  if (const std::optional<Convergence>& convergence = report.convergence) {
    json.update(report.compression
                    ? compression_json(*report.compression)
                    : Json{{"preconditioner", name_in(preconditioner_names, flags.options.preconditioner)},
                           {"matrix_bytes", static_cast<Index>(report.bytes)},
                           {"scaled_residual", convergence->scaled_residual}},
                true);
    json.update({{"right_hand_sides", answer_columns(run)},
                 {"backward_error", report.backward_error},
                 {"residual", convergence->residual},
                 {"iterations", convergence->iterations},
                 {"history", convergence->history}});
    return json;
  }
  json.update({{"arithmetic", name_in(arithmetic_names, report.arithmetic)},
               {"pivoting", report.pivoting == Pivoting::partial},
               {"ordering", name_in(ordering_names, report.ordering.value_or(Ordering::natural))},
               {"factor_bytes", static_cast<Index>(report.bytes)}});
  if (report.log_determinant) {
    const std::complex<double> sign = report.sign;
    json["sign"] = inputs.has_complex_matrix ? Json{sign.real(), sign.imag()} : Json(sign.real());
  }
  if (const std::optional<Inertia>& signs = report.inertia)
    json["inertia"] = {signs->positive, signs->negative, signs->zero};
  if (report.ordering)
    json.update({{"fronts", report.in_fronts},
                 {"delayed_pivots", report.delayed_pivots},
                 {"replaced_pivots", report.replaced_pivots}});
  if (report.rcond) json["rcond"] = *report.rcond;
  if (const std::optional<Refinement>& outcome = report.mixed) {
    json["updates"] = report.half_updates ? "fp16" : "fp32";
    json["iterations"] = outcome->iterations;
    json["shift"] = outcome->shift;
    json["fallback"] =
        outcome->fallback == Fallback::none ? Json() : Json(name_in(fallback_names, outcome->fallback));
  }
  if (report.precision == Precision::full && flags.options.precision == Precision::mixed)
    json["fallback"] = "failed check";
  if (flags.options.goal == Goal::log_determinant) return json;
  json["backward_error"] = report.backward_error;
  json["refinement_steps"] = report.refinement_steps;
  if (flags.options.goal == Goal::solve) {
    json["right_hand_sides"] = answer_columns(run);
  } else {
    json["entries"] = name_in(entries_names, flags.entries);
    if (report.diagonal_difference) json["diagonal_difference"] = *report.diagonal_difference;
  }
  return json;
}

}  // namespace tegula::cli
