#include "solvers/lstsq/answer.hpp"

#include <fmt/format.h>

#include "solvers/expert/approach.hpp"
#include "solvers/given/sameness.hpp"
#include "solvers/given/users_vectors.hpp"

namespace tegula::detail {
namespace {

// Its range holds any of our scalars times any of our powers of two.
using Extended = std::complex<long double>;

template <class T>
Extended widened(T value, int exponent) {
  return Extended(value) * std::ldexp(1.0L, exponent);
}

template <class T>
T narrowed(Extended value) {
  if constexpr (is_complex<T>) {
    return static_cast<T>(value);
  } else {
    return static_cast<T>(value.real());
  }
}

template <class T>
void conjugate_if(bool is_conjugated, std::vector<T>& vectors) {
  if (is_conjugated) std::ranges::transform(vectors, vectors.begin(), conjugate<T>);
}

// That of an answer with this norm and so many entries, from the end of T's range.
template <class T>
double underflow_error(long double norm, Index entries) {
  if (norm > std::numeric_limits<Real<T>>::max()) throw_for_range<T>();
  const long double error =
      norm == 0 ? 0 : std::numeric_limits<Real<T>>::denorm_min() * std::sqrt(entries) / norm;
  if (error >= 1) throw_for_range<T>();
  return static_cast<double>(error);
}

}  // namespace

template <class T>
void FitAnswer<T>::take_sides(TallSystem<T>& system, Vectors<const T> b) {
  count_ = b.count;
  if (count_ == 0) return;
  if (!is_wide()) {
    sides_ = system.take_sides(b);
    return;
  }
  Cpu cpu;
  context_.communicator().together([&] { b_ = read_columns(cpu, b, rows_, "right-hand side"); });
  require_same_values<T>(context_.communicator(), b_, "vectors");
  conjugate_if(system.is_conjugated(), b_);
}

template <class T>
bool FitAnswer<T>::passes_checks(TallSystem<T>& system, std::vector<T> y) {
  if (count_ == 0) return true;
  std::vector<T> d;
  if (is_wide()) {
    in_range_ = b_;
    system.project(in_range_);
    sides_.exponents.clear();
    for (auto column = in_range_.begin(); column != in_range_.end(); column += rows_) {
      long double largest = 0;
      for (Index i = 0; i < rows_; ++i)
        largest = std::max(largest, std::abs(widened(column[i], system.exponents()[i])) *
                                        system.quality().spectrum.scaled.weights[i]);
      const int exponent = sides_.exponents.emplace_back(largest > 0 ? -std::ilogb(largest) : 0);
      for (Index i = 0; i < rows_; ++i)
        d.push_back(narrowed<T>(widened(column[i], system.exponents()[i] + exponent)));
    }
  }
  const int earlier_steps = fit_.steps;
  fit_ = refine_fit(system, sides_.norms, d, std::move(y));
  fit_.steps += earlier_steps;
  // A weaker method must do far better than a stable one need, since it is cheap to go on.
  const double allowed = system.quality().method == LstsqMethod::householder ? 100 : 0.01;
  return std::ranges::all_of(fit_.columns, [&](const ColumnQuality& column) {
    return column.has_converged || column.error <= allowed * column.sensitivity;
  });
}

template <class T>
double FitAnswer<T>::describe_tall(const TallSystem<T>& system, Index j, LstsqReport& report) {
  const ColumnQuality& column = fit_.columns[j];
  const Spectrum& spectrum = system.quality().spectrum;
  long double squares = 0;
  for (Index i = 0; i < columns_; ++i) {
    const Extended entry = widened(fit_.y[i + j * columns_], system.exponents()[i] - sides_.exponents[j]);
    squares += std::norm(entry);
    x_.push_back(narrowed<T>(entry));
  }
  report.residual_norms.push_back(std::ldexp(column.residual_norm, -sides_.exponents[j]));
  long double error = HUGE_VALL;
  for (const SingularValues* values : {&spectrum.scaled, &spectrum.judged}) {
    long double heaviest = 0;
    for (Index i = 0; i < columns_; ++i) {
      // A column of zeros has an entry of zero, whatever its weight.
      if (fit_.y[i + j * columns_] != T{} || squares == 0)
        heaviest = std::max(heaviest,
                            widened(values->weights[i], system.exponents()[i] - sides_.exponents[j]).real());
    }
    error = std::min(error, (column.sensitivity + column.error) * heaviest / values->smallest);
  }
  return (error == 0 ? 0 : static_cast<double>(error / std::sqrt(squares))) +
         underflow_error<T>(std::sqrt(squares), columns_);
}

template <class T>
double FitAnswer<T>::describe_wide(const TallSystem<T>& system, Index j, LstsqReport& report) const {
  const ColumnQuality& column = fit_.columns[j];
  long double squares = 0;
  for (Index k = j * rows_; k < (j + 1) * rows_; ++k)
    squares += std::norm(Extended(b_[k] - in_range_[k]) +
                         widened(fit_.defect[k], -system.exponents()[k % rows_] - sides_.exponents[j]));
  report.residual_norms.push_back(static_cast<double>(std::sqrt(squares)));
  const double error = column.sensitivity + column.error;
  return (error == 0 ? 0 : error / column.residual_norm) +
         underflow_error<T>(widened(column.residual_norm, -sides_.exponents[j]).real(), columns_);
}

template <class T>
void FitAnswer<T>::describe(TallSystem<T>& system, bool with_standard_errors, LstsqReport& report) {
  double error = epsilon<T>;
  for (Index j = 0; j < count_; ++j) {
    error = std::max(error, is_wide() ? describe_wide(system, j, report) : describe_tall(system, j, report));
    report.backward_error = std::max(report.backward_error, fit_.columns[j].backward_error);
  }
  // The null space is R's, whose rounding may be as large as the default threshold.
  if (system.quality().rank < std::min(rows_, columns_) && system.quality().rank > 0)
    error += relative_threshold<T>({}) * system.quality().spectrum.judged.condition();
  if (!x_.empty()) system.project(x_);
  conjugate_if(system.is_conjugated(), x_);
  report.refinement_steps = fit_.steps;
  report.digits =
      error < 1 ? std::min(static_cast<int>(-std::log10(error)), std::numeric_limits<Real<T>>::digits10) : 0;
  if (report.digits == 0)
    report.warnings.emplace_back(
        "x fits b as well as any, but the last bits of A and b could change all its digits");
  if (!with_standard_errors || count_ == 0) return;
  if (report.rank < columns_)
    report.warnings.push_back(fmt::format(
        "A has rank {} of {}, so the data leave some of x open; the standard errors are those of the x of "
        "least norm",
        report.rank, columns_));
  const std::vector<double> variances = system.variances();
  for (const double residual : report.residual_norms) {
    const double deviation = residual / std::sqrt(rows_ - report.rank);
    for (Index i = 0; i < columns_; ++i)
      report.standard_errors.push_back(narrowed<double>(
          widened(std::sqrt(std::max(0.0, variances[i])), system.exponents()[i]) * Extended(deviation)));
  }
}

template <class T>
void FitAnswer<T>::write(TallSystem<T>& system, Vectors<T> x) {
  if (count_ == 0) return;
  if (!is_wide()) {
    Cpu cpu;
    return context_.communicator().together([&] { write_columns(cpu, x_, columns_, x); });
  }
  std::vector<int> exponents = sides_.exponents;
  for (int& exponent : exponents) exponent = -exponent;
  system.write_residual(exponents, x);
}

#define TEGULA_INSTANTIATE(T) template class FitAnswer<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
