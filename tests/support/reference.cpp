#include "tests/support/reference.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <random>

namespace tegula::test {
namespace {

Dense tabulated(Index rows, Index columns, const std::function<Exact(Index, Index)>& entry) {
  Dense a(rows, columns);
  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; i < rows; ++i) a(i, j) = entry(i, j);
  }
  return a;
}

Dense column_of(const Dense& a, Index j) {
  return tabulated(a.rows(), 1, [&](Index i, Index) { return a(i, j); });
}

}  // namespace

Dense operator*(const Dense& a, const Dense& b) {
  return tabulated(a.rows(), b.columns(), [&](Index i, Index j) {
    Exact sum = 0;
    for (Index k = 0; k < a.columns(); ++k) sum += a(i, k) * b(k, j);
    return sum;
  });
}

Dense combined(Exact alpha, const Dense& a, Exact beta, const Dense& b) {
  return tabulated(a.rows(), a.columns(), [&](Index i, Index j) { return alpha * a(i, j) + beta * b(i, j); });
}

Dense applied(Op op, const Dense& a) {
  if (op == Op::none) return a;
  return tabulated(a.columns(), a.rows(),
                   [&](Index i, Index j) { return op == Op::adjoint ? std::conj(a(j, i)) : a(j, i); });
}

bool is_stored(Structure structure, Index i, Index j) {
  if (structure == Structure::general) return true;
  return structure == Structure::hermitian_lower || structure == Structure::lower_triangular ? i >= j
                                                                                             : i <= j;
}

Dense with_structure(Structure structure, const Dense& a) {
  const bool hermitian = structure == Structure::hermitian_lower || structure == Structure::hermitian_upper;
  return tabulated(a.rows(), a.columns(), [&](Index i, Index j) -> Exact {
    if (hermitian && i == j) return a(i, i).real();
    if (is_stored(structure, i, j)) return a(i, j);
    return hermitian ? std::conj(a(j, i)) : 0;
  });
}

double norm_of(const Dense& a, Norm kind) {
  if (kind == Norm::one) return norm_of(applied(Op::transpose, a), Norm::infinity);
  long double largest = 0;
  long double largest_row = 0;
  long double squares = 0;
  for (Index i = 0; i < a.rows(); ++i) {
    long double row = 0;
    for (Index j = 0; j < a.columns(); ++j) {
      row += std::abs(a(i, j));
      largest = std::max(largest, std::abs(a(i, j)));
      squares += std::norm(a(i, j));
    }
    if (std::isnan(row)) return INFINITY;
    largest_row = std::max(largest_row, row);
  }
  if (kind == Norm::frobenius) return static_cast<double>(std::sqrt(squares));
  return static_cast<double>(kind == Norm::max ? largest : largest_row);
}

double distance(const Dense& a, const Dense& b) {
  return a.rows() == b.rows() && a.columns() == b.columns() ? norm_of(combined(1, a, -1, b), Norm::max)
                                                            : INFINITY;
}

double backward_error_of(const Dense& a, const Dense& x, const Dense& b) {
  const Dense r = combined(1, b, -1, a * x);
  const double a_norm = norm_of(a, Norm::infinity);
  double worst = 0;
  for (Index j = 0; j < b.columns(); ++j) {
    const double r_norm = norm_of(column_of(r, j), Norm::max);
    if (std::isinf(r_norm)) return r_norm;
    if (r_norm > 0)
      worst = std::max(worst, r_norm / (a_norm * norm_of(column_of(x, j), Norm::max) +
                                        norm_of(column_of(b, j), Norm::max)));
  }
  return worst;
}

Dense cholesky_of(const Dense& a) {
  Dense l(a.rows(), a.rows());
  for (Index j = 0; j < a.rows(); ++j) {
    for (Index i = j; i < a.rows(); ++i) {
      Exact rest = a(i, j);
      for (Index k = 0; k < j; ++k) rest -= l(i, k) * std::conj(l(j, k));
      l(i, j) = i == j ? std::sqrt(rest.real()) : rest / l(j, j);
    }
  }
  return l;
}

Dense random_matrix(Index rows, Index columns, bool complex, unsigned seed) {
  std::mt19937 bits(seed);
  const auto part = [&] { return (static_cast<long double>(bits() % 2047) - 1023) / 1024; };
  return tabulated(rows, columns, [&](Index, Index) { return Exact{part(), complex ? part() : 0}; });
}

Dense positive_definite(Index n, bool complex, unsigned seed) {
  Dense a = with_structure(Structure::hermitian_lower, random_matrix(n, n, complex, seed));
  // The eigenvalues of the random part lie within about 1.7 √n.
  for (Index i = 0; i < n; ++i) a(i, i) += 3 + 3 * std::ceil(std::sqrt(static_cast<long double>(n)));
  return a;
}

Dense with_spectrum(Index n, const std::function<long double(long double)>& spectrum, bool complex,
                    unsigned seed) {
  // A real matrix has one eigenvalue for frequencies f and n − f.
  std::vector<long double> eigenvalues(complex ? n : n / 2 + 1);
  for (std::size_t k = 0; k < eigenvalues.size(); ++k)
    eigenvalues[k] = spectrum(static_cast<long double>(k) / std::max<std::size_t>(1, eigenvalues.size() - 1));
  std::shuffle(eigenvalues.begin(), eigenvalues.end(), std::mt19937(seed));
  std::vector<Exact> roots;
  for (Index k = 0; k < n; ++k)
    roots.push_back(std::polar(1.0L, 2 * std::numbers::pi_v<long double> * k / n));
  Dense a(n, n);
  for (Index d = 0; d < n; ++d) {
    Exact sum = 0;
    for (Index f = 0; f < n; ++f) sum += eigenvalues[complex ? f : std::min(f, n - f)] * roots[f * d % n];
    // Rounded here, so that the library gets just this matrix.
    const std::complex<double> entry(sum.real() / n, complex && d > 0 ? sum.imag() / n : 0);
    for (Index j = 0; j + d < n; ++j) a(j, j + d) = std::conj(a(j + d, j) = entry);
  }
  return a;
}

}  // namespace tegula::test
