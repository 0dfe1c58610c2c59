#include "solvers/expert/expert_solver.hpp"

#include <fmt/format.h>

#include "core/runtime/context.hpp"
#include "core/runtime/running.hpp"
#include "core/tasks/task_log.hpp"
#include "solvers/expert/attempts.hpp"
#include "solvers/expert/compressed.hpp"
#include "solvers/expert/factored.hpp"
#include "solvers/expert/iterated.hpp"
#include "solvers/given/sameness.hpp"
#include "solvers/given/users_vectors.hpp"
#include "solvers/hierarchical/kernel_source.hpp"

namespace tegula::detail {
namespace {

template <class T>
const SolveOptions& checked_for(const Matrix<T>& a, const SolveOptions& options) {
  if (a.columns != a.n)
    throw InvalidInput(about(
        a.name, fmt::format("a {} x {} matrix is not square; lstsq solves it in the sense of least squares",
                            a.n, a.columns)));
  const std::shared_ptr<Context> context = users_context();
  tegula::check_options(options, context ? context->communicator().size() : 1);
  if (!DoubleScalar<T> && (options.method >= Method::ulv || options.precision > Precision::full))
    throw InvalidInput("a matrix in single precision has only direct methods, in its own precision");
  if ((options.method == Method::ulv || options.ulv) &&
      !std::holds_alternative<typename Matrix<T>::Points>(a.form))
    throw InvalidInput("ULV needs a kernel matrix");
  return options;
}

}  // namespace

template <class T>
ExpertSolver<T>::ExpertSolver(const Matrix<T>& a, const SolveOptions& options, Index sides)
    : n_(a.n),
      a_(std::make_unique<HeldMatrix<T>>(a, checked_for(a, options), clock_, cpu_)),
      context_(a_->context()),
      problem_(a_->problem(sides)),
      chosen_precision_(problem_.options.precision),
      first_goal_(options.goal) {}

template <class T>
ExpertSolver<T>::ExpertSolver(const std::shared_ptr<const SavedSolver>& saved, const SolveOptions& options)
    : ExpertSolver(saved->matrix<T>(), saved->options(options), 0) {
  is_from_file_ = is_unchecked_ = true;
  const Op relied_on = saved->attempt().symmetry;
  if (relied_on != Op::none && relied_on != problem_.symmetry)
    throw InvalidInput(
        about(a_->description().name,
              "the saved factor is damaged: its matrix lacks the symmetry that its method needs"));
  begin(saved->attempt(), saved->ordering(), saved);
}

template <class T>
HeldMatrix<T>& ExpertSolver<T>::held() {
  if (!a_) throw InvalidInput("the solver has released its matrix");
  return *a_;
}

template <class T>
void ExpertSolver<T>::together(const std::function<void()>& work) const {
  context_ ? context_->communicator().together(work) : work();
}

template <class T>
void ExpertSolver<T>::begin(const Attempt& attempt, std::optional<Ordering> ordering,
                            const std::shared_ptr<const SavedSolver>& saved) {
  approach_.reset();
  const StageSeconds so_far = report_.stage_seconds;
  report_ = {};
  report_.stage_seconds = so_far;
  report_.n = n_;
  report_.symmetry = problem_.symmetry;
  report_.method = attempt.method;
  report_.precision = attempt.precision;
  report_.pivoting = attempt.method >= Method::ulv ? Pivoting::none : attempt.pivoting;
  report_.method_name = name_of(attempt);
  report_.reason = attempt.reason;
  lasting_warnings_ = 0;
  Setting setting{problem_, attempt, report_, clock_};
  if (attempt.method < Method::ulv) {
    approach_ = std::make_unique<Factored<T>>(std::move(setting), a_->given(), ordering, saved);
  } else if constexpr (DoubleScalar<T>) {
    approach_ = attempt.method == Method::ulv
                    ? std::make_unique<Compressed<T>>(std::move(setting),
                                                      std::get<KernelMatrix<T>>(a_->description().form))
                    : iterated(std::move(setting), a_->list());
  }
}

template <class T>
void ExpertSolver<T>::reach(Goal goal, const std::function<void(Approach<T>&)>& work) {
  if (unloaded_since_ != nullptr)
    throw InvalidInput(fmt::format("the solver has no matrix, since {}", unloaded_since_));
  if (!a_) return work(*approach_);
  is_unchecked_ = false;
  SolveOptions& options = problem_.options;
  if (goal != Goal::solve) {
    if (options.method >= Method::ulv) throw InvalidInput(name_of({options.method}) + " only solves");
    if (approach_ &&
        (approach_->attempt().method >= Method::ulv || approach_->attempt().precision != Precision::full))
      approach_.reset();
  }
  if (!approach_ && problem_.is_kernel && problem_.diagonal.empty() && goal != Goal::solve)
    problem_.diagonal = a_->real_diagonal();
  options.goal = goal;
  options.precision = goal == Goal::solve ? chosen_precision_ : Precision::full;
  bool has_served = approach_ != nullptr;
  int tries = 0;
  const auto attempt_once = [&](const Attempt& attempt) {
    has_served = has_served && tries++ == 0;
    try {
      if (!has_served) begin(attempt, a_->ordering());
      if (context_ && context_->log() != nullptr) context_->log()->add_method(report_.method_name);
      work(*approach_);
    } catch (const OutOfResources&) {
      if (goal != Goal::log_determinant || a_->ordering() != Ordering::automatic ||
          attempt.method != Method::cholesky)
        throw;
      // The search judges whole factors, but a band holds few of its columns at a time.
      has_served = false;
      begin(attempt, Ordering::rcm);
      work(*approach_);
    }
  };
  try {
    clock_.during(&StageSeconds::checks, [&] {
      try_attempts(has_served ? approach_->attempt() : first_attempt(problem_), problem_, attempt_once);
    });
  } catch (const NumericalFailure&) {
    if (!has_served) approach_.reset();
    require_unchanged(true);
    throw;
  } catch (const Stopped&) {
    // Only a factor in full precision is never written to by its solves.
    if (!has_served || report_.method >= Method::ulv || report_.precision != Precision::full)
      approach_.reset();
    throw;
  } catch (...) {
    if (!has_served) approach_.reset();
    throw;
  }
  // An answer that the first factor gave alone is one for the first matrix, and needs no further pass.
  if (!has_served || may_factor_again_ || goal != Goal::solve || report_.precision != Precision::full ||
      report_.refinement_steps > 0)
    require_unchanged(!has_served || may_factor_again_);
  if (goal == Goal::solve) may_factor_again_ = false;
}

template <class T>
void ExpertSolver<T>::require_unchanged(bool was_factored_again) {
  if (!held().has_changed(was_factored_again)) return;
  approach_.reset();
  report_ = {};
  unloaded_since_ = "the array was changed after it was factored";
  throw InvalidInput("the matrix was changed after it was factored; refactor it, or factor a copy");
}

template <class T>
void ExpertSolver<T>::prepare() {
  problem_.is_kernel&& first_goal_ == Goal::log_determinant
      ? find_determinant(false)
      : reach(first_goal_, [](Approach<T>& approach) { approach.prepare(); });
  lasting_warnings_ = report_.warnings.size();
  // That goal keeps no factor to go with the matrix.
  if (first_goal_ != Goal::log_determinant && problem_.options.watches_array) a_->take_fingerprint();
}

template <class T>
std::vector<T> ExpertSolver<T>::read(Vectors<const T> vectors, const char* what) {
  std::vector<T> columns;
  if (context_) {
    require_same_sum(context_->communicator(), vectors.count, "numbers of vectors");
    context_->budget().require_room(static_cast<double>(n_) * static_cast<double>(vectors.count) * sizeof(T));
  }
  together([&] { columns = read_columns(cpu_, vectors, n_, what); });
  if (context_) require_same_values<T>(context_->communicator(), columns, "vectors");
  return columns;
}

template <class T>
void ExpertSolver<T>::write(const std::vector<T>& answers, Vectors<T> x) {
  clock_.during(&StageSeconds::writing, [&] { together([&] { write_columns(cpu_, answers, n_, x); }); });
}

template <class T>
std::vector<T> ExpertSolver<T>::solve(std::optional<Vectors<const T>> b, Vectors<const T> guess, Op op) {
  if (!b) static_cast<void>(held());
  std::vector<T> sides;
  std::vector<T> start;
  // Aᵀ x = b if Aᴴ conj(x) = conj(b).
  const auto conjugated_if_needed = [&](std::vector<T> columns) {
    if (is_complex<T> && op == Op::transpose) std::ranges::transform(columns, columns.begin(), conjugate<T>);
    return columns;
  };
  const bool has_guess = problem_.options.guess;
  clock_.during(&StageSeconds::reading, [&] {
    if (b) sides = conjugated_if_needed(read(*b, "right-hand side"));
    if (has_guess) start = conjugated_if_needed(read(guess, "guess"));
  });
  std::vector<T> x;
  if (b && b->count == 0) return x;
  reach(Goal::solve, [&](Approach<T>& approach) {
    report_.warnings.resize(std::min(lasting_warnings_, report_.warnings.size()));
    report_.digits.reset();
    report_.backward_error = report_.residual = 0;
    report_.refinement_steps = 0;
    x = approach.answer_to({b ? &sides : nullptr, b ? b->count : 1, op == Op::none ? op : Op::adjoint,
                            has_guess ? &start : nullptr});
  });
  if (problem_.is_kernel) require_tolerance();
  return conjugated_if_needed(std::move(x));
}

// A kernel's tolerance means the same whichever method its points have led to.
template <class T>
void ExpertSolver<T>::require_tolerance() const {
  const SolveOptions& options = problem_.options;
  const double tolerance = problem_.iteration().tolerance;
  const bool is_single = options.precision == Precision::single;
  if (!a_ || !options.tolerance || report_.residual <= tolerance) return;
  throw NumericalFailure(
      fmt::format("{} reached a residual of {:.1e} where {:g} is wanted; rounding allows no less, so try {}",
                  report_.method_name, report_.residual, tolerance,
                  is_single ? problem_.spelled("--precision double", "full precision")
                            : "a larger tolerance or diagonal"));
}

template <class T>
bool ExpertSolver<T>::would_compress() const {
  if (approach_) return approach_->attempt().method == Method::ulv;
  Problem to_solve = problem_;
  to_solve.options.goal = Goal::solve;
  return problem_.is_kernel && first_attempt(to_solve).method == Method::ulv;
}

template <class T>
void ExpertSolver<T>::find_determinant(bool with_sign) {
  // ULV has no sign but a covariance's.
  if (would_compress() &&
      (!with_sign || Internals::storage(std::get<typename Matrix<T>::Points>(held().description().form))
                         ->is_semidefinite())) {
    problem_.options.with_log_determinant = true;
    reach(Goal::solve, [](Approach<T>& approach) { approach.prepare(); });
    if (report_.log_determinant) return;
    if (report_.compression) throw NumericalFailure(report_.log_determinant_failure);
  }
  if (approach_ && report_.log_determinant && !report_.compression) return;
  if (a_ && !is_unchecked_) approach_.reset();
  reach(Goal::log_determinant, [](Approach<T>& approach) { approach.prepare(); });
}

template <class T>
std::vector<T> ExpertSolver<T>::invert(const SparsePattern* places, typename InverseEntries<T>::Taker take) {
  InverseEntries<T> entries(context_, n_, places, std::move(take));
  reach(Goal::inverse, [&](Approach<T>& approach) {
    may_factor_again_ = true;
    approach.invert(entries);
  });
  return std::move(entries.values());
}

template <class T>
std::vector<T> ExpertSolver<T>::sample(Vectors<const T> noise, Covariance covariance) {
  if (covariance == Covariance::matrix) static_cast<void>(held());
  const std::vector<T> normal = clock_.during(&StageSeconds::reading, [&] { return read(noise, "noise"); });
  std::vector<T> x;
  reach(Goal::inverse, [&](Approach<T>& approach) {
    if (report_.method == Method::cholesky && !normal.empty()) x = approach.sample(normal, covariance);
  });
  if (report_.method != Method::cholesky)
    throw NumericalFailure(fmt::format("samples need a Cholesky factor, and the method is {}, {}",
                                       report_.method_name, report_.reason));
  return x;
}

template <class T>
void ExpertSolver<T>::refactor(const T* values) {
  if (is_from_file_)
    throw InvalidInput("a solver that was loaded does not know how your values are laid out; make a new one");
  held().require_arrays();
  approach_.reset();
  report_ = {};
  unloaded_since_ = "its last refactor failed";
  a_->load(values);
  problem_ = a_->problem(0);
  unloaded_since_ = nullptr;
  prepare();
}

template <class T>
void ExpertSolver<T>::release_matrix() {
  if (!a_) return;
  if (chosen_precision_ != Precision::full) throw InvalidInput("a factor in low precision needs its matrix");
  std::unique_ptr<Approach<T>> rest;
  reach(Goal::inverse,
        [&](Approach<T>& approach) { rest = dynamic_cast<Factored<T>&>(approach).without_matrix(); });
  approach_ = std::move(rest);
  a_.reset();
}

template <class T>
void ExpertSolver<T>::save(const std::string& path) {
  if (!a_)
    throw InvalidInput("the solver has released its matrix, which a saved factor needs for its checks");
  std::optional<FactorContents> factor;
  reach(chosen_precision_ == Precision::full ? Goal::inverse : Goal::solve, [&](Approach<T>& approach) {
    auto* direct = dynamic_cast<Factored<T>*>(&approach);
    if (direct == nullptr)
      throw InvalidInput(
          fmt::format("only the factor of a direct method can be saved, and the method is {}, {}",
                      report_.method_name, report_.reason));
    factor = direct->contents();
  });
  clock_.during(&StageSeconds::writing, [&] {
    save_solver(path, context_.get(), scalar_number<T>, a_->contents(), approach_->attempt(),
                report_.ordering, factor.value());
  });
}

template <class T>
std::pair<std::vector<Index>, std::vector<Index>> ExpertSolver<T>::places() {
  std::pair<std::vector<Index>, std::vector<Index>> own;
  held().for_each_entry([&](Index i, Index j, T /*value*/) {
    own.first.push_back(i);
    own.second.push_back(j);
  });
  return own;
}

#define TEGULA_INSTANTIATE(T) template class ExpertSolver<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
