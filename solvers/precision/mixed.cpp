#include "codelets/precision/half_blas.hpp"
#include "core/runtime/context.hpp"
#include "solvers/checked/condition.hpp"
#include "solvers/checked/factor_checks.hpp"
#include "solvers/checked/host_refinement.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/dense/integer_updates.hpp"
#include "solvers/iterative/vectors.hpp"
#include "solvers/operations/arguments.hpp"
#include "solvers/precision/mixed_solver.hpp"
#include "tegula/cholesky.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula {

using namespace detail;

namespace {

// About as many steps as take the time of a factorization in double, but enough to give a small matrix a
// chance.
template <class T>
double step_budget(const Tiles<T>& a, Index sides) {
  // Up to this many take no longer than one.
  constexpr double free_sides = 32;
  constexpr double flops_per_entry_in_a_step = 400;
  double entries = 0;
  double flops = 0;
  for (const TileIndex k : a.tile_columns()) {
    entries += a.entries_in(k);
    flops += a.entries_in(k) * a.entries_in(k) / a.columns().size(k);
  }
  return std::clamp(
      flops / entries / flops_per_entry_in_a_step / std::max(1.0, static_cast<double>(sides) / free_sides),
      30.0, 200.0);
}

// A small multiple of the roundoff, and a larger one if the errors took few rows to ruin a pivot.
double first_shift(Updates updates, const Partition& rows, Index bad_row) {
  constexpr double single_roundoff_in_long_sums = 0x1p-20;
  Index place = 0;
  while (place < rows.entries() && rows.users(place) != bad_row) ++place;
  const double earliness =
      std::min(16.0, static_cast<double>(rows.entries()) / static_cast<double>(place + 1));
  return 2 * earliness * (updates == Updates::half ? half_roundoff : single_roundoff_in_long_sums);
}

template <class T>
typename Refiner<T>::Method method_for(Definite definite) {
  return [definite](Iteration<T> iteration, const WeightTiles<T>& scaling) {
    constexpr int steps_between_restarts = 30;
    iteration.weights = scaling.rows;
    return definite == Definite::yes ? conjugate_gradients(iteration)
                                     : gmres(iteration, steps_between_restarts);
  };
}

}  // namespace

Updates detail::updates_for(const Context& context, const Partition& cuts) {
  return context.tuning().half_precision_pays(cuts.largest_size()) ? Updates::half : Updates::native;
}

template <class T>
MixedSolver<T>::MixedSolver(TileMatrix<T>&& a, Definite definite, std::optional<Updates> updates, Judge judge,
                            const std::optional<Equilibration>& weights, const GivenSingleFactor<T>* given)
    : definite_(definite),
      judge_(judge),
      a_(part_to_factor(a, definite)),
      matrix_(std::move(a)),
      updates_(updates.value_or(updates_for(*a_.context(), a_.rows()))),
      scaling_(weights ? WeightTiles<T>(a_, *weights) : weights_for(a_, definite)),
      single_(given != nullptr ? SingleFactor<T>(a_, *given)
                               : SingleFactor<T>(a_, definite, scaling_, updates_)) {
  norms_of(Op::none);
}

template <class T>
MatrixNorms<T>& MixedSolver<T>::norms_of(Op op) {
  if (is_hermitian(a_.structure()) && (op == Op::adjoint || !is_complex<T>)) op = Op::none;
  const Orientation seen = orientation_of<T>(op);
  return norms_.try_emplace(op, a_.seen(seen), scaling_.seen(seen)).first->second;
}

template <class T>
ScaledMatrix<T> MixedSolver<T>::scaled_matrix(Op op) {
  const WeightTiles<T>& scaling = norms_of(op).scaling();
  return {host_matrix_of(norms_of(op).matrix()), weights_in(scaling)};
}

template <class T>
void MixedSolver<T>::set_fallback(Arithmetic arithmetic, bool only_time_counts) {
  arithmetic_ = arithmetic;
  // A shifted factor and its many steps would take about as long.
  if (only_time_counts && definite_ == Definite::yes && would_take_integers(a_, arithmetic))
    retries_left_ = 0;
}

template <class T>
void MixedSolver<T>::retry(Index bad_row) {
  constexpr double growth = 8;
  if (retries_left_-- == 0) return give_up(Fallback::bad_pivot);
  shift_ = shift_ == 0 ? first_shift(updates_, a_.rows(), bad_row) : growth * shift_;
  single_.emplace(a_, definite_, scaling_, updates_, shift_);
}

