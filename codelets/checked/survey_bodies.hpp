#pragma once

// The body of survey.hpp, for either device.

#include "codelets/checked/probing_bodies.hpp"
#include "codelets/checked/survey.hpp"

namespace tegula::detail {

template <class Device, class T>
void Surveying<Device, T>::compare(Device& device, Corner corner, Block<const T> below, Block<const T> above,
                                   BothWays<const double*> roots, Findings* findings) {
  // A turn takes a cache line of `above`, and neighbouring turns share those of `below`.
  constexpr int run = 8;
  const Parts<T> lower(below);
  const Parts<T> upper(above);
  const int rows = below.rows();
  const int columns = below.columns();
  const bool is_diagonal = corner.row == corner.column;
  for_each_index(device, rows * divided_up(columns, run), [=] TEGULA_ANYWHERE(int k) {
    const int i = k % rows;
    const int first = k / rows * run;
    int zeros = 0;
    for (int j = first; j < least(first + run, is_diagonal ? i + 1 : columns); ++j) {
      const Real<T>* one = lower.at(i, j);
      const Real<T>* other = upper.at(j, i);
      const double one_im = is_complex<T> ? one[parts_in<T> - 1] : 0;
      const double other_im = is_complex<T> ? other[parts_in<T> - 1] : 0;
      zeros += *one == 0 && one_im == 0 ? 1 : 0;
      zeros += *other == 0 && other_im == 0 && !(is_diagonal && i == j) ? 1 : 0;
      if (!is_complex<T> && *one == *other) continue;
      const double apart = static_cast<double>(*one) - *other;
      const double tolerance = asymmetry_tolerance * roots.down[i] * roots.across[j];
      const auto is_beyond = [&](double im) {
        return (apart == 0 || im == 0 ? std::fabs(apart + im) : std::hypot(apart, im)) > tolerance;
      };
      const auto place = static_cast<double>((corner.n - corner.column - j) * corner.n - corner.row - i);
      if (is_beyond(one_im + other_im)) raise_to(&findings->first_unlike_adjoint, place);
      if (is_beyond(one_im - other_im)) raise_to(&findings->first_unlike_transpose, place);
    }
    if (zeros > 0) add_to(&findings->zeros, static_cast<double>(zeros));
  });
}

}  // namespace tegula::detail
