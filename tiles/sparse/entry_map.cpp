#include "tiles/sparse/entry_map.hpp"

#include <deque>
#include <unordered_map>

#include "core/base/threads.hpp"

namespace tegula::detail {
namespace {

// For a list that is worth more than one thread.
int threads_for(Index entries, int threads) {
  constexpr Index fewest_entries = 16384;
  return static_cast<int>(std::clamp<Index>(entries / fewest_entries, 1, threads));
}

}  // namespace

// Each stretch of the list is sorted by tile on a thread of its own.
EntryMap::EntryMap(const SparsePattern& pattern, const Pattern& tiles, const Locator& locate,
                   Structure structure, int threads, bool skips_other_triangle)
    : count_(check_outline(pattern)), links_(tiles.count()) {
  const Index stretches =
      std::clamp<Index>(count_ / std::max<Index>(tiles.count(), 1), 1, threads_for(count_, threads));
  // A deque is never copied as it grows.
  std::vector<std::unordered_map<Index, std::deque<Link>>> sorted(stretches);
  std::vector<std::optional<std::pair<Index, Index>>> outside(stretches);
  in_parallel(threads, stretches, [&](Index s) {
    TilePosition last;
    std::deque<Link>* links = nullptr;
    for_each_entry(pattern, count_ * s / stretches, count_ * (s + 1) / stretches,
                   [&](Index k, Index i, Index j) {
                     const bool is_ignored = is_outside(structure, i, j);
                     if (is_ignored && skips_other_triangle) return;
                     if (const std::optional<Located> found = locate(i, j)) {
                       if (std::exchange(last, found->tile) != found->tile || links == nullptr)
                         links = &sorted[s][tiles.serial(last)];
                       links->push_back({found->spot, k, is_ignored, found->is_transposed});
                     } else if (!outside[s]) {
                       outside[s] = {i, j};
                     }
                   });
  });
  in_parallel(static_cast<int>(stretches), tiles.count(), [&](Index serial) {
    std::vector<std::deque<Link>*> parts;
    std::size_t count = 0;
    for (auto& own : sorted) {
      if (const auto found = own.find(serial); found != own.end())
        count += parts.emplace_back(&found->second)->size();
    }
    links_[serial].reserve(count);
    for (std::deque<Link>* part : parts) {
      links_[serial].insert(links_[serial].end(), part->begin(), part->end());
      part->clear();
    }
  });
  for (const auto& first : outside) outside_ = outside_ ? outside_ : first;
}

std::optional<Index> EntryMap::keep_stored_triangle(int threads) {
  std::vector<std::optional<Index>> unpaired(links_.size());
  in_parallel(threads_for(count_, threads), std::ssize(links_), [&](Index serial) {
    std::vector<Link>& links = links_[serial];
    if (links.empty()) return;
    // Sorting takes longer than all else here, and only repeats need it.
    Index rows = 0;
    Index columns = 0;
    for (const Link& link : links) {
      rows = std::max<Index>(rows, link.spot.row + 1);
      columns = std::max<Index>(columns, link.spot.column + 1);
    }
    std::vector<bool> is_listed(rows * columns);
    const auto listed = [&](const Link& link) { return is_listed[link.spot.row + link.spot.column * rows]; };
    bool has_repeats = false;
    std::vector<Link> stored;
    stored.reserve(std::ranges::count_if(links, [](const Link& link) { return !link.ignored; }));
    for (const Link& link : links) {
      if (link.ignored) continue;
      has_repeats = has_repeats || listed(link);
      listed(link) = true;
      stored.push_back(link);
    }
    const auto lone = std::ranges::find_if(links, [&](const Link& link) { return !listed(link); });
    if (lone != links.end()) unpaired[serial] = Index{lone->entry};
    if (has_repeats) std::ranges::stable_sort(stored, {}, &Link::key);
    links = std::move(stored);
  });
  std::erase(unpaired, std::nullopt);
  return unpaired.empty() ? std::nullopt : std::ranges::min(unpaired);
}

template <class T>
void EntryMap::scatter(Cpu& cpu, Index serial, const T* values, Location location,
                       const RawBlock& tile) const {
  cpu.set_bytes(tile, std::byte{0});
  const auto oriented = [](const Link& link, T value) { return link.conjugated ? conjugate(value) : value; };
  if (location.kind != Location::device && !tile.on_device()) {
    const Block<T> block = tile.as<T>();
    for (const Link& link : links_[serial])
      block(link.spot.row, link.spot.column) += oriented(link, values[link.entry]);
    return;
  }
  // What passes the bus goes in batches that stay in the cache.
  constexpr Index batch = 1 << 16;
  std::vector<Index> entries;
  std::vector<T> listed;
  std::vector<Spot> spots;
  for (std::span<const Link> rest = links_[serial]; !rest.empty(); rest = rest.subspan(entries.size())) {
    Index count = std::min(batch, std::ssize(rest));
    while (count < std::ssize(rest) && rest[count].key() == rest[count - 1].key()) ++count;
    entries.resize(count);
    spots.resize(count);
    bool is_as_listed = true;
    for (Index k = 0; k < count; ++k) {
      entries[k] = rest[k].entry;
      spots[k] = rest[k].spot;
      if ((is_complex<T> && rest[k].conjugated) || (k > 0 && rest[k].key() == rest[k - 1].key()))
        is_as_listed = false;
    }
    if (is_as_listed && tile.on_device() && location.gpu == tile.location.gpu) {
      cpu.scatter_picked(column_in(values, count_, location), entries, spots.data(), tile);
      continue;
    }
    listed.resize(count);
    cpu.pick(column_in(values, count_, location), entries, column_of(listed));
    Index places = is_as_listed ? count : 0;
    for (Index k = places; k < count; ++k) {
      const bool repeats = k > 0 && rest[k].key() == rest[k - 1].key();
      const T value = oriented(rest[k], listed[k]);
      places += repeats ? 0 : 1;
      listed[places - 1] = repeats ? listed[places - 1] + value : value;
      spots[places - 1] = rest[k].spot;
    }
    cpu.scatter(column_of(listed).part(0, 0, places, 1), spots.data(), tile);
  }
}

template <class T>
void EntryMap::gather(Cpu& cpu, Index serial, const RawBlock& tile, T* values) const {
  std::vector<Spot> spots;
  for (const Link& link : links_[serial]) spots.push_back(link.spot);
  std::vector<T> found(spots.size());
  cpu.gather(tile, spots.data(), column_of(found));
  const T* next = found.data();
  for (const Link& link : links_[serial]) values[link.entry] = link.conjugated ? conjugate(*next++) : *next++;
}

#define TEGULA_INSTANTIATE(T)                                                              \
  template void EntryMap::scatter(Cpu&, Index, const T*, Location, const RawBlock&) const; \
  template void EntryMap::gather(Cpu&, Index, const RawBlock&, T*) const;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
