#pragma once

// The bodies that make sorted lists of entries, for either device.

#include "codelets/ell/assembly.hpp"
#include "codelets/loops/loops.hpp"

namespace tegula::detail {

/// A scalar that a GPU can move and add to, as it cannot a std::complex.
template <class T>
struct PlainScalar {
  Real<T> parts[parts_in<T>] = {};  // NOLINT(modernize-avoid-c-arrays): std::array is not for devices

  static PlainScalar* in(Block<T> tile) { return reinterpret_cast<PlainScalar*>(tile.data); }
  static const PlainScalar* in(Block<const T> tile) {
    return reinterpret_cast<const PlainScalar*>(tile.data);
  }

  TEGULA_ANYWHERE void add(PlainScalar other) {
    for (int k = 0; k < parts_in<T>; ++k) parts[k] += other.parts[k];
  }
};

/// Where the first key that is at least this one is.
TEGULA_ANYWHERE inline int place_among(const Key* keys, int first, int end, Key key) {
  return first_reaching(first, end, [&](int k) { return keys[k] < key; });
}

/// Reads a portion's indices.
class PortionKeys {
 public:
  static constexpr Key out_of_range = -1;

  PortionKeys(const Portion& portion, const int* lines, const int* indices)
      : portion_(portion), lines_(lines), indices_(indices) {}

  /// Padding has no_key. `line` is where the last entry was found, which spares most searches.
  TEGULA_ANYWHERE Key at(int k, Index& line) const {
    const Index index = integer(indices_, portion_.wide_indices, k);
    if (portion_.form == Listing::coordinate) return checked(line_at(k), index);
    if (portion_.form == Listing::pitched) {
      const Index i = k % portion_.lines;
      return k / portion_.lines < line_at(i) ? checked(portion_.first_line + i + portion_.base, index)
                                             : no_key;
    }
    const auto ends_before = [&](Index one) {
      return line_at(one + 1) - portion_.base <= portion_.first_value + k;
    };
    if (ends_before(line) && ends_before(++line))
      line = first_reaching(line, portion_.lines - 1, ends_before);
    const Index own = portion_.first_line + line + portion_.base;
    return portion_.form == Listing::compressed_rows ? checked(own, index) : checked(index, own);
  }

 private:
  TEGULA_ANYWHERE static Index integer(const int* words, bool wide, Index k) {
    return wide ? reinterpret_cast<const Index*>(words)[k] : words[k];
  }
  [[nodiscard]] TEGULA_ANYWHERE Index line_at(Index k) const {
    return integer(lines_, portion_.wide_lines, k);
  }

  [[nodiscard]] TEGULA_ANYWHERE Key checked(Index i, Index j) const {
    const int base = portion_.base;
    const bool inside = i >= base && i - base < portion_.rows && j >= base && j - base < portion_.columns;
    return inside ? key_of(i - base, j - base) : out_of_range;
  }

  Portion portion_;
  const int* lines_;
  const int* indices_;
};

template <class Device, class T>
void Assembly<Device, T>::list(Device& device, Portion portion, Index block_rows, In<int> lines,
                               In<int> indices, In<T> given, Out<Key> keys, Out<T> values,
                               Out<double> figures) {
  constexpr int in_a_turn = 64;
  const int count = portion.values;
  const PortionKeys listed(portion, lines.data, indices.data);
  Key* sorted = keys.data;
  for_each_index(device, divided_up(count, in_a_turn), [=] TEGULA_ANYWHERE(int turn) {
    Index line = 0;
    for (int k = turn * in_a_turn; k < least(count, (turn + 1) * in_a_turn); ++k)
      sorted[k] = listed.at(k, line);
  });
  const Temporary<int> places(device, count);
  const int* order = places.data();
  sort_keys(device, sorted, places.data(), count);

  const PlainScalar<T>* from = PlainScalar<T>::in(given);
  PlainScalar<T>* to = PlainScalar<T>::in(values);
  for_each_index(device, count, [=] TEGULA_ANYWHERE(int k) { to[k] = from[order[k]]; });
  double* starts = figures.data;
  const Index rows = portion.rows;
  for_each_index(device, figures.rows(), [=] TEGULA_ANYWHERE(int k) {
    starts[k] = place_among(sorted, 0, count, key_of(least(k * block_rows, rows), 0));
  });
}

template <class Device, class T>
void Assembly<Device, T>::merge(Device& device, const std::vector<Stretch>& stretches,
                                const Run<Key>& listed_keys, const Run<T>& listed_values, Out<Key> keys,
                                Out<T> values, const std::vector<Out<double>>& /*turn*/) {
  int count = 0;
  for (const Stretch& stretch : stretches) count += stretch.count;
  const Temporary<Key> all_keys(device, count);
  const Temporary<PlainScalar<T>> all_values(device, count);
  Key* sorted = all_keys.data();
  PlainScalar<T>* terms = all_values.data();
  for (int list = 0, at = 0; list < std::ssize(stretches); at += stretches[list++].count) {
    const Key* key = listed_keys[list].data + stretches[list].first;
    const PlainScalar<T>* value = PlainScalar<T>::in(listed_values[list]) + stretches[list].first;
    for_each_index(device, stretches[list].count, [=] TEGULA_ANYWHERE(int k) {
      sorted[at + k] = key[k];
      terms[at + k] = value[k];
    });
  }
  const Temporary<int> places(device, count);
  const int* order = places.data();
  sort_keys(device, sorted, places.data(), count);

  Key* kept = keys.data;
  PlainScalar<T>* sums = PlainScalar<T>::in(values);
  for_each_index(device, count, [=] TEGULA_ANYWHERE(int k) { kept[k] = no_key; });
  for_each_chosen(
      device, count, [=] TEGULA_ANYWHERE(int k) { return k == 0 || sorted[k - 1] != sorted[k]; },
      [=] TEGULA_ANYWHERE(int first, int place) {
        PlainScalar<T> sum = terms[order[first]];
        for (int k = first + 1; k < count && sorted[k] == sorted[first]; ++k) sum.add(terms[order[k]]);
        kept[place] = sorted[first];
        sums[place] = sum;
      });
}

}  // namespace tegula::detail
