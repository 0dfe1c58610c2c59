#include "tegula/solver.hpp"

#include <fmt/format.h>

#include <numeric>

#include "core/base/stopwatch.hpp"
#include "core/tuning/thresholds.hpp"
#include "solvers/expert/expert_solver.hpp"
#include "solvers/given/users_vectors.hpp"
#include "solvers/iterative/iteration_checks.hpp"
#include "tiles/matrix/distribution.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
Vectors<const T> guess_in(const std::vector<T>& x, Index size, Index count, const SolveOptions& options) {
  if (options.guess && std::ssize(x) != size)
    throw InvalidInput(
        fmt::format("the guess has {} entries, but the right-hand side has {}", x.size(), size));
  return {x.data(), count};
}

template <class T>
Report solve_arrays(ExpertSolver<T>& solver, Vectors<const T> b, Vectors<T> x, Op op) {
  if (b.count != x.count) throw InvalidInput(fmt::format("b has {} columns, but x has {}", b.count, x.count));
  solver.write(solver.solve(b, x, op), x);
  return solver.report();
}

template <class T>
Report solve_vectors(ExpertSolver<T>& solver, const std::vector<T>& b, std::vector<T>& x, Op op) {
  const Vectors<const T> sides = columns_in(b, solver.order(), "b");
  x = solver.solve(sides, guess_in(x, std::ssize(b), sides.count, solver.options()), op);
  return solver.report();
}

}  // namespace

bool Fingerprint::matches(const Fingerprint& later) const {
  if (later.product.size() != product.size()) return false;
  for (std::size_t i = 0; i < product.size(); ++i) {
    if (std::isfinite(slack[i]) && !(std::abs(later.product[i] - product[i]) <= slack[i])) return false;
  }
  return true;
}

Index largest_small_order() { return largest_order_without_tasks; }

void check_options(const SolveOptions& options, int ranks) {
  check_grid({.grid = options.grid}, ranks);
  const Problem problem{options};
  detail::check_options(problem.iteration());
  if (options.ulv) check_ulv_options(*options.ulv);
  check_log_determinant_tolerance(options.log_determinant_tolerance);
  const bool is_low = options.precision > Precision::full;
  if (options.goal != Goal::solve && is_low) {
    throw InvalidInput(fmt::format("{} only solves: its factor is too inexact for {}",
                                   options.precision == Precision::mixed
                                       ? problem.mixed_precision()
                                       : problem.spelled("--precision single", "single precision"),
                                   options.goal == Goal::inverse ? "an inverse" : "a log-determinant"));
  }
  if (options.method >= Method::ulv && (options.goal != Goal::solve || is_low)) {
    constexpr std::array names{"ulv", "cg", "gmres", "bicgstab"};
    throw InvalidInput(fmt::format(
        "{} {} only solves, and only in double precision", problem.spelled("--method", "the method"),
        names.at(static_cast<int>(options.method) - static_cast<int>(Method::ulv))));
  }
}

template <Scalar T>
Report solve(const Matrix<T>& a, Vectors<const std::type_identity_t<T>> b, Vectors<std::type_identity_t<T>> x,
             const SolveOptions& options) {
  ExpertSolver<T> solver(a, options, b.count);
  return solve_arrays(solver, b, x, Op::none);
}

template <Scalar T>
Report solve(const Matrix<T>& a, const std::vector<T>& b, std::vector<T>& x, const SolveOptions& options) {
  ExpertSolver<T> solver(a, options, std::ssize(b) / std::max<Index>(a.n, 1));
  return solve_vectors(solver, b, x, Op::none);
}

template <Scalar T>
Report solve_for_ones(const Matrix<T>& a, std::vector<T>& x, const SolveOptions& options) {
  ExpertSolver<T> solver(a, options, 1);
  x = solver.solve(std::nullopt, guess_in(x, a.n, 1, options), Op::none);
  return solver.report();
}

template <Scalar T>
Solver<T>::Solver(const Matrix<T>& a, const SolveOptions& options)
    : solver_(std::make_unique<ExpertSolver<T>>(a, options, 0)) {
  solver_->prepare();
}

