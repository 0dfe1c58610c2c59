#pragma once

#include <functional>
#include <optional>
#include <string>

#include "tegula/layout.hpp"
#include "tegula/ulv.hpp"

namespace tegula {

/// LDL pivots only in a sparse matrix, and ULV is for a kernel matrix. That and the three iterative methods
/// need a matrix in double precision.
enum class Method { automatic, cholesky, ldl, lu, ulv, cg, gmres, bicgstab };

/// That of the factor. A matrix in single precision has only `full`.
enum class Precision {
  /// `solve` takes mixed where that is faster. A Solver takes full.
  automatic,
  /// The matrix's own.
  full,
  /// FP32, for an answer with a backward error of at most 1e-5.
  single,
  /// FP32 or FP16, for an answer that is as accurate as with full. It gives no determinant.
  mixed
};

enum class Preconditioner { none, jacobi, block_jacobi, chebyshev };

/// What a Solver prepares for. It can still do the others, but may then have to factor again.
enum class Goal {
  solve,
  inverse,
  /// Cholesky then keeps no factor, so a long band takes little memory.
  log_determinant
};

/// Called on the caller's thread as long work begins. Any thread may then ask for the fraction that is done.
using ProgressCallback = std::function<void(const std::string& work, std::function<double()> fraction_done)>;

/// Each overrides a choice that the solver would make.
struct SolveOptions {
  /// If Cholesky is named, no other method takes over from it.
  Method method = Method::automatic;
  Precision precision = Precision::automatic;
  Arithmetic arithmetic = Arithmetic::automatic;
  /// With none, LU is tried without exchanges first.
  Pivoting pivoting = Pivoting::partial;
  /// Whether the factor is sparse. By default it is if a list has at most half of all entries, or if three
  /// quarters of a dense array are zero, or if there is an ordering.
  std::optional<bool> sparse = std::nullopt;
  std::optional<Ordering> ordering = std::nullopt;
  /// As in a Layout.
  Index tile = 0;
  Grid grid = {};
  Goal goal = Goal::solve;
  /// If true, a matrix that is singular to working precision gives a result and a warning, unless a pivot is
  /// zero.
  bool allow_singular = false;

  /// An iterative method stops at this residual, relative to b. By default that is 1e-8 for one that you
  /// name. One that stands in for a factor goes on until its answer is as good, and ULV until x has about six
  /// digits.
  std::optional<double> tolerance = std::nullopt;
  Index max_iterations = 10000;
  /// GMRES's steps between restarts.
  int restart = 30;
  Preconditioner preconditioner = Preconditioner::jacobi;
  /// If true, an iterative method starts from what x holds.
  bool guess = false;
  /// If set, a kernel matrix gets ULV however few its points are.
  std::optional<UlvOptions> ulv = std::nullopt;
  /// Whether a solve by ULV also finds the log-determinant, which takes about as long again; and the error
  /// that this may have, by default 0.1 or 1e-6 of the value, whichever is larger.
  bool with_log_determinant = false;
  std::optional<double> log_determinant_tolerance = std::nullopt;

  ProgressCallback progress = nullptr;
  /// If true, messages name the flags of the `tegula` command in place of these options.
  bool names_flags = false;
  /// If false, you vouch that a dense or band array stays as it is, and a Solver saves the passes over it
  /// that would find a change.
  bool watches_array = true;
};

/// Throws InvalidInput for options that suit no matrix on so many ranks. A solver does so too, but you can
/// know before you have one.
TEGULA_EXPORT void check_options(const SolveOptions& options, int ranks);

}  // namespace tegula
