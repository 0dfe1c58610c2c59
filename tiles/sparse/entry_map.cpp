#include "tiles/sparse/entry_map.hpp"

#include <deque>
#include <unordered_map>

#include "core/base/internals.hpp"
#include "core/base/threads.hpp"

namespace tegula::detail {
namespace {

// For a list that is worth more than one thread.
int threads_for(Index entries, int threads) {
  constexpr Index fewest_entries = 16384;
  return static_cast<int>(std::clamp<Index>(entries / fewest_entries, 1, threads));
}

constexpr Index lines_ahead = 8;

void prefetch_line(const SparsePattern& pattern, Index line) {
  const bool by_rows = pattern.format == SparseFormat::compressed_rows;
  const auto [narrow, wide] = Internals::arrays(by_rows ? pattern.column_indices : pattern.row_indices);
  for (const Index next : {line, line + 1}) {
    const Index k = (by_rows ? pattern.row_indices : pattern.column_indices)[next] - pattern.base;
    narrow != nullptr ? __builtin_prefetch(narrow + k) : __builtin_prefetch(wide + k);
  }
}

// One of so many equal shares of the list, or of its rows or columns in this order if it has any.
void for_each_in_share(const SparsePattern& pattern, std::span<const Vertex> lines, Index entries,
                       Index share, Index shares, const auto& visit) {
  if (lines.empty() || pattern.format == SparseFormat::coordinate)
    return for_each_entry(pattern, entries * share / shares, entries * (share + 1) / shares, visit);
  const Index end = std::ssize(lines) * (share + 1) / shares;
  for (Index k = std::ssize(lines) * share / shares; k < end; ++k) {
    prefetch_line(pattern, lines[std::min(k + lines_ahead, end - 1)]);
    for_each_in_line(pattern, lines[k], 0, entries, visit);
  }
}

}  // namespace

// Each stretch of the list is sorted by tile on a thread of its own.
EntryMap::EntryMap(const SparsePattern& pattern, const Pattern& tiles, const Locator& locate,
                   Structure structure, int threads, bool skips_other_triangle, std::span<const Vertex> lines)
    : count_(check_outline(pattern)), links_(tiles.count()) {
  const Index stretches =
      std::clamp<Index>(count_ / std::max<Index>(tiles.count(), 1), 1, threads_for(count_, threads));
  // A deque is never copied as it grows.
  std::vector<std::unordered_map<Index, std::deque<Link>>> sorted(stretches);
  std::vector<std::array<Index, 3>> outside(stretches, {count_});
  in_parallel(threads, stretches, [&](Index s) {
    TilePosition last;
    std::deque<Link>* links = nullptr;
    for_each_in_share(pattern, lines, count_, s, stretches, [&](Index k, Index i, Index j) {
      const bool is_ignored = is_outside(structure, i, j);
      if (is_ignored && skips_other_triangle) return;
      if (const std::optional<Located> found = locate(i, j)) {
        if (std::exchange(last, found->tile) != found->tile || links == nullptr)
          links = &sorted[s][tiles.serial(last)];
        links->push_back({k, is_ignored, found->is_transposed, found->spot});
      } else {
        outside[s] = std::min(outside[s], {k, i, j});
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
  if (const auto [k, i, j] = std::ranges::min(outside); k < count_) outside_ = {i, j};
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
    for (const Link& link : links) {
      if (link.ignored) continue;
      has_repeats = has_repeats || listed(link);
      listed(link) = true;
    }
    for (const Link& link : links) {
      if (link.ignored && !listed(link))
        unpaired[serial] = std::min(unpaired[serial].value_or(count_), Index{link.entry});
    }
    std::erase_if(links, [](const Link& link) { return link.ignored; });
    links.shrink_to_fit();
    if (has_repeats) std::ranges::stable_sort(links, {}, &Link::key);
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
