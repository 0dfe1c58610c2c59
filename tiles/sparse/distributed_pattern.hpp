#pragma once

#include <functional>

#include "core/mpi/routing.hpp"
#include "tegula/sparse.hpp"
#include "tiles/sparse/locator.hpp"

namespace tegula::detail {

/// Whether the ranks' lists are parts of one. Throws InvalidInput, on all, unless they agree on that and on
/// the size.
bool is_distributed(const Communicator& ranks, const SparsePattern& pattern);

/// The places of all ranks' checked lists that belong to this rank. Making one is collective.
class OwnPlaces {
 public:
  OwnPlaces(const Communicator& ranks, const SparsePattern& listed,
            const std::function<int(Index row, Index column)>& owner);

  [[nodiscard]] SparsePattern pattern() const {
    return {SparseFormat::coordinate, rows_, columns_, row_indices_, column_indices_, 0, true};
  }
  /// From the lists to these places.
  Routing& routing() { return routing_; }

 private:
  Index rows_;
  Index columns_;
  Routing routing_;
  std::vector<Index> row_indices_;
  std::vector<Index> column_indices_;
};

/// Those in this rank's tiles. Rank 0 gets any that are in none.
OwnPlaces own_places(const Communicator& ranks, const SparsePattern& listed, const Geometry& geometry,
                     const Locator& locate);

/// Takes a value for each entry of this rank's list, and gives one for each of its own places.
template <class T>
std::vector<T> own_values(const Communicator& ranks, const Routing& routing, const T* values) {
  return routing.deliver<T>(ranks,
                            [&](const auto& visit) { std::for_each_n(values, routing.count(), visit); });
}

}  // namespace tegula::detail
