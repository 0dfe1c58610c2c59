#include "drivers/bench/problems/test_matrix.hpp"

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

}  // namespace

double largest(std::span<const double> values) {
  double most = 0;
  for (const double value : values)
    most = std::isnan(value) ? std::numeric_limits<double>::infinity() : std::max(most, std::abs(value));
  return most;
}

void TestMatrix::fill(double* array, Index ld) const {
  in_parallel(n_, [&](Index j) {
    for (Index i = top(j); i < end(j); ++i) array[i + j * ld] = (*this)(i, j);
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
    for (Index j = std::max<Index>(0, i - half_bandwidth_); j < end(i); ++j) {
      const double entry = (*this)(i, j);
      product += entry * x[j];
      sum += std::abs(entry);
    }
    residual[i] = b[i] - product;
    row_sums[i] = sum;
  });
  return largest(residual) / (largest(row_sums) * largest(x) + largest(b));
}

double TestMatrix::backward_error_of_factor(const double* l, Index ld) const {
  std::vector<double> x = right_hand_side();
  for (const CBLAS_TRANSPOSE op : {CblasNoTrans, CblasTrans}) {
    cblas_dtbsv(CblasColMajor, CblasLower, op, CblasNonUnit, static_cast<int>(n_),
                static_cast<int>(half_bandwidth_), l, static_cast<int>(ld + 1), x.data(), 1);
  }
  return backward_error(x);
}

}  // namespace tegula::detail
