#pragma once

// The singular vectors that a threshold cuts off a triangle, and a factor that serves without them.

#include "solvers/lstsq/spectrum.hpp"
#include "solvers/lstsq/square_root.hpp"

namespace tegula::detail {

/// It takes out of vectors what lies in the span of some columns of n rows.
template <class T>
class Projector {
 public:
  /// For orthonormal columns.
  Projector(std::shared_ptr<Context> context, Index n, std::vector<T> basis)
      : context_(std::move(context)), n_(n), basis_(std::move(basis)) {}
  /// For the same columns with their rows weighted. Rows up to this norm count as zero.
  [[nodiscard]] Projector weighted(const std::vector<double>& weights, double noise) const;

  [[nodiscard]] const std::vector<T>& basis() const { return basis_; }
  [[nodiscard]] Index count() const { return std::ssize(basis_) / n_; }
  void operator()(std::vector<T>& vectors) const;

 private:
  std::shared_ptr<Context> context_;
  Index n_;
  std::vector<T> basis_;
  /// The adjoint of the basis's pseudoinverse, if that is not the basis itself.
  std::vector<T> dual_;
};

/// The triangle whose Gram matrix is Rᴴ R + diag(ridge)².
template <class T>
Tiles<T> with_ridge(const std::shared_ptr<Context>& context, const std::vector<T>& r,
                    const std::vector<double>& ridge, Index tile);

template <class T>
struct Truncated {
  Projector<T> without_null_space;
  /// A triangle with the same other singular values and vectors, in which those that were cut off are as
  /// large as the largest.
  Tiles<T> lifted;
};

/// For r with its columns weighted, and a threshold relative to the largest singular value. Nothing if that
/// cuts none off.
template <class T>
std::optional<Truncated<T>> truncate(const Tiles<T>& r, const SingularValues& estimate, double threshold,
                                     Index tile);

}  // namespace tegula::detail
