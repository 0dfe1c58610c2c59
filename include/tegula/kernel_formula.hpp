#pragma once

/// \file
/// The built-in kernels and their parameters.

#include <vector>

#include "tegula/export.h"

namespace tegula {

/// The built-in functions of the distance r between two points. L is the length and K the wavenumber. The
/// first three give 0 on the diagonal. The last four are covariances, and give 1 there.
enum class Kernel {
  /// 1/r
  laplace,
  /// exp(−r/L)/r
  yukawa,
  /// exp(iKr)/r, which needs a complex matrix.
  helmholtz,
  /// exp(−r/L)
  exponential,
  /// exp(−r²/2L²)
  gaussian,
  /// Matérn's with ν = 3/2: (1 + z) exp(−z), where z = √3 r/L.
  matern32,
  /// Matérn's with ν = 5/2: (1 + z + z²/3) exp(−z), where z = √5 r/L.
  matern52
};

/// Whether the kernel is a covariance: exponential, Gaussian or Matérn.
constexpr bool is_covariance(Kernel kernel) { return kernel >= Kernel::exponential; }

/// Whether the kernel needs a length L. All but Laplace's and Helmholtz's do.
constexpr bool has_length(Kernel kernel) { return kernel != Kernel::laplace && kernel != Kernel::helmholtz; }

/// A built-in kernel with its parameters. Entry (i, j) of the matrix is `variance` times the kernel at the
/// distance of points i and j. `diagonal` and `diagonals` are then added to the diagonal.
struct KernelFormula {
  /// The function of the distance.
  Kernel kernel = Kernel::laplace;
  /// The length L. It must be positive if the kernel has one, unless `lengths` is given.
  double length = 0;
  /// The wavenumber K. It must be positive for Helmholtz's kernel, and the others ignore it.
  double wavenumber = 0;
  /// A number that is added to every diagonal entry: a self-interaction, or a nugget.
  double diagonal = 0;
  /// A positive factor of the kernel. It does not multiply what is added to the diagonal.
  double variance = 1;
  /// A length for each coordinate, in place of `length`. Only a covariance takes these. Longitude and
  /// latitude share one.
  std::vector<double> lengths = {};
  /// If not empty, a number for each point, which is added to its diagonal entry beside `diagonal`.
  std::vector<double> diagonals = {};
  /// Whether the first two coordinates are a longitude and a latitude, in degrees. Their distance is then the
  /// chord of a sphere.
  bool lon_lat = false;
  /// The radius of the sphere for `lon_lat`. The default is the Earth's, in kilometres.
  double radius = 6371;
};

/// Throws InvalidInput if a parameter that the kernel uses is out of range. Lengths, the wavenumber, the
/// variance and the radius must be from 1e-100 to 1e100, and what is added to the diagonal at most 1e100 in
/// magnitude.
TEGULA_EXPORT void check_formula(const KernelFormula& formula);

}  // namespace tegula
