#include "drivers/cli/report_lines.hpp"

namespace tegula::cli {
namespace {

std::string describe_rank(const LstsqReport& fit) {
  const Index most = std::min(fit.rows, fit.columns);
  return fmt::format(
      "{}, {}; singular values up to {:.1e} count as zero{}", fit.rank,
      fit.rank == fit.columns ? "which is full"
      : fit.rank == most      ? "which is full; x has the least norm"
                              : fmt::format("of at most {}; x has the least norm", most),
      fit.threshold,
      fit.is_scaled ? fmt::format(", for {} of norm 1", fit.rows < fit.columns ? "rows" : "columns") : "");
}

}  // namespace

void print_fit(const MatrixFlags& flags, const Inputs& inputs, const CommandRun& run,
               const LstsqReport& fit) {
  const std::size_t sides = fit.residual_norms.size();
  line("matrix", fmt::format("{}: {} x {}, {}, {}", flags.matrix, fit.rows, fit.columns,
                             inputs.has_complex_matrix ? "complex" : "real", inputs.description));
  line("rhs", fmt::format("{}: {}", flags.rhs.value_or(""), format_count(sides, "right-hand side")));
  for (const std::string& note : inputs.notes) line("note", note);
  line("method", fmt::format("{}, {}", fit.method_name, fit.reason));
  print_hardware(run);
  line("rank", describe_rank(fit));
  line("residual", fmt::format("{:.6g} for |b - A x|{}", std::ranges::max(fit.residual_norms),
                               sides > 1 ? " in the worst column" : ""));
  line("error", fmt::format("at most {:.1e} backward, after {}", fit.backward_error,
                            format_count(fit.refinement_steps, "check")));
  line("condition", fmt::format("about {:.1e}; trust {} of x, counted from its norm", fit.condition,
                                format_count(fit.digits, "digit")));
  if (run.answer)
    line("x", fmt::format("{}; {}", first_entries(*run.answer),
                          flags.output ? "written to " + *flags.output : "-o FILE saves it"));
  if (run.standard_errors)
    line("std.err.", fmt::format("{}; {}", first_entries(*run.standard_errors),
                                 flags.errors_output ? "written to " + *flags.errors_output
                                                     : "--errors-output FILE saves them"));
}

Json fit_json(const Inputs& inputs, const CommandRun& run, const LstsqReport& fit) {
  Json json{{"rows", fit.rows},
            {"columns", fit.columns},
            {"right_hand_sides", fit.residual_norms.size()},
            {"method", name_in(lstsq_method_names, fit.method)},
            {"reason", fit.reason},
            {"rank", fit.rank},
            {"threshold", fit.threshold},
            {"condition", fit.condition},
            {"scaled", fit.is_scaled},
            {"residual_norm", std::ranges::max(fit.residual_norms)},
            {"residual_norms", fit.residual_norms},
            {"digits", fit.digits},
            {"backward_error", fit.backward_error},
            {"refinement_steps", fit.refinement_steps},
            {"notes", inputs.notes}};
  if (run.standard_errors) json["standard_errors"] = fit.standard_errors;
  json.update(run_json(run));
  return json;
}

}  // namespace tegula::cli
