#include "solvers/checked/scaled_matrix.hpp"

#include "solvers/checked/host_vectors.hpp"

namespace tegula::detail {
namespace {

double largest_of(const std::vector<double>& values) { return values.empty() ? 0 : std::ranges::max(values); }

}  // namespace

template <class T>
ScaledMatrix<T>::ScaledMatrix(HostMatrix<T> a, Equilibration weights)
    : a_(std::move(a)), weights_(std::move(weights)), sums_(a_.row_norms(Join::sum, Op::none, nullptr)) {
  measure_scaled();
}

template <class T>
ScaledMatrix<T> ScaledMatrix<T>::with(Equilibration weights) const {
  ScaledMatrix other = *this;
  other.weights_ = std::move(weights);
  other.measure_scaled();
  return other;
}

template <class T>
void ScaledMatrix<T>::measure_scaled() {
  inverse_columns_ = reciprocals(weights_.columns);
  norm_ = largest_of(a_.row_norms(Join::sum, Op::none, &weights_));
}

template <class T>
double ScaledMatrix<T>::given_one_norm() const {
  return a_.hermitian ? sums_.largest : largest_of(a_.row_norms(Join::sum, Op::transpose, nullptr));
}

template <class T>
double ScaledMatrix<T>::one_norm() const {
  if (a_.hermitian && weights_.rows == weights_.columns) return norm_;
  return largest_of(a_.row_norms(Join::sum, Op::transpose, &weights_));
}

template <class T>
std::vector<T> ScaledMatrix<T>::random_answer() const {
  return random_vectors<T>(weights_.columns, 1, std::max(norm_, 1.0));
}

template <class T>
std::vector<double> ScaledMatrix<T>::sizes_of(const std::vector<T>& x) const {
  return column_norms(Join::maximum, x, a_.order, inverse_columns_);
}

template <class T>
BackwardErrors ScaledMatrix<T>::backward_errors(const std::vector<T>& x, const std::vector<T>& r,
                                                const std::vector<T>& b) const {
  const auto largest_in = [&](const std::vector<T>& vectors, const std::vector<double>& weights = {}) {
    return column_norms(Join::maximum, vectors, a_.order, weights);
  };
  const std::vector<double> of_x = largest_in(x);
  const double given = worst_backward_error(sums_.norm(), largest_in(r), of_x, largest_in(b));
  return {
      given,
      worst_backward_error(norm_, largest_in(r, weights_.rows), sizes_of(x), largest_in(b, weights_.rows)),
      sums_.weights.empty()
          ? given
          : worst_backward_error(1, largest_in(r, sums_.weights), of_x, largest_in(b, sums_.weights))};
}

// The scaled system's b and x are of one size. The given one's differ from those by R⁻¹ and C.
template <class T>
std::vector<int> exponents_for(const Equilibration& weights, const std::vector<T>& b) {
  const Index n = std::ssize(weights.rows);
  std::vector<int> of_rows(n);
  int lowest = 0;
  int highest = 0;
  for (Index i = 0; i < n; ++i) {
    of_rows[i] = std::ilogb(weights.rows[i]);
    const int of_column = std::ilogb(weights.columns[i]);
    lowest = std::min({lowest, -of_rows[i], of_column});
    highest = std::max({highest, -of_rows[i], of_column});
  }
  std::vector<int> exponents;
  for (Index top = 0; top < std::ssize(b); top += n) {
    std::optional<int> largest;
    for (Index i = 0; i < n; ++i) {
      const double size = std::max(std::abs(std::real(b[top + i])), std::abs(std::imag(b[top + i])));
      if (size > 0 && std::isfinite(size))
        largest = std::max(largest, std::optional(std::ilogb(size) + of_rows[i]));
    }
    exponents.push_back(largest ? -*largest - (lowest + highest) / 2 : 0);
  }
  return exponents;
}

template <class T>
bool ScaledMatrix<T>::is_uneven() const {
  return are_uneven(weights_.rows) || are_uneven(weights_.columns) || are_uneven(sums_.weights);
}

bool are_uneven(const std::vector<double>& weights) {
  constexpr double widest_ratio = 1e3;
  return !weights.empty() && std::ranges::max(weights) > widest_ratio * std::ranges::min(weights);
}

#define TEGULA_INSTANTIATE(T)     \
  template class ScaledMatrix<T>; \
  template std::vector<int> exponents_for(const Equilibration&, const std::vector<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