template <class T>
void MixedSolver<T>::give_up(Fallback cause) {
  cause_ = cause;
  single_.reset();
}

template <class T>
bool MixedSolver<T>::by_single(Refiner<T>& refiner, Op op,
                               const std::function<bool(const Operator<T>& preconditioner)>& solve) {
  try {
    if (solve([&](const Tiles<T>& r, const Tiles<T>& z) { single_->apply(r, z, op); })) return true;
    give_up(refiner.indefinite() ? Fallback::negative_curvature : Fallback::slow_progress);
  } catch (const NotPositiveDefinite& failure) {
    retry(failure.row());
  } catch (const NumericalFailure&) {
    if (!single_->has_bad_pivot()) throw;
    give_up(Fallback::bad_pivot);
  }
  return false;
}

// A few columns share each pass over the Hermitian A and its factor.
template <class T>
bool MixedSolver<T>::has_room_for_probe(const Tiles<T>& b) const {
  return single_ && is_in_doubt_ && definite_ == Definite::yes && b.columns().count() == 1 &&
         b.columns().entries() < few_columns;
}

template <class T>
bool MixedSolver<T>::approximate(Refiner<T>& refiner, const Operator<T>& preconditioner) {
  if (!refiner.approximate(method_for<T>(definite_), preconditioner, step_budget(a_, 1))) return false;
  is_in_doubt_ = false;
  is_close_ = refiner.is_close();
  return true;
}

template <class T>
bool MixedSolver<T>::solve_by_single(Refiner<T>& refiner, const Tiles<T>& b, Op op) {
  return by_single(refiner, op, [&](const Operator<T>& preconditioner) {
    if (!refiner.refine(method_for<T>(definite_), preconditioner, step_budget(a_, b.columns().entries())))
      return false;
    // A factor that is not close may hide a small eigenvalue, which the caller finds by its first rough
    // solve.
    if (has_room_for_probe(b) && (refiner.is_close() || judge_ == Judge::solver) &&
        refiner.has_approximated()) {
      is_in_doubt_ = false;
      is_close_ = refiner.is_close();
    }
    if (!is_in_doubt_ || judge_ == Judge::caller) return true;
    Refiner<T> probe(norms_of(op), random_sides(norms_of(op).scaling(), b, 1), Probe::given);
    return approximate(probe, preconditioner);
  });
}

template <class T>
void MixedSolver<T>::solve_roughly(TileMatrix<T>& b, Op op) {
  const Tiles<T> sides = output(b, a_);
  update_beside(a_, cuts_for_solve(a_, sides), sides, [&](const Tiles<T>& x) {
    while (single_) {
      Refiner<T> refiner(norms_of(op), x, is_in_doubt_ ? Probe::given : Probe::none);
      const auto solve = [&](const Operator<T>& preconditioner) {
        if (!is_close_) return approximate(refiner, preconditioner);
        refiner.solve_by(preconditioner);
        return true;
      };
      if (by_single(refiner, op, solve)) return refiner.copy_answer_to(x);
    }
    auto columns = as_matrix(x);
    exact().solve(columns, op);
  });
}

template <class T>
const Factorization<T>& MixedSolver<T>::exact() {
  if (!exact_ && definite_ == Definite::yes) exact_ = cholesky(matrix_, arithmetic_);
  if (!exact_) exact_ = lu(matrix_, weights_in(scaling_));
  return *exact_;
}

template <class T>
void MixedSolver<T>::solve_by_double(Refiner<T>& refiner, Op op) {
  constexpr double few_steps = 5;
  const Factorization<T>& factor = exact();
  if (is_in_doubt_ && judge_ == Judge::solver) {
    // A bad pivot is the better message, and leaves no weights.
    factor.factor().wait();
    require_nonsingular(scaled_matrix(Op::none), host_solve_of(factor),
                        {largest_condition<T>, 1, definite_ == Definite::yes});
    is_in_doubt_ = false;
  }
  const Operator<T> exactly = [&](const Tiles<T>& r, const Tiles<T>& z) {
    combine<T>({1}, r, {0}, z);
    auto sides = as_matrix(z);
    factor.solve(sides, op);
  };
  refiner.solve_by(exactly);
  if (!(refiner.check() <= largest_backward_error) &&
      !refiner.refine(method_for<T>(definite_), exactly, few_steps) &&
      !(refiner.errors().required() <= largest_backward_error))
    throw_for_backward_error(refiner.errors().required());
}

