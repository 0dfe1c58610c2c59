#pragma once

// The choices for least squares that depend on the hardware. All ranks make them alike.

#include "core/tuning/tuning.hpp"

namespace tegula::detail {

struct TallCuts {
  /// Of rows. None has fewer rows than the matrix has columns, unless it is the only one.
  Index blocks = 1;
  /// The columns in a tile.
  Index width = 1;
  /// The chains of tasks that keep a rank busy.
  Index chains = 1;
};

/// `tile` is the user's, or 0.
TallCuts tall_cuts(const Common& common, Index rows, Index columns, bool is_on_device, Index tile);

}  // namespace tegula::detail
