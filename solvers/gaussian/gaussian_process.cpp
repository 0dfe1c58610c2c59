#include "tegula/gaussian_process.hpp"

#include <numbers>
#include <numeric>

#include "core/base/stopwatch.hpp"
#include "solvers/expert/compressed.hpp"
#include "solvers/expert/expert_solver.hpp"
#include "solvers/expert/factored.hpp"
#include "solvers/gaussian/posterior.hpp"
#include "solvers/given/users_vectors.hpp"
#include "solvers/hierarchical/kernel_costs.hpp"

namespace tegula {

using namespace detail;

namespace {

// The new points times the old ones, for standard errors by ULV. An H100 takes most of an hour for them.
constexpr double most_pairs_by_ulv = 1e11;

// As many digits as the weights have.
constexpr double tolerance_of_means = 1e-6;

SolveOptions suited_to_process(const KernelSource<double>& a, SolveOptions options) {
  if (!a.is_semidefinite())
    throw InvalidInput(
        "a Gaussian process needs an exponential, Gaussian or Matérn kernel, with nothing negative added to "
        "its diagonal");
  if ((options.method > Method::cholesky && options.method != Method::ulv) ||
      options.precision > Precision::full)
    throw InvalidInput("a Gaussian process needs Cholesky or ULV, in double precision");
  options.goal = Goal::solve;
  options.guess = false;
  return options;
}

void require_definite(const Report& report) {
  if (report.method != Method::cholesky && report.method != Method::ulv)
    throw NumericalFailure("rounding leaves the covariance matrix indefinite; try a larger diagonal");
}

double sum_of_products(const std::vector<double>& x, const std::vector<double>& y) {
  return std::transform_reduce(x.begin(), x.end(), y.begin(), 0.0);
}

}  // namespace

std::vector<double> detail::nuggets_of(const KernelSource<double>& a) {
  std::vector<double> nuggets(a.order());
  for (const Site& site : a.sites()) nuggets[site.row] = site.diagonal - a.kernel.formula.variance;
  return nuggets;
}

class GaussianProcess::State {
 public:
  State(const KernelMatrix<double>& a, std::vector<double> y, const SolveOptions& options)
      : a_(a), y_(std::move(y)), solver_(Matrix<double>::kernel(a), suited_to_process(source(), options), 0) {
    solve();
  }

  [[nodiscard]] const std::vector<double>& weights() const { return weights_; }
  [[nodiscard]] const Report& report() const { return report_; }

  Estimate log_likelihood() {
    find_determinant();
    require_definite(report_);
    const double form = sum_of_products(y_, weights_);
    // That is off by the weights times their residual.
    const double of_form =
        report_.compression
            ? report_.residual * std::sqrt(sum_of_products(y_, y_) * sum_of_products(weights_, weights_))
            : 0;
    return {-(form + columns() * report_.log_determinant.value_or(NAN) +
              static_cast<double>(y_.size()) * std::log(2 * std::numbers::pi)) /
                2,
            (of_form + columns() * report_.log_determinant_error + rounding() * (form + columns())) / 2};
  }

  // A derivative B of A changes the log-likelihood by (wᵀ B w − trace A⁻¹ B) / 2.
  LikelihoodGradient gradient() {
    if (gradient_) return *gradient_;
    find_determinant();
    GradientTerms terms;
    with_factor(
        false, [&](UlvSolver<double>& ulv) { terms = gradient_terms(source(), ulv, weights_); },
        [&](Factored<double>& dense) {
          InverseEntries<double> inverse(source().context, a_.rows(), [&](const Tiles<double>& tiles) {
            terms = gradient_terms(source(), tiles, weights_);
          });
          dense.invert(inverse);
        });
    const double form = sum_of_products(y_, weights_);
    const double relative = rounding();
    const auto derivative = [&](const GradientTerm& term, double parameter, double cancelled) {
      const double size = std::abs(term.form) + columns() * std::abs(term.trace.value) + cancelled;
      return Estimate{(term.form - columns() * term.trace.value) / 2 / parameter,
                      (columns() * term.trace.error / 2 + relative * size) / parameter};
    };
    LikelihoodGradient found;
    for (std::size_t k = 0; k < terms.lengths.size(); ++k)
      found.lengths.push_back(derivative(terms.lengths[k], source().placement.lengths()[k].value, form));
    // The derivative by the variance's logarithm is A without its nuggets.
    GradientTerm of_variance{
        {static_cast<double>(a_.rows()) - terms.of_nuggets.value, terms.of_nuggets.error}, form};
    const std::vector<double> nuggets = nuggets_of(source());
    for (std::size_t k = 0; k < weights_.size(); ++k)
      of_variance.form -= weights_[k] * nuggets[k % nuggets.size()] * weights_[k];
    if (report_.compression) of_variance.trace.error += 2 * log_likelihood().error / columns();
    found.variance = derivative(of_variance, source().kernel.formula.variance, form);
    found.diagonal = derivative({terms.of_identity, sum_of_products(weights_, weights_)}, 1, 0);
    return gradient_.emplace(found);
  }

