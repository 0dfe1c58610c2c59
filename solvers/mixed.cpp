#include "tegula/codelets/rough_blas.hpp"
#include "tegula/core/context.hpp"
#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/cholesky.hpp"
#include "tegula/solvers/mixed_solver.hpp"
#include "tegula/solvers/norms.hpp"
#include "tegula/solvers/vectors.hpp"
#include "tegula/tiles/recut.hpp"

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
  return 2 * earliness * (updates == Updates::rough ? rough_roundoff : single_roundoff_in_long_sums);
}

template <class T>
typename Refiner<T>::Method method_for(Definite definite) {
  if (definite == Definite::no) return weighted_gmres<T>;
  return [](const Iteration<T>& iteration, const Scaling<T>& /*scaling*/) {
    return conjugate_gradients(iteration);
  };
}

}  // namespace

Updates detail::updates_for(const Context& context, const Partition& cuts) {
  return context.common().gpus > 0 && cuts.largest_size() > longest_side_for_cores ? Updates::rough
                                                                                   : Updates::full;
}

template <class T>
MixedSolver<T>::MixedSolver(TileMatrix<T>&& a, Definite definite, std::optional<Updates> updates)
    : definite_(definite),
      a_(part_to_factor(a, definite)),
      matrix_(std::move(a)),
      updates_(updates.value_or(updates_for(*a_.context(), a_.rows()))),
      scaling_(scaling_for(a_, definite)),
      single_(std::in_place, a_, definite, scaling_, updates_) {
  norm_of(Op::none);
}

template <class T>
Future<double>& MixedSolver<T>::norm_of(Op op) {
  const bool of_transpose = op != Op::none && !is_hermitian(a_.structure());
  std::optional<Future<double>>& known = norms_.at(of_transpose ? 1 : 0);
  return known ? *known : known.emplace(norm(as_matrix(a_), of_transpose ? Norm::one : Norm::infinity));
}

template <class T>
void MixedSolver<T>::retry(Index bad_row) {
  // A try costs half of the fallback on cores, and a sixth of it with rough updates.
  const int most_retries = updates_ == Updates::rough ? 2 : 1;
  constexpr double growth = 8;
  if (retries_ == most_retries) return give_up(Fallback::bad_pivot);
  shift_ = retries_++ == 0 ? first_shift(updates_, a_.rows(), bad_row) : growth * shift_;
  single_.emplace(a_, definite_, scaling_, updates_, shift_);
}

template <class T>
void MixedSolver<T>::give_up(Fallback cause) {
  cause_ = cause;
  single_.reset();
}

template <class T>
bool MixedSolver<T>::solve_by_single(Refiner<T>& refiner, Op op) {
  try {
    if (refiner.refine(
            method_for<T>(definite_), [&](const Tiles<T>& r, const Tiles<T>& z) { single_->apply(r, z, op); },
            step_budget(a_, refiner.answer().columns().entries())))
      return true;
    give_up(refiner.indefinite() ? Fallback::negative_curvature : Fallback::slow_progress);
  } catch (const NotPositiveDefinite& failure) {
    retry(failure.row());
  } catch (const NumericalFailure&) {
    if (!single_->has_bad_pivot()) throw;
    give_up(Fallback::bad_pivot);
  }
  return false;
}

template <class T>
void MixedSolver<T>::solve_by_double(Refiner<T>& refiner, Op op) {
  constexpr double few_steps = 5;
  if (!exact_ && definite_ == Definite::yes) exact_ = cholesky(matrix_);
  if (!exact_) exact_ = lu(matrix_, equilibration(matrix_));
  const Operator<T> exactly = [&](const Tiles<T>& r, const Tiles<T>& z) {
    combine<T>({1}, r, {0}, z);
    auto sides = as_matrix(z);
    exact_->solve(sides, op);
  };
  refiner.solve_by(exactly);
  if (!(refiner.check() <= largest_backward_error) &&
      !refiner.refine(method_for<T>(definite_), exactly, few_steps))
    throw_for_backward_error(refiner.backward_error());
}

template <class T>
Refinement MixedSolver<T>::solve_as_cut(const Tiles<T>& b, Op op) {
  const Orientation seen = orientation_of<T>(op);
  for (int steps = 0;;) {
    // All that a failed factor has touched stays failed, so each try starts afresh.
    Refiner<T> refiner(a_.seen(seen), norm_of(op), scaling_.seen(seen), b);
    if (!refiner.has_finite_sides())
      throw InvalidInput("the right-hand side has an entry that is not finite");
    bool solved = true;
    if (single_) {
      solved = solve_by_single(refiner, op);
    } else {
      solve_by_double(refiner, op);
    }
    steps += refiner.steps();
    if (!solved) continue;
    combine<T>({1}, refiner.answer(), {0}, b);
    return {refiner.backward_error(), steps, shift_, cause_};
  }
}

template <class T>
Refinement MixedSolver<T>::solve(TileMatrix<T>& b, Op op) {
  const Tiles<T> sides = output(b, a_);
  const Partition& cuts = cuts_for_solve(a_, sides);
  Refinement outcome{.shift = shift_, .fallback = cause_};
  if (b.rows() > 0 && b.columns() > 0)
    update_beside(a_, cuts, sides, [&](const Tiles<T>& x) { outcome = solve_as_cut(x, op); });
  b.wait();
  return outcome;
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
