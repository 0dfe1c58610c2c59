#include "tiles/sparse/entry_map.hpp"

#include <fmt/format.h>

#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

/// The tile and the place in it of each of the user's rows.
std::vector<std::pair<TileIndex, int>> homes_in(const Partition& cuts) {
  std::vector<std::pair<TileIndex, int>> homes(cuts.entries());
  for (const TileIndex tile : cuts.tiles()) {
    for (int k = 0; k < cuts.size(tile); ++k) homes[cuts.users(cuts.start(tile) + k)] = {tile, k};
  }
  return homes;
}

bool is_outside(Structure structure, const auto& i, const auto& j) {
  const std::optional<Triangle> triangle = stored_triangle(structure);
  return triangle && (triangle == Triangle::lower ? i < j : i > j);
}

}  // namespace

std::function<int(Index, Index)> owners_of_entries(const Geometry& geometry, Structure structure) {
  return [rows = homes_in(geometry.rows), columns = homes_in(geometry.columns), owner = geometry.owner,
          structure](Index i, Index j) {
    const TileIndex row = rows[i].first;
    const TileIndex column = columns[j].first;
    return is_outside(structure, row, column) ? owner({column, row}) : owner({row, column});
  };
}

EntryMap::EntryMap(const SparsePattern& pattern, const Geometry& geometry, Structure structure)
    : starts_(geometry.pattern.count() + 1) {
  const auto row_homes = homes_in(geometry.rows);
  const auto column_homes = homes_in(geometry.columns);
  const auto for_each_link = [&](const auto& visit) {
    for_each_entry(pattern, [&](Index k, Index i, Index j) {
      auto row = row_homes[i];
      auto column = column_homes[j];
      const bool is_transposed = is_outside(structure, row, column);
      if (is_transposed) std::swap(row, column);
      const std::optional<Index> serial = geometry.pattern.find({row.first, column.first});
      if (serial && (!is_transposed || is_hermitian(structure))) {
        visit(*serial,
              Link{{static_cast<std::uint16_t>(row.second), static_cast<std::uint16_t>(column.second)},
                   k,
                   is_outside(structure, i, j),
                   is_transposed});
      } else if (!outside_) {
        outside_ = {i, j};
      }
      count_ = k + 1;
    });
  };
  for_each_link([&](Index serial, Link /*link*/) { ++starts_[serial]; });
  std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
  links_.resize(starts_.back());
  for_each_link([&](Index serial, Link link) { links_[--starts_[serial]] = link; });
  for (Index serial = 0; serial < geometry.pattern.count(); ++serial) {
    std::sort(links_.begin() + starts_[serial], links_.begin() + starts_[serial + 1],
              [](const Link& one, const Link& other) {
                if (one.key() != other.key()) return one.key() < other.key();
                return one.ignored != other.ignored ? other.ignored : one.entry < other.entry;
              });
  }
}

std::optional<Index> EntryMap::unpaired() const {
  for (Index serial = 0; serial + 1 < std::ssize(starts_); ++serial) {
    const std::span<const Link> links = links_of(serial);
    for (std::size_t k = 0; k < links.size(); ++k) {
      if (links[k].ignored && (k == 0 || links[k - 1].key() != links[k].key())) return Index{links[k].entry};
    }
  }
  return std::nullopt;
}

template <class T>
void EntryMap::scatter(Cpu& cpu, Index serial, const T* values, const RawBlock& tile) const {
  std::vector<Spot> spots;
  std::vector<T> sums;
  std::optional<unsigned> last;
  for (const Link& link : links_of(serial)) {
    if (link.ignored) continue;
    if (std::exchange(last, link.key()) != link.key()) {
      spots.push_back(link.spot);
      sums.emplace_back();
    }
    sums.back() += link.conjugated ? conjugate(values[link.entry]) : values[link.entry];
  }
  cpu.set_bytes(tile, std::byte{0});
  cpu.scatter(column_of(sums), spots.data(), tile);
}

template <class T>
void EntryMap::gather(Cpu& cpu, Index serial, const RawBlock& tile, T* values) const {
  std::vector<Spot> spots;
  for (const Link& link : links_of(serial)) spots.push_back(link.spot);
  std::vector<T> found(spots.size());
  cpu.gather(tile, spots.data(), column_of(found));
  const T* next = found.data();
  for (const Link& link : links_of(serial))
    values[link.entry] = link.conjugated ? conjugate(*next++) : *next++;
}

#define TEGULA_INSTANTIATE(T)                                                    \
  template void EntryMap::scatter(Cpu&, Index, const T*, const RawBlock&) const; \
  template void EntryMap::gather(Cpu&, Index, const RawBlock&, T*) const;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
