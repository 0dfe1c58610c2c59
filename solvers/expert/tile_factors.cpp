// The factors that are tile matrices.

#include <random>

#include "core/base/patterns.hpp"
#include "core/runtime/context.hpp"
#include "solvers/checked/factor_checks.hpp"
#include "solvers/dense/given_factor.hpp"
#include "solvers/expert/front_factor.hpp"
#include "solvers/iterative/vectors.hpp"
#include "solvers/precision/mixed_solver.hpp"
#include "tegula/ldl.hpp"

namespace tegula::detail {
namespace {

// The triangle of a factor of A's conjugate is conjugated back.
template <class T>
FactorContents contents_of(const Factorization<T>& factor, Op held) {
  const Tiles<T> tiles = input(factor.factor()).lower();
  const LuParts* lu = Internals::storage(factor);
  return {TilesToSave::of(tiles.seen({.conjugated = held == Op::transpose})),
          lu != nullptr && lu->swaps ? lu->swaps->gather() : std::vector<double>(),
          lu != nullptr ? lu->weights : std::nullopt};
}

template <class T>
FactorContents contents_of(const SingleFactor<T>& single, Op held) {
  const auto [factor, scaling] = single.parts();
  FactorContents contents = contents_of(*factor, held);
  contents.scaling = scaling;
  return contents;
}

template <class T>
class ExactFactor final : public Factor<T> {
 public:
  /// `held` is Op::transpose if it is the factor of Aᵀ.
  ExactFactor(std::shared_ptr<const Factorization<T>> factor, const Attempt& attempt, Op held)
      : factor_(std::move(factor)),
        is_cholesky_(attempt.method == Method::cholesky),
        has_real_pivots_(attempt.method == Method::ldl && attempt.symmetry == Op::adjoint),
        held_(held) {}

  void solve(std::vector<T>& columns, Op op) override { host_solve_of(*factor_, held_)(columns, op); }

  // The transpose of a Hermitian matrix is its conjugate.
  void solve_adjoint_factor(std::vector<T>& columns) override {
    const Tiles<T> l = input(factor_->factor());
    host_solve_by([&](TileMatrix<T>& b, Op /*op*/) { cholesky_with(l).solve_adjoint_factor(b); }, l, held_)(
        columns, held_ == Op::transpose ? Op::adjoint : Op::none);
  }

  [[nodiscard]] std::optional<Determinant> determinant() const override {
    return Determinant{factor_->log_determinant().get(), factor_->sign().get(), std::nullopt,
                       factor_->arithmetic().get()};
  }

  [[nodiscard]] std::optional<Inertia> inertia() const override {
    if (!has_real_pivots_) return std::nullopt;
    ListedPlaces diagonal;
    const Index n = factor_->factor().rows();
    for (Index i = 0; i < n; ++i) diagonal.add(i, i);
    const Index positive = std::ranges::count_if(factor_->factor().entries(diagonal.pattern(n)),
                                                 [](T pivot) { return std::real(pivot) > 0; });
    return Inertia{positive, n - positive};
  }

  [[nodiscard]] const TileMatrix<T>* triangle() const override {
    return is_cholesky_ ? &factor_->factor() : nullptr;
  }
  [[nodiscard]] FactorContents contents() override { return contents_of(*factor_, held_); }

  [[nodiscard]] bool has_selected_inverse(const SparsePattern* places) const override {
    if (!is_cholesky_) return false;
    const Tiles<T> l = input(factor_->factor());
    const Geometry& geometry = l.storage().geometry();
    if (is_whole_triangle(l)) return true;
    if (places == nullptr) return false;
    bool has_all = true;
    l.context()->communicator().together([&] {
      const Triangle triangle =
          l.structure() == Structure::lower_triangular ? Triangle::lower : Triangle::upper;
      const Locator locate = locator_of(geometry, hermitian(triangle));
      for_each_entry(*places, [&](Index /*k*/, Index i, Index j) { has_all = has_all && locate(i, j); });
    });
    return l.context()->communicator().all(has_all);
  }

