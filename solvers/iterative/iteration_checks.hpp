#pragma once

#include "tegula/iterative.hpp"
#include "tegula/ulv.hpp"

namespace tegula::detail {

/// Its square is far from underflow.
inline constexpr double smallest_tolerance = 1e-30;

constexpr const char* name_of(Krylov method) {
  return method == Krylov::cg ? "CG" : method == Krylov::gmres ? "GMRES" : "BiCGStab";
}

/// The one that misses the tolerance, for a message.
std::string describe_residual(const Convergence& reached, double tolerance);

/// These throw InvalidInput for an option that is out of range.
void check_options(const IterativeOptions& options);
void check_ulv_options(const UlvOptions& options);
void check_log_determinant_tolerance(std::optional<double> tolerance);

}  // namespace tegula::detail
