#pragma once

/// \file
/// The compressed factorization of a kernel matrix.

#include <optional>
#include <vector>

#include "tegula/iterative.hpp"
#include "tegula/kernel_matrix.hpp"

namespace tegula {

namespace detail {
template <class T>
class UlvSolver;
}  // namespace detail

/// The parameters of a ULV factorization. They change the time and the number of steps of a solve, but not
/// its accuracy.
struct UlvOptions {
  /// The most points in a leaf of the cluster tree, from 8 to 8192.
  int leaf = 256;
  /// The most points that a leaf keeps as its skeleton at first, up to 8192. With 0 it is 100 for a leaf of
  /// 256 points, and less for smaller leaves.
  int rank = 0;
  /// The factor by which the rank rises with each level of the tree, from 1 to 2.
  double growth = 1.3;
  /// How near two cells must be to keep a block of their own, from 0 to 10. They do if the squared distance
  /// of their centres is less than this times the sum of their squared radii. With 0 none do, and the matrix
  /// is HSS.
  double admissibility = 0;
};

/// The present size of a ULV factorization, and the time that it has spent so far.
struct UlvSummary {
  /// The size of one compressed form of the matrix.
  struct Form {
    /// The rank of the compression at each level of the tree, from the leaves up.
    std::vector<Index> ranks;
    /// The memory that it takes, over all MPI ranks.
    Index bytes = 0;
    /// How often it was built. It is built again when it proves too coarse.
    int builds = 0;
  };
  /// The seconds spent in each stage.
  struct Seconds {
    /// Building the cluster tree.
    double tree = 0;
    /// Choosing the cells' skeletons for the factor.
    double bases = 0;
    /// Factoring.
    double factor = 0;
    /// Building the H² matrix.
    double compression = 0;
    /// The steps of GMRES.
    double steps = 0;
    /// Computing the residual.
    double check = 0;
    /// Estimating the log-determinant.
    double log_determinant = 0;
  };

  /// The parameters in force, which a solve may have raised.
  UlvOptions options;
  /// The size of the factor.
  Form factor;
  /// The size of the H² matrix that GMRES multiplies by. The first solve builds it, as accurately as its
  /// answer needs.
  Form product;
  /// The time of each stage.
  Seconds seconds;
};

/// How Ulv::solve() went. The residual and the backward error cover all rows. The exact kernel gives them in
/// `checked_rows` of the rows, and a more accurate compression than the solve's in any others.
struct KernelConvergence : Convergence {
  /// ‖b − A x‖∞ / (‖A‖∞ ‖x‖∞ + ‖b‖∞) in the worst column, with ‖A‖∞ estimated from a sample of the rows.
  double backward_error = 0;
  /// The number of rows in which the exact kernel gave the residual.
  Index checked_rows = 0;
  /// The number of digits of x that can be trusted, counted from its largest entry. A solve that is only held
  /// to a residual gives none.
  std::optional<int> digits = std::nullopt;
};

/// A value with a bound on its error.
struct Estimate {
  /// The computed value.
  double value = 0;
  /// A bound on its distance from the true value. One from random probes is statistical: it includes five
  /// standard errors.
  double error = 0;
};

/// An approximate ULV factorization of a kernel matrix, as ulv() gives it. It preconditions GMRES on a
/// compressed product with the matrix.
template <DoubleScalar T>
class TEGULA_EXPORT Ulv {
 public:
  /// Moves from `other`, which can then only be destroyed or assigned to.
  Ulv(Ulv&& other) noexcept;
  /// Replaces this object by moving from `other`.
  Ulv& operator=(Ulv&& other) noexcept;
  ~Ulv();

  /// Overwrites `b` with A⁻¹ b, to about six digits if rounding allows them, and waits. If need be, it
  /// compresses more accurately or raises the rank, for later solves too.
  ///
  /// Throws NumericalFailure if no digit can be trusted, and InvalidInput if `b` is not finite. `b` is then
  /// as it was.
  KernelConvergence solve(TileMatrix<T>& b);
  /// Overwrites `b` with an answer whose residual meets the options' tolerance, and waits. It gives no
  /// digits, and x may be far less accurate than the residual. GMRES restarts after at most 25 steps,
  /// whatever the options say. Throws NotConverged if the tolerance is not met, and `b` is then as it was.
  KernelConvergence solve(TileMatrix<T>& b, const IterativeOptions& options);
  /// Waits, and gives log |det A| with an error of at most `tolerance`. The default is 0.1 or 1e-6 of the
  /// value, whichever is larger. It may raise the rank, and throws NumericalFailure if no rank that fits is
  /// enough.
  [[nodiscard]] Estimate log_determinant(std::optional<double> tolerance = std::nullopt);
  /// Gives the log-determinant of the approximate factor, which costs nothing. It is not checked and may be
  /// off by tens, but tends to log |det A| as the rank rises.
  [[nodiscard]] double approximate_log_determinant() const;
  /// Estimates 1 / (‖A‖₁ ‖A⁻¹‖₁) from two solves with the approximate factor, and waits.
  [[nodiscard]] double approximate_reciprocal_condition();
  /// Gives the parameters in force, the ranks, the memory and the times so far.
  [[nodiscard]] UlvSummary summary() const;

 private:
  friend struct detail::Internals;
  explicit Ulv(std::unique_ptr<detail::UlvSolver<T>> solver);
  [[nodiscard]] detail::UlvSolver<T>& solver() const;

  std::unique_ptr<detail::UlvSolver<T>> solver_;
};

/// Compresses and factors a kernel matrix, and waits. Throws NumericalFailure if it finds the matrix
/// singular.
template <DoubleScalar T>
TEGULA_EXPORT Ulv<T> ulv(const KernelMatrix<T>& a, const UlvOptions& options = {});

}  // namespace tegula
