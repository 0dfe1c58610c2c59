#include "tests/support/general.hpp"

namespace tegula::test {

Eliminated::Eliminated(Dense a) : factors(0, 0) {
  const auto size = [](Exact entry) { return std::abs(entry.real()) + std::abs(entry.imag()); };
  for (Index k = 0; k < std::min(a.rows(), a.columns()); ++k) {
    Index best = k;
    for (Index i = k; i < a.rows(); ++i) best = size(a(i, k)) > size(a(best, k)) ? i : best;
    pivots.push_back(best + 1);
    for (Index j = 0; j < a.columns(); ++j) std::swap(a(k, j), a(best, j));
    for (Index i = k + 1; i < a.rows() && a(k, k) != 0.0L; ++i) {
      a(i, k) /= a(k, k);
      for (Index j = k + 1; j < a.columns(); ++j) a(i, j) -= a(i, k) * a(k, j);
    }
  }
  factors = std::move(a);
}

double Eliminated::log_determinant() const {
  long double sum = 0;
  for (Index k = 0; k < factors.rows(); ++k) sum += std::log(std::abs(factors(k, k)));
  return static_cast<double>(sum);
}

Exact Eliminated::sign() const {
  Exact product = 1;
  for (Index k = 0; k < factors.rows(); ++k)
    product *= factors(k, k) / std::abs(factors(k, k)) * (pivots[k] == k + 1 ? 1.0L : -1.0L);
  return product;
}

Dense Eliminated::inverse() const {
  const Index n = factors.rows();
  Dense x(n, n);
  for (Index j = 0; j < n; ++j) {
    x(j, j) = 1;
    for (Index k = 0; k < n; ++k) std::swap(x(k, j), x(pivots[k] - 1, j));
    for (Index k = 0; k < n; ++k) {
      for (Index i = k + 1; i < n; ++i) x(i, j) -= factors(i, k) * x(k, j);
    }
    for (Index k = n - 1; k >= 0; --k) {
      x(k, j) /= factors(k, k);
      for (Index i = 0; i < k; ++i) x(i, j) -= factors(i, k) * x(k, j);
    }
  }
  return x;
}

Dense unsymmetric(Index n, const Shape& shape, bool complex, unsigned seed) {
  Dense a = random_matrix(n, n, complex, seed);
  for (Index j = 0; j < n; ++j) {
    for (Index i = j + 1; i < n; ++i) {
      if (!shape(i, j)) a(i, j) = a(j, i) = 0;
    }
  }
  return a;
}

Dense indefinite(Index n, const Shape& shape, bool complex, unsigned seed) {
  Dense a = shaped(n, shape, complex, seed);
  for (Index i = 0; i < n; i += 3) a(i, i) = -a(i, i);
  return a;
}

Dense symmetrized(Dense a) {
  for (Index j = 0; j < a.rows(); ++j) {
    for (Index i = 0; i < j; ++i) a(i, j) = a(j, i);
  }
  return a;
}

Dense weighted(const std::vector<double>& rows, Dense a, const std::vector<double>& columns) {
  for (Index j = 0; j < a.columns(); ++j) {
    for (Index i = 0; i < a.rows(); ++i)
      a(i, j) *= static_cast<long double>(rows[i]) * (columns.empty() ? 1 : columns[j]);
  }
  return a;
}

double condition_of(const Dense& a) {
  return norm_of(a, Norm::one) * norm_of(Eliminated(a).inverse(), Norm::one);
}

}  // namespace tegula::test
