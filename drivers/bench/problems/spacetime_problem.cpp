#include "drivers/bench/problems/spacetime_problem.hpp"

#include <fmt/format.h>

#include <cmath>

#include "core/base/stopwatch.hpp"
#include "drivers/bench/problems/test_matrix.hpp"
#include "drivers/cli/commands.hpp"
#include "examples/spacetime/model.hpp"
#include "solvers/checked/backward_error.hpp"
#include "tegula/tegula.hpp"

namespace tegula::detail {
namespace {

constexpr spacetime::Theta standard_theta{1.386294, -5.882541, 1.039721, 3.688879};
// It gives 4002 nodes. Below ten steps of those, the mesh is coarser.
constexpr int standard_frequency = 20;
constexpr double host_bytes_per_row = 3000;

// The inverse's diagonal at these rows, from solves whose backward errors have been checked.
std::vector<double> by_solving(Runtime& runtime, const SpacetimeProblem& problem,
                               const Cholesky<double>& factor, const std::vector<Index>& rows,
                               double& backward_error) {
  std::vector<double> entries;
  for (const Index row : rows) {
    std::vector<double> unit(problem.order);
    unit[row] = 1;
    const std::vector<double> x = solved(runtime, factor, unit);
    backward_error = std::max(backward_error, problem.backward_error(x, unit));
    entries.push_back(x[row]);
  }
  return entries;
}

}  // namespace

SpacetimeProblem::SpacetimeProblem(Index n) {
  require_host_memory(static_cast<double>(n) * host_bytes_per_row);
  const int frequency = std::clamp(static_cast<int>(std::sqrt(n / 100)), 1, standard_frequency);
  nodes = 10 * frequency * frequency + 2;
  steps = std::max(2, static_cast<int>(n / nodes));
  const spacetime::Model model = spacetime::model_on_sphere(frequency, steps, fixed_effects);
  const Stopwatch watch;
  const spacetime::Sparse q =
      conditional_precision(model, standard_theta, prior_precision(model, standard_theta));
  assembly_seconds = watch.seconds();
  order = q.rows();
  rows.assign(q.innerIndexPtr(), q.innerIndexPtr() + q.nonZeros());
  for (std::int32_t j = 0; j < order; ++j) columns.resize(q.outerIndexPtr()[j + 1], j);
  values = spacetime::values_of(q);
}

double SpacetimeProblem::backward_error(const std::vector<double>& x, const std::vector<double>& b) const {
  std::vector<long double> residual(b.begin(), b.end());
  std::vector<double> row_sums(order);
  const auto subtract = [&](Index i, Index j, double value) {
    residual[i] -= value * x[j];
    row_sums[i] += std::abs(value);
  };
  for (std::size_t k = 0; k < values.size(); ++k) {
    subtract(rows[k], columns[k], values[k]);
    if (rows[k] != columns[k]) subtract(columns[k], rows[k], values[k]);
  }
  return largest(std::vector<double>(residual.begin(), residual.end())) /
         (largest(row_sums) * largest(x) + largest(b));
}

SpacetimeResult measure_spacetime(const Trial& trial, const SpacetimeProblem& problem, SpacetimeWork work) {
  TegulaTimer timer(trial);
  const Index n = problem.order;
  const Stopwatch watch;
  const SparseAnalysis analysis(timer.runtime(),
                                {SparseFormat::coordinate, n, n, problem.rows, problem.columns},
                                {Structure::hermitian_lower, trial.tile}, trial.ordering);
  const double analysis_seconds = watch.seconds();

  std::optional<TileMatrix<double>> q;
  const auto reset = [&] { q = TileMatrix<double>::sparse(analysis, problem.values); };
  SpacetimeResult result;
  result.measurement = timer.measure(reset, [&] {
    if (work == SpacetimeWork::inverse_diagonal) {
      result.answer = selected_inverse(cholesky(*q)).diagonal();
    } else {
      result.answer = {
          (work == SpacetimeWork::factor ? cholesky(*q).log_determinant() : log_determinant(*q)).get()};
    }
  });
  result.measurement.details.update({{"rows", n},
                                     {"ordering", cli::name_in(cli::ordering_names, analysis.ordering())},
                                     {"tile", analysis.tile()},
                                     {"assembly_seconds", problem.assembly_seconds},
                                     {"analysis_seconds", analysis_seconds}});

  const Cholesky<double> factor = cholesky(*q);
  const std::vector<Index> sampled{0, n / 2, n - 1};
  double backward_error = 0;
  std::vector<double> expected = by_solving(timer.runtime(), problem, factor, sampled, backward_error);
  if (backward_error > largest_backward_error)
    throw NumericalFailure(
        fmt::format("the space-time factor left a backward error of {:.1e}", backward_error));
  std::vector<double> found = result.answer;
  if (work == SpacetimeWork::inverse_diagonal) {
    found.clear();
    for (const Index row : sampled) found.push_back(result.answer[row]);
  } else {
    expected = {factor.log_determinant().get()};
  }
  result.measurement.error = std::max(backward_error, relative_difference(found, expected));
  return result;
}

}  // namespace tegula::detail
