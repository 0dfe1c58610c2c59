#include "solvers/lstsq/fit.hpp"

#include <fmt/format.h>

#include "core/runtime/running.hpp"
#include "core/tasks/task_log.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/given/sameness.hpp"
#include "solvers/given/users_vectors.hpp"
#include "solvers/lstsq/answer.hpp"
#include "solvers/lstsq/dense_system.hpp"
#include "solvers/lstsq/sparse_system.hpp"

namespace tegula::detail {
namespace {

template <class T>
void check_fit(const Matrix<T>& a, const LstsqOptions& options) {
  const bool is_sparse = std::holds_alternative<typename Matrix<T>::Sparse>(a.form);
  if (a.structure != Structure::general || std::holds_alternative<typename Matrix<T>::Band>(a.form) ||
      std::holds_alternative<typename Matrix<T>::Points>(a.form))
    throw InvalidInput(
        about(a.name, "least squares needs a general matrix that is dense, generated or sparse"));
  if (std::min(a.n, a.columns) < 0)
    throw InvalidInput(fmt::format("a matrix cannot be {} x {}", a.n, a.columns));
  if (options.threshold && !(*options.threshold >= 0 && *options.threshold < 1))
    throw InvalidInput(fmt::format("the threshold must be from 0 to below 1, not {}", *options.threshold));
  if (options.method == LstsqMethod::augmented && !is_sparse)
    throw InvalidInput(about(a.name, "the augmented system is for a sparse matrix"));
  if (options.standard_errors && a.n <= a.columns)
    throw InvalidInput(
        about(a.name, fmt::format("standard errors need more rows than columns, but the matrix is {} x {}",
                                  a.n, a.columns)));
}

template <class T>
bool wants_gpus(const Matrix<T>& a) {
  if (const auto* sparse = std::get_if<typename Matrix<T>::Sparse>(&a.form))
    return is_worth_starting_gpus(a.n + a.columns) ||
           whereabouts_of(sparse->values).location.kind == Location::device;
  const auto* dense = std::get_if<typename Matrix<T>::Dense>(&a.form);
  return is_worth_starting_gpus(equivalent_order(a.n, a.columns)) ||
         (dense != nullptr && whereabouts_of(dense->data).location.kind == Location::device);
}

const char* name_of(LstsqMethod method) {
  constexpr std::array names{"", "the normal equations", "shifted CholeskyQR", "Householder QR",
                             "sparse LDL of the augmented system"};
  return names.at(static_cast<std::size_t>(method));
}

}  // namespace

template <class T>
Fit<T>::Fit(Matrix<T> a, LstsqOptions options) : a_(std::move(a)), options_(std::move(options)) {
  check_fit(a_, options_);
  const Stopwatch watch;
  context_ = context_for(wants_gpus(a_));
  start_seconds_ = watch.seconds();
  require_same_sum(context_->communicator(), hashed(hashed(a_.n) + a_.columns) + a_.form.index(), "matrices");
  check_layout(*context_, a_.n, a_.columns, {.tile = options_.tile});
}

template <class T>
std::unique_ptr<TallSystem<T>> Fit<T>::first_system() const {
  SourcedMatrix b;
  if (std::holds_alternative<typename Matrix<T>::Sparse>(a_.form)) {
    const auto list = std::make_shared<const ListedMatrix<T>>(*context_, a_, is_wide());
    const bool is_mostly_zero = std::ssize(list->entries) / list->columns <= list->rows / 2;
    if (options_.method == LstsqMethod::augmented ||
        (options_.method == LstsqMethod::automatic && is_mostly_zero))
      return sparse_system(context_, list, options_);
    b = as_dense(list);
  } else {
    context_->communicator().together(
        [&] { b = sourced_matrix(a_).seen_as(is_wide() ? as_adjoint<T> : Orientation{}); });
  }
  return std::make_unique<DenseSystem<T>>(std::make_shared<TallMatrix<T>>(context_, b, options_.tile),
                                          is_complex<T> && b.is_by_rows, options_);
}

template <class T>
void Fit<T>::solve_empty(Vectors<const T> b, Vectors<T> x, LstsqReport& report) const {
  Cpu cpu;
  context_->communicator().together([&] {
    report.residual_norms =
        column_norms(Join::hypotenuse, read_columns(cpu, b, a_.n, "right-hand side"), a_.n);
    report.residual_norms.resize(b.count);
    write_columns(cpu, std::vector<T>(a_.columns * x.count), a_.columns, x);
  });
  report.method_name = name_of(report.method);
  report.reason = "as A is empty";
  report.digits = std::numeric_limits<Real<T>>::digits10;
}

template <class T>
LstsqReport Fit<T>::solve(Vectors<const T> b, Vectors<T> x) {
  if (b.count != x.count) throw InvalidInput(fmt::format("b has {} columns, but x has {}", b.count, x.count));
  require_same_sum(context_->communicator(), b.count, "numbers of vectors");
  // A fault in x should not come out only after the work.
  context_->communicator().together([&] { array_of(x, a_.columns); });
  LstsqReport report;
  report.rows = a_.n;
  report.columns = a_.columns;
  report.stage_seconds.start = std::exchange(start_seconds_, 0);
  if (is_empty()) {
    solve_empty(b, x, report);
    return report;
  }
  StageClock clock(report.stage_seconds);
  if (!system_) system_ = clock.during(&StageSeconds::analysis, [&] { return first_system(); });
  // The user's arrays may go once this returns.
  const std::shared_ptr<void> at_end(nullptr, [&](void* /*none*/) { system_->drop_sides(); });
  FitAnswer<T> answer(*context_, a_.n, a_.columns);
  clock.during(&StageSeconds::reading, [&] { answer.take_sides(*system_, b); });
  for (bool is_tried = !system_->has_factor();; is_tried = true) {
    std::optional<std::vector<T>> first = std::vector<T>();
    if (is_tried) first = clock.during(&StageSeconds::factor, [&] { return system_->factor(); });
    if (!first) {
      system_ = system_->successor();
      clock.during(&StageSeconds::reading, [&] { answer.take_sides(*system_, b); });
      continue;
    }
    if (clock.during(&StageSeconds::checks,
                     [&] { return answer.passes_checks(*system_, std::move(*first)); }))
      break;
  }

  const FactorQuality& quality = system_->quality();
  const Spectrum& spectrum = quality.spectrum;
  report.method = quality.method;
  report.method_name = name_of(quality.method);
  if (context_->log() != nullptr) context_->log()->add_method(report.method_name);
  report.reason = quality.reason;
  report.rank = quality.rank;
  report.threshold =
      static_cast<double>(relative_threshold<T>(options_) * spectrum.judged.largest * spectrum.unit);
  report.condition = quality.rank == 0 ? 1 : std::max(1.0, spectrum.judged.condition());
  report.is_scaled = spectrum.is_scaled;
  clock.during(&StageSeconds::solve, [&] { answer.describe(*system_, options_.standard_errors, report); });
  clock.during(&StageSeconds::writing, [&] { answer.write(*system_, x); });
  return report;
}

#define TEGULA_INSTANTIATE(T) template class Fit<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
