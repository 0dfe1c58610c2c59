#pragma once

// Arithmetic on the columns of general matrices, each on its own. Scalars are matrices of one row, so they
// stay where their tasks run, and can be operands of the same arithmetic. All arguments are cut alike.

#include <vector>

#include "codelets/blas/blas.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// A scalar for each column of x.
template <class T>
Tiles<T> scalars_for(const Tiles<T>& x);

/// The same with these values.
template <class T>
Tiles<T> scalars_for(const Tiles<T>& x, std::vector<double> values);

/// Submits vectors like x whose entries have random signs, and magnitudes from 0.5 to 1.5.
template <class T>
Tiles<T> random_like(const Tiles<T>& x, int seed = 0);

/// Waits, and gives every rank their real parts.
template <class T>
std::vector<double> values_of(const Tiles<T>& scalars);

/// result = xᴴ y
template <class T>
void dot(const Tiles<T>& x, const Tiles<T>& y, const Tiles<T>& result);

/// result = ‖diag(weights) x‖. The weights are one real column, if there are any.
template <class T>
void measure(Join join, const std::type_identity_t<Tiles<T>>* weights, const Tiles<T>& x,
             const Tiles<T>& result);

/// factor × above / below, or 0 where `below` is 0.
template <class T>
struct Coefficient {
  double factor = 1;
  const Tiles<T>* above = nullptr;
  const Tiles<T>* below = nullptr;
};

/// y = alpha diag(weights) x + beta y. Either of x and y may be in single precision.
template <class T, class X, class Y>
void combine(Coefficient<T> alpha, const Tiles<X>& x, Coefficient<T> beta, const Tiles<Y>& y,
             const Tiles<T>* weights = nullptr);

}  // namespace tegula::detail
