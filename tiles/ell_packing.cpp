#include "tegula/tiles/ell_packing.hpp"

#include <fmt/format.h>

#include <numeric>

#include "tegula/core/error.hpp"

namespace tegula::detail {
namespace {

// With padding, rows and lengths, their indices are still fewer than 2³¹.
constexpr Index most_entries_in_a_block = Index{1} << 29U;

// That of the longest row, unless padding would then be over a third of the slice.
int width_for(std::span<const int> lengths) {
  int width = std::min(std::ranges::max(lengths), widest_slice);
  const auto is_mostly_filled = [&] {
    int entries = 0;
    for (const int length : lengths) entries += std::min(length, width);
    return 3 * entries >= 2 * slice_rows * width;
  };
  while (!is_mostly_filled()) --width;
  return width;
}

// The first number from `first` to `end` that is not too low.
int first_reaching(int first, int end, const auto& is_too_low) {
  while (first < end) {
    const int middle = std::midpoint(first, end);
    is_too_low(middle) ? first = middle + 1 : end = middle;
  }
  return first;
}

}  // namespace

template <class T>
void sort_and_add_up(std::vector<ListedEntry<T>>& entries) {
  const auto place = [](const ListedEntry<T>& entry) { return Index{entry.row} << 32U | entry.column; };
  if (!std::ranges::is_sorted(entries, {}, place)) std::ranges::stable_sort(entries, {}, place);
  std::size_t kept = 0;
  for (const ListedEntry<T>& entry : entries) {
    if (kept > 0 && place(entries[kept - 1]) == place(entry)) {
      entries[kept - 1].value += entry.value;
    } else {
      entries[kept++] = entry;
    }
  }
  entries.resize(kept);
}

template <class T>
PackedBlock<T> pack_block(const std::vector<ListedEntry<T>>& entries, Index first_row, int rows,
                          const ColumnCodes& codes) {
  if (std::ssize(entries) > most_entries_in_a_block)
    throw InvalidInput(
        fmt::format("the block from row {} has more than {} entries; choose fewer rows for a block",
                    first_row + 1, most_entries_in_a_block));
  PackedBlock<T> block{{rows, 0, 0, 0, 0, codes.local_coding(), codes.remote_coding()}, {}, {}};
  EllShape& shape = block.shape;

  std::vector<int> lengths(rows);
  for (Index in_row = 0, row = -1; const ListedEntry<T>&entry : entries) {
    ++(codes.is_local(entry.column) ? lengths[entry.row] : shape.remote);
    in_row = std::exchange(row, entry.row) == entry.row ? in_row + 1 : 1;
    block.longest_row = std::max(block.longest_row, in_row);
  }
  std::vector<int> starts{0};
  for (int top = 0; top < rows; top += slice_rows) {
    const auto slice = std::span(lengths).subspan(top, std::min(slice_rows, rows - top));
    const int width = width_for(slice);
    for (const int length : slice) shape.excess += std::max(0, length - width);
    starts.push_back(starts.back() + width * slice_rows);
  }
  shape.sliced = starts.back();
  shape.local_entries = static_cast<int>(entries.size()) - shape.remote;

  block.values.resize(shape.values());
  block.words.resize(shape.words());
  const EllIndices<int> indices(shape, block.words.data());
  std::ranges::copy(starts, indices.slice_starts);
  std::fill_n(indices.codes, shape.sliced, no_entry);
  std::fill_n(indices.diagonal, rows, no_entry);
  int next_excess = shape.sliced;
  int next_remote = shape.sliced + shape.excess;
  for (const auto& [row, column, value] : entries) {
    const bool local = codes.is_local(column);
    int place = starts[row / slice_rows] + indices.lengths[row] * slice_rows + row % slice_rows;
    if (local && place < starts[row / slice_rows + 1]) {
      ++indices.lengths[row];
    } else {
      place = local ? next_excess++ : next_remote++;
      indices.loose_rows[place - shape.sliced] = row;
    }
    indices.codes[place] = local ? codes.local_code(column) : *codes.remote_code(column);
    block.values[place] = value;
    if (column == first_row + row) indices.diagonal[row] = place;
  }
  for (int k = 0; k < shape.sliced / slice_rows; ++k) {
    const int* c = indices.codes + k * slice_rows;
    bool ok =
        c[0] != no_entry && c[0] >> shape.local_coding.shift == c[slice_rows - 1] >> shape.local_coding.shift;
    for (int lane = 0; lane < slice_rows; ++lane) ok = ok && c[lane] == c[0] + lane;
    indices.adjacent[k] = ok ? c[0] : no_entry;
  }
  return block;
}

std::optional<int> BlockPlaces::find(int row, Index column) const {
  const bool local = codes_.is_local(column);
  const std::optional<int> code = local ? codes_.local_code(column) : codes_.remote_code(column);
  if (!code) return std::nullopt;
  const int length = local ? indices_.lengths[row] : 0;
  const int k =
      first_reaching(0, length, [&](int at) { return indices_.codes[sliced_place(row, at)] < *code; });
  if (k < length && indices_.codes[sliced_place(row, k)] == *code) return sliced_place(row, k);

  const int first = shape_.sliced + (local ? 0 : shape_.excess);
  const int end = first + (local ? shape_.excess : shape_.remote);
  const auto key = [&](int at) { return std::pair{row_at(at), indices_.codes[at]}; };
  const int place = first_reaching(first, end, [&](int at) { return key(at) < std::pair{row, *code}; });
  return place < end && key(place) == std::pair{row, *code} ? std::optional(place) : std::nullopt;
}

void BlockPlaces::for_each(const std::function<void(int, Index, int)>& visit) const {
  int excess = shape_.sliced;
  int remote = shape_.sliced + shape_.excess;
  for (int row = 0; row < shape_.rows; ++row) {
    const auto visit_remote_below = [&](Index column) {
      for (; remote < shape_.values() && row_at(remote) == row; ++remote) {
        if (codes_.column_of_remote(indices_.codes[remote]) > column) return;
        visit(row, codes_.column_of_remote(indices_.codes[remote]), remote);
      }
    };
    const auto visit_local = [&](int place) {
      visit_remote_below(codes_.column_of_local(indices_.codes[place]));
      visit(row, codes_.column_of_local(indices_.codes[place]), place);
    };
    for (int k = 0; k < indices_.lengths[row]; ++k) visit_local(sliced_place(row, k));
    while (excess < shape_.sliced + shape_.excess && row_at(excess) == row) visit_local(excess++);
    visit_remote_below(std::numeric_limits<Index>::max());
  }
}

#define TEGULA_INSTANTIATE(T)                                  \
  template void sort_and_add_up(std::vector<ListedEntry<T>>&); \
  template PackedBlock<T> pack_block(const std::vector<ListedEntry<T>>&, Index, int, const ColumnCodes&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
