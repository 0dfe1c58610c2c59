#pragma once

#include "drivers/cli/hardware_report.hpp"
#include "drivers/cli/inputs.hpp"

namespace tegula::cli {

/// What a command on a matrix found, and on what.
struct CommandRun {
  /// Its stages are those of the whole command.
  Report report;
  /// x, or the entries of the inverse that were asked for.
  std::optional<MatrixFile> answer;
  /// Of a fit, for which the report has only the times and the warnings.
  std::optional<LstsqReport> fit;
  std::optional<MatrixFile> standard_errors;
  /// For a kernel: a column of means for each of b's, and perhaps then one of standard errors.
  std::optional<MatrixFile> prediction;
  std::optional<Estimate> log_likelihood;
  std::optional<LikelihoodGradient> gradient;
  Hardware hardware;
  Usage usage;
  bool left_gpus_out = false;
  /// It is thrown once the answer has been delivered.
  std::exception_ptr trace_failure;
};

void print_report(const MatrixFlags& flags, const Inputs& inputs, const CommandRun& run);
Json report_json(const MatrixFlags& flags, const Inputs& inputs, const CommandRun& run);
void print_fit(const MatrixFlags& flags, const Inputs& inputs, const CommandRun& run, const LstsqReport& fit);
Json fit_json(const Inputs& inputs, const CommandRun& run, const LstsqReport& fit);

}  // namespace tegula::cli
