// The inertia of a matrix whose own factor does not show it.

#include <fmt/format.h>

#include "core/base/patterns.hpp"
#include "core/runtime/context.hpp"
#include "core/runtime/running.hpp"
#include "solvers/expert/expert_solver.hpp"

namespace tegula::detail {

template <class T>
std::optional<Inertia> ExpertSolver<T>::inertia_by_ldl(const Matrix<T>& a, bool in_fronts) {
  const SolveOptions& own = problem_.options;
  ExpertSolver other(a,
                     {.method = Method::ldl,
                      .precision = Precision::full,
                      .sparse = in_fronts,
                      .tile = own.tile,
                      .grid = own.grid,
                      .progress = own.progress,
                      .watches_array = false},
                     0);
  for (std::optional attempt = first_attempt(other.problem_); attempt && attempt->method == Method::ldl;) {
    try {
      other.begin(*attempt, other.a_->ordering());
      other.approach_->prepare();
      return other.report_.inertia;
    } catch (const NumericalFailure& cause) {
      attempt = next_attempt(*attempt, other.problem_, cause);
    }
  }
  return std::nullopt;
}

template <class T>
std::optional<Inertia> ExpertSolver<T>::inertia_of_list(double shift) {
  const std::vector<double> sums = a_->given().judge(true).row_norms(Join::sum, Op::none, nullptr);
  ListedPlaces lower;
  std::vector<T> values;
  const auto add = [&](Index i, Index j, T value) {
    if (i < j) return;
    lower.add(i, j);
    values.push_back(value);
  };
  a_->for_each_entry(add);
  const std::shared_ptr<Context> context = users_context();
  for (Index i = 0; (!context || context->communicator().rank() == 0) && i < n_; ++i)
    add(i, i, static_cast<Real<T>>(shift * sums[i]));
  Matrix<T> list = Matrix<T>::sparse(lower.pattern(n_, true), values.data());
  list.structure = Structure::hermitian_lower;
  return inertia_by_ldl(list, true);
}

// A dense matrix's LDL does without pivoting if it can, as a list takes far more memory. Where even fronts
// have too many zero pivots, a small shift each way removes those, and what changes its sign between the two
// is a zero.
template <class T>
Inertia ExpertSolver<T>::find_inertia() {
  if (problem_.symmetry != Op::adjoint)
    throw InvalidInput(
        fmt::format("only a {} matrix has an inertia", is_complex<T> ? "Hermitian" : "symmetric"));
  if (!report_.inertia && problem_.options.method < Method::ulv)
    would_compress() ? reach(Goal::log_determinant, [](Approach<T>& approach) { approach.prepare(); })
                     : find_determinant(true);
  if (report_.inertia) return *report_.inertia;
  require_unchanged(true);
  const bool may_be_singular = problem_.options.allow_singular && !report_.warnings.empty();
  const auto between_shifts = [&](double power) -> std::optional<Inertia> {
    const double shift = std::pow(std::numeric_limits<Real<T>>::epsilon(), power);
    const std::optional<Inertia> lowered = inertia_of_list(-shift);
    const std::optional<Inertia> raised = lowered ? inertia_of_list(shift) : std::nullopt;
    if (!lowered || !raised || (lowered != raised && !may_be_singular)) return std::nullopt;
    return Inertia{lowered->positive, raised->negative, raised->positive - lowered->positive};
  };
  std::optional<Inertia> found;
  clock_.during(&StageSeconds::factor, [&] {
    if (!may_be_singular && !a_->ordering() && !problem_.is_sparse)
      found = inertia_by_ldl(a_->description(), false);
    if (!found && !may_be_singular && !(problem_.may_have_fronts && problem_.options.method < Method::lu))
      found = inertia_of_list(0);
    for (const double power : may_be_singular ? std::array{0.7, 0.6, 0.5} : std::array{0.45, 0.6, 0.75})
      found = found ? found : between_shifts(power);
  });
  if (!found)
    throw NumericalFailure(
        "no LDL factor is accurate enough to tell the signs of the eigenvalues that are nearest to zero");
  return report_.inertia.emplace(*found);
}

#define TEGULA_INSTANTIATE(T) template Inertia ExpertSolver<T>::find_inertia();
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
