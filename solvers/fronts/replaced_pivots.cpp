#include "solvers/fronts/replaced_pivots.hpp"

#include "codelets/dense/eliminator.hpp"
#include "core/base/patterns.hpp"
#include "solvers/dense/pivots.hpp"
#include "solvers/dense/small_lu.hpp"

namespace tegula::detail {

template <class T>
ReplacedPivots<T>::ReplacedPivots(const FoundPivots<T>& d, Index n, HostSolve<T> solve, bool is_hermitian)
    : n_(n), pivots_(d.replaced), solve_(std::move(solve)), swaps_(pivots_.size()) {
  if (pivots_.empty()) return;
  for_each_batch([&](Index first, Index count) {
    std::vector<T> columns = spread(units(first, count));
    solve_(columns, Op::none);
    std::ranges::transform(picked(columns), std::back_inserter(c_), std::negate{});
  });
  for (Index k = 0; k < count(); ++k) c_[k + k * count()] += T{1} / pivots_[k].change;
  if (!std::ranges::all_of(c_, [](T entry) { return std::isfinite(std::abs(entry)); }))
    throw NumericalFailure("the factor overflows");
  if (is_hermitian) eigenvalues_ = eigenvalues_of(c_, count());
  // C is a difference of numbers of at least 1, whose rounding would decide these signs.
  double largest = 1;
  for (const double value : eigenvalues_) largest = std::max(largest, std::abs(value));
  std::ranges::replace_if(
      eigenvalues_,
      [&](double value) { return std::abs(value) <= 2 * std::numeric_limits<Real<T>>::epsilon() * largest; },
      0.0);
  factor();
}

template <class T>
void ReplacedPivots<T>::factor() {
  Cpu cpu;
  const Block<T> c = block_of(c_.data(), count(), std::ssize(c_));
  Eliminator<Cpu, T>::getrf(cpu, c, swaps_.data());
  // Beside its replacement, a pivot that was below rounding has left no trace.
  for (Index k = 0; k < count(); ++k) {
    if (c(k, k) == T{} && std::abs(pivots_[k].found) <= std::numeric_limits<Real<T>>::epsilon())
      c(k, k) = pivots_[k].found;
  }
  Pivots pivots;
  Entrywise<Cpu, T>::check_pivots(cpu, c.read_only(), swaps_.data(), &pivots);
  determinant_ = determinant_from(
      std::span(&pivots, 1), [&](Index /*tile*/, Index k) { return pivots_[k].row; }, Demand::finite);
  for (const auto& pivot : pivots_) {
    const std::complex<double> change = pivot.change;
    determinant_.logarithm += std::log(std::abs(change));
    determinant_.sign *= change / std::abs(change);
  }
}

// Each change is about 1.
template <class T>
Inertia ReplacedPivots<T>::inertia() const {
  Inertia signs = signs_of(eigenvalues_);
  signs.positive -= count();
  return signs;
}

template <class T>
void ReplacedPivots<T>::for_each_batch(const std::function<void(Index, Index)>& visit) const {
  constexpr Index most_entries = 1 << 23;
  const Index at_once = std::max<Index>(1, most_entries / n_);
  for (Index first = 0; first < count(); first += at_once) visit(first, std::min(at_once, count() - first));
}

template <class T>
std::vector<T> ReplacedPivots<T>::units(Index first, Index count) const {
  std::vector<T> columns(count * pivots_.size());
  for (Index j = 0; j < count; ++j) columns[first + j + j * pivots_.size()] = 1;
  return columns;
}

template <class T>
std::vector<T> ReplacedPivots<T>::spread(const std::vector<T>& columns) const {
  std::vector<T> whole(std::ssize(columns) / count() * n_);
  for (Index k = 0; k < std::ssize(columns); ++k)
    whole[pivots_[k % count()].row + k / count() * n_] = columns[k];
  return whole;
}

template <class T>
std::vector<T> ReplacedPivots<T>::picked(const std::vector<T>& columns) const {
  std::vector<T> few(std::ssize(columns) / n_ * count());
  for (Index k = 0; k < std::ssize(few); ++k) few[k] = columns[pivots_[k % count()].row + k / count() * n_];
  return few;
}

template <class T>
void ReplacedPivots<T>::divide(std::vector<T>& columns, Op op) const {
  Cpu cpu;
  solve_with_lu<T>(cpu, block_of(c_.data(), count(), std::ssize(c_)), swaps_, op,
                   block_of(columns.data(), count(), std::ssize(columns)));
}

template <class T>
void ReplacedPivots<T>::solve(std::vector<T>& columns, Op op) const {
  if (determinant_.zero_pivot) throw Singular(*determinant_.zero_pivot);
  solve_(columns, op);
  if (pivots_.empty()) return;
  std::vector<T> few = picked(columns);
  divide(few, op);
  std::vector<T> more = spread(few);
  solve_(more, op);
  std::ranges::transform(columns, more, columns.begin(), std::plus{});
}

template <class T>
std::vector<T> ReplacedPivots<T>::corrections(const SparsePattern& places) const {
  std::vector<T> entries(check_outline(places));
  for_each_batch([&](Index first, Index count) {
    std::vector<T> left = units(first, count);
    std::vector<T> right = spread(left);
    divide(left, Op::none);
    left = spread(left);
    solve_(left, Op::none);
    solve_(right, Op::adjoint);
    for (Index top = 0; top < count * n_; top += n_)
      for_each_entry(places, [&](Index k, Index i, Index j) {
        entries[k] += left[top + i] * conjugate(right[top + j]);
      });
  });
  return entries;
}

#define TEGULA_INSTANTIATE(T) template class ReplacedPivots<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
