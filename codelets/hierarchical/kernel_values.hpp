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

/// The axes from `first` to before `end`.
struct Axes {
  int first = 0;
  int end = 0;

  [[nodiscard]] TEGULA_ANYWHERE bool has(int axis) const { return axis >= first && axis < end; }
};

/// A formula in the form that is quickest to evaluate. If it has several lengths, the points are divided by
/// them.
struct Formula {
  explicit Formula(const KernelFormula& given)
      : kernel(given.kernel),
        rate(kernel == Kernel::helmholtz ? given.wavenumber
                                         : std::sqrt(kernel == Kernel::matern32   ? 3
                                                     : kernel == Kernel::matern52 ? 5
                                                                                  : 1) /
                                               (given.lengths.empty()       ? given.length
                                                : given.lengths.size() == 1 ? given.lengths[0]
                                                                            : 1)),
        variance(given.variance) {}

  [[nodiscard]] TEGULA_ANYWHERE bool is_derivative() const { return varied.end > 0; }

  /// A pad's is of the kernel's size, as rounding mixes it with the points'.
  [[nodiscard]] TEGULA_ANYWHERE double on_diagonal(const Site& site) const {
    if (site.row < 0) return variance;
    return is_derivative() ? 0 : takes_magnitudes ? fabs(site.diagonal) : site.diagonal;
  }

  /// For a real kernel, which is passed so that a loop can fix it. `varied_square` is the part of the squared
  /// distance that lies along the varied axes.
  template <bool derivative, class Exponential>
  [[nodiscard]] TEGULA_ANYWHERE double at(Kernel which, double square, double varied_square,
                                          Exponential exponential) const {
    const double r = sqrt(square);
    if (which == Kernel::laplace) return variance / r;
    // Past this the exponential is 0, and the polynomial could overflow.
    const double z = least(rate * r, 1000.0);
    const double decay = variance * exponential(which == Kernel::gaussian ? -z * z / 2 : -z);
    if constexpr (derivative) {
      const double share = varied_square / greatest(square, 1e-300);
      if (which == Kernel::exponential) return share * z * decay;
      return share * z * z * (which == Kernel::matern52 ? (1 + z) * (1.0 / 3) * decay : decay);
    }
    if (which == Kernel::yukawa) return decay / r;
    if (which == Kernel::matern32) return (1 + z) * decay;
    return which == Kernel::matern52 ? (1 + z + z * z * (1.0 / 3)) * decay : decay;
  }

  /// For up to three axes. `waves` may be false for all but Helmholtz's.
  template <bool waves>
  [[nodiscard]] TEGULA_ANYWHERE KernelValue between(const Site& one, const Site& other) const {
    if (one.row == other.row) return {on_diagonal(one)};
    if (one.row < 0 || other.row < 0) return {};
    const Point squares{(one.x - other.x) * (one.x - other.x), (one.y - other.y) * (one.y - other.y),
                        (one.z - other.z) * (one.z - other.z)};
    const double square = squares.x + squares.y + squares.z;
    if (waves && kernel == Kernel::helmholtz) {
      const double r = sqrt(square);
      return {variance / r * cos(rate * r), variance / r * sin(rate * r)};
    }
    const auto exponential = [](double power) { return exp(power); };
    if (!is_derivative()) return {at<false>(kernel, square, 0, exponential)};
    return {at<true>(
        kernel, square,
        (varied.has(0) ? squares.x : 0) + (varied.has(1) ? squares.y : 0) + (varied.has(2) ? squares.z : 0),
        exponential)};
  }

  Kernel kernel;
  double rate;
  double variance;
  /// If there are any, it is a covariance's derivative by the logarithm of their length.
  Axes varied;
  bool takes_magnitudes = false;
};

/// The coordinates that a site has no room for, row by row.
struct FurtherAxes {
  int count = 0;
  std::vector<double> coordinates;
};

/// A column of sites.
using Sites = Block<const Site>;

inline Sites sites_at(const Site* first, Index count) {
  return {first, static_cast<int>(count), 1, static_cast<int>(count), {}};
}

/// A formula, or the user's function. A pad has no entries but its diagonal one.
template <class T>
struct KernelFunction {
  using Function = std::function<void(std::span<const Index>, std::span<const Index>, T*, Index)>;

  Formula formula;
  /// If set, it takes the formula's place. Tasks share it, as it may own much.
  std::shared_ptr<const Function> function = nullptr;
  std::shared_ptr<const FurtherAxes> further = nullptr;

  /// Whether only cores can compute its entries.
  [[nodiscard]] bool needs_host() const { return function || further; }
  [[nodiscard]] KernelFunction derivative_along(Axes axes) const {
    KernelFunction other = *this;
    other.formula.varied = axes;
    return other;
  }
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
