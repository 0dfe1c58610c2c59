#pragma once

#include <complex>
#include <cstdint>
#include <span>
#include <vector>

#include "tegula/types.hpp"

namespace tegula::detail {

using Complex = std::complex<double>;

struct Entry {
  Index row = 0;
  Index column = 0;
  Complex value;
};

/// A block of a matrix.
struct Window {
  Index row = 0;
  Index column = 0;
  Index rows = 0;
  Index columns = 0;

  [[nodiscard]] Window transposed() const { return {column, row, columns, rows}; }
};

/// It leaves new items unset, so that the threads that fill a list are also those that get its pages.
template <class Item>
struct Unset : std::allocator<Item> {
  template <class Other>
  struct rebind {  // NOLINT(readability-identifier-naming): the standard's name
    using other = Unset<Other>;
  };
  void construct(Item* /*place*/) noexcept {}
};

/// Entries, as the three arrays that a solver takes.
struct EntryList {
  std::vector<std::int32_t, Unset<std::int32_t>> rows = {};
  std::vector<std::int32_t, Unset<std::int32_t>> columns = {};
  /// A complex one's parts stand side by side.
  std::vector<double, Unset<double>> values = {};
  int parts = 1;

  [[nodiscard]] Index size() const { return std::ssize(rows); }
  Entry operator[](Index k) const {
    return {rows[k], columns[k], parts == 1 ? Complex(values[k]) : Complex(values[2 * k], values[2 * k + 1])};
  }
  void push_back(const Entry& entry) {
    rows.push_back(static_cast<std::int32_t>(entry.row));
    columns.push_back(static_cast<std::int32_t>(entry.column));
    values.push_back(entry.value.real());
    if (parts == 2) values.push_back(entry.value.imag());
  }
  void set(Index k, const Entry& entry) {
    rows[k] = static_cast<std::int32_t>(entry.row);
    columns[k] = static_cast<std::int32_t>(entry.column);
    values[parts * k + parts - 1] = entry.value.imag();
    values[parts * k] = entry.value.real();
  }
  void resize(Index count);

  /// These are for a sorted list. The second gives their places in the window.
  [[nodiscard]] Complex at(Index row, Index column) const;
  [[nodiscard]] std::vector<Entry> within(const Window& window) const;
};

/// The entries of all the lists, by columns and then rows. Those of one place are added up, in the order in
/// which they came.
EntryList sorted(std::vector<EntryList> lists, int parts, int threads);

}  // namespace tegula::detail
