#pragma once

// The checked solver. It chooses the method, and gives no result that it cannot vouch for.
//
// All calls wait. They use the process's Runtime, and are collective if that has several ranks. Without one
// the process works alone, and the first problem that is large enough starts a runtime for itself and later
// ones.
//
// They throw InvalidInput for an entry that is not finite, for a method that does not suit the matrix, and if
// ranks pass arrays that differ. They throw NumericalFailure if A is singular to working precision, if no
// digit of x can be vouched for, or if an iteration does not converge. x is then as it was.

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

/// Solves A x = b. x may be b.
template <Scalar T>
TEGULA_EXPORT Report solve(const Matrix<T>& a, Vectors<const std::type_identity_t<T>> b,
                           Vectors<std::type_identity_t<T>> x, const SolveOptions& options = {});
/// The same for columns that follow each other. x gets the size of b.
template <Scalar T>
TEGULA_EXPORT Report solve(const Matrix<T>& a, const std::vector<T>& b, std::vector<T>& x,
                           const SolveOptions& options = {});
/// The same for b = A times a vector of ones, which tries the matrix out. The digits are also held to that
/// answer.
template <Scalar T>
TEGULA_EXPORT Report solve_for_ones(const Matrix<T>& a, std::vector<T>& x, const SolveOptions& options = {});

/// False if a solver has no tasks for this matrix, unless a runtime is running that asks for them.
template <Scalar T>
TEGULA_EXPORT bool needs_runtime(const Matrix<T>& a, const SolveOptions& options = {});

/// Up to this order, a dense matrix may be copied and solved with on the calling thread.
TEGULA_EXPORT Index largest_small_order();

/// That of samples: A⁻¹ if A is a precision matrix, or A itself.
enum class Covariance { inverse, matrix };

/// A matrix's product with a fixed random vector, and what rounding may change in each of its entries.
struct TEGULA_EXPORT Fingerprint {
  std::vector<std::complex<double>> product;
  std::vector<double> slack;

  /// Whether a later one is of the same matrix, to rounding.
  [[nodiscard]] bool matches(const Fingerprint& later) const;
};

/// What a file that `Solver::save` wrote holds: the matrix's order and type, and the factor's precision.
struct SavedFactor {
  Index n = 0;
  bool is_complex = false;
  bool is_single = false;
  Precision precision = Precision::full;
};
/// Nothing if the file is of another kind, or is missing. Throws InvalidInput if it is truncated or newer.
TEGULA_EXPORT std::optional<SavedFactor> saved_factor_at(const std::string& path, const Job& job = Job());

/// A matrix with its checked factor. It reads a dense or band array for each check, so that must stay as it
/// is until `refactor`, `release_matrix` or the solver's end; a call that would be misled by a change throws
/// InvalidInput. It copies a sparse matrix. One thread may use it at a time.
template <Scalar T>
class TEGULA_EXPORT Solver {
 public:
  /// Analyses and factors, and checks that the factor is stable and A nonsingular. An iterative method is
  /// checked only as it solves.
  explicit Solver(const Matrix<T>& a, const SolveOptions& options = {});
  /// From a file that `save` wrote, on any hardware and number of ranks, all of which must find it. Of the
  /// options only `grid`, `allow_singular` and `progress` count. Results are checked against the saved
  /// matrix, which may stay in the file, and the factor is checked again with the first. Throws InvalidInput
  /// for a file that is truncated, damaged, newer, or of another type than T.
  static Solver load(const std::string& path, const SolveOptions& options = {});
  Solver(Solver&& other) noexcept;
  Solver& operator=(Solver&& other) noexcept;
  ~Solver();

  /// Solve op(A) x = b, as `tegula::solve` does.
  Report solve(Vectors<const T> b, Vectors<T> x, Op op = Op::none);
  Report solve(const std::vector<T>& b, std::vector<T>& x, Op op = Op::none);
  Report solve_for_ones(std::vector<T>& x);

  /// log |det A|, and det A / |det A|. If the method has not given them, these factor in full precision. ULV
  /// gives the first within the report's `log_determinant_error`.
  [[nodiscard]] double log_determinant();
  [[nodiscard]] T sign();
  /// If the factor does not show it, this makes another for the time of the call. Throws InvalidInput unless
  /// A is Hermitian, and NumericalFailure if no factor can tell.
  [[nodiscard]] Inertia inertia();

  /// Entries of A⁻¹, in host memory. After Cholesky, or any factorization in fronts, those on the factor's
  /// pattern are computed in its place, so the next solve factors again. All others take a solve for each of
  /// their columns.
  [[nodiscard]] std::vector<T> inverse_diagonal();
  /// Each rank gets those at its places, whose indices are in host memory.
  [[nodiscard]] std::vector<T> inverse_entries(const SparsePattern& places);
  /// The rows and the columns of this rank's part of the places at which A lists an entry, or is not zero.
  [[nodiscard]] std::pair<std::vector<Index>, std::vector<Index>> places();
  /// Gives every rank all of them, in runs of whole columns from the first on. If another method has to take
  /// over, it begins again.
  void inverse_columns(const std::function<void(const BlockArray<const T>& columns)>& take);

  /// Turns columns of independent standard normal numbers into samples with this covariance. x may be the
  /// noise. Throws NumericalFailure unless A has a Cholesky factor.
  void sample(Vectors<const T> noise, Vectors<T> x, Covariance covariance = Covariance::inverse);

  /// Factors and checks a matrix with these values, which are laid out as the first ones were. A sparse
  /// matrix keeps its analysis. If that fails, the solver serves again after the next `refactor`. Throws
  /// InvalidInput for a matrix that is not given by your arrays.
  void refactor(const T* values);
  /// Keeps the factor alone, and lets A go. Later answers are finite and backward stable, but are not refined
  /// and have no digits. Throws InvalidInput unless the method is direct and in full precision, and
  /// NumericalFailure unless the factor is stable.
  void release_matrix();
  /// Rank 0 writes the matrix and the factor to a file, which appears whole or not at all. Throws
  /// InvalidInput unless the method is direct and the matrix has been kept.
  void save(const std::string& path);

  /// Of a dense or band array as it was factored, unless that was small enough to be copied, or is not
  /// watched.
  [[nodiscard]] std::optional<Fingerprint> fingerprint() const;
  /// Whether an inverse may have taken the factor's place, so that the next solve takes as long as a first.
  [[nodiscard]] bool may_factor_again() const;
  /// Of the factor and the last result. Times add up from the constructor, or from `refactor`, on.
  [[nodiscard]] const Report& report() const;

 private:
  explicit Solver(std::unique_ptr<detail::ExpertSolver<T>> solver);
  [[nodiscard]] detail::ExpertSolver<T>& solver() const;

  std::unique_ptr<detail::ExpertSolver<T>> solver_;
};

}  // namespace tegula
