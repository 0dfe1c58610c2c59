#pragma once

#include <optional>
#include <vector>

#include "tegula/iterative.hpp"
#include "tegula/kernel_matrix.hpp"

namespace tegula {

namespace detail {
template <class T>
class UlvSolver;
}  // namespace detail

/// These change the time and the steps of a solve, but not its accuracy.
struct UlvOptions {
  /// The most points in a leaf of the cluster tree.
  int leaf = 256;
  /// The most that a leaf keeps of them. 0 gives 100 for 256 points, and fewer for fewer.
  int rank = 0;
  /// The factor by which that rises with each level.
  double growth = 1.3;
  /// Two cells keep their own block while the squared distance of their centres is less than this times the
  /// sum of their squared radii. With 0 none do, and the matrix is HSS.
  double admissibility = 0;
};

/// What a factorization holds now, and the time that it has spent so far.
struct UlvSummary {
  struct Form {
    /// For each level, from the leaves up.
    std::vector<Index> ranks;
    /// Over all MPI ranks.
    Index bytes = 0;
    /// How often it was built. Each time after the first, it had been too coarse.
    int builds = 0;
  };
  struct Seconds {
    double tree = 0;
    double bases = 0;
    double factor = 0;
    double compression = 0;
    double steps = 0;
    double check = 0;
    double log_determinant = 0;
  };

  /// Those in force.
  UlvOptions options;
  Form factor;
  /// The H² matrix that GMRES multiplies by. The first solve builds it, as closely as its answer needs.
  Form product;
  Seconds seconds;
};

/// The residual and the backward error are from all rows: by the kernel itself in `checked_rows` of them, and
/// by a closer compression than the solve's in any others.
struct KernelConvergence : Convergence {
  double backward_error = 0;
  Index checked_rows = 0;
  /// Those of x that are right, counted from its largest entry. A solve that is held to a residual has none.
  std::optional<int> digits = std::nullopt;
};

/// A value, and what it is within of the true one.
struct Estimate {
  double value = 0;
  double error = 0;
};

/// An approximate ULV factorization of a kernel matrix, which preconditions GMRES.
template <DoubleScalar T>
class TEGULA_EXPORT Ulv {
 public:
  Ulv(Ulv&& other) noexcept;
  Ulv& operator=(Ulv&& other) noexcept;
  ~Ulv();

  /// Waits, and overwrites b with A⁻¹ b, to about six digits if rounding allows them. It compresses more
  /// closely or raises the rank as that needs, for later solves too. Throws NumericalFailure if it has no
  /// digit, and InvalidInput if b is not finite. b is then as it was.
  KernelConvergence solve(TileMatrix<T>& b);
  /// The same, but only until the residual meets the tolerance. Throws NotConverged if it cannot.
  KernelConvergence solve(TileMatrix<T>& b, const IterativeOptions& options);
  /// log |det A| within the tolerance: by default 0.1 or 1e-6 of the value, whichever is larger. It waits,
  /// and may raise the rank. Throws NumericalFailure if no rank that fits is enough.
  [[nodiscard]] Estimate log_determinant(std::optional<double> tolerance = std::nullopt);
  /// That of the factor, which is unchecked, and tends to log |det A| as the rank rises.
  [[nodiscard]] double approximate_log_determinant() const;
  /// An estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁) from the factor. It waits for two solves with that.
  [[nodiscard]] double approximate_reciprocal_condition();
  [[nodiscard]] UlvSummary summary() const;

 private:
  friend struct detail::Internals;
  explicit Ulv(std::unique_ptr<detail::UlvSolver<T>> solver);
  [[nodiscard]] detail::UlvSolver<T>& solver() const;

  std::unique_ptr<detail::UlvSolver<T>> solver_;
};

/// Waits for the factorization, and throws NumericalFailure if it finds the matrix singular.
template <DoubleScalar T>
TEGULA_EXPORT Ulv<T> ulv(const KernelMatrix<T>& a, const UlvOptions& options = {});

}  // namespace tegula
