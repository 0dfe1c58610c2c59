#pragma once

// The bodies that put a sorted list of entries into a block in sliced ELL, for either device.

#include "codelets/ell/listing_bodies.hpp"

namespace tegula::detail {

/// That of the longest of these rows, unless padding would then be over a third of the slice.
TEGULA_ANYWHERE inline int width_for(const int* lengths, int rows) {
  int longest = 0;
  for (int i = 0; i < rows; ++i) longest = greatest(longest, lengths[i]);
  const auto is_mostly_filled = [&](int width) {
    int entries = 0;
    for (int i = 0; i < rows; ++i) entries += least(lengths[i], width);
    return 3 * entries >= 2 * slice_rows * width;
  };
  return first_reaching(1, least(longest, widest_slice) + 1, is_mostly_filled) - 1;
}

template <class Word>
struct Outline {
  Outline(Word* words, int rows) : first_local(words), locals(words + rows), slice_starts(locals + rows) {}

  [[nodiscard]] TEGULA_ANYWHERE int width_at(int row) const {
    return (slice_starts[row / slice_rows + 1] - slice_starts[row / slice_rows]) / slice_rows;
  }

  Word* first_local;
  Word* locals;
  Word* slice_starts;
};

/// Figures that the turns of loops add to or raise, from zero.
template <class Device>
Temporary<int> zero_tallies(Device& device, int count) {
  Temporary<int> tallies(device, count);
  int* tally = tallies.data();
  for_each_index(device, count, [=] TEGULA_ANYWHERE(int k) { tally[k] = 0; });
  return tallies;
}

template <class Device, class T>
void Assembly<Device, T>::survey(Device& device, ListedBlock block, ColumnRange own, In<Key> keys,
                                 Out<int> outline, Out<double> figures) {
  const int slices = divided_up(block.rows, slice_rows);
  const Outline<int> rows(outline.data, block.rows);
  const Key* sorted = keys.data;
  const Temporary<int> tallies = zero_tallies(device, Surveyed::count);
  int* tally = tallies.data();
  for_each_index(device, slices, [=] TEGULA_ANYWHERE(int slice) {
    const int top = slice * slice_rows;
    const int bottom = least(top + slice_rows, block.rows);
    const int start = place_among(sorted, 0, block.listed, key_of(block.first_row + top, 0));
    const int stop = place_among(sorted, start, block.listed, key_of(block.first_row + bottom, 0));
    int locals = 0;
    for (int i = top, first = start; i < bottom; ++i) {
      const Index row = block.first_row + i;
      const int end = place_among(sorted, first, stop, key_of(row + 1, 0));
      const int from = place_among(sorted, first, end, key_of(row, own.first));
      const int to = place_among(sorted, from, end, key_of(row, own.end));
      rows.first_local[i] = from;
      locals += rows.locals[i] = to - from;
      raise_to(tally + Surveyed::longest_row, end - first);
      first = end;
      if (from == to) continue;
      raise_to(tally + Surveyed::before, own.end - column_of(sorted[from]));
      raise_to(tally + Surveyed::after, column_of(sorted[to - 1]) + 1 - own.first);
    }
    const int width = width_for(rows.locals + top, bottom - top);
    int excess = 0;
    int left = 0;
    for (int i = top; i < bottom; ++i) {
      const int end = rows.first_local[i] + rows.locals[i];
      const int first = least(rows.first_local[i] + width, end);
      excess += end - first;
      left += place_among(sorted, first, end, key_of(block.first_row + i, own.middle())) - first;
    }
    rows.slice_starts[slice] = width * slice_rows;
    if (slice == 0) rows.slice_starts[slices] = 0;
    add_to(tally + Surveyed::entries, stop - start);
    add_to(tally + Surveyed::sliced, width * slice_rows);
    add_to(tally + Surveyed::excess, excess);
    add_to(tally + Surveyed::left, left);
    add_to(tally + Surveyed::remote, stop - start - locals);
  });
  sum_up(device, rows.slice_starts, slices + 1);
  double* figure = figures.data;
  for_each_index(device, Surveyed::count, [=] TEGULA_ANYWHERE(int k) { figure[k] = tally[k]; });
}

template <class Device, class T>
void Assembly<Device, T>::list_remote(Device& device, int entries, ColumnRange own, In<Key> keys,
                                      Out<int> columns) {
  const Key* sorted = keys.data;
  int* column = columns.data;
  for_each_chosen(
      device, entries, [=] TEGULA_ANYWHERE(int k) { return !own.has(column_of(sorted[k])); },
      [=] TEGULA_ANYWHERE(int k, int place) { column[place] = column_of(sorted[k]); });
}

template <class Device, class T>
void Assembly<Device, T>::pack(Device& device, Index first_row, EllShape shape, ColumnTable table,
                               In<int> halo, In<int> outline, In<Key> keys, In<T> listed, Out<int> words,
                               Out<T> values) {
  const Outline<const int> rows(outline.data, shape.rows);
  const EllIndices<int> indices(shape, words.data);
  const int* remote_columns = halo.data;
  const Key* sorted = keys.data;
  const PlainScalar<T>* from = PlainScalar<T>::in(listed);
  PlainScalar<T>* to = PlainScalar<T>::in(values);
  const auto put = [=] TEGULA_ANYWHERE(int k, int place) {
    const auto row = static_cast<int>(row_of(sorted[k]) - first_row);
    indices.codes[place] = table.code_of(column_of(sorted[k]), remote_columns);
    to[place] = from[k];
    if (place >= shape.sliced) indices.loose_rows[place - shape.sliced] = row;
    if (column_of(sorted[k]) == row_of(sorted[k])) indices.diagonal[row] = place;
  };

  for_each_index(device, shape.slices() + 1,
                 [=] TEGULA_ANYWHERE(int slice) { indices.slice_starts[slice] = rows.slice_starts[slice]; });
  for_each_index(device, shape.slices() * slice_rows, [=] TEGULA_ANYWHERE(int row) {
    const int width = rows.width_at(row);
    const int length = row < shape.rows ? least(rows.locals[row], width) : 0;
    if (row < shape.rows) {
      indices.lengths[row] = static_cast<std::uint8_t>(length);
      indices.diagonal[row] = no_entry;
    }
    for (int k = 0; k < length; ++k) put(rows.first_local[row] + k, indices.sliced_place(row, k));
    for (int k = length; k < width; ++k) {
      indices.codes[indices.sliced_place(row, k)] = no_entry;
      to[indices.sliced_place(row, k)] = {};
    }
  });
  for_each_index(device, shape.sliced / slice_rows, [=] TEGULA_ANYWHERE(int k) {
    const int* codes = indices.codes + k * slice_rows;
    const int shift = shape.local_coding.shift;
    bool adjacent = codes[0] >> shift == codes[slice_rows - 1] >> shift;
    for (int lane = 0; lane < slice_rows; ++lane) adjacent = adjacent && codes[lane] - lane == codes[0];
    indices.adjacent[k] = adjacent ? codes[0] : no_entry;
  });

  for (int run = 0; run <= EllShape::remote_run; ++run) {
    const auto is_in_run = [=] TEGULA_ANYWHERE(int k) {
      const auto row = static_cast<int>(row_of(sorted[k]) - first_row);
      const bool is_local = table.local.has(column_of(sorted[k]));
      return shape.loose_run(column_of(sorted[k]), is_local) == run &&
             (!is_local || k - rows.first_local[row] >= rows.width_at(row));
    };
    if (shape.loose_start(run) < shape.loose_start(run + 1))
      for_each_chosen(device, shape.entries(), is_in_run,
                      [=] TEGULA_ANYWHERE(int k, int before) { put(k, shape.loose_start(run) + before); });
  }
}

/// An entry's place among a block's values, or no_entry.
TEGULA_ANYWHERE inline int place_in_block(const EllShape& shape, const EllIndices<const int>& indices,
                                          int row, int code, int run) {
  const int length = run != EllShape::remote_run ? indices.lengths[row] : 0;
  const int k =
      first_reaching(0, length, [&](int at) { return indices.codes[indices.sliced_place(row, at)] < code; });
  if (k < length && indices.codes[indices.sliced_place(row, k)] == code) return indices.sliced_place(row, k);

  const int end = shape.loose_start(run + 1);
  const auto key_at = [&](int at) {
    return key_of(indices.loose_rows[at - shape.sliced], indices.codes[at]);
  };
  const int place =
      first_reaching(shape.loose_start(run), end, [&](int at) { return key_at(at) < key_of(row, code); });
  return place < end && key_at(place) == key_of(row, code) ? place : no_entry;
}

template <class Device, class T>
void Assembly<Device, T>::find(Device& device, ListedBlock block, EllShape shape, ColumnTable table,
                               In<int> halo, In<int> words, In<Key> keys, Out<int> places,
                               Out<double> figures) {
  const EllIndices<const int> indices(shape, words.data);
  const int* remote_columns = halo.data;
  const Key* sorted = keys.data;
  int* place = places.data;
  const Temporary<int> tallies = zero_tallies(device, 1);
  int* from_first_missing = tallies.data();
  for_each_index(device, block.listed, [=] TEGULA_ANYWHERE(int k) {
    place[k] = no_entry;
    if (sorted[k] == no_key) return;
    const int column = column_of(sorted[k]);
    if (const int code = table.code_of(column, remote_columns); code != no_entry)
      place[k] = place_in_block(shape, indices, static_cast<int>(row_of(sorted[k]) - block.first_row), code,
                                shape.loose_run(column, table.local.has(column)));
    if (place[k] == no_entry) raise_to(from_first_missing, block.listed - k);
  });
  double* figure = figures.data;
  for_each_index(device, 2, [=] TEGULA_ANYWHERE(int k) {
    const Key* missing = sorted + block.listed - *from_first_missing;
    figure[k] = *from_first_missing == 0 ? 0 : 1.0 + (k == 0 ? row_of(*missing) : column_of(*missing));
  });
}

template <class Device, class T>
void Assembly<Device, T>::scatter(Device& device, int count, bool adds, In<int> places, In<T> listed,
                                  InOut<T> values) {
  const int* place = places.data;
  const PlainScalar<T>* from = PlainScalar<T>::in(listed);
  PlainScalar<T>* to = PlainScalar<T>::in(values);
  for_each_index(device, count, [=] TEGULA_ANYWHERE(int k) {
    if (place[k] == no_entry) return;
    PlainScalar<T> value = from[k];
    if (adds) value.add(to[place[k]]);
    to[place[k]] = value;
  });
}

}  // namespace tegula::detail
