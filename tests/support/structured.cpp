#include "tests/support/structured.hpp"

#include <algorithm>
#include <numeric>
#include <random>

namespace tegula::test {

Shape band_shape(Index half_bandwidth) {
  return [=](Index i, Index j) { return i - j <= half_bandwidth; };
}

Shape with_arrow(Shape shape, Index first_dense_row) {
  return [=](Index i, Index j) { return i >= first_dense_row || shape(i, j); };
}

Shape random_shape(unsigned one_in, unsigned seed) {
  return [one_in, random = std::mt19937(seed)](Index /*i*/, Index /*j*/) mutable {
    return random() % one_in == 0;
  };
}

Dense shaped(Index n, const Shape& shape, bool complex, unsigned seed) {
  const Dense entries = random_matrix(n, n, complex, seed);
  Dense a(n, n);
  for (Index j = 0; j < n; ++j) {
    a(j, j) += 1;
    for (Index i = j + 1; i < n; ++i) {
      if (!shape(i, j)) continue;
      a(i, j) = entries(i, j);
      a(j, i) = std::conj(entries(i, j));
      for (const Index k : {i, j}) a(k, k) += std::abs(entries(i, j).real()) + std::abs(entries(i, j).imag());
    }
  }
  return a;
}

Dense shuffled(const Dense& a, unsigned seed) {
  std::vector<Index> order(a.rows());
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.end(), std::mt19937(seed));
  Dense b(a.rows(), a.rows());
  for (Index j = 0; j < a.rows(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) b(i, j) = a(order[i], order[j]);
  }
  return b;
}

Dense inverse_of(const Dense& a) {
  const Dense l = cholesky_of(a);
  Dense w(a.rows(), a.rows());
  for (Index j = 0; j < a.rows(); ++j) {
    w(j, j) = 1;
    for (Index k = j; k < a.rows(); ++k) {
      w(k, j) /= l(k, k);
      for (Index i = k + 1; i < a.rows(); ++i) w(i, j) -= l(i, k) * w(k, j);
    }
  }
  return applied(Op::adjoint, w) * w;
}

double log_determinant_of(const Dense& a) {
  const Dense l = cholesky_of(a);
  long double sum = 0;
  for (Index k = 0; k < a.rows(); ++k) sum += std::log(l(k, k).real());
  return static_cast<double>(2 * sum);
}

Coordinates::Coordinates(const Dense& a, Structure structure) : n(a.rows()) {
  for (Index j = 0; j < n; ++j) {
    for (Index i = 0; i < n; ++i) {
      if (!is_stored(structure, i, j) || a(i, j) == Exact{}) continue;
      rows.push_back(i);
      columns.push_back(j);
    }
  }
}

}  // namespace tegula::test
