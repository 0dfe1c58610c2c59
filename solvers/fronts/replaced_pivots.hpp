#pragma once

// A factor with replaced pivots is that of M = B + E Δ Eᵀ, where E has a column of the identity for each.
// With the small matrix C = Δ⁻¹ − Eᵀ M⁻¹ E, all results are those of B:
//
//   B⁻¹ = M⁻¹ + M⁻¹ E C⁻¹ Eᵀ M⁻¹,   det B = det M det Δ det C,   inertia B = inertia M + inertia C − inertia
//   Δ.

#include "solvers/checked/norm_estimate.hpp"
#include "solvers/dense/inertia.hpp"
#include "solvers/fronts/found_pivots.hpp"
#include "tegula/sparse.hpp"

namespace tegula::detail {

/// Every rank has all of it.
template <class T>
class ReplacedPivots {
 public:
  /// `solve` is with M, and must outlast this.
  ReplacedPivots(const FoundPivots<T>& d, Index n, HostSolve<T> solve, bool is_hermitian);

  [[nodiscard]] Index count() const { return std::ssize(pivots_); }
  /// Of Δ C.
  [[nodiscard]] const Determinant& determinant() const { return determinant_; }
  /// That of C less that of Δ.
  [[nodiscard]] Inertia inertia() const;

  /// With B. Throws Singular if C has a zero pivot.
  void solve(std::vector<T>& columns, Op op) const;
  /// Those of B⁻¹ − M⁻¹ at these places.
  [[nodiscard]] std::vector<T> corrections(const SparsePattern& places) const;

 private:
  /// Calls `visit(first, count)` for the columns of E, as many at a time as a solve should take.
  void for_each_batch(const std::function<void(Index, Index)>& visit) const;
  /// These columns of the identity of C's order, then E times such columns, and Eᵀ times long ones.
  [[nodiscard]] std::vector<T> units(Index first, Index count) const;
  [[nodiscard]] std::vector<T> spread(const std::vector<T>& columns) const;
  [[nodiscard]] std::vector<T> picked(const std::vector<T>& columns) const;
  void factor();
  void divide(std::vector<T>& columns, Op op) const;

  Index n_;
  std::vector<typename FoundPivots<T>::Replaced> pivots_;
  HostSolve<T> solve_;
  /// C, and then its LU.
  std::vector<T> c_;
  std::vector<double> swaps_;
  Determinant determinant_;
  std::vector<double> eigenvalues_;
};

}  // namespace tegula::detail
