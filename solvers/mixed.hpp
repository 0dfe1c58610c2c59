#pragma once

#include <memory>

#include "tegula/solvers/cholesky.hpp"

namespace tegula {

namespace detail {
template <class T>
class MixedSolver;
}  // namespace detail

/// Why the factor in low precision was given up for one in double.
enum class Fallback { none, bad_pivot, slow_progress, negative_curvature };

/// How a solve in mixed precision went.
struct Refinement {
  /// Against A itself, in the worst column. It is at most 1e-14.
  double backward_error = 0;
  /// Steps of CG, with any that were given up.
  int iterations = 0;
  /// What was added to the diagonal, relative to it, in the last try at a factor in low precision.
  double shift = 0;
  Fallback fallback = Fallback::none;
};

/// A Hermitian positive definite matrix with a factor in low precision, from which answers are refined until
/// they are as good as Cholesky's.
template <DoubleScalar T>
class MixedCholesky {
 public:
  MixedCholesky(MixedCholesky&& other) noexcept;
  MixedCholesky& operator=(MixedCholesky&& other) noexcept;
  ~MixedCholesky();

  /// Overwrites b with A⁻¹ b, and waits. If it throws, b is as it was. After a fallback, which alone can
  /// throw NotPositiveDefinite, later solves use the factor in double.
  Refinement solve(TileMatrix<T>& b);
  [[nodiscard]] const TileMatrix<T>& matrix() const;
  /// The factor in double, or null if there was no fallback.
  [[nodiscard]] const Cholesky<T>* fallback() const;

 private:
  friend struct detail::Internals;
  explicit MixedCholesky(std::unique_ptr<detail::MixedSolver<T>> solver);
  [[nodiscard]] detail::MixedSolver<T>& solver() const;

  std::unique_ptr<detail::MixedSolver<T>> solver_;
};

/// Keeps a, which it reads at each step and never changes. Of a general matrix only the lower triangle is
/// read.
template <DoubleScalar T>
MixedCholesky<T> mixed_cholesky(TileMatrix<T>&& a);

}  // namespace tegula
