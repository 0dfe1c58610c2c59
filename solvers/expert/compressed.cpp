#include "solvers/expert/compressed.hpp"

#include "core/runtime/context.hpp"
#include "solvers/checked/condition.hpp"
#include "solvers/checked/factor_checks.hpp"
#include "solvers/expert/factor.hpp"
#include "solvers/hierarchical/exact_rows.hpp"
#include "solvers/hierarchical/kernel_source.hpp"
#include "tegula/h2_matrix.hpp"

namespace tegula::detail {
namespace {

/// It checks its own answers, since a pass over all of A would take too long.
template <class T>
class UlvFactor final : public Factor<T> {
 public:
  UlvFactor(const KernelMatrix<T>& a, const Setting& setting)
      : context_(Internals::storage(a)->context),
        n_(a.rows()),
        setting_(setting),
        ulv_(ulv(a, setting.options().ulv.value_or(UlvOptions{}))) {}

  // A equals its transpose.
  void solve(std::vector<T>& columns, Op op) override {
    const auto conjugate_if_needed = [&] {
      if (op == Op::adjoint) std::ranges::transform(columns, columns.begin(), conjugate<T>);
    };
    conjugate_if_needed();
    {
      TileMatrix<T> b = view_of_columns(context_, columns, n_, 0);
      last_ = ulv_.solve(b, setting_.announce_steps("solving"));
    }
    conjugate_if_needed();
  }
  Factor<T>* exact() override { return nullptr; }

  void describe(Report& report) const override {
    report.log_determinant = ulv_.approximate_log_determinant();
    report.compression = ulv_.summary();
    report.convergence.emplace(last_);
    report.residual = last_.residual;
    report.backward_error = last_.backward_error;
    report.checked_rows = last_.checked_rows;
  }
  double condition() { return 1 / ulv_.approximate_reciprocal_condition(); }

 private:
  std::shared_ptr<Context> context_;
  Index n_;
  const Setting& setting_;
  Ulv<T> ulv_;
  KernelConvergence last_;
};

template <class T>
class Compressed final : public Approach<T> {
 public:
  Compressed(Setting setting, const KernelMatrix<T>& a) : Approach<T>(std::move(setting)), a_(a) {}

  void prepare() override { factor().describe(this->report_); }

  std::vector<T> answer_to(const Sides<T>& sides) override {
    std::vector<T> x = sides.b != nullptr ? *sides.b : Sides<T>::checked_row_sums(row_sums());
    UlvFactor<T>& by = factor();
    counted(&StageSeconds::solve, [&] { by.solve(x, sides.op); });
    by.describe(this->report_);
    return x;
  }

 private:
  void counted(StageClock::Stage stage, const std::function<void()>& work) {
    double flops = -context_->workers().executed().flops;
    this->setting_.timed(stage, work);
    flops += context_->workers().executed().flops;
    context_->communicator().sum({&flops, 1});
    this->report_.flops += flops;
  }

  UlvFactor<T>& factor() {
    if (factor_) return *factor_;
    static_cast<void>(this->setting_.announce_steps("factoring"));
    double condition = 0;
    counted(&StageSeconds::factor, [&] {
      factor_ = std::make_unique<UlvFactor<T>>(a_, this->setting_);
      condition = factor_->condition();
    });
    if (!(condition <= largest_condition<T>))
      this->setting_.report_singular(describe_singularity(condition, largest_condition<T>));
    return *factor_;
  }

  [[nodiscard]] std::vector<T> row_sums() const {
    const Index n = a_.rows();
    std::vector<T> ones(n, 1);
    if (context_->tuning().has_cheap_rows(n, !Internals::storage(a_)->kernel.function))
      return exact_product(a_, ones);
    std::vector<T> sums(n);
    {
      TileMatrix<T> product = view_of_columns(context_, sums, n, 0);
      multiply(1, H2Matrix<T>(a_, std::max(this->setting_.problem.iteration().tolerance, 1e-11)),
               view_of_columns(context_, ones, n, 0), 0, product);
      product.wait();
    }
    return sums;
  }

  KernelMatrix<T> a_;
  std::shared_ptr<Context> context_ = Internals::storage(a_)->context;
  std::unique_ptr<UlvFactor<T>> factor_;
};

}  // namespace

template <class T>
std::unique_ptr<Approach<T>> compressed(Setting setting, const KernelMatrix<T>& a) {
  return std::make_unique<Compressed<T>>(std::move(setting), a);
}

#define TEGULA_INSTANTIATE(T) \
  template std::unique_ptr<Approach<T>> compressed(Setting, const KernelMatrix<T>&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
