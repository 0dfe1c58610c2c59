#pragma once

#include <vector>

#include "tegula/export.h"

namespace tegula {

/// Functions of the distance r of two points, with a length L and a wavenumber K.
enum class Kernel {
  /// 1/r, exp(−r/L)/r and exp(iKr)/r, with 0 on the diagonal.
  laplace,
  yukawa,
  helmholtz,
  /// exp(−r/L), exp(−r²/2L²), and Matérn's with ν = 3/2 and 5/2, with 1 on the diagonal.
  exponential,
  gaussian,
  matern32,
  matern52
};

constexpr bool is_covariance(Kernel kernel) { return kernel >= Kernel::exponential; }
constexpr bool has_length(Kernel kernel) { return kernel != Kernel::laplace && kernel != Kernel::helmholtz; }

struct KernelFormula {
  Kernel kernel = Kernel::laplace;
  /// Each is read only by the kernels that have it.
  double length = 0;
  double wavenumber = 0;
  /// Added to the diagonal: a self-interaction, or a nugget.
  double diagonal = 0;
  /// The kernel's factor. It does not multiply what is added to the diagonal.
  double variance = 1;
  /// For a covariance, one for each coordinate, in place of `length`. Longitude and latitude share one.
  std::vector<double> lengths = {};
  /// One for each point, which is added to the diagonal too.
  std::vector<double> diagonals = {};
  /// Whether the first two coordinates are a longitude and a latitude, in degrees. Their distances are then
  /// chords of a sphere, by default the Earth in kilometres.
  bool lon_lat = false;
  double radius = 6371;
};

/// Throws InvalidInput for a parameter that the kernel has, and that is out of range.
TEGULA_EXPORT void check_formula(const KernelFormula& formula);

}  // namespace tegula
