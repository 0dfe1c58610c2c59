#include "tegula/tiles/ell_input.hpp"

#include <fmt/format.h>

#include "tegula/core/error.hpp"
#include "tegula/core/host_array.hpp"
#include "tegula/core/internals.hpp"
#include "tegula/tiles/entry_map.hpp"

namespace tegula::detail {
namespace {

template <class Entry>
HostArray<Entry> readable(Cpu& cpu, const Entry* data, Index count) {
  if (count > 0 && data == nullptr) throw InvalidInput("the array is a null pointer");
  return {cpu, data, count, count > 0 ? locate(data) : Location{}};
}

class HostIndices {
 public:
  HostIndices(Cpu& cpu, const Indices& given)
      : is_narrow_(Internals::arrays(given).first != nullptr),
        size_(given.size()),
        narrow_(readable(cpu, Internals::arrays(given).first, is_narrow_ ? size_ : 0)),
        wide_(readable(cpu, Internals::arrays(given).second, is_narrow_ ? 0 : size_)) {}

  [[nodiscard]] Indices indices() const {
    return is_narrow_ ? Indices(narrow_.data(), size_) : Indices(wide_.data(), size_);
  }

 private:
  bool is_narrow_;
  Index size_;
  HostArray<std::int32_t> narrow_;
  HostArray<std::int64_t> wide_;
};

// `for_each(visit)` gives each entry's row, column and value.
template <class T>
DealtEntries<T> dealt(Index rows, const RowBlocks& blocks, int rank, const auto& for_each) {
  DealtEntries<T> result{blocks, BlockLists<T>(blocks.count(rows))};
  // A division for each entry would take longer than all else.
  const auto for_each_in_block = [&](const auto& visit) {
    Index k = 0;
    for_each([&](Index i, Index j, T value) {
      if (i < k * blocks.block || i >= (k + 1) * blocks.block) k = i / blocks.block;
      visit(k, ListedEntry<T>{static_cast<int>(i - k * blocks.block), static_cast<Vertex>(j), value});
    });
  };
  std::vector<Index> counts(result.lists.size());
  for_each_in_block([&](Index k, const ListedEntry<T>& /*entry*/) { ++counts[k]; });
  for (Index k = 0; k < std::ssize(counts); ++k) {
    if (blocks.owner(k, rows) != rank) counts[k] = 0;
    result.lists[k].reserve(counts[k]);
  }
  for_each_in_block([&](Index k, const ListedEntry<T>& entry) {
    if (counts[k] > 0) result.lists[k].push_back(entry);
  });
  return result;
}

}  // namespace

template <class T>
DealtEntries<T> deal_entries(const SparsePattern& pattern, const T* values, const BlockChoice& choose,
                             int rank) {
  Cpu cpu;
  const HostIndices rows(cpu, pattern.row_indices);
  const HostIndices columns(cpu, pattern.column_indices);
  const SparsePattern on_host{pattern.format, pattern.rows,      pattern.columns,
                              rows.indices(), columns.indices(), pattern.base};
  const Index entries = check_pattern(on_host);
  const RowBlocks blocks = choose(entries);
  const HostArray<T> listed = readable(cpu, values, entries);
  return dealt<T>(pattern.rows, blocks, rank, [&](const auto& visit) {
    for_each_entry(on_host, [&](Index k, Index i, Index j) { visit(i, j, listed[k]); });
  });
}

template <class T>
Index check_pitched(const PitchedEll<const T>& arrays) {
  const auto& [rows, columns, width, pitch, values, column_indices, row_lengths, base] = arrays;
  if (base != 0 && base != 1) throw InvalidInput(fmt::format("indices count from 0 or 1, not from {}", base));
  if (std::min({rows, columns, width}) < 0) throw InvalidInput("ELL arrays cannot have a negative size");
  if (pitch < rows) throw InvalidInput(fmt::format("the pitch is {}, but there are {} rows", pitch, rows));
  if (width > 0 && pitch > std::numeric_limits<Index>::max() / Index{sizeof(T)} / width)
    throw InvalidInput(fmt::format("no array has a pitch of {} and a width of {}", pitch, width));
  if (rows > 0 && (row_lengths == nullptr || (width > 0 && (values == nullptr || column_indices == nullptr))))
    throw InvalidInput("the array is a null pointer");
  return rows > 0 && width > 0 ? (width - 1) * pitch + rows : 0;
}

template <class T>
DealtEntries<T> deal_entries(const PitchedEll<const T>& arrays, const BlockChoice& choose, int rank) {
  const Index places = check_pitched(arrays);
  Cpu cpu;
  const HostArray<std::int32_t> lengths = readable(cpu, arrays.row_lengths, arrays.rows);
  Index entries = 0;
  for (Index i = 0; i < arrays.rows; ++i) {
    if (lengths[i] < 0 || lengths[i] > arrays.width)
      throw InvalidInput(fmt::format("the length of row {} is {}, but must be from 0 to the width, {}", i + 1,
                                     lengths[i], arrays.width));
    entries += lengths[i];
  }
  const RowBlocks blocks = choose(entries);
  const HostArray<std::int32_t> columns = readable(cpu, arrays.column_indices, places);
  const HostArray<T> values = readable(cpu, arrays.values, places);
  return dealt<T>(arrays.rows, blocks, rank, [&](const auto& visit) {
    for (Index i = 0; i < arrays.rows; ++i) {
      for (Index k = 0; k < lengths[i]; ++k) {
        const Index j = Index{columns[i + k * arrays.pitch]} - arrays.base;
        if (j < 0 || j >= arrays.columns)
          throw InvalidInput(
              fmt::format("the column index of entry {} in row {} is {}, but must be from {} to {}", k + 1,
                          i + 1, j + arrays.base, arrays.base, arrays.columns - 1 + arrays.base));
        visit(i, j, values[i + k * arrays.pitch]);
      }
    }
  });
}

#define TEGULA_INSTANTIATE(T)                                                                     \
  template DealtEntries<T> deal_entries(const SparsePattern&, const T*, const BlockChoice&, int); \
  template DealtEntries<T> deal_entries(const PitchedEll<const T>&, const BlockChoice&, int);     \
  template Index check_pitched(const PitchedEll<const T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