  std::vector<double> means(std::span<const double> coordinates) {
    const Stopwatch watch;
    std::vector<double> found = a_.product_at(coordinates, weights_, tolerance_of_means);
    report_.stage_seconds.solve += watch.seconds();
    return found;
  }

  std::vector<double> standard_errors(std::span<const double> coordinates) {
    const KernelSource<double> both = source().extended_by(coordinates);
    const Index count = both.order() - a_.rows();
    const KernelTimes times = times_for(source());
    const bool is_dense_faster =
        solver_.options().method == Method::automatic &&
        solver_.problem().dense_seconds + times.triangular_solves(count) < times.ulv_solves(count);
    const double pairs = static_cast<double>(count) * static_cast<double>(a_.rows());
    if (solver_.would_compress() && !is_dense_faster && pairs > most_pairs_by_ulv)
      throw OutOfResources(
          fmt::format("each standard error takes a solve, so with {} points at most {:.0f} new ones can have "
                      "them, not {}; {}",
                      a_.rows(), most_pairs_by_ulv / static_cast<double>(a_.rows()), count,
                      solver_.problem().spelled("--means-only leaves them out", "means have no such limit")));
    std::vector<double> errors;
    with_factor(
        is_dense_faster,
        [&](UlvSolver<double>& ulv) { errors = posterior_variances(both, ulv, solver_.options().progress); },
        [&](Factored<double>& dense) {
          errors = posterior_variances(
              both, *dense.checked_factor("predicting", pairs * static_cast<double>(a_.rows())).triangle());
        });
    for (double& error : errors) error = std::sqrt(error);
    return errors;
  }

 private:
  [[nodiscard]] const KernelSource<double>& source() const { return *Internals::storage(a_); }
  [[nodiscard]] double columns() const {
    return static_cast<double>(y_.size()) / static_cast<double>(a_.rows());
  }

  // ‖A⁻¹‖ ‖E‖, for the random errors E of A's entries and of its factor. No term changes by a larger part.
  [[nodiscard]] double rounding() const {
    const auto [least, most] = std::ranges::minmax(nuggets_of(source()));
    const double diagonal = source().kernel.formula.variance + most;
    const double condition =
        1 / std::max({least / diagonal, report_.rcond.value_or(0), std::numeric_limits<double>::epsilon()});
    return 2 * std::numeric_limits<double>::epsilon() * std::sqrt(static_cast<double>(a_.rows())) * condition;
  }

  void solve() {
    if (y_.empty()) throw InvalidInput("there are no observations");
    weights_ = solver_.solve(columns_in(y_, a_.rows(), "y"), {}, Op::none);
    report_ = solver_.report();
  }

  // If a dense factor takes over, it gives the weights too.
  void find_determinant() {
    if (report_.log_determinant) return;
    solver_.find_determinant(false);
    if (solver_.report().method != report_.method) return solve();
    report_ = solver_.report();
  }

  void with_factor(bool must_be_dense, const auto& by_ulv, const auto& by_dense) {
    const Stopwatch watch;
    solver_.reach(must_be_dense ? Goal::inverse : Goal::solve, [&](Approach<double>& approach) {
      require_definite(solver_.report());
      auto* compressed = dynamic_cast<Compressed<double>*>(&approach);
      compressed != nullptr ? by_ulv(compressed->solver())
                            : by_dense(dynamic_cast<Factored<double>&>(approach));
    });
    report_.stage_seconds.solve += watch.seconds();
  }

  KernelMatrix<double> a_;
  std::vector<double> y_;
  ExpertSolver<double> solver_;
  std::vector<double> weights_;
  Report report_;
  std::optional<LikelihoodGradient> gradient_;
};

GaussianProcess::GaussianProcess(const KernelMatrix<double>& a, std::vector<double> y,
                                 const SolveOptions& options)
    : state_(std::make_unique<State>(a, std::move(y), options)) {}
GaussianProcess::GaussianProcess(GaussianProcess&& other) noexcept = default;
GaussianProcess& GaussianProcess::operator=(GaussianProcess&& other) noexcept = default;
GaussianProcess::~GaussianProcess() = default;

GaussianProcess::State& GaussianProcess::state() const {
  if (!state_) throw InvalidInput("the process was moved from");
  return *state_;
}

const std::vector<double>& GaussianProcess::weights() const { return state().weights(); }
Estimate GaussianProcess::log_likelihood() { return state().log_likelihood(); }
LikelihoodGradient GaussianProcess::gradient() { return state().gradient(); }
const Report& GaussianProcess::report() const { return state().report(); }

std::vector<double> GaussianProcess::means(std::span<const double> coordinates) {
  return state().means(coordinates);
}

std::vector<double> GaussianProcess::standard_errors(std::span<const double> coordinates) {
  return state().standard_errors(coordinates);
}

}  // namespace tegula
