#pragma once

// Points, and kernels by their definitions in long double.

#include "tests/support/reference.hpp"
#include "tiles/hierarchical/cluster_tree.hpp"

namespace tegula::test {

struct Cloud {
  std::vector<double> coordinates;
  int dimensions = 0;

  [[nodiscard]] Index count() const { return std::ssize(coordinates) / dimensions; }
};

/// Random in the unit interval, square or cube.
Cloud random_cloud(Index count, int dimensions, unsigned seed);
enum class Spread { uniform, clustered, gridded };
Cloud cloud_of(Spread spread, Index count, int dimensions, unsigned seed);
/// Each has a diagonal entry of its own.
std::vector<detail::Site> sites_of(const Cloud& cloud);

Exact kernel_entry(const Cloud& cloud, const KernelFormula& formula, Index i, Index j);
Dense kernel_matrix(const Cloud& cloud, const KernelFormula& formula);
/// ‖b − A x‖₂ / ‖b‖₂ in the worst column, over every `stride`-th row.
double kernel_residual(const Cloud& cloud, const KernelFormula& formula, const Dense& x, const Dense& b,
                       Index stride = 1);

}  // namespace tegula::test
