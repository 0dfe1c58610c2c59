#pragma once

/// \file
/// The options of the checked solver.

#include <functional>
#include <optional>
#include <string>

#include "tegula/layout.hpp"
#include "tegula/ulv.hpp"

namespace tegula {

/// The methods of solve() and Solver. ULV and the three iterative methods need a matrix in double precision.
enum class Method {
  /// Cholesky if A is Hermitian with a positive diagonal, otherwise LDL if it is sparse and symmetric or
  /// Hermitian, and else LU. Another method takes over if that one fails, or if a sparse factor does not fit.
  /// A kernel matrix gets ULV if that is estimated to be faster, or if no dense factor fits.
  automatic,
  /// Cholesky, for a Hermitian positive definite matrix. No other method takes over if it fails.
  cholesky,
  /// LDL, for a Hermitian or complex symmetric matrix. It pivots only in a sparse matrix. LU takes over if it
  /// fails.
  ldl,
  /// LU, for any matrix.
  lu,
  /// A compressed factor that preconditions GMRES, for a kernel matrix.
  ulv,
  /// Conjugate gradients, for a Hermitian matrix that is positive or negative definite.
  cg,
  /// Restarted GMRES, for any matrix.
  gmres,
  /// BiCGStab, for any matrix.
  bicgstab
};

/// The precision of the factor. A matrix in single precision has only `full`.
enum class Precision {
  /// A Solver takes `full`, and solve() takes `mixed` where that is faster. That is for a dense matrix in
  /// double with up to four right-hand sides, on one rank, if A fits where the tasks run. On cores it starts
  /// at 16,384 rows. On a GPU it starts where a factor in double takes 0.12 s at the card's peak, which is
  /// about 29,000 rows on an H100. Ask for `full` if you want the determinant in the report.
  automatic,
  /// The precision of the matrix itself.
  full,
  /// FP32, for an answer with a backward error of at most 1e-5.
  single,
  /// FP32 or FP16, with refinement to an answer that is as accurate as with `full`. It gives no determinant.
  mixed
};

/// The preconditioner of an iterative method in solve() and Solver.
enum class Preconditioner {
  /// No preconditioner. Rows whose sizes differ by more than 1e4 are still scaled.
  none,
  /// The inverse of the diagonal: see tegula::jacobi().
  jacobi,
  /// The inverses of the diagonal blocks of 32 rows: see tegula::block_jacobi().
  block_jacobi,
  /// A polynomial of degree 4, for eigenvalues near the positive axis: see tegula::chebyshev().
  chebyshev
};

/// What a Solver prepares for. It can still give the other results, but may then have to factor again. Goals
/// other than `solve` need a factor in full precision.
enum class Goal {
  /// Solves with right-hand sides.
  solve,
  /// Entries of the inverse.
  inverse,
  /// The determinant alone. Cholesky then keeps no factor, so a long band takes little memory.
  log_determinant
};

/// A function that a solver calls on your thread as long work begins. `work` names the work, and any thread
/// may then call `fraction_done` to see how far it is.
using ProgressCallback = std::function<void(const std::string& work, std::function<double()> fraction_done)>;

/// The options of solve() and Solver. Each overrides a choice that the solver would make.
struct SolveOptions {
  /// The method to solve by.
  Method method = Method::automatic;
  /// The precision of the factor.
  Precision precision = Precision::automatic;
  /// The arithmetic of a Cholesky factorization's products.
  Arithmetic arithmetic = Arithmetic::automatic;
  /// With Pivoting::none, LU is first tried without row exchanges. Pivoting takes over if that fails.
  Pivoting pivoting = Pivoting::partial;
  /// Whether the factor is sparse. By default it is if a sparse matrix lists at most half of all entries, if
  /// at least three quarters of a dense array are zero, or if `ordering` is set.
  std::optional<bool> sparse = std::nullopt;
  /// The ordering of a sparse factor. By default it is Ordering::automatic.
  std::optional<Ordering> ordering = std::nullopt;
  /// The number of rows and columns in a tile, as Layout::tile. With 0, the solver chooses.
  Index tile = 0;
  /// The grid of ranks over which the tiles are distributed.
  Grid grid = {};
  /// What a Solver prepares for.
  Goal goal = Goal::solve;
  /// If true, a matrix that is singular to working precision, or that leaves x no digit to trust, gives a
  /// result and a warning. A zero pivot is still a failure.
  bool allow_singular = false;

  /// The residual ‖b − A x‖₂ / ‖b‖₂ at which an iterative method or ULV stops, from 1e-30 to less than 1. If
  /// it is set for a kernel matrix, the answer from a dense factor must meet it too.
  ///
  /// If it is unset, an iterative method that you name stops at 1e-8. One that replaces a factor that does
  /// not fit goes on until its answer is as good as a factor's, and ULV until x has about six digits.
  std::optional<double> tolerance = std::nullopt;
  /// The most steps that an iterative method or ULV takes.
  Index max_iterations = 10000;
  /// The number of GMRES steps between restarts, up to 1000.
  int restart = 30;
  /// The preconditioner of an iterative method.
  Preconditioner preconditioner = Preconditioner::jacobi;
  /// If true, an iterative method starts from what x holds.
  bool guess = false;
  /// The parameters of ULV. If they are set, a kernel matrix gets ULV however few its points are.
  std::optional<UlvOptions> ulv = std::nullopt;
  /// Whether a solve by ULV also finds the log-determinant, which takes about as long again.
  bool with_log_determinant = false;
  /// The error that ULV's log-determinant may have. The default is 0.1 or 1e-6 of the value, whichever is
  /// larger.
  std::optional<double> log_determinant_tolerance = std::nullopt;

  /// If set, it is called as long work begins.
  ProgressCallback progress = nullptr;
  /// If true, messages name the flags of the `tegula` command in place of these options.
  bool names_flags = false;
  /// If true, a Solver makes extra passes over a dense or band array, to detect that it was changed. Set it
  /// to false to save them if you know that the array stays as it is.
  bool watches_array = true;
};

/// Throws InvalidInput for options that suit no matrix on this number of ranks. A solver makes the same
/// check, but this one needs no matrix.
TEGULA_EXPORT void check_options(const SolveOptions& options, int ranks);

}  // namespace tegula
