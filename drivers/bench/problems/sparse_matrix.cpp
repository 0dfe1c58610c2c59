#include "drivers/bench/problems/sparse_matrix.hpp"

#include <random>

#include "drivers/bench/case.hpp"
#include "drivers/bench/problems/test_matrix.hpp"

namespace tegula::detail {
namespace {

void make_room(CsrMatrix& a, Index entries) {
  if (entries > std::numeric_limits<int>::max())
    throw OutOfResources("the matrix has too many entries for the peers' 32-bit indices");
  require_host_memory(static_cast<double>(entries) * (sizeof(double) + sizeof(int)));
  a.columns.reserve(entries);
  a.values.reserve(entries);
}

// Row i of A x, and of |A| |x|.
std::pair<long double, long double> row_times(const CsrMatrix& a, Index i, std::span<const double> x) {
  long double sum = 0;
  long double size = 0;
  for (int k = a.starts[i]; k < a.starts[i + 1]; ++k) {
    const long double term = static_cast<long double>(a.values[k]) * x[a.columns[k]];
    sum += term;
    size += std::abs(term);
  }
  return {sum, size};
}

}  // namespace

CsrMatrix CsrMatrix::stencil(Index n, int points) {
  const auto side = static_cast<int>(std::lround(std::cbrt(static_cast<double>(n))));
  const int rows = side * side * side;
  CsrMatrix a;
  make_room(a, Index{rows} * points);
  const auto is_inside = [side](int coordinate) { return coordinate >= 0 && coordinate < side; };
  for (int i = 0; i < rows; ++i) {
    for (int neighbour = 0; neighbour < 27; ++neighbour) {
      const int dx = neighbour % 3 - 1;
      const int dy = neighbour / 3 % 3 - 1;
      const int dz = neighbour / 9 - 1;
      const int steps = std::abs(dx) + std::abs(dy) + std::abs(dz);
      if ((points == 7 && steps > 1) || !is_inside(i % side + dx) || !is_inside(i / side % side + dy) ||
          !is_inside(i / side / side + dz))
        continue;
      a.columns.push_back(i + dx + side * (dy + side * dz));
      a.values.push_back(steps == 0 ? points - 1 : -1);
    }
    a.starts.push_back(static_cast<int>(a.columns.size()));
  }
  return a;
}

CsrMatrix CsrMatrix::skewed(Index n) {
  constexpr double longest_row = 100'000;
  constexpr Index usual_length = 6;
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform;
  CsrMatrix a;
  make_room(a, n * usual_length);
  for (Index i = 0; i < n; ++i) {
    const double length =
        std::min({std::pow(1 - uniform(random), -1 / 1.2), longest_row, static_cast<double>(n)});
    const auto end = a.columns.size() + static_cast<std::size_t>(length);
    while (a.columns.size() < end) {
      while (a.columns.size() < end) a.columns.push_back(static_cast<int>(random() % n));
      const auto first = a.columns.begin() + a.starts.back();
      std::sort(first, a.columns.end());
      a.columns.erase(std::unique(first, a.columns.end()), a.columns.end());
    }
    while (a.values.size() < end) a.values.push_back(2 * uniform(random) - 1);
    a.starts.push_back(static_cast<int>(end));
  }
  return a;
}

CsrMatrix CsrMatrix::shifted(double shift) const {
  CsrMatrix other = *this;
  for (Index i = 0; i < order(); ++i) {
    for (int k = starts[i]; k < starts[i + 1]; ++k) other.values[k] += columns[k] == i ? shift : 0;
  }
  return other;
}

double CsrMatrix::bytes() const {
  return static_cast<double>((starts.size() + columns.size()) * sizeof(int) + values.size() * sizeof(double));
}

std::vector<double> CsrMatrix::random_vector() const {
  std::vector<double> x(order());
  std::mt19937_64 random(2);
  for (double& entry : x) entry = std::uniform_real_distribution(-1.0, 1.0)(random);
  return x;
}

double CsrMatrix::error_of_product(std::span<const double> x, std::span<const double> y) const {
  std::vector<double> errors;
  for (Index i = 0; i < order(); ++i) {
    const auto [sum, size] = row_times(*this, i, x);
    errors.push_back(static_cast<double>((y[i] - sum) / size));
  }
  return largest(errors);
}

double CsrMatrix::backward_error(std::span<const double> x, std::span<const double> b) const {
  const std::vector<double> ones(order(), 1);
  std::vector<double> residuals;
  std::vector<double> row_sums;
  for (Index i = 0; i < order(); ++i) {
    residuals.push_back(static_cast<double>(b[i] - row_times(*this, i, x).first));
    row_sums.push_back(static_cast<double>(row_times(*this, i, ones).second));
  }
  return largest(residuals) / (largest(row_sums) * largest(x) + largest(b));
}

double CsrMatrix::residual(std::span<const double> x, std::span<const double> b) const {
  long double of_r = 0;
  long double of_b = 0;
  for (Index i = 0; i < order(); ++i) {
    const long double r = b[i] - row_times(*this, i, x).first;
    of_r += r * r;
    of_b += b[i] * b[i];
  }
  return static_cast<double>(std::sqrt(of_r / of_b));
}

}  // namespace tegula::detail
