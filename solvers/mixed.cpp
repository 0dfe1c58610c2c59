#include "tegula/codelets/rough_blas.hpp"
#include "tegula/core/context.hpp"
#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/elimination.hpp"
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

}  // namespace

Updates detail::updates_for(const Context& context, const Partition& cuts) {
  return context.common().gpus > 0 && cuts.largest_size() > longest_side_for_cores ? Updates::rough
                                                                                   : Updates::single;
}

template <class T>
MixedSolver<T>::MixedSolver(TileMatrix<T>&& a, std::optional<Updates> updates, Method method)
    : a_(hermitian_of(a)),
      matrix_(std::move(a)),
      updates_(updates.value_or(updates_for(*a_.context(), a_.rows()))),
      method_(std::move(method)),
      scaling_(a_),
      single_(std::in_place, a_, scaling_, updates_),
      norm_(norm(Internals::make<TileMatrix<T>>(a_), Norm::infinity)) {}

template <class T>
void MixedSolver<T>::retry(Index bad_row) {
  // A try costs half of the fallback on cores, and a sixth of it with rough updates.
  const int most_retries = updates_ == Updates::rough ? 2 : 1;
  constexpr double growth = 8;
  if (retries_ == most_retries) return give_up(Fallback::bad_pivot);
  shift_ = retries_++ == 0 ? first_shift(updates_, a_.rows(), bad_row) : growth * shift_;
  single_.emplace(a_, scaling_, updates_, shift_);
}

template <class T>
void MixedSolver<T>::give_up(Fallback cause) {
  cause_ = cause;
  single_.reset();
}

template <class T>
bool MixedSolver<T>::solve_by_single(Refiner<T>& refiner) {
  try {
    if (refiner.refine(method_, std::bind_front(&SingleFactor<T>::apply, &*single_),
                       step_budget(a_, refiner.answer().columns().entries())))
      return true;
    give_up(refiner.indefinite() ? Fallback::negative_curvature : Fallback::slow_progress);
  } catch (const NotPositiveDefinite& failure) {
    retry(failure.row());
  }
  return false;
}

template <class T>
void MixedSolver<T>::solve_by_double(Refiner<T>& refiner) {
  constexpr double few_steps = 5;
  if (!exact_) exact_ = cholesky(matrix_);
  const Operator<T> exactly = [&](const Tiles<T>& r, const Tiles<T>& z) {
    combine<T>({1}, r, {0}, z);
    auto sides = Internals::make<TileMatrix<T>>(z);
    exact_->solve(sides);
  };
  refiner.solve_by(exactly);
  if (!(refiner.check() <= largest_backward_error) && !refiner.refine(method_, exactly, few_steps))
    throw_for_backward_error(refiner.backward_error());
}

template <class T>
Refinement MixedSolver<T>::solve_as_cut(const Tiles<T>& b) {
  for (int steps = 0;;) {
    // All that a failed factor has touched stays failed, so each try starts afresh.
    Refiner<T> refiner(a_, norm_, scaling_, b);
    if (!refiner.has_finite_sides())
      throw InvalidInput("the right-hand side has an entry that is not finite");
    bool solved = true;
    if (single_) {
      solved = solve_by_single(refiner);
    } else {
      solve_by_double(refiner);
    }
    steps += refiner.steps();
    if (!solved) continue;
    combine<T>({1}, refiner.answer(), {0}, b);
    return {refiner.backward_error(), steps, shift_, cause_};
  }
}

template <class T>
Refinement MixedSolver<T>::solve(TileMatrix<T>& b) {
  const Tiles<T> sides = output(b, a_);
  const Partition& cuts = cuts_for_solve(a_, sides);
  Refinement outcome{.shift = shift_, .fallback = cause_};
  if (b.rows() > 0 && b.columns() > 0)
    update_as_cut(sides, cuts, sides.columns(), [&](const Tiles<T>& x) { outcome = solve_as_cut(x); });
  b.wait();
  return outcome;
}

template <DoubleScalar T>
MixedCholesky<T>::MixedCholesky(std::unique_ptr<MixedSolver<T>> solver) : solver_(std::move(solver)) {}
template <DoubleScalar T>
MixedCholesky<T>::MixedCholesky(MixedCholesky&& other) noexcept = default;
template <DoubleScalar T>
MixedCholesky<T>& MixedCholesky<T>::operator=(MixedCholesky&& other) noexcept = default;
template <DoubleScalar T>
MixedCholesky<T>::~MixedCholesky() = default;

template <DoubleScalar T>
MixedSolver<T>& MixedCholesky<T>::solver() const {
  if (!solver_) throw InvalidInput("the factor was moved from");
  return *solver_;
}

template <DoubleScalar T>
Refinement MixedCholesky<T>::solve(TileMatrix<T>& b) {
  return solver().solve(b);
}

template <DoubleScalar T>
const TileMatrix<T>& MixedCholesky<T>::matrix() const {
  return solver().matrix();
}

template <DoubleScalar T>
const Cholesky<T>* MixedCholesky<T>::fallback() const {
  return solver().fallback();
}

template <DoubleScalar T>
MixedCholesky<T> mixed_cholesky(TileMatrix<T>&& a) {
  return Internals::make<MixedCholesky<T>>(std::make_unique<MixedSolver<T>>(std::move(a)));
}

#define TEGULA_INSTANTIATE(T)            \
  template class detail::MixedSolver<T>; \
  template class MixedCholesky<T>;       \
  template MixedCholesky<T> mixed_cholesky(TileMatrix<T>&&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
