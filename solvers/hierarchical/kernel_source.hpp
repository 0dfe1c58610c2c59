#pragma once

#include "core/base/internals.hpp"
#include "solvers/hierarchical/placement.hpp"
#include "tegula/error.hpp"
#include "tegula/kernel_matrix.hpp"
#include "tiles/matrix/storage.hpp"

namespace tegula::detail {

/// What stands behind a KernelMatrix.
template <class T>
struct KernelSource {
  std::shared_ptr<Context> context;
  KernelFunction<T> kernel;
  Placement placement;
  /// Tasks share them, but must not keep the runtime alive.
  std::shared_ptr<const PlacedPoints> points;

  [[nodiscard]] const std::vector<Site>& sites() const { return points->sites; }
  [[nodiscard]] Index order() const { return std::ssize(sites()); }
  /// What leaves the matrix as it is.
  [[nodiscard]] Op symmetry() const {
    return is_complex<T> && (kernel.function || kernel.formula.kernel == Kernel::helmholtz) ? Op::transpose
                                                                                            : Op::adjoint;
  }
  /// Whether it is a covariance with nothing negative added, and so has no negative eigenvalue.
  [[nodiscard]] bool is_semidefinite() const;
  /// Throws NumericalFailure if two points give equal rows, which rounding would hide from a factor.
  void require_distinct_rows() const;
  /// The same kernel with new points after its own. Throws InvalidInput for the user's function.
  [[nodiscard]] KernelSource extended_by(std::span<const double> coordinates) const;

  /// Generates the tiles of a dense matrix, whose first column is that of this point.
  [[nodiscard]] Source tiles(Index first_column = 0) const;
};

template <class T>
void require_compressible(const KernelFunction<T>& kernel) {
  if (kernel.further)
    throw InvalidInput(
        "only points with up to 3 coordinates, or 2 on a sphere, can be compressed; take a dense method");
}

}  // namespace tegula::detail
