#pragma once

#include "tegula/layout.hpp"
#include "tiles/graph/compressed_graph.hpp"

namespace tegula::detail {

/// One such row would widen a band, or a separator, to far more than the others need.
std::vector<bool> dense_rows(const Graph& graph);

/// An order in which the matrix is a band, and then an arrow of dense rows.
struct BandOrder {
  Order order;
  Index arrow = 0;
  /// The farthest that a row of the band reaches, and the sums of all rows' reaches and of their squares.
  Index half_bandwidth = 0;
  double envelope = 0;
  double work = 0;
};

/// The user's order.
BandOrder natural_order(const Graph& graph);
/// Dense rows go last. The others are in reverse Cuthill-McKee order, unless the user's is the narrower band.
BandOrder band_order(const Graph& graph);

struct FillReducingOrder {
  Order order;
  /// `nested` or `amd`.
  Ordering ordering = Ordering::amd;
};

/// Dense rows go last. Unless minimum degree is wanted, the others are dissected as far as that pays. Where
/// that is in doubt, `automatic` also tries minimum degree.
FillReducingOrder fill_reducing_order(const CompressedGraph& graph, Ordering wanted, int threads);

}  // namespace tegula::detail