template <class T>
Refinement MixedSolver<T>::solve_as_cut(const Tiles<T>& b, Op op) {
  for (int steps = 0;;) {
    // All that a failed factor has touched stays failed, so each try starts afresh.
    Refiner<T> refiner(norms_of(op), b, has_room_for_probe(b) ? Probe::added : Probe::none);
    if (!refiner.has_finite_sides())
      throw InvalidInput("the right-hand side has an entry that is not finite");
    bool solved = true;
    if (single_) {
      solved = solve_by_single(refiner, b, op);
    } else {
      solve_by_double(refiner, op);
    }
    steps += refiner.steps();
    if (!solved) continue;
    refiner.copy_answer_to(b);
    return {refiner.errors().given, steps, shift_, cause_};
  }
}

template <class T>
Refinement MixedSolver<T>::solve_in_tiles(TileMatrix<T>& b, Op op) {
  const Tiles<T> sides = output(b, a_);
  const Partition& cuts = cuts_for_solve(a_, sides);
  Refinement outcome{.shift = shift_, .fallback = cause_};
  if (b.rows() > 0 && b.columns() > 0)
    update_beside(a_, cuts, sides, [&](const Tiles<T>& x) { outcome = solve_as_cut(x, op); });
  b.wait();
  return outcome;
}

// Where the columns' weights differ, no norm speaks for all rows. The answer is then refined once more.
template <class T>
Refinement MixedSolver<T>::solve(TileMatrix<T>& b, Op op) {
  const Tiles<T> sides = output(b, a_);
  cuts_for_solve(a_, sides);
  if (judge_ == Judge::caller || b.rows() == 0 || b.columns() == 0 || !norms_of(op).has_uneven_columns())
    return solve_in_tiles(b, op);
  Index steps = 0;
  const auto solve = [&](TileMatrix<T>& columns, Op how) {
    steps += solve_in_tiles(columns, how).iterations;
  };
  const HostSolve<T> on_host = host_solve_by(solve, a_, op);
  const std::vector<T> given = whole_of(sides);
  std::vector<T> x = given;
  on_host(x, Op::none);
  const double error = refine_in_range(scaled_matrix(op), on_host, given, x).errors.given;
  assign_whole(sides, std::move(x));
  return {error, steps, shift_, cause_};
}

template <DoubleScalar T>
MixedFactorization<T>::MixedFactorization(std::unique_ptr<MixedSolver<T>> solver)
    : solver_(std::move(solver)) {}
template <DoubleScalar T>
MixedFactorization<T>::MixedFactorization(MixedFactorization&& other) noexcept = default;
template <DoubleScalar T>
MixedFactorization<T>& MixedFactorization<T>::operator=(MixedFactorization&& other) noexcept = default;
template <DoubleScalar T>
MixedFactorization<T>::~MixedFactorization() = default;

template <DoubleScalar T>
MixedSolver<T>& MixedFactorization<T>::solver() const {
  if (!solver_) throw InvalidInput("the factor was moved from");
  return *solver_;
}

template <DoubleScalar T>
Refinement MixedFactorization<T>::solve(TileMatrix<T>& b, Op op) {
  return solver().solve(b, op);
}

template <DoubleScalar T>
const TileMatrix<T>& MixedFactorization<T>::matrix() const {
  return solver().matrix();
}

template <DoubleScalar T>
const Factorization<T>* MixedFactorization<T>::fallback() const {
  return solver().fallback();
}

template <DoubleScalar T>
MixedFactorization<T> mixed_cholesky(TileMatrix<T>&& a) {
  return Internals::make<MixedFactorization<T>>(
      std::make_unique<MixedSolver<T>>(std::move(a), Definite::yes));
}

template <DoubleScalar T>
MixedFactorization<T> mixed_lu(TileMatrix<T>&& a) {
  return Internals::make<MixedFactorization<T>>(std::make_unique<MixedSolver<T>>(std::move(a), Definite::no));
}

#define TEGULA_INSTANTIATE(T)                               \
  template class detail::MixedSolver<T>;                    \
  template class MixedFactorization<T>;                     \
  template MixedFactorization<T> mixed_lu(TileMatrix<T>&&); \
  template MixedFactorization<T> mixed_cholesky(TileMatrix<T>&&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
