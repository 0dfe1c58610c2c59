#include "tegula/drivers/bench/test_matrix.hpp"

#include <cblas.h>

#include <algorithm>
#include <limits>
#include <thread>

namespace tegula::detail {
namespace {

void in_parallel(Index count, const auto& work) {
  const Index threads = std::max(1U, std::thread::hardware_concurrency());
  std::vector<std::jthread> team;
  for (Index thread = 0; thread < threads; ++thread) {
    team.emplace_back([&, thread] {
      for (Index k = count * thread / threads; k < count * (thread + 1) / threads; ++k) work(k);
    });
  }
}

double largest(std::span<const double> values) {
  double most = 0;
  for (const double value : values)
    most = std::isnan(value) ? std::numeric_limits<double>::infinity() : std::max(most, std::abs(value));
  return most;
}

}  // namespace

void TestMatrix::fill(double* array) const {
  in_parallel(n_, [&](Index j) {
    for (Index i = 0; i < n_; ++i) array[i + j * n_] = (*this)(i, j);
  });
}

std::vector<double> TestMatrix::right_hand_side() const {
  std::vector<double> b(n_);
  for (Index i = 0; i < n_; ++i) b[i] = std::cos(static_cast<double>(i));
  return b;
}

double TestMatrix::backward_error(std::span<const double> x) const {
  const std::vector<double> b = right_hand_side();
  std::vector<double> residual(n_);
  std::vector<double> row_sums(n_);
  in_parallel(n_, [&](Index i) {
    double product = 0;
    double sum = 0;
    for (Index j = 0; j < n_; ++j) {
      const double entry = (*this)(i, j);
      product += entry * x[j];
      sum += std::abs(entry);
    }
    residual[i] = b[i] - product;
    row_sums[i] = sum;
  });
  return largest(residual) / (largest(row_sums) * largest(x) + largest(b));
}

double TestMatrix::backward_error_of_factor(const double* l) const {
  std::vector<double> x = right_hand_side();
  const auto n = static_cast<int>(n_);
  for (const CBLAS_TRANSPOSE op : {CblasNoTrans, CblasTrans}) {
    cblas_dtrsv(CblasColMajor, CblasLower, op, CblasNonUnit, n, l, n, x.data(), 1);
  }
  return backward_error(x);
}

}  // namespace tegula::detail