  std::pair<SelectedInverse<T>, Orientation> selected_inverse(bool stays) override {
    const TileMatrix<T>& l = factor_->factor();
    return {tegula::selected_inverse(cholesky_with(stays ? input(copy(l)) : input(l))),
            Orientation{.conjugated = held_ == Op::transpose}};
  }

 private:
  std::shared_ptr<const Factorization<T>> factor_;
  bool is_cholesky_;
  bool has_real_pivots_;
  Op held_;
};

template <class T>
std::unique_ptr<Factor<T>> in_full(const Attempt& attempt, Arithmetic arithmetic, const TileMatrix<T>& a,
                                   Op held, const RowMeasure& measure) {
  if (for_fronts(a) != nullptr) return std::make_unique<FrontFactor<T>>(cholesky(a), held);
  std::optional<Equilibration> weights;
  const auto factored = [&]() -> Factorization<T> {
    if (attempt.method == Method::cholesky) return cholesky(a, arithmetic);
    if (attempt.method == Method::ldl) return ldl(a, attempt.symmetry);
    weights = weights_for_lu<T>(attempt, measure, a.rows());
    return lu(
        a,
        attempt.randomly_scaled ? randomly_scaled(*weights, std::numeric_limits<Real<T>>::min()) : *weights,
        attempt.pivoting);
  };
  auto factor =
      std::make_unique<ExactFactor<T>>(std::make_shared<const Factorization<T>>(factored()), attempt, held);
  factor->found_weights = std::move(weights);
  return factor;
}

template <class T>
class MixedFactor final : public Factor<T> {
 public:
  MixedFactor(const Problem& problem, const Tiles<T>& a, Definite definite, Op held,
              const std::optional<Equilibration>& for_lu, const GivenSingleFactor<T>* given = nullptr)
      : a_(a), held_(held), solver_(as_matrix(a), definite, std::nullopt, Judge::caller, for_lu, given) {
    this->found_weights = for_lu;
    solver_.set_fallback(problem.options.arithmetic, problem.is_mixed_for_speed);
    solver_.wait_for_factor();
  }

  void solve(std::vector<T>& columns, Op op) override {
    host_solve_by([&](TileMatrix<T>& b, Op how) { last_ = solver_.solve(b, how); }, a_, held_)(columns, op);
  }
  void solve_roughly(std::vector<T>& columns, Op op) override {
    host_solve_by([&](TileMatrix<T>& b, Op how) { solver_.solve_roughly(b, how); }, a_, held_)(columns, op);
  }
  Factor<T>* exact() override {
    if (!exact_ && solver_.fallback() != nullptr)
      exact_.emplace(std::shared_ptr<const Factorization<T>>(std::shared_ptr<void>(), solver_.fallback()),
                     Attempt{}, held_);
    return exact_ ? &*exact_ : nullptr;
  }
  [[nodiscard]] FactorContents contents() override {
    return solver_.single() != nullptr ? contents_of(*solver_.single(), held_) : exact()->contents();
  }
  void describe(Report& report) const override {
    report.mixed = last_;
    report.half_updates = updates_for(*a_.context(), a_.rows()) == Updates::half;
  }

 private:
  Tiles<T> a_;
  Op held_;
  MixedSolver<T> solver_;
  Refinement last_;
  std::optional<ExactFactor<T>> exact_;
};

/// A and b are scaled, so that only the precision is single, and not the range.
template <class T>
class FactorInSingle final : public Factor<T> {
 public:
  FactorInSingle(const TileMatrix<T>& a, Definite definite, Op held, const Problem& problem,
                 const GivenSingleFactor<T>* given = nullptr)
      : a_(part_to_factor(a, definite)),
        held_(held),
        scaling_(weights_for(a_, definite)),
        factor_(given != nullptr ? SingleFactor<T>(a_, *given)
                                 : SingleFactor<T>(a_, definite, scaling_, Updates::native)) {
    if (factor_.has_bad_pivot()) refuse_lost_pivot(problem);
  }