template <Scalar T>
Solver<T>::Solver(std::unique_ptr<ExpertSolver<T>> solver) : solver_(std::move(solver)) {}

template <Scalar T>
Solver<T> Solver<T>::load(const std::string& path, const SolveOptions& options) {
  const Stopwatch watch;
  const auto saved = std::make_shared<const SavedSolver>(path, scalar_number<T>);
  const double seconds = watch.seconds();
  auto solver = std::make_unique<ExpertSolver<T>>(saved, options);
  solver->add_reading(seconds);
  return Solver(std::move(solver));
}

template <Scalar T>
void Solver<T>::save(const std::string& path) {
  solver().save(path);
}

template <Scalar T>
Solver<T>::Solver(Solver&& other) noexcept = default;
template <Scalar T>
Solver<T>& Solver<T>::operator=(Solver&& other) noexcept = default;
template <Scalar T>
Solver<T>::~Solver() = default;

template <Scalar T>
ExpertSolver<T>& Solver<T>::solver() const {
  if (!solver_) throw InvalidInput("the solver was moved from");
  return *solver_;
}

template <Scalar T>
Report Solver<T>::solve(Vectors<const T> b, Vectors<T> x, Op op) {
  return solve_arrays(solver(), b, x, op);
}

template <Scalar T>
Report Solver<T>::solve(const std::vector<T>& b, std::vector<T>& x, Op op) {
  return solve_vectors(solver(), b, x, op);
}

template <Scalar T>
Report Solver<T>::solve_for_ones(std::vector<T>& x) {
  x = solver().solve(std::nullopt, guess_in(x, solver().order(), 1, solver().options()), Op::none);
  return report();
}

template <Scalar T>
std::pair<std::vector<Index>, std::vector<Index>> Solver<T>::places() {
  return solver().places();
}

template <Scalar T>
double Solver<T>::log_determinant() {
  solver().find_determinant(false);
  return report().log_determinant.value_or(NAN);
}

template <Scalar T>
T Solver<T>::sign() {
  solver().find_determinant(true);
  if constexpr (is_complex<T>) {
    return static_cast<T>(report().sign);
  } else {
    return static_cast<T>(report().sign.real());
  }
}

template <Scalar T>
Inertia Solver<T>::inertia() {
  return solver().find_inertia();
}

template <Scalar T>
std::vector<T> Solver<T>::inverse_diagonal() {
  const Index n = solver().order();
  std::vector<Index> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  return inverse_entries({SparseFormat::coordinate, n, n, rows, rows});
}

template <Scalar T>
std::vector<T> Solver<T>::inverse_entries(const SparsePattern& places) {
  return solver().invert(&places, nullptr);
}

template <Scalar T>
void Solver<T>::inverse_columns(const std::function<void(const BlockArray<const T>& columns)>& take) {
  solver().invert(nullptr, take);
}

template <Scalar T>
void Solver<T>::sample(Vectors<const T> noise, Vectors<T> x, Covariance covariance) {
  if (noise.count != x.count)
    throw InvalidInput(fmt::format("the noise has {} columns, but x has {}", noise.count, x.count));
  solver().write(solver().sample(noise, covariance), x);
}

template <Scalar T>
void Solver<T>::refactor(const T* values) {
  solver().refactor(values);
}

template <Scalar T>
void Solver<T>::release_matrix() {
  solver().release_matrix();
}

template <Scalar T>
std::optional<Fingerprint> Solver<T>::fingerprint() const {
  return solver().fingerprint();
}

template <Scalar T>
bool Solver<T>::may_factor_again() const {
  return solver().may_factor_again();
}

template <Scalar T>
const Report& Solver<T>::report() const {
  return solver().report();
}

#define TEGULA_INSTANTIATE(T)                                                                           \
  template class Solver<T>;                                                                             \
  template Report solve<T>(const Matrix<T>&, Vectors<const T>, Vectors<T>, const SolveOptions&);        \
  template Report solve(const Matrix<T>&, const std::vector<T>&, std::vector<T>&, const SolveOptions&); \
  template Report solve_for_ones(const Matrix<T>&, std::vector<T>&, const SolveOptions&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
