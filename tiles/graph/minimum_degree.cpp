#include <Eigen/OrderingMethods>
#include <Eigen/SparseCore>

#include "tiles/graph/orderings.hpp"

namespace tegula::detail {

Order minimum_degree_order(const Graph& graph) {
  if (graph.size() == 0) return {};
  Eigen::SparseMatrix<float, Eigen::ColMajor, Index> lower(graph.size(), graph.size());
  lower.reserve(graph.edges() + graph.size());
  for (Vertex j = 0; j < graph.size(); ++j) {
    lower.startVec(j);
    // Eigen takes a row without its diagonal entry for a dense one.
    lower.insertBackByOuterInnerUnordered(j, j) = 1;
    for (const Vertex i : graph.neighbours(j)) {
      if (i > j) lower.insertBackByOuterInnerUnordered(j, i) = 1;
    }
  }
  lower.finalize();
  Eigen::AMDOrdering<Index>::PermutationType permutation;
  Eigen::AMDOrdering<Index>()(lower.selfadjointView<Eigen::Lower>(), permutation);
  return {permutation.indices().data(), permutation.indices().data() + graph.size()};
}

}  // namespace tegula::detail
