#include "solvers/expert/single_fronts.hpp"

#include "solvers/checked/host_refinement.hpp"
#include "solvers/checked/host_vectors.hpp"

namespace tegula::detail {
namespace {

template <class T>
class SingleFronts final : public Factor<T> {
 public:
  /// `single` is null if it had a bad pivot, and `in_double` is empty unless the precision is mixed.
  SingleFronts(const GivenMatrix<T>& a, Equilibration scaling, std::unique_ptr<Factor<Single<T>>> single,
               FactorMaker<T> in_double)
      : a_(a), scaling_(std::move(scaling)), single_(std::move(single)), in_double_(std::move(in_double)) {
    if (!single_) give_up(Fallback::bad_pivot);
  }

  void solve(std::vector<T>& columns, Op op) override {
    if (!in_double_) return apply(columns, op);
    last_.iterations = 0;
    double error = HUGE_VAL;
    refine(columns, op, [&](const Refining<T>& now, const std::vector<T>& x) {
      const double before =
          std::exchange(error, scaled(op).backward_errors(x, now.residual, columns).required());
      std::tie(last_.iterations, last_.backward_error) = std::tie(now.steps, error);
      if (error > 2 * std::numeric_limits<double>::epsilon() && error < before / 2) return Progress::goes_on;
      return error <= largest_backward_error ? Progress::done : Progress::too_slow;
    });
  }

  // A residual would hide that A is singular, but the corrections then stay alike.
  void solve_roughly(std::vector<T>& columns, Op op) override {
    constexpr double least_change = 0.02;
    constexpr int most_steps = 6;
    if (!in_double_) return apply(columns, op);
    refine(columns, op, [&](const Refining<T>& now, const std::vector<T>& x) {
      const auto is_small = [](double change, double size) { return change <= least_change * size; };
      if (std::ranges::equal(now.changes, column_norms(Join::maximum, x, a_.order()), is_small))
        return Progress::done;
      return now.steps < most_steps ? Progress::goes_on : Progress::too_slow;
    });
  }

  Factor<T>* exact() override { return exact_.get(); }
  [[nodiscard]] std::optional<Inertia> inertia() const override {
    return exact_ ? exact_->inertia() : std::nullopt;
  }
  [[nodiscard]] FactorContents contents() override {
    if (exact_) return exact_->contents();
    FactorContents contents = single_->contents();
    contents.scaling = scaling_;
    return contents;
  }
  void describe(Report& report) const override {
    if (in_double_) report.mixed = last_;
  }

 private:
  enum class Progress { goes_on, done, too_slow };

  void give_up(Fallback cause) {
    last_.fallback = cause;
    single_.reset();
    exact_ = in_double_();
  }

  const ScaledMatrix<T>& scaled(Op op) {
    std::optional<ScaledMatrix<T>>& known = op == Op::none ? scaled_ : scaled_adjoint_;
    return known ? *known
                 : known.emplace(a_.judge(false, op),
                                 op == Op::none ? scaling_ : Equilibration{scaling_.columns, scaling_.rows});
  }

  void refine(std::vector<T>& columns, Op op, const auto& judge) {
    if (!exact_) {
      std::vector<T> x = columns;
      apply(x, op);
      Progress progress = Progress::goes_on;
      refine_until<T>([&](const Refining<T>& now) { return (progress = judge(now, x)) != Progress::goes_on; },
                      scaled(op).given(),
                      [&](std::vector<T>& residual, Op /*further*/) { apply(residual, op); }, columns, x);
      if (progress == Progress::done) return columns.swap(x);
      give_up(Fallback::slow_progress);
    }
    exact_->solve(columns, op);
  }

  // Each column is brought into the range of single precision.
  void apply(std::vector<T>& columns, Op op) {
    const auto weigh = [&](const std::vector<double>& side) {
      for (std::size_t top = 0; top < columns.size(); top += side.size()) {
        for (std::size_t i = 0; i < side.size(); ++i) columns[top + i] *= side[i];
      }
    };
    weigh(op == Op::none ? scaling_.rows : scaling_.columns);
    std::vector<int> exponents;
    for (const double size : column_norms(Join::maximum, columns, a_.order()))
      exponents.push_back(std::isnormal(size) ? -std::ilogb(size) : 0);
    scale_columns(columns, exponents);
    std::vector<Single<T>> rounded(columns.size());
    std::ranges::transform(columns, rounded.begin(), [](T entry) { return static_cast<Single<T>>(entry); });
    single_->solve(rounded, op);
    std::ranges::copy(rounded, columns.begin());
    scale_columns(columns, exponents, -1);
    weigh(op == Op::none ? scaling_.columns : scaling_.rows);
  }

  const GivenMatrix<T>& a_;
  Equilibration scaling_;
  std::unique_ptr<Factor<Single<T>>> single_;
  FactorMaker<T> in_double_;
  std::unique_ptr<Factor<T>> exact_;
  std::optional<ScaledMatrix<T>> scaled_;
  std::optional<ScaledMatrix<T>> scaled_adjoint_;
  Refinement last_;
};

}  // namespace

template <class T>
std::unique_ptr<Factor<T>> single_fronts(const Setting& setting, const GivenMatrix<T>& a,
                                         Equilibration scaling, const FactorMaker<Single<T>>& in_single,
                                         FactorMaker<T> in_double) {
  std::unique_ptr<Factor<Single<T>>> single;
  try {
    single = in_single();
    if (single->determinant().value_or(Determinant{}).zero_pivot) single.reset();
  } catch (const NumericalFailure&) {
    single.reset();
  }
  const bool is_mixed = setting.attempt.precision == Precision::mixed;
  if (!single && !is_mixed) refuse_lost_pivot(setting.problem);
  auto factor = std::make_unique<SingleFronts<T>>(a, scaling, std::move(single),
                                                  is_mixed ? std::move(in_double) : nullptr);
  if (setting.attempt.method != Method::cholesky) factor->found_weights = std::move(scaling);
  return factor;
}

#define TEGULA_INSTANTIATE(T)                                                                             \
  template std::unique_ptr<Factor<T>> single_fronts(const Setting&, const GivenMatrix<T>&, Equilibration, \
                                                    const FactorMaker<Single<T>>&, FactorMaker<T>);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
