#pragma once

/// \file
/// What all factors of tile matrices can do.

#include <complex>
#include <functional>
#include <memory>
#include <optional>

#include "tegula/future.hpp"
#include "tegula/tile_matrix.hpp"

namespace tegula {

namespace detail {

struct Orientation;
struct LuParts;

struct Determinant {
  /// log |det A|.
  double logarithm = 0;
  std::complex<double> sign = 1;
  /// The first column whose pivot is zero, in the user's numbering.
  std::optional<Index> zero_pivot = std::nullopt;
  /// The arithmetic of the factor that gave the determinant.
  Arithmetic arithmetic = Arithmetic::native;
};

}  // namespace detail

/// The common base of Cholesky, Ldl and Lu. Any of them can be moved into a Factorization, and still solves.
/// If the factorization fails, whatever waits for the factor or for a result from it throws the failure.
template <Scalar T>
class TEGULA_EXPORT Factorization {
 public:
  /// Submits b = op(A)⁻¹ b, where `b` has a column for each right-hand side. The answer is not checked:
  /// refine() does that. Throws InvalidInput unless A is square.
  void solve(TileMatrix<T>& b, Op op = Op::none) const;
  /// Gives a future of log |det A|. Throws InvalidInput unless A is square.
  [[nodiscard]] Future<double> log_determinant() const;
  /// Gives a future of det A / |det A|, which is 0 after a zero pivot. Throws InvalidInput unless A is
  /// square.
  [[nodiscard]] Future<T> sign() const;
  /// Gives a future of the arithmetic that the factorization's products used.
  [[nodiscard]] Future<Arithmetic> arithmetic() const;
  /// The factors, packed in one matrix. LU and LDL leave out L's unit diagonal.
  ///
  /// If A was reordered, this is Pᵀ L P, which is triangular only in the order of elimination. Read it with
  /// TileMatrix::entries().
  [[nodiscard]] const TileMatrix<T>& factor() const { return factor_; }

 protected:
  /// \cond
  /// Submits b = op(A)⁻¹ b, for rows that are cut as the factor's.
  using Substitution =
      std::function<void(const detail::Tiles<T>& factor, detail::Orientation op, const detail::Tiles<T>& b)>;

  Factorization(TileMatrix<T> factor, Future<detail::Determinant> determinant, Substitution substitution,
                std::shared_ptr<const detail::LuParts> lu_parts = nullptr);
  [[nodiscard]] Future<detail::Determinant> determinant() const { return determinant_; }
  /// Null unless it is LU.
  [[nodiscard]] const detail::LuParts* storage() const { return lu_parts_.get(); }

 private:
  friend struct detail::Internals;

  TileMatrix<T> factor_;
  Future<detail::Determinant> determinant_;
  Substitution substitution_;
  std::shared_ptr<const detail::LuParts> lu_parts_;
  /// \endcond
};

}  // namespace tegula
