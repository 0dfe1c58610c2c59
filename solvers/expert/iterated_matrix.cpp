#include "solvers/expert/iterated_matrix.hpp"

#include <fmt/format.h>

#include "core/base/internals.hpp"
#include "core/runtime/context.hpp"
#include "solvers/checked/backward_error.hpp"
#include "tiles/ell/ell_storage.hpp"

namespace tegula::detail {
namespace {

template <class T>
LinearOperator<T> preconditioner_for(const EllMatrix<T>& a, const Problem& problem) {
  const Preconditioner kind = problem.options.preconditioner;
  try {
    if (kind == Preconditioner::none) return {};
    if (kind == Preconditioner::jacobi) return jacobi(a);
    return kind == Preconditioner::block_jacobi ? block_jacobi(a) : chebyshev(a);
  } catch (const NumericalFailure& failure) {
    throw NumericalFailure(fmt::format("{}; try another {}, such as none", failure.what(),
                                       problem.spelled("--preconditioner", "preconditioner")));
  }
}

double centring_scale(std::vector<double> sizes) {
  constexpr int widest = std::numeric_limits<double>::max_exponent - 2;
  std::erase(sizes, 0.0);
  if (sizes.empty()) return 1;
  const auto [least, most] = std::ranges::minmax(sizes);
  return std::ldexp(1.0, std::clamp(-(std::ilogb(least) + std::ilogb(most)) / 2, -widest, widest));
}

}  // namespace

template <class T>
IteratedMatrix<T>::IteratedMatrix(const SparseMatrix<T>& given, Op op, Krylov method, const Problem& problem,
                                  const Equilibration* weights, const std::vector<double>& row_sizes)
    : given_(given), given_op_(op), method_(method), problem_(problem), weights_(weights) {
  if (weights == nullptr) scale_ = centring_scale(row_sizes);
  pack(Op::none);
}

template <class T>
void IteratedMatrix<T>::describe(Report& report) const {
  report.tile = Internals::storage(*packed_)->rows().largest_size();
  report.entries = static_cast<double>(packed_->entries());
  report.bytes = static_cast<double>(packed_->bytes());
}

template <class T>
double IteratedMatrix<T>::weight_of(Index row) const {
  return weights_ == nullptr ? scale_ : (op_ == Op::none ? weights_->rows : weights_->columns)[row];
}

template <class T>
void IteratedMatrix<T>::pack(Op op) {
  op_ = op;
  preconditioner_.reset();
  packed_.reset();
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  std::vector<T> values;
  given_.context()->communicator().together([&, as_given = of_given(op) == Op::none] {
    given_.for_each_entry([&](Index i, Index j, T value) {
      rows.push_back(static_cast<std::int32_t>(as_given ? i : j));
      columns.push_back(static_cast<std::int32_t>(as_given ? j : i));
      values.push_back(weight_of(rows.back()) * (as_given ? value : conjugate(value)));
    });
  });
  auto runtime = Internals::make<Runtime>(given_.context());
  packed_.emplace(
      runtime,
      SparsePattern{SparseFormat::coordinate, given_.order(), given_.order(), rows, columns, 0, true},
      values.data(), problem_.options.tile);
}

template <class T>
typename IteratedMatrix<T>::Run IteratedMatrix<T>::solve(const std::vector<T>& b, std::vector<T>& x, Op op,
                                                         const IterativeOptions& options) {
  if (method_ != Krylov::cg && op != op_) pack(op);
  if (!preconditioner_) preconditioner_ = preconditioner_for(*packed_, problem_);
  const Index n = given_.order();
  const Index sides = std::ssize(b) / std::max<Index>(n, 1);
  std::vector<T> weighted = b;
  for (Index k = 0; k < std::ssize(b); ++k) weighted[k] *= weight_of(k % n);
  TileMatrix<T> answer = packed_->view(x.data(), n, sides, n);
  try {
    return {iterate(method_, *packed_, answer, packed_->view(std::as_const(weighted).data(), n, sides, n),
                    *preconditioner_, options),
            std::nullopt};
  } catch (const NotConverged& stop) {
    return {stop.convergence(), stop};
  }
}

// The residual is that of the corrections' exact sum.
template <class T>
void IteratedMatrix<T>::solve_approximately(std::vector<T>& columns, Op op,
                                            const std::vector<double>& row_weights,
                                            const IterativeOptions& options) {
  constexpr double least_gain = 4;
  const Index n = given_.order();
  const std::vector<T> b = std::exchange(columns, std::vector<T>(columns.size()));
  std::vector<T> r = b;
  IterativeOptions run = options;
  for (double before = 1;;) {
    std::vector<T> step(b.size());
    const std::optional<NotConverged> stop = solve(r, step, op, run).stop;
    std::ranges::transform(columns, step, columns.begin(), std::plus{});
    if (!stop) return;
    r = given_.wide_residual(step, std::move(r), of_given(op));
    const double left = worst_residual(r, n, b, n, row_weights);
    if (left <= options.tolerance) return;
    if (!(least_gain * left < std::exchange(before, left)) ||
        stop->cause() == NotConverged::Cause::iteration_limit)
      throw NotConverged(*stop);
    run.tolerance = options.tolerance / left;
  }
}

#define TEGULA_INSTANTIATE(T) template class IteratedMatrix<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
