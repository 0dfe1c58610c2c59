#include "io/matrix/entries.hpp"

#include <algorithm>
#include <numeric>

#include "core/base/anywhere.hpp"
#include "core/base/threads.hpp"

namespace tegula::detail {
namespace {

Index key_of(Index row, Index column) { return column << 32U | row; }

Index first_from(const EntryList& list, Index row, Index column) {
  return first_reaching(Index{0}, list.size(),
                        [&](Index k) { return key_of(list.rows[k], list.columns[k]) < key_of(row, column); });
}

// Returns where its entries end once they are merged.
Index sort_and_merge(EntryList& list, Index first, Index end) {
  const auto key_at = [&](Index k) { return key_of(list.rows[k], list.columns[k]); };
  Index rising = first + 1;
  while (rising < end && key_at(rising - 1) < key_at(rising)) ++rising;
  if (rising >= end) return end;
  std::vector<std::pair<Index, Complex>> pairs;
  pairs.reserve(end - first);
  for (Index k = first; k < end; ++k) pairs.emplace_back(key_at(k), list[k].value);
  std::ranges::stable_sort(pairs, {}, &std::pair<Index, Complex>::first);
  for (auto pair = pairs.begin(); pair != pairs.end();) {
    auto [key, sum] = *pair;
    while (++pair != pairs.end() && pair->first == key) sum += pair->second;
    list.set(first++, {key & 0xFFFFFFFF, key >> 32U, sum});
  }
  return first;
}

}  // namespace

void EntryList::resize(Index count) {
  rows.resize(count);
  columns.resize(count);
  values.resize(count * parts);
}

Complex EntryList::at(Index row, Index column) const {
  const Index k = first_from(*this, row, column);
  return k < size() && rows[k] == row && columns[k] == column ? (*this)[k].value : 0;
}

std::vector<Entry> EntryList::within(const Window& window) const {
  std::vector<Entry> found;
  for (Index k = first_from(*this, window.row, window.column);
       k < size() && columns[k] < window.column + window.columns;) {
    if (rows[k] < window.row || rows[k] >= window.row + window.rows) {
      k = first_from(*this, window.row, columns[k] + (rows[k] < window.row ? 0 : 1));
    } else {
      found.push_back({rows[k] - window.row, columns[k] - window.column, (*this)[k].value});
      ++k;
    }
  }
  return found;
}

// The entries go to buckets of neighbouring columns, each of which one thread then sorts in its cache.
EntryList sorted(std::vector<EntryList> lists, int parts, int threads) {
  const Index count = std::ssize(lists);
  std::vector<std::int32_t> last_columns(count);
  in_parallel(threads, count, [&](Index k) {
    last_columns[k] = lists[k].size() == 0 ? 0 : std::ranges::max(lists[k].columns);
  });
  Index entries = 0;
  for (const EntryList& list : lists) entries += list.size();
  const Index last_column = count == 0 ? 0 : std::ranges::max(last_columns);
  const Index most_buckets = std::clamp<Index>(entries / 4096, 1, 2048);
  int shift = 0;
  while (last_column >> shift >= most_buckets) ++shift;
  const Index buckets = (last_column >> shift) + 1;

  std::vector<std::vector<Index>> places(count, std::vector<Index>(buckets));
  in_parallel(threads, count, [&](Index k) {
    for (const std::int32_t column : lists[k].columns) ++places[k][column >> shift];
  });
  std::vector<Index> starts(buckets + 1);
  for (Index bucket = 0, place = 0; bucket < buckets; starts[++bucket] = place) {
    for (std::vector<Index>& of_list : places) place += std::exchange(of_list[bucket], place);
  }
  EntryList all{.parts = parts};
  all.resize(entries);
  in_parallel(threads, count, [&](Index k) {
    const EntryList list = std::move(lists[k]);
    for (Index e = 0; e < list.size(); ++e) all.set(places[k][list.columns[e] >> shift]++, list[e]);
  });

  std::vector<Index> ends(buckets);
  in_parallel(threads, buckets,
              [&](Index bucket) { ends[bucket] = sort_and_merge(all, starts[bucket], starts[bucket + 1]); });
  Index kept = 0;
  for (Index bucket = 0; bucket < buckets; ++bucket) {
    if (kept == starts[bucket]) {
      kept = ends[bucket];
      continue;
    }
    for (Index k = starts[bucket]; k < ends[bucket]; ++k) all.set(kept++, all[k]);
  }
  all.resize(kept);
  return all;
}

}  // namespace tegula::detail
