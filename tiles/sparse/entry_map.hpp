#pragma once

#include "core/base/patterns.hpp"
#include "core/device/cpu.hpp"
#include "core/mpi/routing.hpp"
#include "tegula/sparse.hpp"
#include "tiles/banded/tiling.hpp"

namespace tegula::detail {

/// The rank whose tile holds an entry, or the transposed one. Places in no tile have one too.
std::function<int(Index row, Index column)> owners_of_entries(const Geometry& geometry, Structure structure);

/// Where the entries of a checked pattern are in a matrix's tiles.
class EntryMap {
 public:
  EntryMap(const SparsePattern& pattern, const Geometry& geometry, Structure structure);

  [[nodiscard]] Index count() const { return count_; }
  /// The first entry that is in no tile, as (row, column).
  [[nodiscard]] const std::optional<std::pair<Index, Index>>& outside() const { return outside_; }
  /// An entry outside the stored triangle whose transposed entry is not listed.
  [[nodiscard]] std::optional<Index> unpaired() const;
  [[nodiscard]] bool has_entries(Index serial) const { return starts_[serial + 1] > starts_[serial]; }

  /// Fills the tile with this serial number from the stored triangle's values, adding up those of one place.
  template <class T>
  void scatter(Cpu& cpu, Index serial, const T* values, const RawBlock& tile) const;
  /// Sets the values of all entries that the tile holds.
  template <class T>
  void gather(Cpu& cpu, Index serial, const RawBlock& tile, T* values) const;

 private:
#pragma pack(push, 4)
  struct Link {
    Spot spot;
    Index entry : 62;
    /// The user named the other triangle.
    bool ignored : 1;
    /// The tile holds the transposed entry.
    bool conjugated : 1;

    [[nodiscard]] unsigned key() const { return unsigned{spot.column} << 16U | spot.row; }
  };
#pragma pack(pop)

  [[nodiscard]] std::span<const Link> links_of(Index serial) const {
    return {links_.begin() + starts_[serial], links_.begin() + starts_[serial + 1]};
  }

  Index count_ = 0;
  std::optional<std::pair<Index, Index>> outside_;
  std::vector<Index> starts_;
  /// By tile, then spot, with the ignored ones last.
  std::vector<Link> links_;
};

/// What a SparseAnalysis holds.
struct SparsePlan {
  Tiling tiling;
  Structure structure;
  /// Of the whole list, or else of this rank's own places, to which the routing leads.
  EntryMap map;
  std::optional<Routing> routing;
};

/// One for a checked pattern that leaves no tile out, and so needs no order.
SparseAnalysis dense_analysis(const std::shared_ptr<Context>& context, const SparsePattern& pattern,
                              const Layout& layout);

}  // namespace tegula::detail
