#pragma once

// The entries of a kernel matrix, for cores and for a GPU's threads.

#include <cmath>
#include <functional>
#include <span>

#include "core/device/cpu.hpp"
#include "tegula/kernel_formula.hpp"
#include "tiles/hierarchical/cluster_tree.hpp"

namespace tegula::detail {

TEGULA_ANYWHERE constexpr bool is_singular(Kernel kernel) { return kernel <= Kernel::helmholtz; }

struct KernelValue {
  double re = 0;
  double im = 0;
};

/// A formula in the form that is quickest to evaluate.
struct Formula {
  explicit Formula(const KernelFormula& given)
      : kernel(given.kernel),
        rate(kernel == Kernel::helmholtz ? given.wavenumber
                                         : std::sqrt(kernel == Kernel::matern32   ? 3
                                                     : kernel == Kernel::matern52 ? 5
                                                                                  : 1) /
                                               given.length),
        diagonal(given.diagonal + (is_singular(kernel) ? 0 : 1)) {}

  /// `waves` may be false for all but Helmholtz's.
  template <bool waves>
  [[nodiscard]] TEGULA_ANYWHERE KernelValue between(const Site& one, const Site& other) const {
    if (one.row == other.row) return {one.row < 0 ? 1 : diagonal};
    if (one.row < 0 || other.row < 0) return {};
    const double r = sqrt((one.x - other.x) * (one.x - other.x) + (one.y - other.y) * (one.y - other.y) +
                          (one.z - other.z) * (one.z - other.z));
    if (kernel == Kernel::laplace) return {1 / r};
    if (waves && kernel == Kernel::helmholtz) return {cos(rate * r) / r, sin(rate * r) / r};
    // Past this the exponential is 0, and the polynomial could overflow.
    const double z = least(rate * r, 1000.0);
    const double decay = exp(kernel == Kernel::gaussian ? -z * z / 2 : -z);
    if (kernel == Kernel::yukawa) return {decay / r};
    if (kernel == Kernel::matern32) return {(1 + z) * decay};
    return {kernel == Kernel::matern52 ? (1 + z + z * z * (1.0 / 3)) * decay : decay};
  }

  Kernel kernel;
  double rate;
  double diagonal;
};

/// A column of sites.
using Sites = Block<const Site>;

inline Sites sites_at(const Site* first, Index count) {
  return {first, static_cast<int>(count), 1, static_cast<int>(count), {}};
}

/// A formula, or the user's function. A pad's entry is 1 with itself, and otherwise 0.
template <class T>
struct KernelFunction {
  using Function = std::function<void(std::span<const Index>, std::span<const Index>, T*, Index)>;

  Formula formula;
  /// If set, it takes the formula's place. Tasks share it, as it may own much.
  std::shared_ptr<const Function> function = nullptr;

  /// That of the entries' magnitudes.
  [[nodiscard]] KernelFunction magnitudes() const;
  /// All three are in host memory.
  void fill(Sites rows, Sites columns, Block<T> block) const;
  /// The same for a block in any memory. It returns when that is filled.
  void fill(Cpu& cpu, Sites rows, Sites columns, const RawBlock& block) const;
};

/// The part of that which a GPU does, in a build with CUDA.
template <class T>
void fill_on_gpu(const Formula& formula, Sites rows, Sites columns, const RawBlock& block);

/// About what an exponential and a root take.
inline constexpr double flops_of_an_entry = 40;

}  // namespace tegula::detail
