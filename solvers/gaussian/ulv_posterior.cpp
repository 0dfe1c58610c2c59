#include <atomic>
#include <numeric>

#include "core/runtime/context.hpp"
#include "solvers/gaussian/posterior.hpp"
#include "solvers/hierarchical/estimates.hpp"
#include "solvers/hierarchical/ulv_solver.hpp"
#include "solvers/iterative/vectors.hpp"

namespace tegula::detail {
namespace {

// The error of a trace is then about an eighth of what chance does to the gradient from one y to another.
constexpr int batches_of_probes = 4;

std::vector<double> inner_products(const Tiles<double>& x, const Tiles<double>& y) {
  const Tiles<double> products = scalars_for(x);
  dot(x, y, products);
  return values_of(products);
}

Estimate trace_by(const std::vector<Probes<double>>& batches, const auto& times) {
  std::vector<double> samples;
  for (const auto& [u, dual] : batches)
    std::ranges::copy(inner_products(dual, times(u)), std::back_inserter(samples));
  return mean_of(samples);
}

}  // namespace

GradientTerms gradient_terms(const KernelSource<double>& a, UlvSolver<double>& solver,
                             const std::vector<double>& weights) {
  const Clustered<double>& clustered = *solver.matrix();
  std::vector<Probes<double>> batches;
  batches.reserve(batches_of_probes);
  for (int seed = 0; seed < batches_of_probes; ++seed) batches.push_back(solver.probes(seed));
  const Tiles<double> w = clustered.in_order(weights);
  // Such an error in the product is far below that of the probes, in the form as in the trace.
  const double gain = 1e-3 * solver.typical_gain() / std::sqrt(static_cast<double>(a.order()));
  GradientTerms terms;
  for (const Placement::Length& length : a.placement.lengths()) {
    CheckedProduct<double> derivative(
        std::make_shared<const Clustered<double>>(clustered.with(a.kernel.derivative_along(length.axes))),
        Fidelity::for_error(gain, a.order(), clustered.outliers()));
    const std::vector<double> forms = inner_products(w, derivative.reference_times(w));
    const std::vector<double> rough = inner_products(w, derivative.times(w));
    GradientTerm term{trace_by(batches, [&](const Tiles<double>& u) { return derivative.times(u); }),
                      std::reduce(forms.begin(), forms.end())};
    // The weights are as rough as the probes, so the compression does about the same to both.
    term.trace.error += 2 * std::abs(std::reduce(rough.begin(), rough.end()) - term.form);
    terms.lengths.push_back(term);
  }
  const Tiles<double> nuggets = clustered.in_order(nuggets_of(a));
  terms.of_nuggets = trace_by(batches, [&](const Tiles<double>& u) {
    Tiles<double> weighted = u.alike();
    combine<double>({}, u, {0}, weighted, &nuggets);
    return weighted;
  });
  terms.of_identity = trace_by(batches, std::identity{});
  return terms;
}

std::vector<double> posterior_variances(const KernelSource<double>& both, UlvSolver<double>& solver,
                                        const ProgressCallback& progress) {
  const Clustered<double>& a = *solver.matrix();
  const auto done = std::make_shared<std::atomic<double>>();
  if (progress) progress("predicting", [done] { return done->load(); });
  std::vector<double> variances;
  for (Index first = a.order(); first < both.order(); first += Probes<double>::count) {
    const auto fill = [kernel = both.kernel, points = both.points, tree = a.tree(), first](
                          Cpu& cpu, TilePosition /*tile*/, Index row, Index column, const RawBlock& block) {
      kernel.fill(cpu, sites_at(&tree->sites()[row], block.rows),
                  sites_at(&points->sites[first + column], block.columns), block);
    };
    const Tiles<double> k = a.vectors(std::min<Index>(Probes<double>::count, both.order() - first))
                                .alike({.function = fill, .name = "kernel"});
    std::ranges::copy(solver.schur_complements(k, both.kernel.formula.variance),
                      std::back_inserter(variances));
    *done = static_cast<double>(variances.size()) / static_cast<double>(both.order() - a.order());
  }
  return variances;
}

}  // namespace tegula::detail
