#pragma once

#include <functional>
#include <vector>

#include "core/memory/host_array.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// The rank that has each.
using Owners = std::function<int(Index)>;

template <class Item>
std::vector<Index> lengths_of(const std::vector<Item>& items, const auto& length) {
  std::vector<Index> lengths;
  lengths.reserve(items.size());
  for (const Item& item : items) lengths.push_back(std::invoke(length, item));
  return lengths;
}

/// Calls `submit(flow, k)` for each k below `count`, and waits for those tasks. The arrays that they write
/// hold indices, so later tasks could not safely run on what a failed one left.
void run_for_each(Context& context, Index count, const std::function<void(Flow&, Index)>& submit);

/// The tiles of Arrays: array k is the diagonal tile k, whose columns are adjacent.
Geometry geometry_of_arrays(const std::vector<Index>& lengths, Owners owner);

/// Plain arrays, each in a tile that may be a little longer.
template <class Entry>
class Arrays {
 public:
  /// Writes array k to `to`, which may be on a GPU. Many threads call it at once.
  using Loader = std::function<void(Cpu& cpu, Index k, Entry* to, Location location)>;

  Arrays(const std::shared_ptr<Context>& context, const std::vector<Index>& lengths, Owners owner,
         Source source = {})
      : tiles_(Tiles<Entry>::from(context, geometry_of_arrays(lengths, std::move(owner)), Structure::general,
                                  of_rare_shapes(std::move(source)))) {}

  /// An array is loaded, on its owner, when a task first reads it.
  static Source loaded_by(Loader load) {
    return {.function = [load = std::move(load)](Cpu& cpu, TilePosition tile, Index /*row*/, Index /*column*/,
                                                 const RawBlock& to) {
      load(cpu, number(tile.row), reinterpret_cast<Entry*>(to.data), to.location);
    }};
  }

  TileRef<Entry> operator[](Index k) const { return tiles_(TileIndex{k}, TileIndex{k}); }
  [[nodiscard]] Index count() const { return tiles_.rows().count(); }

  [[nodiscard]] Index bytes() const {
    Index entries = 0;
    for (Index k = 0; k < count(); ++k) entries += (*this)[k].size();
    return entries * sizeof(Entry);
  }

  /// Waits while a task on each array's owner calls `visit(k, entries)`, with those in host memory.
  void read(const std::function<void(Index, const Entry*)>& visit) const {
    Storage& storage = tiles_.storage();
    run_flow(*storage.context(), "copy out", [&](Flow& flow) {
      for (Index k = 0; k < count(); ++k) {
        const auto move = [&visit, k](Cpu& cpu, const RawBlock& tile) {
          visit(k, HostArray<Entry>(cpu, tile).data());
        };
        const Tile tile = (*this)[k];
        flow.submit(storage.transfer("store", tile.position, tile.owner(), move), {tile, Access::read});
      }
    });
  }

 private:
  static Source of_rare_shapes(Source source) {
    source.shapes = Shapes::rare;
    return source;
  }

  Tiles<Entry> tiles_;
};

}  // namespace tegula::detail
