#pragma once

/// \file
/// The checked solver for square systems. It chooses the method, and gives no result that has failed its
/// checks.

#include <memory>
#include <type_traits>
#include <vector>

#include "tegula/job.hpp"
#include "tegula/matrix.hpp"
#include "tegula/report.hpp"

namespace tegula {

namespace detail {
template <class T>
class ExpertSolver;
}  // namespace detail

/// Solves A x = b, checks the answer against A, and waits. `x` may be `b`.
///
/// It finds the symmetry and the structure, and chooses the method, the ordering and the precision. It
/// equilibrates, falls back to another method if one fails, refines, and estimates the condition and the
/// error. A direct method's answer has a backward error of at most 1e-14, or 1e-5 in single precision. A
/// matrix in single precision has only the direct methods.
///
/// If a Runtime is running, the call uses it, so start one to choose the cores, GPUs, memory caps or ranks.
/// On several ranks the call is collective, and all pass the same arrays unless a pattern is distributed.
/// Without a runtime the process works alone, even under `mpirun`. The first problem that needs_runtime()
/// then starts one, with GPUs for a device array or from 4096 rows on. That runtime is kept for later calls,
/// and gives way to yours once no Solver uses it.
///
/// Throws InvalidInput for an entry that is not finite, a method that does not suit the matrix, or ranks
/// whose arrays differ. Throws NumericalFailure if no digit of x can be trusted, if an iteration does not
/// converge, or if A is singular to working precision. That means an estimated condition number above 1e15,
/// or 2e6 in single precision, both as given and when scaled. After a failure `x` is as it was.
template <Scalar T>
TEGULA_EXPORT Report solve(const Matrix<T>& a, Vectors<const std::type_identity_t<T>> b,
                           Vectors<std::type_identity_t<T>> x, const SolveOptions& options = {});

/// Solves A x = b, where `b` holds whole columns, one after the other. `x` gets the size of `b`. Otherwise it
/// acts as the other overload does.
template <Scalar T>
TEGULA_EXPORT Report solve(const Matrix<T>& a, const std::vector<T>& b, std::vector<T>& x,
                           const SolveOptions& options = {});

/// Tries a matrix out: it calls solve() with b = A times a vector of ones. Report::digits then also counts
/// how far `x` is from those ones.
template <Scalar T>
TEGULA_EXPORT Report solve_for_ones(const Matrix<T>& a, std::vector<T>& x, const SolveOptions& options = {});

/// Whether a solver would start a runtime for this matrix. A dense matrix of up to largest_small_order() rows
/// needs none, and is solved on the calling thread. That does not hold if the options name a tile size, a
/// grid, an ordering, a sparse factor, a lower precision, or a method other than Cholesky or LU with
/// pivoting.
///
/// A runtime that is already running gets even such a small matrix if it has several ranks, records a trace,
/// was asked for GPUs or has a memory cap.
template <Scalar T>
TEGULA_EXPORT bool needs_runtime(const Matrix<T>& a, const SolveOptions& options = {});

/// The largest order, 512, at which a dense matrix may be copied and solved on the calling thread. See
/// needs_runtime().
TEGULA_EXPORT Index largest_small_order();

/// The covariance of the samples that Solver::sample() gives.
enum class Covariance {
  /// The covariance is A⁻¹, so A is a precision matrix.
  inverse,
  /// The covariance is A itself.
  matrix
};

/// A summary of a matrix's entries, which shows whether two solvers have the same matrix.
/// Solver::fingerprint() gives it.
struct TEGULA_EXPORT Fingerprint {
  /// The matrix's product with a fixed random vector.
  std::vector<std::complex<double>> product;
  /// How much rounding may change each entry of `product`.
  std::vector<double> slack;

  /// Whether a later fingerprint is that of the same matrix, to rounding.
  [[nodiscard]] bool matches(const Fingerprint& later) const;
};

/// What a file from Solver::save() holds. It tells which Solver type can load the file.
struct SavedFactor {
  /// The order of the matrix.
  Index n = 0;
  /// Whether the matrix is complex.
  bool is_complex = false;
  /// Whether the matrix is in single precision.
  bool is_single = false;
  /// The precision of the factor.
  Precision precision = Precision::full;
};

/// Describes a file that Solver::save() wrote. Gives nothing if the file is missing or of another kind.
/// Throws InvalidInput if it is truncated, or from a newer release.
TEGULA_EXPORT std::optional<SavedFactor> saved_factor_at(const std::string& path, const Job& job = Job());

/// A square matrix with its checked factor, for repeated solves, determinants, inverses and samples. All
/// calls wait, and use the runtime and throw as tegula::solve() does. After a solve has failed, the solver is
/// still usable. One thread may use it at a time.
///
/// A sparse matrix is copied. A dense or band array is read once if it fits where the tasks run, beside a
/// factor as large, and otherwise again for each check. So it must stay as it is until refactor(),
/// release_matrix() or the solver's end. A call that a change would mislead throws InvalidInput, unless the
/// goal is Goal::log_determinant or SolveOptions::watches_array is false.
template <Scalar T>
class TEGULA_EXPORT Solver {
 public:
  /// Analyses and factors `a`, and checks that the factor is stable and A nonsingular. An iterative method is
  /// checked only as it solves.
  explicit Solver(const Matrix<T>& a, const SolveOptions& options = {});
  /// Opens a file that save() wrote, on any hardware and number of ranks. All ranks must find the file. Of
  /// the options only `grid`, `allow_singular` and `progress` count. The solver can do everything but
  /// refactor().
  ///
  /// Results are checked against the saved matrix, which may stay in the file. The factor is checked again
  /// with the first result. Throws InvalidInput for a file that is truncated, damaged, from a newer release,
  /// or of another type than T.
  static Solver load(const std::string& path, const SolveOptions& options = {});
  /// Moves from `other`, which can then only be destroyed or assigned to.
  Solver(Solver&& other) noexcept;
  /// Replaces this object by moving from `other`.
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// Solves op(A) x = b with the factor, and checks the answer as tegula::solve() does. `x` may be `b`.
  Report solve(Vectors<const T> b, Vectors<T> x, Op op = Op::none);
  /// Solves op(A) x = b, where `b` holds whole columns, one after the other. `x` gets the size of `b`.
  Report solve(const std::vector<T>& b, std::vector<T>& x, Op op = Op::none);
  /// Solves for b = A times a vector of ones, as tegula::solve_for_ones() does.
  Report solve_for_ones(std::vector<T>& x);

