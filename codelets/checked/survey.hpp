#pragma once

// The codelet that finds out whether a matrix is symmetric, and how much of it is zero.

#include "codelets/blas/blas.hpp"

namespace tegula::detail {

/// Two entries count as equal within this times √|aᵢᵢ aⱼⱼ|.
inline constexpr double asymmetry_tolerance = 1e-14;

/// It is a tile of doubles. Places are on or below the diagonal, and are counted by columns from the matrix's
/// end, so that the first is the highest and 0 is none.
struct Findings {
  double zeros = 0;
  double first_unlike_adjoint = 0;
  double first_unlike_transpose = 0;

  static constexpr Index doubles = 3;
};

/// Where a tile starts in a matrix of order n.
struct Corner {
  Index row = 0;
  Index column = 0;
  Index n = 0;
};

template <class Device, class T>
struct Surveying {
  /// `roots` are those of the diagonal's magnitudes, beside `below`.
  static void compare(Device& device, Corner corner, Block<const T> below, Block<const T> above,
                      BothWays<const double*> roots, Findings* findings);
};

TEGULA_BODIES_FOR_EACH_SCALAR(Surveying)

/// Compares a tile with the one across the diagonal, or a diagonal tile with itself. All are as stored.
template <class T>
struct CompareAcross {
  static constexpr const char* name = "symmetry";
  static double flops(Corner /*corner*/, In<T> below, const std::vector<In<T>>& /*above*/,
                      In<double> /*down*/, In<double> /*across*/, InOut<double> /*findings*/) {
    return 2 * below.size();
  }

  template <class Device>
  static void run(Device& device, Corner corner, In<T> below, const std::vector<In<T>>& above,
                  In<double> down, In<double> across, InOut<double> findings) {
    Surveying<Device, T>::compare(device, corner, below, above.empty() ? below : above[0],
                                  {down.data, across.data}, reinterpret_cast<Findings*>(findings.data));
  }
};

}  // namespace tegula::detail
