#pragma once

// Least squares for A = G M, with a Gaussian G and a circulant M of a given condition, and b = A x.

#include "drivers/bench/case.hpp"
#include "tegula/lstsq.hpp"

namespace tegula::detail {

struct FitProblem {
  /// It has fewer columns if the rows are too few for them.
  FitProblem(Index rows, Index columns, double condition);

  Index m;
  Index n;
  /// What a stable method may leave in x.
  double tolerance;
  std::vector<double> mixing;
  std::vector<double> x;

  [[nodiscard]] double error_of(const std::vector<double>& found) const;
};

/// Times Tegula on these arrays. It leaves the error to the caller.
Measurement measure_fit(const Trial& trial, const FitProblem& problem, const double* a, const double* b,
                        double* x);

/// One with a condition of 1e4, and one named "-hard" with 1e12, for these targets.
std::vector<Case> fit_cases(const Case& like, Index columns, std::pair<double, double> targets,
                            std::vector<Measurement> (*run)(const Trial&, const FitProblem&));

}  // namespace tegula::detail
