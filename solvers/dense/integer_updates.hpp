#pragma once

// Cholesky's updates as exact integer products. Those pay only if they are long, so a column of tiles gets
// the updates of a whole panel of columns at once: when its turn comes, or else when the panel is complete.

#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

class DeferredUpdates {
 public:
  virtual ~DeferredUpdates() = default;

  /// In place of the update of column j by column k, which is as for EliminationSteps.
  virtual void prepare(Flow& flow, TileIndex k, TileIndex j, std::span<const TileIndex> rows) = 0;
  /// After all those by column k.
  virtual void submit_due(Flow& flow, TileIndex k) = 0;
};

/// For a lower triangle, to which the result refers. It is null if the arithmetic is to be native.
/// Collective.
template <DoubleScalar T>
std::unique_ptr<DeferredUpdates> integer_updates(const Tiles<T>& a, Arithmetic wanted);

/// Whether the result for a factor of a's shape would not be null, if there were room.
template <DoubleScalar T>
bool would_take_integers(const Tiles<T>& a, Arithmetic wanted);

}  // namespace tegula::detail
