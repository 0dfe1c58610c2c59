#include "tests/support/drawn.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <random>

namespace tegula::test {
namespace {

Dense mapped(Dense a, const std::function<Exact(Index, Index, Exact)>& change) {
  for (Index j = 0; j < a.columns(); ++j) {
    for (Index i = 0; i < a.rows(); ++i) a(i, j) = change(i, j, a(i, j));
  }
  return a;
}

Dense in_double(const Dense& a) {
  return mapped(a,
                [](Index /*i*/, Index /*j*/, Exact value) { return rounded<std::complex<double>>(value); });
}

Dense magnitudes(const Dense& a) {
  return mapped(a, [](Index /*i*/, Index /*j*/, Exact value) { return std::abs(value); });
}

Dense times_powers(const std::vector<int>& rows, const Dense& a, const std::vector<int>& columns,
                   int sign = 1) {
  return mapped(a, [&](Index i, Index j, Exact value) {
    return value * std::ldexp(1.0L, sign * (rows[i] + (columns.empty() ? 0 : columns[j])));
  });
}

Dense over_row_sizes(const Dense& a, const Dense& vectors) {
  std::vector<long double> sizes(a.rows());
  for (Index k = 0; k < a.rows() * a.columns(); ++k)
    sizes[k % a.rows()] = std::max(sizes[k % a.rows()], std::abs(a(k % a.rows(), k / a.rows())));
  return mapped(vectors, [&](Index i, Index /*j*/, Exact value) { return value / sizes[i]; });
}

// In the worst column, by the largest entry or by the length.
double worst_ratio(const Dense& above, const Dense& below, bool by_length) {
  double worst = 0;
  for (Index j = 0; j < above.columns(); ++j) {
    const auto size = [&](const Dense& of) {
      long double sum = 0;
      for (Index i = 0; i < of.rows(); ++i)
        sum = by_length ? std::hypot(sum, std::abs(of(i, j))) : std::max(sum, std::abs(of(i, j)));
      return sum;
    };
    if (const auto ratio = static_cast<double>(size(above) / size(below)); !(ratio <= worst)) worst = ratio;
  }
  return worst;
}

// Of a connected graph with random weights.
Dense laplacian(Index n, std::mt19937& random) {
  const Index stride = 1 + static_cast<Index>(random() % 5);
  Dense a(n, n);
  for (Index i = 1; i < n; ++i) {
    for (const Index j : {i - 1, std::max<Index>(0, i - stride)}) {
      const long double weight = std::uniform_real_distribution(0.5, 1.5)(random);
      a(i, j) = a(j, i) -= weight;
      a(i, i) += weight;
      a(j, j) += weight;
    }
  }
  return a;
}

Dense plain_matrix(DrawnSystem& system, Index n, std::mt19937& random) {
  const bool complex = system.complex;
  const auto seed = static_cast<unsigned>(random());
  const Shape shape =
      random() % 2 == 0 ? band_shape(1 + static_cast<Index>(random() % 3)) : random_shape(n / 2, seed);
  const auto is = [&](const char* name, bool hermitian, bool definite, bool dominant, bool singular = false) {
    system.description = name;
    std::tie(system.hermitian, system.definite, system.dominant, system.singular) =
        std::tuple{hermitian, definite, dominant, singular};
  };
  Dense a(n, n);
  switch (random() % 10) {
    case 0:
    case 1:
      is("a Laplacian with a fixed point", true, true, true);
      a = laplacian(n, random);
      a(0, 0) += 1;
      return a;
    case 2:
      is("dominant and unsymmetric", false, false, true);
      a = unsymmetric(n, shape, complex, seed);
      for (Index k = 0; k < n * n; ++k)
        a(k % n, k % n) = std::abs(a(k % n, k % n)) + (k % n == k / n ? 0.5L : std::abs(a(k % n, k / n)));
      return a;
    case 3:
      is("definite with a spread spectrum", true, true, false);
      return with_spectrum(
          n, [power = random() % 12](long double t) { return std::pow(0.1L, t * power); }, complex, seed);
    case 4:
      is("random and dense", false, false, false);
      return random_matrix(n, n, complex, seed);
    case 5:
      is("random and sparse", false, false, false);
      return unsymmetric(n, shape, complex, seed);
    case 6:
      is("quasi-definite", true, false, false);
      return indefinite(n, shape, complex, seed);
    case 7:
      is("sparse and definite", true, true, true);
      return shaped(n, shape, complex, seed);
    case 8:
      is("a free Laplacian", true, false, false, true);
      return laplacian(n, random);
    default:
      is("a product of low rank", random() % 2 == 0, false, false, true);
      const Index rank = n - 1 - static_cast<Index>(random() % 3);
      const Dense left = combined(1 / 3.0L, random_matrix(n, rank, complex, seed), 0, Dense(n, rank));
      return left * applied(Op::adjoint, system.hermitian ? left : random_matrix(n, rank, complex, seed + 1));
  }
}

}  // namespace

DrawnSystem::DrawnSystem(unsigned seed) {
  std::mt19937 random(seed);
  const auto up_to = [&](int most) { return static_cast<int>(random() % (most + 1)); };
  const Index n = 6 + up_to(34);
  complex = up_to(4) == 0;
  Dense plain = plain_matrix(*this, n, random);
  Dense y = random_matrix(n, 1 + up_to(3) / 3, complex, seed);
  if (!singular && up_to(2) == 0) {
    const double penalty = std::pow(10.0, 8 + up_to(22));
    const bool to_zero = up_to(2) == 0;
    description += ", a penalty of " + std::to_string(std::lround(std::log10(penalty))) + " digits";
    for (Index i = up_to(3); i < n; i += 3 + up_to(30)) {
      plain(i, i) = penalty;
      for (Index j = 0; to_zero && j < y.columns(); ++j) y(i, j) /= penalty;
    }
  }

  const int kind = up_to(6);
  const int range = 1 << (3 + up_to(5));
  std::vector<int> rows(n);
  std::vector<int> columns(n);
  for (Index i = 0; i < n; ++i) {
    if (kind == 1 || kind == 3 || kind == 4) rows[i] = up_to(range) - range / 2;
    if (kind >= 2 && kind <= 4) columns[i] = kind == 4 ? rows[i] : up_to(range) - range / 2;
  }
  int of_answer = 0;
  if (kind == 5) {
    const int half = up_to(900) - 450;
    rows = columns = std::vector(n, half);
    of_answer = half < -50 && up_to(1) == 0 ? -1065 - half : up_to(400) - 200 - half / 2;
  }
  if (kind >= 1 && kind <= 3) hermitian = definite = false;
  description += std::array{"",
                            ", graded rows",
                            ", graded columns",
                            ", graded rows and columns",
                            ", graded alike",
                            ", an extreme scale",
                            ""}
                     .at(kind);

  a = in_double(times_powers(rows, plain, columns));
  b = in_double(times_powers(rows, combined(std::ldexp(1.0L, of_answer), plain * y, 0, y), {}));
  if (singular) return;
  plain = times_powers(rows, a, columns, -1);
  const Dense even = over_row_sizes(plain, plain);
  const Dense inverse = Eliminated(even).inverse();
  y = inverse * over_row_sizes(plain, times_powers(rows, b, {}, -1));
  x = times_powers(columns, y, {}, -1);
  condition = norm_of(even, Norm::one) * norm_of(inverse, Norm::one);
  sensitivity = worst_ratio(
      times_powers(columns, magnitudes(inverse) * (magnitudes(even) * magnitudes(y)), {}, -1), x, false);
  const Dense ones = over_row_sizes(plain, mapped(Dense(n, 1), [](Index, Index, Exact) { return 1; }));
  log_determinant = Eliminated(even).log_determinant();
  for (Index i = 0; i < n; ++i)
    log_determinant +=
        (rows[i] + columns[i]) * std::log(2.0) - static_cast<double>(std::log(ones(i, 0).real()));
}

double DrawnSystem::error_of(const Dense& answer) const {
  return worst_ratio(combined(1, answer, -1, x), x, false);
}

double DrawnSystem::residual_of(const Dense& answer) const {
  const Dense r = combined(1, b, -1, a * answer);
  return std::max(worst_ratio(r, b, true), worst_ratio(over_row_sizes(a, r), over_row_sizes(a, b), true));
}

bool DrawnSystem::can_meet(double tolerance) const {
  const Dense products = magnitudes(a) * magnitudes(x);
  return 100 * epsilon<double> *
             std::max(worst_ratio(products, b, true),
                      worst_ratio(over_row_sizes(a, products), over_row_sizes(a, b), true)) <=
         tolerance;
}

std::vector<unsigned> seeds(unsigned count) {
  const auto setting = [](const char* name, unsigned otherwise) {
    const char* value = std::getenv(name);
    return value == nullptr ? otherwise : static_cast<unsigned>(std::stoul(value));
  };
  std::vector<unsigned> all(setting("TEGULA_STRESS_RUNS", count));
  std::iota(all.begin(), all.end(), setting("TEGULA_STRESS_SEED", 1));
  return all;
}

}  // namespace tegula::test