  void solve(std::vector<T>& columns, Op op) override {
    host_solve_by(std::bind_front(&FactorInSingle::solve_tiles, this), a_, held_)(columns, op);
  }
  Factor<T>* exact() override { return nullptr; }
  [[nodiscard]] FactorContents contents() override { return contents_of(factor_, held_); }

 private:
  void solve_tiles(TileMatrix<T>& b, Op op) {
    const Tiles<T> sides = output(b, a_);
    const Tiles<T> of_rows = scaling_.seen(orientation_of<T>(op)).rows;
    update_beside(a_, cuts_for_solve(a_, sides), sides, [&](const Tiles<T>& x) {
      const Tiles<T> scales = scalars_for(x);
      const Tiles<T> scaled = x.alike();
      measure(Join::maximum, &of_rows, x, scales);
      combine<T>({1, nullptr, &scales}, x, {0}, scaled);
      factor_.apply(scaled, scaled, op);
      combine<T>({1, &scales}, scaled, {0}, x);
    });
  }

  Tiles<T> a_;
  Op held_;
  WeightTiles<T> scaling_;
  SingleFactor<T> factor_;
};

}  // namespace

Equilibration randomly_scaled(Equilibration weights, double least) {
  constexpr int most_halvings = 4;
  std::mt19937 same_on_all_ranks(1);
  for (double& weight : weights.rows)
    weight = std::max(std::ldexp(weight, -std::uniform_int_distribution(0, most_halvings)(same_on_all_ranks)),
                      least);
  return weights;
}

template <class T>
std::unique_ptr<Factor<T>> factor_by(const Attempt& attempt, const Problem& problem, const Tiled<T>& a,
                                     const RowMeasure& measure) {
  const Op held = a.is_conjugated ? Op::transpose : Op::none;
  if constexpr (DoubleScalar<T>) {
    const bool is_definite = attempt.method == Method::cholesky;
    const Definite definite = is_definite ? Definite::yes : Definite::no;
    if (attempt.precision == Precision::single)
      return std::make_unique<FactorInSingle<T>>(a.matrix, definite, held, problem);
    if (attempt.precision == Precision::mixed)
      return std::make_unique<MixedFactor<T>>(
          problem, input(a.matrix), definite, held,
          is_definite ? std::nullopt : std::optional(weights_for_lu<T>(attempt, measure, a.matrix.rows())));
  }
  return in_full(attempt, problem.options.arithmetic, a.matrix, held, measure);
}

template <class T>
std::unique_ptr<Factor<T>> loaded_factor(const SavedSolver& saved, const Problem& problem,
                                         const std::optional<Tiled<T>>& a) {
  const Attempt& attempt = saved.attempt();
  const bool is_definite = attempt.method == Method::cholesky;
  if constexpr (DoubleScalar<T>) {
    if (const std::optional<Equilibration>& scaling = saved.scaling(); a && scaling) {
      const Definite definite = is_definite ? Definite::yes : Definite::no;
      const GivenSingleFactor<T> given{
          std::make_shared<const Factorization<Single<T>>>(saved.factor<Single<T>>(problem.options.grid)),
          *scaling};
      if (attempt.precision == Precision::single)
        return std::make_unique<FactorInSingle<T>>(a->matrix, definite, Op::none, problem, &given);
      return std::make_unique<MixedFactor<T>>(problem, input(a->matrix), definite, Op::none, attempt.weights,
                                              &given);
    }
  }
  auto factor = std::make_unique<ExactFactor<T>>(
      std::make_shared<const Factorization<T>>(saved.factor<T>(problem.options.grid)), attempt, Op::none);
  factor->found_weights = attempt.weights;
  return factor;
}

#define TEGULA_INSTANTIATE(T)                                                                    \
  template std::unique_ptr<Factor<T>> loaded_factor(const SavedSolver&, const Problem&,          \
                                                    const std::optional<Tiled<T>>&);             \
  template std::unique_ptr<Factor<T>> factor_by(const Attempt&, const Problem&, const Tiled<T>&, \
                                                const RowMeasure&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
