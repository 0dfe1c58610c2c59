#include <numeric>

#include "codelets/hierarchical/traces.hpp"
#include "solvers/gaussian/posterior.hpp"
#include "solvers/hierarchical/checked_product.hpp"
#include "solvers/hierarchical/exact_rows.hpp"
#include "solvers/iterative/vectors.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/arithmetic.hpp"
#include "tegula/inverse.hpp"
#include "tegula/triangular.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula::detail {
namespace {

// Of a symmetric matrix in its lower triangle, times a kernel's whose diagonal is zero.
double trace_with(const KernelSource<double>& a, const KernelFunction<double>& kernel,
                  const Tiles<double>& lower) {
  const int ranks = a.context->communicator().size();
  const Index count = lower.rows().count();
  // Each rank sums its own tiles, with points of its own.
  const auto owner = [count](Index k) { return static_cast<int>(k / count); };
  std::vector<Index> lengths(ranks * count);
  for (Index k = 0; k < ranks * count; ++k) lengths[k] = lower.rows().size(TileIndex{k % count});
  const auto load = [points = a.points, starts = lower.rows().starts(), count](Cpu& cpu, Index k, Site* to,
                                                                               Location location) {
    copy_array(cpu, &points->sites[starts[k % count]], {}, to, location,
               starts[k % count + 1] - starts[k % count]);
  };
  const Arrays<Site> sites(a.context, lengths, owner, Arrays<Site>::loaded_by(load));
  const auto sums = Tiles<double>::zeros(
      a.context, {Partition::uniform(ranks, 1), lower.columns(), Pattern::dense(ranks, count),
                  [](TilePosition tile) { return static_cast<int>(number(tile.row)); }});
  {
    Flow flow(*a.context, "trace");
    for (const TileIndex j : lower.tile_columns()) {
      for (const TileIndex i : lower.column(j)) {
        const Index rank = lower(i, j).owner();
        flow.submit(ContractWithKernel<double>{}, kernel, sites[rank * count + number(i)],
                    sites[rank * count + number(j)], lower(i, j), Unfolding{.whole = i != j},
                    sums(TileIndex{rank}, j));
      }
    }
  }
  std::vector<double> terms(ranks * a.order());
  as_matrix(sums).copy_to(terms.data(), ranks);
  return 2 * std::reduce(terms.begin(), terms.end());
}

}  // namespace

GradientTerms gradient_terms(const KernelSource<double>& a, const Tiles<double>& inverse,
                             const std::vector<double>& weights) {
  const Clustered<double> clustered(a, UlvOptions{}.leaf);
  const Tiles<double> w = clustered.in_order(weights);
  GradientTerms terms;
  for (const Placement::Length& length : a.placement.lengths()) {
    const KernelFunction<double> derivative = a.kernel.derivative_along(length.axes);
    const std::vector<double> product = exact_rows(clustered.with(derivative), a.sites(), w);
    terms.lengths.push_back({{trace_with(a, derivative, inverse.lower())},
                             std::transform_reduce(product.begin(), product.end(), weights.begin(), 0.0)});
  }
  const std::vector<double> diagonal =
      Internals::make<SelectedInverse<double>>(as_matrix(inverse)).diagonal();
  terms.of_nuggets = {std::transform_reduce(diagonal.begin(), diagonal.end(), nuggets_of(a).begin(), 0.0)};
  terms.of_identity = {std::reduce(diagonal.begin(), diagonal.end())};
  return terms;
}

std::vector<double> posterior_variances(const KernelSource<double>& both, const TileMatrix<double>& factor) {
  const Index n = factor.rows();
  const Tiles<double> l = input(factor).lower();
  const Index tile = l.rows().largest_size();
  // Enough for all workers, in at most about an eighth of the factor's memory.
  const Index at_once = tile * std::max<Index>(l.rows().count() / 16, 2);
  std::vector<double> variances;
  for (Index first = n; first < both.order(); first += at_once) {
    TileMatrix<double> k = copy(matrix_from<double>(both.context, n, std::min(at_once, both.order() - first),
                                                    {.tile = tile}, both.tiles(first)));
    triangular_solve(Side::left, Op::none, as_matrix(l), k);
    for (const double length : vector_norms(Join::hypotenuse, input(k)))
      variances.push_back(std::max(both.kernel.formula.variance - length * length, 0.0));
  }
  return variances;
}

}  // namespace tegula::detail
