#pragma once

#include "tiles/fronts/front_forms.hpp"

namespace tegula::detail {

/// Whether Cholesky is to factor such a band in fronts. A layout that names its tiles gets them.
bool is_narrow(const BandShape& band, const Layout& layout);

/// For a narrow band in this order, which may be empty, and one of the orderings of bands. `automatic`
/// becomes the one that is taken.
std::shared_ptr<const FrontPlan> plan_for_band(const Context& context, const BandShape& band,
                                               const Order& order, Ordering& ordering);

/// A read-only square matrix over the pieces that `list` gives on each rank: one for fronts if those are a
/// narrow band and may be, and else tiles. `ordering` is set as above.
template <class T>
TileMatrix<T> matrix_of_pieces(const std::shared_ptr<Context>& context, Index n, const Layout& layout,
                               Ordering& ordering, const std::function<std::vector<Piece>()>& list);

}  // namespace tegula::detail
