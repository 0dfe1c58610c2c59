#include "drivers/cli/solving/iterated_matrix.hpp"

#include <fmt/format.h>

#include "core/base/internals.hpp"
#include "core/base/stopwatch.hpp"
#include "core/runtime/context.hpp"
#include "drivers/cli/solving/file_residual.hpp"
#include "solvers/checked/backward_error.hpp"
#include "tiles/ell/ell_storage.hpp"

namespace tegula::detail {
namespace {

template <class T>
LinearOperator<T> preconditioner_for(const EllMatrix<T>& a, Preconditioner kind) {
  try {
    if (kind == Preconditioner::none) return {};
    if (kind == Preconditioner::jacobi) return jacobi(a);
    return kind == Preconditioner::block_jacobi ? block_jacobi(a) : chebyshev(a);
  } catch (const NumericalFailure& failure) {
    throw NumericalFailure(fmt::format("{}; try another --preconditioner, such as none", failure.what()));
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
IteratedMatrix<T>::IteratedMatrix(Runtime& runtime, const FileMatrix& file, Krylov method,
                                  Preconditioner preconditioner, Index tile, const Equilibration* weights,
                                  const std::vector<double>& row_sizes)
    : runtime_(runtime), file_(file), method_(method), kind_(preconditioner), tile_(tile), weights_(weights) {
  const Stopwatch watch;
  if (weights == nullptr) scale_ = centring_scale(row_sizes);
  pack(Op::none);
  choice_ = {.tile = Internals::storage(*packed_)->rows().largest_size(),
             .entries = static_cast<double>(packed_->entries()),
             .bytes = static_cast<double>(packed_->bytes()),
             .analysis_seconds = watch.seconds()};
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
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<T> values;
  Internals::context(runtime_)->communicator().together([&] {
    file_.for_each_entry([&](Index i, Index j, Complex value) {
      rows.push_back(op == Op::none ? i : j);
      columns.push_back(op == Op::none ? j : i);
      values.push_back(weight_of(rows.back()) * narrowed<T>(op == Op::none ? value : std::conj(value)));
    });
  });
  packed_.emplace(runtime_,
                  SparsePattern{SparseFormat::coordinate, file_.rows, file_.rows, rows, columns, 0, true},
                  values.data(), tile_);
}

template <class T>
typename IteratedMatrix<T>::Run IteratedMatrix<T>::solve(const std::vector<T>& b, std::vector<T>& x, Op op,
                                                         const IterativeOptions& options) {
  if (method_ != Krylov::cg && op != op_) pack(op);
  if (!preconditioner_) preconditioner_ = preconditioner_for(*packed_, kind_);
  const Index n = file_.rows;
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
  const Index n = file_.rows;
  const std::vector<T> b = std::exchange(columns, std::vector<T>(columns.size()));
  std::vector<T> r = b;
  IterativeOptions run = options;
  for (double before = 1;;) {
    std::vector<T> step(b.size());
    const std::optional<NotConverged> stop = solve(r, step, op, run).stop;
    std::ranges::transform(columns, step, columns.begin(), std::plus{});
    if (!stop) return;
    r = residual_by_entries(file_, Internals::context(runtime_)->communicator(), step, std::move(r), op);
    const double left = worst_residual(r, n, b, n, row_weights);
    if (left <= options.tolerance) return;
    if (!(least_gain * left < std::exchange(before, left)) ||
        stop->cause() == NotConverged::Cause::iteration_limit)
      throw NotConverged(*stop);
    run.tolerance = options.tolerance / left;
  }
}

template class IteratedMatrix<double>;
template class IteratedMatrix<Complex>;

}  // namespace tegula::detail
