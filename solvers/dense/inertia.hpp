#pragma once

#include <vector>

#include "tegula/report.hpp"

namespace tegula::detail {

/// Of the Hermitian matrix of order n with this lower triangle, on the calling thread.
template <class T>
std::vector<double> eigenvalues_of(std::vector<T> a, Index n);

/// By Bunch and Kaufman's method, which is faster than that, with log |det a|.
template <class T>
std::pair<Inertia, double> inertia_of(std::vector<T> a, Index n);

inline Inertia signs_of(const std::vector<double>& eigenvalues) {
  Inertia signs;
  for (const double value : eigenvalues)
    ++(value > 0 ? signs.positive : value < 0 ? signs.negative : signs.zero);
  return signs;
}

}  // namespace tegula::detail
