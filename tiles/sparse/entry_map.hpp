#pragma once

#include "core/base/patterns.hpp"
#include "core/device/cpu.hpp"
#include "tegula/sparse.hpp"
#include "tiles/sparse/locator.hpp"

namespace tegula::detail {

/// Where the entries of a checked pattern are in a matrix's tiles.
class EntryMap {
 public:
  /// With `skips_other_triangle`, the entries outside the stored one are not even located. `lines` may give
  /// an order of the rows or columns in which neighbours are located with the same data, which then stay in
  /// the cache.
  EntryMap(const SparsePattern& pattern, const Pattern& tiles, const Locator& locate, Structure structure,
           int threads, bool skips_other_triangle = false, std::span<const Vertex> lines = {});

  [[nodiscard]] Index count() const { return count_; }
  /// The first entry that is in no tile, as (row, column).
  [[nodiscard]] const std::optional<std::pair<Index, Index>>& outside() const { return outside_; }
  [[nodiscard]] bool has_entries(Index serial) const { return !links_[serial].empty(); }

  /// Forgets the entries outside the stored triangle, as `scatter` needs. Gives one whose transposed entry is
  /// not listed, if there is any.
  std::optional<Index> keep_stored_triangle(int threads);

  /// Fills the tile with this serial number from the values, adding up those of one place.
  template <class T>
  void scatter(Cpu& cpu, Index serial, const T* values, Location location, const RawBlock& tile) const;
  /// Sets the values, in host memory, of all entries that the tile holds.
  template <class T>
  void gather(Cpu& cpu, Index serial, const RawBlock& tile, T* values) const;

 private:
#pragma pack(push, 4)
  struct Link {
    Index entry : 62;
    /// The user named the other triangle.
    bool ignored : 1;
    /// The tile holds the transposed entry.
    bool conjugated : 1;
    Spot spot;

    [[nodiscard]] unsigned key() const { return unsigned{spot.column} << 16U | spot.row; }
  };
#pragma pack(pop)

  Index count_ = 0;
  std::optional<std::pair<Index, Index>> outside_;
  /// By tile. Once only the stored triangle is left, those of one spot are neighbours.
  std::vector<std::vector<Link>> links_;
};

}  // namespace tegula::detail
