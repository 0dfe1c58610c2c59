#pragma once

// Positive definite matrices that try a fixed-point grid, and the error of a factor in long double.

#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reference.hpp"

namespace tegula::test {

enum class Trying { plain, graded, dominant, nearly_diagonal, nearly_singular, correlated, count };

/// Both triangles.
template <class T>
std::vector<T> trying_matrix(Trying kind, Index n, unsigned seed) {
  std::mt19937 random(seed);
  const auto uniform = [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); };
  std::vector<std::complex<double>> points(n);
  std::vector<T> weights(n);
  for (Index i = 0; i < n; ++i) {
    points[i] = {uniform(), uniform()};
    weights[i] =
        rounded<T>(std::polar(kind == Trying::graded ? std::pow(10, 75 * uniform()) : 1.5 + uniform(),
                              complex_type<T> ? 3 * uniform() : 0));
  }
  const auto correlation = [&](Index i, Index j) {
    const double z = 2 * std::abs(points[i] - points[j]);
    if (kind == Trying::nearly_singular) return (1 + z + z * z / 3) * std::exp(-z) * (1 - 1e-11);
    if (kind == Trying::dominant) return uniform() * 0.6 / std::sqrt(n);
    if (kind == Trying::correlated) return 1 - 1e-7;
    if (kind == Trying::nearly_diagonal) return uniform() * std::pow(10, 8 * uniform() - 12);
    return std::exp(-z) * 0.99;
  };
  std::vector<T> a(n * n);
  for (Index j = 0; j < n; ++j) {
    a[j + j * n] = std::norm(weights[j]);
    for (Index i = j + 1; i < n; ++i) {
      a[i + j * n] = weights[i] * correlation(i, j) * rounded<T>(std::conj(Exact(weights[j])));
      a[j + i * n] = rounded<T>(std::conj(Exact(a[i + j * n])));
    }
  }
  return a;
}

/// max |A − L Lᴴ|ᵢⱼ / √(aᵢᵢ aⱼⱼ), over the diagonal and every `step`-th entry of each column.
template <class T>
double scaled_error_of_factor(const std::vector<T>& a, const std::vector<T>& l, Index n, Index step = 1) {
  std::vector<T> rows(n * n);
  for (Index k = 0; k < n * n; ++k) rows[k / n + k % n * n] = l[k];
  long double largest = 0;
  for (Index j = 0; j < n; ++j) {
    for (Index i = j; i < n; i += step) {
      long double re = std::real(a[i + j * n]);
      long double im = std::imag(a[i + j * n]);
      for (Index k = 0; k <= j; ++k) {
        const Exact x = rows[k + i * n];
        const Exact y = rows[k + j * n];
        re -= x.real() * y.real() + x.imag() * y.imag();
        im -= x.imag() * y.real() - x.real() * y.imag();
      }
      const long double error =
          std::hypot(re, im) / std::sqrt(Exact(a[i + i * n]).real() * std::real(a[j + j * n]));
      largest = error <= largest ? largest : std::isnan(error) ? HUGE_VALL : error;
    }
  }
  return static_cast<double>(largest);
}

template <class T>
Cholesky<T> factor_of_array(const std::vector<T>& a, Index n, const Layout& layout, Arithmetic arithmetic) {
  return cholesky(TileMatrix<T>::view(shared_runtime(), a.data(), n, n, n, layout), arithmetic);
}

/// As a lower triangle, however it was stored.
template <class T>
std::vector<T> lower_factor(const Cholesky<T>& factor) {
  const Index n = factor.factor().rows();
  std::vector<T> l(n * n);
  factor.factor().copy_to(l.data(), n);
  for (Index k = 0; factor.factor().structure() == Structure::upper_triangular && k < n * n; ++k) {
    if (k % n > k / n) l[k] = rounded<T>(std::conj(Exact(l[k / n + k % n * n])));
  }
  return l;
}

/// Against a reference's factor. The log-determinant is held to native ones in other tiles.
template <class T>
void check_integer_factor(Trying kind, Index n, const Layout& layout, const auto& reference, Index step = 1) {
  CAPTURE(static_cast<int>(kind), n, layout.tile);
  const std::vector<T> a = trying_matrix<T>(kind, n, n);
  const Cholesky<T> factor = factor_of_array(a, n, layout, Arithmetic::integer);
  CHECK(factor.arithmetic().get() == Arithmetic::integer);
  const std::vector<T> l = reference(a);
  CHECK(scaled_error_of_factor(a, lower_factor(factor), n, step) / epsilon<T> <=
        std::max(2 * scaled_error_of_factor(a, l, n, step) / epsilon<T>, 4.0));
  long double logarithm = 0;
  double sizes = 0;
  for (Index i = 0; i < n; ++i) {
    logarithm += 2 * std::log(std::abs(Exact(l[i + i * n])));
    sizes += 2 * std::abs(std::log(std::abs(l[i + i * n])));
  }
  const auto difference = [&](const Cholesky<T>& other) {
    return static_cast<double>(std::abs(other.log_determinant().get() - logarithm));
  };
  double spread = epsilon<T> * sizes;
  for (const Index tile : {layout.tile, layout.tile / 2 + 1, layout.tile + 7, n})
    spread =
        std::max(spread, difference(factor_of_array(a, n, {layout.structure, tile}, Arithmetic::native)));
  CHECK(difference(factor) <= 4 * spread);
}

/// Each fault is in the given row, beside the given column.
template <class T>
void check_integer_failures(Index n, const Layout& layout, Index row, Index column) {
  const std::vector<T> good = trying_matrix<T>(row % 2 == 0 ? Trying::plain : Trying::graded, n, 1);
  const double size =
      std::sqrt(std::abs(good[row + row * n])) * std::sqrt(std::abs(good[column + column * n]));
  const double diagonal = std::abs(good[row + row * n]);
  for (const auto& [j, value] : {std::pair{row, -diagonal},
                                 {row, 0},
                                 {row, 1e-4 * diagonal},
                                 {row, NAN},
                                 {row, HUGE_VAL},
                                 {column, 1.01 * size},
                                 {column, 3 * size},
                                 {column, 0x1p56 * size},
                                 {column, 1e300},
                                 {column, NAN},
                                 {column, -HUGE_VAL}}) {
    CAPTURE(row, j, value);
    std::vector<T> a = good;
    a[row + j * n] = a[j + row * n] = value;
    const auto failure = [&](Arithmetic arithmetic) {
      return message_of<NotPositiveDefinite>(
          [&] { factor_of_array(a, n, layout, arithmetic).factor().wait(); });
    };
    const std::string found = failure(Arithmetic::integer);
    CHECK_CONTAINS(found, "row " + std::to_string(row + 1) + " ");
    CHECK(found == failure(Arithmetic::native));
  }
}

}  // namespace tegula::test
