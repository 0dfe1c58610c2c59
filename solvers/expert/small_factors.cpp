// The factors of a matrix that is one tile. Their codelets run on the calling thread.

#include <numbers>

#include "solvers/dense/inertia.hpp"
#include "solvers/dense/pivots.hpp"
#include "solvers/dense/small_lu.hpp"
#include "solvers/expert/factor.hpp"

namespace tegula::detail {
namespace {

template <class T>
class SmallFactor : public Factor<T> {
 public:
  explicit SmallFactor(const SmallMatrix<T>& a) : n_(a.order()), entries_(a.entries()) {}

  [[nodiscard]] std::optional<Determinant> determinant() const override { return determinant_; }

 protected:
  [[nodiscard]] TilesToSave tiles(bool is_lower) {
    return TilesToSave::of({column_of(entries_).data, n_, n_, n_, sizeof(T), {}}, is_lower);
  }

  void judge(const Pivots& pivots, Demand demand) {
    determinant_ = determinant_from(
        std::span(&pivots, 1), [](Index /*tile*/, Index i) { return i; }, demand);
  }

  Index n_;
  std::vector<T> entries_;
  Block<T> tile_ = block_of(entries_.data(), n_, n_* n_);
  Cpu cpu_;
  Determinant determinant_;
};

template <class T>
class SmallCholesky final : public SmallFactor<T> {
 public:
  explicit SmallCholesky(const SmallMatrix<T>& a) : SmallFactor<T>(a) {
    Pivots pivots;
    if (a.order() > 0) Blas<Cpu, T>::potrf(this->cpu_, Triangle::lower, this->tile_, &pivots);
    this->judge(pivots, Demand::positive);
  }

  [[nodiscard]] FactorContents contents() override { return {this->tiles(true)}; }

  void solve(std::vector<T>& columns, Op /*op*/) override {
    solve_with_triangle(this->cpu_, Triangle::lower, this->tile_.read_only(),
                        block_of(columns.data(), this->n_, std::ssize(columns)));
    solve_adjoint_factor(columns);
  }

  void solve_adjoint_factor(std::vector<T>& columns) override {
    solve_with_triangle(this->cpu_, Triangle::lower, this->tile_.read_only().seen(as_adjoint<T>),
                        block_of(columns.data(), this->n_, std::ssize(columns)));
  }
};

/// Of R A C.
template <class T>
class SmallLu final : public SmallFactor<T> {
 public:
  SmallLu(const SmallMatrix<T>& a, Equilibration scaling)
      : SmallFactor<T>(a), a_(a), scaling_(std::move(scaling)), swaps_(a.order()) {
    Index gain = 0;
    for (Index j = 0; j < a.order(); ++j) {
      for (Index i = 0; i < a.order(); ++i)
        this->tile_(i, j) = static_cast<Real<T>>(scaling_.rows[i]) * this->tile_(i, j) *
                            static_cast<Real<T>>(scaling_.columns[j]);
      gain += std::ilogb(scaling_.rows[j]) + std::ilogb(scaling_.columns[j]);
    }
    Pivots pivots;
    if (a.order() > 0) {
      Eliminator<Cpu, T>::getrf(this->cpu_, this->tile_, swaps_.data());
      Entrywise<Cpu, T>::check_pivots(this->cpu_, this->tile_.read_only(), swaps_.data(), &pivots);
    }
    this->judge(pivots, Demand::finite);
    this->determinant_.logarithm =
        static_cast<double>(this->determinant_.logarithm - gain * std::numbers::ln2_v<long double>);
  }

  // From a second factor, which must agree on the determinant.
  [[nodiscard]] std::optional<Inertia> inertia() const override {
    constexpr double largest_difference = 1e-3;
    if (a_.survey().symmetry != Op::adjoint) return std::nullopt;
    const auto [signs, logarithm] = inertia_of(a_.entries(), this->n_);
    const bool agrees = std::abs(logarithm - this->determinant_.logarithm) < largest_difference &&
                        (signs.negative % 2 == 1) == (this->determinant_.sign.real() < 0);
    return agrees ? std::optional(signs) : std::nullopt;
  }

  [[nodiscard]] FactorContents contents() override { return {this->tiles(false), swaps_, scaling_}; }

  void solve(std::vector<T>& columns, Op op) override {
    if (this->determinant_.zero_pivot) throw Singular(*this->determinant_.zero_pivot);
    if (columns.empty()) return;
    const Block<T> b = block_of(columns.data(), this->n_, std::ssize(columns));
    weigh(op == Op::none ? scaling_.rows : scaling_.columns, b);
    solve_with_lu(this->cpu_, this->tile_.read_only(), swaps_, op, b);
    weigh(op == Op::none ? scaling_.columns : scaling_.rows, b);
  }

 private:
  static void weigh(const std::vector<double>& weights, const Block<T>& b) {
    for (int j = 0; j < b.columns(); ++j) {
      for (int i = 0; i < b.rows(); ++i) b(i, j) *= static_cast<Real<T>>(weights[i]);
    }
  }

  const SmallMatrix<T>& a_;
  Equilibration scaling_;
  std::vector<double> swaps_;
};

}  // namespace

template <class T>
std::unique_ptr<Factor<T>> factor_by(const Attempt& attempt, const SmallMatrix<T>& a) {
  if (attempt.method == Method::cholesky) return std::make_unique<SmallCholesky<T>>(a);
  const Equilibration weights = weights_for_lu<T>(attempt, a.judge(false).row_norms, a.order());
  auto factor = std::make_unique<SmallLu<T>>(
      a, attempt.randomly_scaled ? randomly_scaled(weights, std::numeric_limits<Real<T>>::min()) : weights);
  factor->found_weights = weights;
  return factor;
}

#define TEGULA_INSTANTIATE(T) \
  template std::unique_ptr<Factor<T>> factor_by(const Attempt&, const SmallMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
