#pragma once

// A band of tiles, cut into runs that can be eliminated at the same time. A separator, as long as the band is
// wide, lies between two runs. The outer runs start at the band's ends and so add no fill. An inner one drags
// its first separator along, which doubles its tiles and takes four times the flops.

#include "tiles/graph/graph.hpp"

namespace tegula::detail {

struct Dissection {
  /// The runs' tiles in turn, then the separators by nested dissection, and then the arrow.
  Order order;
  /// The run of each place before the arrow. A separator counts to the run that follows it.
  std::vector<int> runs;
};

/// The two outer runs are `outer_length` times as long as the others.
Dissection dissect(const Graph& tiles, Index arrow_tiles, int runs, double outer_length);

}  // namespace tegula::detail
