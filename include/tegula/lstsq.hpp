#pragma once

/// \file
/// Checked least squares and QR, for a dense, generated or sparse matrix of any shape.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "tegula/solver.hpp"

namespace tegula {

namespace detail {
template <class T>
class KeptQr;
}  // namespace detail

/// The methods of lstsq(). The dense ones go from the fastest to the most robust. The condition numbers here
/// are for double precision, with scaled columns.
enum class LstsqMethod {
  /// Chosen from the matrix's shape, sparsity and condition.
  automatic,
  /// The normal equations, up to a condition number of about 1e5.
  normal_equations,
  /// Shifted CholeskyQR, up to a condition number of about 2e13.
  cholesky_qr,
  /// Householder's QR, for any condition number and rank.
  householder,
  /// Sparse LDL of the augmented system, for a sparse matrix of full rank, up to a condition number of about
  /// 1e11.
  augmented
};

/// The options of lstsq() and Qr.
struct LstsqOptions {
  /// The first method to try. A more robust one takes over if it fails.
  LstsqMethod method = LstsqMethod::automatic;
  /// Singular values up to this multiple of the largest count as zero. A value that you give applies to A as
  /// it is. The default is 64 ε, and columns whose norms differ by more than 10⁴ are then first scaled alike,
  /// so that their units do not decide the rank.
  std::optional<double> threshold = std::nullopt;
  /// Whether to compute LstsqReport::standard_errors. A must then have more rows than columns.
  bool standard_errors = false;
  /// The number of columns in a tile. With 0, Tegula chooses.
  Index tile = 0;
  /// If set, it is called as long work begins.
  ProgressCallback progress = nullptr;
};

/// What lstsq() chose, and how far its x can be trusted. It is the same on all ranks, except for the times.
struct LstsqReport {
  /// The number of A's rows.
  Index rows = 0;
  /// The number of A's columns.
  Index columns = 0;
  /// The method that gave the result.
  LstsqMethod method = LstsqMethod::householder;
  /// The method's name, in words.
  std::string method_name;
  /// Why the method was taken, as a clause that can follow its name.
  std::string reason;

  /// The numerical rank of A.
  Index rank = 0;
  /// Singular values up to this size counted as zero.
  double threshold = 0;
  /// An estimate of the largest singular value divided by the smallest that was kept.
  double condition = 1;
  /// Whether `threshold` and `condition` refer to A with its columns scaled to norm 1, or its rows if it is
  /// wide.
  bool is_scaled = false;

  /// ‖b − A x‖₂ for each column of b.
  std::vector<double> residual_norms;
  /// The number of digits of x that are right and that rounding A and b would not change, relative to the
  /// norm of x, in the worst column. A large residual can make it 0, with a warning.
  int digits = 0;
  /// A bound on Karlson and Waldén's estimate of the backward error, in the worst column.
  double backward_error = 0;
  /// The number of passes over A that refined and checked x.
  int refinement_steps = 0;
  /// The standard error of each entry of x, in column-major order, if the options asked for them. They assume
  /// independent errors in b, with one variance for each column, which is estimated from the residual.
  std::vector<double> standard_errors;
  /// Reasons to doubt a result that passed its checks.
  std::vector<std::string> warnings;
  /// Where the time went.
  StageSeconds stage_seconds;
};

/// Finds the x of least norm among those that minimize ‖b − A x‖₂, and checks it. A is a general matrix of
/// any shape and rank, and is dense, generated or sparse. `b` has as many rows as A, and `x` as many as A has
/// columns.
///
/// It waits, and uses the runtime as solve() does. Throws InvalidInput for an entry that is not finite, and
/// NumericalFailure if no method gives an answer that passes the checks. `x` is then as it was.
template <Scalar T>
TEGULA_EXPORT LstsqReport lstsq(const Matrix<T>& a, Vectors<const std::type_identity_t<T>> b,
                                Vectors<std::type_identity_t<T>> x, const LstsqOptions& options = {});

/// Solves a least-squares problem whose `b` holds whole columns, one after the other. `x` is resized.
/// Otherwise it acts as the other overload does.
template <Scalar T>
TEGULA_EXPORT LstsqReport lstsq(const Matrix<T>& a, const std::vector<T>& b, std::vector<T>& x,
                                const LstsqOptions& options = {});

/// Gives the order of a square system that takes as many flops as a least-squares problem of this shape. Pass
/// it to suited_to() to choose the hardware.
TEGULA_EXPORT Index equivalent_order(Index rows, Index columns);

/// The factorization A = Q R by Householder reflections, without pivoting. For an m × n matrix and k = min(m,
/// n), Q is m × m and unitary, and R is k × n. It takes the memory of one dense copy of A.
///
/// Its solves read A again, so your arrays must stay as they are. A solve that a change would mislead throws
/// InvalidInput. All calls wait, and throw as lstsq() does. One thread may use it at a time.
template <Scalar T>
class TEGULA_EXPORT Qr {
 public:
  /// Factors `a`. The options also apply to later solves, but their method has no effect.
  explicit Qr(const Matrix<T>& a, const LstsqOptions& options = {});
  /// Moves from `other`, which can then only be destroyed or assigned to.
  Qr(Qr&& other) noexcept;
  /// Replaces this object by moving from `other`.
  Qr& operator=(Qr&& other) noexcept;
  ~Qr();

  /// The number of A's rows, m.
  [[nodiscard]] Index rows() const;
  /// The number of A's columns, n.
  [[nodiscard]] Index columns() const;

  /// Writes R, which is k × n, with zeros below the diagonal.
  void r(Vectors<T> out) const;
  /// Writes the first k columns of Q, which have m rows.
  void thin_q(Vectors<T> out) const;
  /// Writes op(Q) c to `out`, with the whole m × m Q. Both have m rows, and `out` may be `c`.
  void multiply(Op op, Vectors<const T> c, Vectors<T> out) const;
  /// Finds and checks the least-squares solution, as lstsq() does. For a wide matrix the first call also
  /// factors the adjoint.
  LstsqReport solve(Vectors<const T> b, Vectors<T> x);
  /// Gives a record of A as it was factored, which shows whether another Qr has the same matrix.
  [[nodiscard]] Fingerprint fingerprint() const;

 private:
  [[nodiscard]] detail::KeptQr<T>& kept() const;

  std::unique_ptr<detail::KeptQr<T>> kept_;
};

/// Factors a matrix of any shape as A = Q R, and waits. It is short for the constructor of Qr.
template <Scalar T>
Qr<T> qr(const Matrix<T>& a, const LstsqOptions& options = {}) {
  return Qr<T>(a, options);
}

}  // namespace tegula