  /// Gives log |det A|. If the method has not given it, this factors A in full precision. ULV gives it to
  /// within Report::log_determinant_error.
  [[nodiscard]] double log_determinant();
  /// Gives det A / |det A|. If the method has not given it, this factors A in full precision.
  [[nodiscard]] T sign();
  /// Counts the positive, negative and zero eigenvalues of a Hermitian matrix. If the factor does not show
  /// them, this makes a second factor for the time of the call. Throws InvalidInput unless A is Hermitian,
  /// and NumericalFailure if no factor can tell.
  [[nodiscard]] Inertia inertia();

  /// Gives the diagonal of A⁻¹. After Cholesky, or any sparse factorization in fronts, this is a selected
  /// inverse. That takes about twice the factorization's work and overwrites the factor, so the next solve
  /// factors again. After other methods it takes a solve for each column.
  [[nodiscard]] std::vector<T> inverse_diagonal();
  /// Gives each rank the entries of A⁻¹ at its places, whose indices must be in host memory. Entries on the
  /// factor's pattern cost what inverse_diagonal() does. Others take a solve for each of their columns.
  [[nodiscard]] std::vector<T> inverse_entries(const SparsePattern& places);
  /// Gives the row and column indices of this rank's part of A's entries: the listed ones of a sparse matrix,
  /// or else the nonzero ones. With them, inverse_entries() gives A⁻¹ on the pattern of A.
  [[nodiscard]] std::pair<std::vector<Index>, std::vector<Index>> places();
  /// Passes all of A⁻¹ to `take` on every rank, as blocks of whole columns in host memory, from the first
  /// column on. If another method has to take over, it starts again from the first column.
  void inverse_columns(const std::function<void(const BlockArray<const T>& columns)>& take);

  /// Turns columns of independent standard normal numbers into samples with the covariance A⁻¹, or A with
  /// Covariance::matrix. `x` may be `noise`. Throws NumericalFailure unless A has a Cholesky factor.
  void sample(Vectors<const T> noise, Vectors<T> x, Covariance covariance = Covariance::inverse);

  /// Factors and checks a matrix with new values, which are laid out as the first ones were. A sparse matrix
  /// is not analysed again, unless its matching of rows to columns no longer suits the values. If the call
  /// fails, the solver is usable again after the next refactor() that succeeds.
  ///
  /// Throws InvalidInput for a generated or kernel matrix, and for a solver from load().
  void refactor(const T* values);
  /// Keeps only the factor, so that you may change or free A's arrays. Later answers are finite and backward
  /// stable, but are not refined and have no Report::digits. Throws InvalidInput unless the method is direct
  /// and in full precision, and NumericalFailure unless the factor is stable.
  void release_matrix();
  /// Writes the matrix and its factor to a file, for load() or the `tegula` command. Rank 0 writes it, and it
  /// appears whole or not at all. Throws InvalidInput if the method is not direct, or after release_matrix().
  void save(const std::string& path);

  /// Gives the fingerprint of a dense or band array as it was factored. There is none if the array was small
  /// enough to be copied, if the goal is Goal::log_determinant, or if SolveOptions::watches_array is false.
  [[nodiscard]] std::optional<Fingerprint> fingerprint() const;
  /// Whether an inverse may have overwritten the factor, so that the next solve has to factor again.
  [[nodiscard]] bool may_factor_again() const;
  /// The report on the factor and the last result. Its times add up from the constructor or the last
  /// refactor().
  [[nodiscard]] const Report& report() const;

 private:
  explicit Solver(std::unique_ptr<detail::ExpertSolver<T>> solver);
  [[nodiscard]] detail::ExpertSolver<T>& solver() const;

  std::unique_ptr<detail::ExpertSolver<T>> solver_;
};

}  // namespace tegula
