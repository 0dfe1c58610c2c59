#pragma once

#include <functional>
#include <vector>

#include "solvers/operations/weight_tiles.hpp"

namespace tegula::detail {

/// The norms of the rows of op(A), or with weights of op(R A C), on every rank.
using RowMeasure = std::function<std::vector<double>(Join join, Op op, const Equilibration* weights)>;

/// Weights beyond T's range are taken at its ends.
template <class T>
RowMeasure row_measure_of(const Tiles<T>& a);

/// What `equilibration` gives, for a matrix of this size and type that is known only by this measure.
template <class T>
Equilibration equilibration_by(const RowMeasure& measure, Index rows, Index columns);

/// b − A x
template <class T>
using HostResidual = std::function<std::vector<T>(const std::vector<T>& x, std::vector<T> b)>;

/// A square matrix as the judge of answers that every rank holds whole, however it is stored.
template <class T>
struct HostMatrix {
  Index order = 0;
  bool hermitian = false;
  RowMeasure row_norms;
  HostResidual<T> residual;
};

}  // namespace tegula::detail
