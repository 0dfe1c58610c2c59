#pragma once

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
  /// Of its magnitude.
  double logarithm = 0;
  std::complex<double> sign = 1;
  /// The first column whose pivot is zero, in the user's numbering.
  std::optional<Index> zero_pivot = std::nullopt;
  /// That of the factor that gave it.
  Arithmetic arithmetic = Arithmetic::native;
};

}  // namespace detail

/// What Cholesky, Ldl and Lu have in common. Any of them can be moved into one of these, and still solves. A
/// failure of the factorization is thrown by whatever waits for the factor or for something computed from it.
template <Scalar T>
class TEGULA_EXPORT Factorization {
 public:
  /// Submits b = op(A)⁻¹ b, where b has a column for each right-hand side. The answer is not checked; see
  /// `refine`. This call and the next two throw InvalidInput unless A is square.
  void solve(TileMatrix<T>& b, Op op = Op::none) const;
  /// log |det A|, once the factorization has ended.
  [[nodiscard]] Future<double> log_determinant() const;
  /// det A / |det A| likewise, or 0.
  [[nodiscard]] Future<T> sign() const;
  /// That which its products took, likewise.
  [[nodiscard]] Future<Arithmetic> arithmetic() const;
  /// The factors, in one matrix. If A was reordered, they are triangular only in that order.
  [[nodiscard]] const TileMatrix<T>& factor() const { return factor_; }

 protected:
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
};

}  // namespace tegula
