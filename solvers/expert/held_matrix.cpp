#include "solvers/expert/held_matrix.hpp"

#include <fmt/format.h>

#include "core/runtime/context.hpp"
#include "core/runtime/running.hpp"
#include "solvers/given/fingerprint.hpp"
#include "solvers/given/sameness.hpp"
#include "solvers/hierarchical/kernel_costs.hpp"
#include "tegula/solver.hpp"
#include "tegula/text.hpp"

template <tegula::Scalar T>
bool tegula::needs_runtime(const Matrix<T>& a, const SolveOptions& options) {
  const bool is_plain = options.tile == 0 && options.grid.rows == 0 && !options.ordering &&
                        options.sparse != true && options.precision <= Precision::full &&
                        options.pivoting == Pivoting::partial && options.method <= Method::lu &&
                        options.method != Method::ldl;
  return a.n < 0 || a.n > detail::largest_order_without_tasks || !is_plain ||
         !std::holds_alternative<typename Matrix<T>::Dense>(a.form);
}

#define TEGULA_INSTANTIATE(T) template bool tegula::needs_runtime(const Matrix<T>&, const SolveOptions&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

namespace tegula::detail {
namespace {

template <class T>
std::string describe_number(T value) {
  return is_complex<T> ? fmt::format("{}{:+}j", std::real(value), std::imag(value))
                       : fmt::format("{}", std::real(value));
}

[[noreturn]] void refuse_empty(const std::string& line) {
  throw NumericalFailure(fmt::format("the matrix is singular: {} is empty", line));
}

template <class T>
const typename Matrix<T>::Points* points_of(const Matrix<T>& a) {
  return std::get_if<typename Matrix<T>::Points>(&a.form);
}

template <class T>
bool is_on_device(const Matrix<T>& a) {
  const auto is_there = [](const auto& form) {
    if constexpr (requires { form.data; }) return whereabouts_of(form.data).location.kind == Location::device;
    return false;
  };
  return std::visit(is_there, a.form);
}

}  // namespace

template <class T>
HeldMatrix<T>::HeldMatrix(Matrix<T> a, SolveOptions options, StageClock& clock, Cpu& cpu)
    : a_(std::move(a)), options_(std::move(options)), clock_(clock), cpu_(cpu), context_(users_context()) {
  if (is_small()) {
    context_.reset();
  } else {
    clock_.during(&StageSeconds::start, [&] { start_runtime(); });
  }
  clock_.during(&StageSeconds::analysis, [&] { read(); });
}

template <class T>
bool HeldMatrix<T>::is_small() const {
  const bool wants_tasks = context_ && (context_->communicator().size() > 1 || context_->log() != nullptr ||
                                        context_->resources().gpus_asked_for || context_->common().capped);
  return !wants_tasks && !needs_runtime(a_, options_);
}

template <class T>
void HeldMatrix<T>::start_runtime() {
  if (const auto* points = points_of(a_)) {
    context_ = Internals::storage(*points)->context;
  } else {
    context_ = context_for(is_worth_starting_gpus(a_.n) || is_on_device(a_));
  }
  require_same_sum(context_->communicator(),
                   hashed(a_.n) + 8 * a_.form.index() + static_cast<int>(a_.structure), "matrices");
  check_layout(*context_, a_.n, a_.n, {.tile = options_.tile, .grid = options_.grid});
}

template <class T>
void HeldMatrix<T>::require_arrays() const {
  if (points_of(a_) != nullptr || std::holds_alternative<typename Matrix<T>::Generated>(a_.form))
    throw InvalidInput("only a matrix that is given by arrays can take new values");
}

template <class T>
void HeldMatrix<T>::load(const T* values) {
  const auto take = [&](auto& form) {
    if constexpr (requires { form.data; }) {
      form.data = values;
    } else if constexpr (requires { form.values; }) {
      form.values = values;
    }
  };
  std::visit(take, a_.form);
  array_.reset();
  fingerprint_.reset();
  clock_.during(&StageSeconds::analysis, [&] { read(); });
}

template <class T>
void HeldMatrix<T>::take_fingerprint() {
  const bool is_array = std::holds_alternative<typename Matrix<T>::Dense>(a_.form) ||
                        std::holds_alternative<typename Matrix<T>::Band>(a_.form);
  if (is_array && !small_)
    clock_.during(&StageSeconds::checks, [&] { fingerprint_ = fingerprint_of(given().judge(false)); });
}

template <class T>
bool HeldMatrix<T>::has_changed(bool was_factored_again) {
  if (!fingerprint_ || !array_ || (array_->is_copied() && !was_factored_again)) return false;
  return !fingerprint_->matches(
      clock_.during(&StageSeconds::checks, [&] { return fingerprint_of(array_->read_anew()); }));
}

template <class T>
void HeldMatrix<T>::read() {
  if (a_.structure != Structure::general && !is_hermitian(a_.structure))
    throw InvalidInput(about(a_.name, "the structure must be general or Hermitian"));
  if (!context_) {
    small_.reset();
    small_ = std::make_unique<SmallMatrix<T>>(a_, cpu_);
  } else if (const auto* sparse = std::get_if<typename Matrix<T>::Sparse>(&a_.form)) {
    if (list_) {
      list_->load(sparse->values, cpu_);
    } else {
      if (const auto line = line_left_empty(context_->communicator(), a_, cpu_);
          line && !is_iterative(options_.method))
        refuse_empty(*line);
      list_ = std::make_unique<SparseMatrix<T>>(context_, a_, cpu_);
    }
    choose_for_list();
  } else if (points_of(a_) != nullptr && !is_iterative(options_.method) &&
             options_.method != Method::cholesky) {
    return;
  } else {
    read_array();
  }
  require_solvable();
}

template <class T>
TileRequest HeldMatrix<T>::likely_request(bool is_definite) const {
  const bool is_hermitian = is_definite && options_.method != Method::lu;
  return {is_hermitian ? Op::adjoint : Op::none, is_hermitian ? Pivoting::none : options_.pivoting,
          options_.tile, options_.grid, ordering_};
}

template <class T>
void HeldMatrix<T>::read_array() {
  const Communicator& ranks = context_->communicator();
  const auto* band = std::get_if<typename Matrix<T>::Band>(&a_.form);
  bool is_definite = true;
  std::vector<Piece> pieces;
  ranks.together([&] {
    if (band != nullptr || std::holds_alternative<typename Matrix<T>::Dense>(a_.form))
      pieces = stored_pieces(a_);
    // An absurd order is refused before an entry is read.
    if (band == nullptr)
      dense_geometry(*context_, a_.n, a_.n, {Structure::hermitian_lower, options_.tile}, 0);
    is_definite = looks_definite(a_);
  });
  clock_.during(&StageSeconds::checks, [&] { require_same_pieces(*context_, pieces); });
  // A narrow band has too little work in a column for more than one core.
  const Ordering usual = is_narrow_band(a_, {Structure::hermitian_lower, options_.tile}) ? Ordering::automatic
                                                                                         : Ordering::natural;
  ordering_ = band != nullptr && options_.sparse != false ? std::optional(options_.ordering.value_or(usual))
                                                          : std::nullopt;
  const bool needs_list = is_iterative(options_.method) ||
                          (band == nullptr ? options_.sparse.value_or(options_.ordering.has_value())
                                           : !ordering_ || ordering_ > Ordering::natural);
  const TileRequest likely = likely_request(ranks.all(is_definite));
  array_ = clock_.during(&StageSeconds::reading,
                         [&] { return std::make_unique<ArrayMatrix<T>>(context_, a_, likely, nullptr); });
  array_->take_survey();
  const auto n = static_cast<double>(a_.n);
  if (!needs_list && (band != nullptr || options_.sparse || array_->survey().entries > n * n / 4))
    return list_.reset();
  list_array();
}

template <class T>
void HeldMatrix<T>::list_array() {
  // Those of this list, and of the one that is made from it.
  constexpr double bytes_per_entry = 2 * sizeof(T) + 20;
  const Communicator& ranks = context_->communicator();
  if (const double bytes = array_->survey().entries * bytes_per_entry / ranks.size();
      bytes > context_->common().host_bytes)
    throw OutOfResources(
        fmt::format("the matrix does not fit in memory: a list of its entries needs {}, and {} is available",
                    format_bytes(bytes), format_bytes(context_->common().host_bytes)));
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  std::vector<T> values;
  array_->for_each_entry([&](Index i, Index j, T value) {
    rows.push_back(static_cast<std::int32_t>(i));
    columns.push_back(static_cast<std::int32_t>(j));
    values.push_back(value);
  });
  array_.reset();
  Matrix<T> listed =
      Matrix<T>::sparse({SparseFormat::coordinate, a_.n, a_.n, rows, columns, 0, true}, values.data());
  listed.name = a_.name;
  auto list = std::make_unique<SparseMatrix<T>>(context_, listed, cpu_);
  if (list_) list->keep_analysis_of(*list_);
  list_ = std::move(list);
  if (options_.sparse != false)
    ordering_ = ordering_.value_or(options_.ordering.value_or(Ordering::automatic));
}

template <class T>
void HeldMatrix<T>::choose_for_list() {
  const double share = list_->survey().entries / static_cast<double>(a_.n) / static_cast<double>(a_.n);
  ordering_.reset();
  if (options_.sparse.value_or(options_.ordering || !(share > 0.5)))
    ordering_ = options_.ordering.value_or(Ordering::automatic);
  // Products by the BLAS are then the faster.
  if (ordering_ || is_iterative(options_.method) || !(share > 0.125)) return;
  const TileRequest likely = likely_request(list_->survey().symmetry == Op::adjoint);
  array_ = clock_.during(&StageSeconds::reading,
                         [&] { return std::make_unique<ArrayMatrix<T>>(context_, a_, likely, list_.get()); });
  array_->take_survey();
}

template <class T>
GivenMatrix<T>& HeldMatrix<T>::given() {
  if (!small_ && !array_ && !list_) clock_.during(&StageSeconds::analysis, [&] { read_array(); });
  if (small_) return *small_;
  if (array_) return *array_;
  return *list_;
}

template <class T>
void HeldMatrix<T>::require_solvable() {
  const GivenMatrix<T>& a = given();
  const Method method = options_.method;
  const auto& [symmetry, asymmetry, entries, empty_line] = a.survey();
  // An iterative method that the user names may solve a singular system.
  if (empty_line && !is_iterative(method)) refuse_empty(*empty_line);
  const bool needs_adjoint = method == Method::cholesky || method == Method::cg;
  if (symmetry == Op::adjoint || !(needs_adjoint || (method == Method::ldl && symmetry == Op::none))) return;
  std::string where;
  if (asymmetry) {
    const auto [i, j] = *asymmetry;
    const std::string entry = describe_number(a.entry({i, j}));
    where = fmt::format(
        ": entry ({}, {}) is {}, {}", i + 1, j + 1, entry,
        i == j ? "on the diagonal"
               : fmt::format("but entry ({}, {}) is {}", j + 1, i + 1, describe_number(a.entry({j, i}))));
  }
  const char* wanted = !is_complex<T> ? "symmetric" : needs_adjoint ? "Hermitian" : "symmetric or Hermitian";
  throw InvalidInput(about(a_.name, fmt::format("the matrix is not {}, as {} needs{}", wanted,
                                                method == Method::ldl ? "LDL" : name_of({method}), where)));
}

template <class T>
std::vector<double> HeldMatrix<T>::real_diagonal() {
  std::vector<double> parts(a_.n);
  std::ranges::transform(given().diagonal(), parts.begin(), [](T entry) { return std::real(entry); });
  return parts;
}

template <class T>
void HeldMatrix<T>::for_each_entry(const std::function<void(Index, Index, T)>& visit) {
  static_cast<void>(given());
  if (list_) return context_->communicator().together([&] { list_->for_each_entry(visit); });
  if (array_) return array_->for_each_entry(visit);
  for (Index k = 0; k < a_.n * a_.n; ++k) {
    if (const T value = small_->entries()[k]; value != T{}) visit(k % a_.n, k / a_.n, value);
  }
}

template <class T>
MatrixContents HeldMatrix<T>::contents() {
  if (small_)
    return {TilesToSave::of(
        {column_of(const_cast<std::vector<T>&>(small_->entries())).data, a_.n, a_.n, a_.n, sizeof(T), {}},
        false)};
  if (!list_ && !std::holds_alternative<typename Matrix<T>::Band>(a_.form)) {
    const auto [tiles, seen] = array_->stored();
    // A complex array by rows would be factored as its conjugate.
    if (!is_complex<T> && tiles.structure() == Structure::general)
      return {TilesToSave::of(tiles), seen.transposed};
    return {TilesToSave::of(tiles.seen(seen).lower())};
  }
  MatrixContents list;
  for_each_entry([&](Index i, Index j, T value) {
    list.rows.push_back(static_cast<std::int32_t>(i));
    list.columns.push_back(static_cast<std::int32_t>(j));
    list.values += bytes_of(std::span(&value, 1));
  });
  return list;
}

template <class T>
Problem HeldMatrix<T>::problem(Index sides) {
  Problem problem{.options = options_,
                  .is_complex = is_complex<T>,
                  .is_double = DoubleScalar<T>,
                  .is_kernel = points_of(a_) != nullptr};
  Precision& precision = problem.options.precision;
  const bool may_choose = precision == Precision::automatic && DoubleScalar<T> && sides > 0;
  if (precision == Precision::automatic) precision = Precision::full;
  if (const auto* points = points_of(a_)) {
    const auto& source = *Internals::storage(*points);
    source.require_distinct_rows();
    problem.symmetry = source.symmetry();
    problem.has_many_points = is_worth_compressing(source, options_.with_log_determinant);
    problem.dense_seconds = dense_factor_seconds(source);
    if (first_attempt(problem).method == Method::ulv) return problem;
  }
  const GivenMatrix<T>& a = given();
  const auto n = static_cast<double>(a_.n);
  problem.symmetry = a.survey().symmetry;
  problem.is_sparse = list_ && !array_ && a.survey().entries <= n * n / 2;
  problem.may_have_fronts = list_ && !array_ && a_.n > 0 && ordering_ &&
                            (ordering_ == Ordering::automatic || ordering_ >= Ordering::amd);
  problem.is_wide_band = problem.may_have_fronts && ordering_ == Ordering::automatic && list_->is_wide_band();
  problem.diagonal = real_diagonal();
  if (may_choose && array_ && !ordering_ && array_->stays() && options_.method != Method::ldl &&
      options_.pivoting == Pivoting::partial && context_->tuning().mixed_precision_pays(a_.n, sides)) {
    precision = Precision::mixed;
    problem.is_mixed_for_speed = true;
  }
  return problem;
}

#define TEGULA_INSTANTIATE(T) template class HeldMatrix<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
