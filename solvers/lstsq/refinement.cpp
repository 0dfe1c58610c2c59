#include "solvers/lstsq/refinement.hpp"

#include "codelets/lstsq/pairs.hpp"

namespace tegula::detail {
namespace {

// It is 0 where both are.
double quotient(double top, double bottom) { return top == 0 ? 0 : top / bottom; }

template <class T>
class FitRefinement {
 public:
  FitRefinement(TallSystem<T>& system, const std::vector<double>& norms_of_c, const std::vector<T>& d)
      : system_(system),
        values_(system.quality().spectrum.scaled),
        norms_of_c_(norms_of_c),
        d_(d),
        n_(std::ssize(values_.weights)),
        count_(d.empty() ? std::ssize(norms_of_c) : std::ssize(d) / n_),
        pairs_(2 * n_ * count_),
        last_steps_(count_, HUGE_VAL),
        is_done_(count_) {
    fit_.columns.resize(count_);
  }

  RefinedFit<T> run(std::vector<T> y) {
    constexpr int most_steps = 30;
    if (!d_.empty()) {
      y = d_;
      system_.solve_normal_equations(y);
    }
    for (Index k = 0; k < std::ssize(y); ++k) pairs_[k + k / n_ * n_] = d_.empty() ? y[k] : -y[k];
    before_ = pairs_;
    for (bool is_open = true; is_open;) {
      const Defect<T> defect = system_.defect(pairs_, d_);
      std::vector<T> corrections = defect.vectors;
      system_.solve_normal_equations(corrections);
      is_open = false;
      ++fit_.steps;
      for (Index j = 0; j < count_; ++j) {
        if (!is_done_[j])
          is_open = take_step(j, defect, &corrections[j * n_], fit_.steps >= most_steps) || is_open;
      }
      fit_.defect = defect.vectors;
    }
    for (Index j = 0; j < count_; ++j) fit_.y.insert(fit_.y.end(), column(j), column(j) + n_);
    return fit_;
  }

 private:
  T* column(Index j) { return &pairs_[2 * j * n_]; }

  // Whether the column needs another pass.
  bool take_step(Index j, const Defect<T>& defect, const T* correction, bool is_last) {
    const T* own = &defect.vectors[j * n_];
    std::complex<long double> square = 0;
    for (Index i = 0; i < n_; ++i)
      square += std::conj(std::complex<long double>(own[i])) * std::complex<long double>(correction[i]);
    // The norm of B times the correction.
    const auto step = static_cast<double>(std::sqrt(std::abs(square)));
    const double last = std::exchange(last_steps_[j], step);
    if (!(step <= last)) {
      std::copy_n(&before_[2 * j * n_], 2 * n_, column(j));
      is_done_[j] = true;
      // The last r is a wide matrix's answer.
      return !d_.empty();
    }
    ColumnQuality& quality = fit_.columns[j];
    quality = judge(j, own, step, defect.residual_norms[j]);
    const double size = weighted_norm(column(j), values_.weights, -1);
    const double shrinking =
        size == 0 ? 1 : std::max(step / last, weighted_norm(correction, values_.weights, -1) / size);
    const double left = std::min(1.0, 2 * std::max(system_.quality().contraction, shrinking)) * step;
    quality.has_converged = step == 0 || (d_.empty() ? left <= epsilon<T> * values_.smallest * size
                                                     : step <= epsilon<T> * quality.residual_norm);
    is_done_[j] = quality.has_converged || step > last / 2 || is_last;
    if (is_done_[j] && !(quality.has_converged && d_.empty())) return false;

    std::copy_n(column(j), 2 * n_, &before_[2 * j * n_]);
    const auto pairs = DeviceBlock<T>::dense(column(j), static_cast<int>(n_), 2);
    for (int i = 0; i < n_; ++i) Pair<T>::of(Number<T>::from(-correction[i])).add_to(pairs, i, 0);
    if (!is_done_[j]) return true;
    quality.error = left;
    // The step is orthogonal to the residual that it leaves.
    quality.residual_norm =
        std::sqrt(std::max(0.0, (quality.residual_norm - step) * (quality.residual_norm + step)));
    return false;
  }

  ColumnQuality judge(Index j, const T* defect, double step, double residual) {
    const double of_d = d_.empty() ? 0 : weighted_norm(&d_[j * n_], values_.weights);
    const double of_c =
        d_.empty() ? norms_of_c_[j] + values_.largest * weighted_norm(column(j), values_.weights, -1) : 0;
    const double for_orthogonality =
        quotient(weighted_norm(defect, values_.weights), values_.largest * residual + of_d);
    return {.residual_norm = residual,
            .error = step,
            .sensitivity =
                epsilon<T> / 2 * (of_c + quotient(values_.largest * residual + of_d, values_.smallest)),
            .backward_error = std::min(for_orthogonality, quotient(step, std::max(of_c, residual)))};
  }

  TallSystem<T>& system_;
  const SingularValues& values_;
  const std::vector<double>& norms_of_c_;
  const std::vector<T>& d_;
  Index n_;
  Index count_;
  std::vector<T> pairs_;
  /// As they were before their last step.
  std::vector<T> before_;
  std::vector<double> last_steps_;
  std::vector<bool> is_done_;
  RefinedFit<T> fit_;
};

}  // namespace

template <class T>
RefinedFit<T> refine_fit(TallSystem<T>& system, const std::vector<double>& norms_of_c,
                         const std::vector<T>& d, std::vector<T> y) {
  return FitRefinement<T>(system, norms_of_c, d).run(std::move(y));
}

#define TEGULA_INSTANTIATE(T)                                                                          \
  template RefinedFit<T> refine_fit(TallSystem<T>&, const std::vector<double>&, const std::vector<T>&, \
                                    std::vector<T>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
