#pragma once

#include "codelets/checked/survey.hpp"
#include "solvers/given/given_matrix.hpp"

namespace tegula::detail {

template <class T>
std::vector<double> roots_of(const std::vector<T>& diagonal) {
  std::vector<double> roots(diagonal.size());
  std::ranges::transform(diagonal, roots.begin(), [](T entry) { return std::sqrt(double{std::abs(entry)}); });
  return roots;
}

/// For a matrix of order n, of which so many entries were looked at.
Survey survey_from(const Findings& findings, Index n, double entries);

/// Waits for a pass over a general matrix whose tiles lie symmetrically, and are as stored.
template <class T>
Survey survey_of(const Tiles<T>& a, const std::vector<T>& diagonal);

}  // namespace tegula::detail
