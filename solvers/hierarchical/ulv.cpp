#include "tegula/ulv.hpp"

#include "solvers/hierarchical/ulv_solver.hpp"
#include "solvers/iterative/iteration_checks.hpp"
#include "solvers/operations/arguments.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula {

using namespace detail;

void detail::check_log_determinant_tolerance(std::optional<double> tolerance) {
  if (tolerance && !(*tolerance > 0 && std::isfinite(*tolerance)))
    throw InvalidInput(fmt::format("the log-determinant's tolerance must be positive, not {}", *tolerance));
}

void detail::check_ulv_options(const UlvOptions& options) {
  const auto require = [](const char* name, double value, double least, double most) {
    if (!(value >= least && value <= most))
      throw InvalidInput(fmt::format("the {} must be from {} to {}, not {}", name, least, most, value));
  };
  require("points in a leaf", options.leaf, 8, 8192);
  require("rank", options.rank, 0, 8192);
  require("rank's growth", options.growth, 1, 2);
  require("admissibility", options.admissibility, 0, 10);
}

template <DoubleScalar T>
Ulv<T>::Ulv(std::unique_ptr<UlvSolver<T>> solver) : solver_(std::move(solver)) {}
template <DoubleScalar T>
Ulv<T>::Ulv(Ulv&& other) noexcept = default;
template <DoubleScalar T>
Ulv<T>& Ulv<T>::operator=(Ulv&& other) noexcept = default;
template <DoubleScalar T>
Ulv<T>::~Ulv() = default;

template <DoubleScalar T>
UlvSolver<T>& Ulv<T>::solver() const {
  if (!solver_) throw InvalidInput("the factorization was moved from");
  return *solver_;
}

template <DoubleScalar T>
KernelConvergence Ulv<T>::solve(TileMatrix<T>& b) {
  TileMatrix<T> x = as_matrix(copied_into(output(b), output(b).alike()));
  KernelConvergence outcome = solver().solve(output(x), {}, Aim::digits);
  if (outcome.digits == 0)
    throw NumericalFailure("the matrix is so near to a singular one that no digit of x can be trusted");
  copied_into(input(x), output(b)).storage().wait();
  return outcome;
}

template <DoubleScalar T>
KernelConvergence Ulv<T>::solve(TileMatrix<T>& b, const IterativeOptions& options) {
  check_options(options);
  return solver().solve(output(b), options, Aim::residual);
}

template <DoubleScalar T>
Estimate Ulv<T>::log_determinant(std::optional<double> tolerance) {
  check_log_determinant_tolerance(tolerance);
  return solver().log_determinant(tolerance);
}

template <DoubleScalar T>
double Ulv<T>::approximate_log_determinant() const {
  return solver().log_determinant_of_factor();
}

template <DoubleScalar T>
double Ulv<T>::approximate_reciprocal_condition() {
  return solver().reciprocal_condition();
}

template <DoubleScalar T>
UlvSummary Ulv<T>::summary() const {
  return solver().summary();
}

template <DoubleScalar T>
Ulv<T> ulv(const KernelMatrix<T>& a, const UlvOptions& options) {
  check_ulv_options(options);
  const KernelSource<T>& source = *Internals::storage(a);
  source.require_distinct_rows();
  return Internals::make<Ulv<T>>(std::make_unique<UlvSolver<T>>(source, options));
}

#define TEGULA_INSTANTIATE(T) \
  template class Ulv<T>;      \
  template Ulv<T> ulv(const KernelMatrix<T>&, const UlvOptions&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
