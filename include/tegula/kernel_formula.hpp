#pragma once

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

constexpr bool has_length(Kernel kernel) { return kernel != Kernel::laplace && kernel != Kernel::helmholtz; }

struct KernelFormula {
  Kernel kernel = Kernel::laplace;
  /// Each is read only by the kernels that have it.
  double length = 0;
  double wavenumber = 0;
  /// Added to the diagonal: a self-interaction, or a nugget.
  double diagonal = 0;
};

/// Throws InvalidInput for a parameter that the kernel has, and that is out of range.
TEGULA_EXPORT void check_formula(const KernelFormula& formula);

}  // namespace tegula
