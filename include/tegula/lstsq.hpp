#pragma once

// Least squares and QR, for a general matrix of any shape that is dense, generated or sparse.
//
// All calls wait, and use the runtime as those of solver.hpp do. They throw InvalidInput for an entry that is
// not finite, and NumericalFailure if no method gives an answer that passes the checks. x is then as it was.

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

/// The dense methods go from the fastest to the strongest. The augmented system is for a sparse matrix.
enum class LstsqMethod { automatic, normal_equations, cholesky_qr, householder, augmented };

struct LstsqOptions {
  /// The first to try.
  LstsqMethod method = LstsqMethod::automatic;
  /// Singular values up to this multiple of the largest count as zero. By default it is 64 ε, and columns
  /// whose norms differ by more than 10⁴ are first scaled alike, so that their units do not decide the rank.
  std::optional<double> threshold = std::nullopt;
  /// They need more rows than columns.
  bool standard_errors = false;
  /// The columns in a tile, or 0.
  Index tile = 0;
  /// As in SolveOptions.
  ProgressCallback progress = nullptr;
};

/// It is the same on all ranks, but for its times.
struct LstsqReport {
  Index rows = 0;
  Index columns = 0;
  /// The one that gave the result, in words too, and why it was taken, as a clause.
  LstsqMethod method = LstsqMethod::householder;
  std::string method_name;
  std::string reason;

  Index rank = 0;
  /// Singular values up to this counted as zero.
  double threshold = 0;
  /// An estimate of the largest singular value over the smallest that was kept.
  double condition = 1;
  /// Whether those two are of A with columns of norm 1, or with such rows if it is wide.
  bool is_scaled = false;

  /// ‖b − A x‖₂ for each column of b.
  std::vector<double> residual_norms;
  /// Those of x, against its norm and in the worst column, that are right and that rounding A and b would
  /// leave as they are.
  int digits = 0;
  /// A bound on Karlson and Waldén's estimate, in the worst column.
  double backward_error = 0;
  /// The passes over A that checked x.
  int refinement_steps = 0;
  /// One for each entry of x, by columns, for independent errors of one variance in each column of b.
  std::vector<double> standard_errors;
  std::vector<std::string> warnings;
  StageSeconds stage_seconds;
};

/// Gives the x of least norm among those that minimize ‖b − A x‖₂. b has as many rows as A, and x as many as
/// A has columns.
template <Scalar T>
TEGULA_EXPORT LstsqReport lstsq(const Matrix<T>& a, Vectors<const std::type_identity_t<T>> b,
                                Vectors<std::type_identity_t<T>> x, const LstsqOptions& options = {});
/// The same for columns that follow each other. x gets its size.
template <Scalar T>
TEGULA_EXPORT LstsqReport lstsq(const Matrix<T>& a, const std::vector<T>& b, std::vector<T>& x,
                                const LstsqOptions& options = {});

/// The order of a square system that takes as many flops, by which to choose the hardware.
TEGULA_EXPORT Index equivalent_order(Index rows, Index columns);

/// A = Q R by Householder's reflections, with no pivoting. For an m × n matrix, and k = min(m, n), Q is m × m
/// and unitary, and R is k × n. Its solves read A again, which must stay as it is. One thread may use it at a
/// time.
template <Scalar T>
class TEGULA_EXPORT Qr {
 public:
  /// The options' method has no effect.
  explicit Qr(const Matrix<T>& a, const LstsqOptions& options = {});
  Qr(Qr&& other) noexcept;
  Qr& operator=(Qr&& other) noexcept;
  ~Qr();

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index columns() const;

  /// Writes R's n columns, with zeros below the diagonal.
  void r(Vectors<T> out) const;
  /// Writes Q's first k columns.
  void thin_q(Vectors<T> out) const;
  /// out = op(Q) c, for vectors of m rows. `out` may be c.
  void multiply(Op op, Vectors<const T> c, Vectors<T> out) const;
  /// As `lstsq`. For a wide matrix the first call factors its adjoint too.
  LstsqReport solve(Vectors<const T> b, Vectors<T> x);
  /// Gives what shows whether another Qr has the same matrix.
  [[nodiscard]] Fingerprint fingerprint() const;

 private:
  [[nodiscard]] detail::KeptQr<T>& kept() const;

  std::unique_ptr<detail::KeptQr<T>> kept_;
};

template <Scalar T>
Qr<T> qr(const Matrix<T>& a, const LstsqOptions& options = {}) {
  return Qr<T>(a, options);
}

}  // namespace tegula
