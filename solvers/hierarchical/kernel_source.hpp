#pragma once

#include "codelets/hierarchical/kernel_values.hpp"
#include "core/base/internals.hpp"
#include "tegula/kernel_matrix.hpp"
#include "tiles/matrix/storage.hpp"

namespace tegula::detail {

/// What stands behind a KernelMatrix.
template <class T>
struct KernelSource {
  std::shared_ptr<Context> context;
  KernelFunction<T> kernel;
  /// In the user's order.
  std::vector<Site> sites;
};

/// What leaves the matrix as it is.
template <class T>
Op symmetry_of(const KernelMatrix<T>& a) {
  const KernelFunction<T>& kernel = Internals::storage(a)->kernel;
  return is_complex<T> && (kernel.function || kernel.formula.kernel == Kernel::helmholtz) ? Op::transpose
                                                                                          : Op::adjoint;
}

/// Throws InvalidInput for points that are not finite or, if they must be `distinct`, coincide.
std::vector<Site> checked_sites(std::span<const double> coordinates, int dimensions, bool distinct);

/// As a clause for a message, if any two points coincide.
std::optional<std::string> first_coincidence(std::vector<Site> sites);

/// Generates a dense matrix's tiles.
template <class T>
TileSource tiles_of_kernel(const KernelFunction<T>& kernel, std::shared_ptr<const std::vector<Site>> sites) {
  return [kernel, sites](Cpu& cpu, TilePosition /*tile*/, Index row, Index column, const RawBlock& block) {
    kernel.fill(cpu, sites_at(&(*sites)[row], block.rows), sites_at(&(*sites)[column], block.columns), block);
  };
}

}  // namespace tegula::detail
