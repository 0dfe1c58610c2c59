#include "io/matrix/file_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace tegula::detail {
namespace {

constexpr double asymmetry_tolerance = 1e-14;
// A square of this side stays in cache while it is read across its storage order.
constexpr Index patch = 64;
// The lines of a square of this side are worth a call to the system each.
constexpr Index stripe = 512;
constexpr Index entries_in_a_part = stripe * stripe;

bool precedes(const Entry& a, const Entry& b) {
  return std::tie(a.column, a.row) < std::tie(b.column, b.row);
}

auto first_from(std::span<const Entry> entries, Index i, Index j) {
  return std::lower_bound(entries.begin(), entries.end(), Entry{i, j, {}}, precedes);
}

Complex value_in(std::span<const Entry> entries, Index i, Index j) {
  const auto entry = first_from(entries, i, j);
  return entry != entries.end() && entry->row == i && entry->column == j ? entry->value : 0;
}

// Cuts a window into runs of columns, or of rows, each with about so many entries.
void for_each_run(const Window& whole, bool of_rows, double entries_in_a_line, const auto& visit) {
  const Window lines = of_rows ? whole.transposed() : whole;
  const auto at_once =
      std::max<Index>(1, static_cast<Index>(entries_in_a_part / std::max(entries_in_a_line, 1.0)));
  for (Index first = 0; first < lines.columns; first += at_once) {
    const Window run{lines.row, lines.column + first, lines.rows, std::min(at_once, lines.columns - first)};
    visit(of_rows ? run.transposed() : run);
  }
}

}  // namespace

Complex FileMatrix::operator()(Index i, Index j) const {
  if (!elsewhere) return at_hand(i, j);
  return i == j && !diagonal.empty() ? value_in(diagonal, i, i) : part({i, j, 1, 1}).at_hand(0, 0);
}

Complex FileMatrix::at_hand(Index i, Index j) const {
  return values.empty() ? value_in(entries, i, j) : at_place(by_rows ? i * columns + j : i + j * rows);
}

void FileMatrix::set(Index i, Index j, Complex value) {
  const Index place = parts() * (by_rows ? i * columns + j : i + j * rows);
  values[place] = value.real();
  if (complex) values[place + 1] = value.imag();
}

FileMatrix FileMatrix::part(const Window& window) const {
  FileMatrix block{.rows = window.rows,
                   .columns = window.columns,
                   .complex = complex,
                   .by_rows = by_rows,
                   .sparse = sparse};
  if (elsewhere) {
    elsewhere(window, block);
  } else if (sparse) {
    block.entries = entries_within(entries, window);
  } else {
    const Window lines = by_rows ? window.transposed() : window;
    for (Index line = lines.column; line < lines.column + lines.columns; ++line) {
      const auto first = values.begin() + (line * line_length() + lines.row) * parts();
      block.values.insert(block.values.end(), first, first + lines.rows * parts());
    }
  }
  return block;
}

void FileMatrix::for_each_part(bool of_rows, Share share,
                               const std::function<void(const Window&, const FileMatrix&)>& visit) const {
  if (!elsewhere) return visit({0, 0, rows, columns}, *this);
  const auto [length, lines] = of_rows ? std::pair{columns, rows} : std::pair{rows, columns};
  const Window own_lines{0, share.first_of(lines), length, share.end_of(lines) - share.first_of(lines)};
  for_each_run(of_rows ? own_lines.transposed() : own_lines, of_rows,
               static_cast<double>(sparse ? listed() / std::max<Index>(lines, 1) : length),
               [&](const Window& run) { visit(run, part(run)); });
}

void FileMatrix::append(Complex value) {
  if (!complex && value.imag() != 0) {
    complex = true;
    values.resize(2 * values.size());
    for (auto k = std::ssize(values) / 2 - 1; k >= 0; --k) {
      values[2 * k] = values[k];
      values[2 * k + 1] = 0;
    }
  }
  values.push_back(value.real());
  if (complex) values.push_back(value.imag());
}

template <class T>
void FileMatrix::copy_block(Index row, Index column, Index block_rows, Index block_columns, T* out,
                            Index ld) const {
  const Window window{row, column, block_rows, block_columns};
  if (elsewhere) {
    return for_each_run(window, by_rows, static_cast<double>(by_rows ? block_columns : block_rows),
                        [&](const Window& run) {
                          part(run).copy_block(0, 0, run.rows, run.columns,
                                               out + (run.row - row) + (run.column - column) * ld, ld);
                        });
  }
  if (sparse) {
    for (Index j = 0; j < block_columns; ++j) std::fill_n(out + j * ld, block_rows, T{});
    for (const auto& [i, j, value] : entries_within(entries, window)) out[i + j * ld] = narrowed<T>(value);
    return;
  }
  for (Index first = 0; first < block_rows; first += patch) {
    for (Index j = 0; j < block_columns; ++j) {
      for (Index i = first; i < std::min(first + patch, block_rows); ++i)
        out[i + j * ld] = narrowed<T>(at_hand(row + i, column + j));
    }
  }
}

template void FileMatrix::copy_block(Index, Index, Index, Index, double*, Index) const;
template void FileMatrix::copy_block(Index, Index, Index, Index, Complex*, Index) const;

void FileMatrix::stand_up() {
  std::swap(rows, columns);
  for (Entry& entry : entries) std::swap(entry.row, entry.column);
}

void sort_and_merge(std::vector<Entry>& entries) {
  if (!std::is_sorted(entries.begin(), entries.end(), precedes))
    std::stable_sort(entries.begin(), entries.end(), precedes);
  std::size_t kept = 0;
  for (const Entry& entry : entries) {
    if (kept > 0 && !precedes(entries[kept - 1], entry)) {
      entries[kept - 1].value += entry.value;
    } else {
      entries[kept++] = entry;
    }
  }
  entries.resize(kept);
}

std::vector<Entry> entries_within(std::span<const Entry> entries, const Window& window) {
  std::vector<Entry> within;
  for (Index j = window.column; j < window.column + window.columns; ++j) {
    const auto end = first_from(entries, window.row + window.rows, j);
    for (auto entry = first_from(entries, window.row, j); entry != end; ++entry)
      within.push_back({entry->row - window.row, j - window.column, entry->value});
  }
  return within;
}

std::optional<Entry> first_asymmetry(const FileMatrix& a, Op symmetry) {
  std::optional<Entry> first;
  std::vector<double> roots;
  const auto root_at = [&](Index i) { return a.sparse ? std::sqrt(std::abs(a(i, i))) : roots[i]; };
  const auto compare = [&](Index i, Index j, Complex value, Complex across) {
    const Complex image = symmetry == Op::adjoint ? std::conj(across) : across;
    if (value == image || (first && precedes(*first, {i, j, {}}))) return;
    // Two roots, since the product could overflow or vanish.
    if (std::abs(value - image) > asymmetry_tolerance * root_at(i) * root_at(j)) first = {i, j, value};
  };
  if (a.sparse) {
    for (const Entry& entry : a.entries) {
      const auto [j, i] = std::minmax(entry.row, entry.column);
      compare(i, j, a.at_hand(i, j), a.at_hand(j, i));
    }
    return first;
  }
  for (Index i = 0; i < a.rows; ++i) roots.push_back(std::sqrt(std::abs(a(i, i))));
  for (Index left = a.own.position * stripe; !first && left < a.rows; left += a.own.count * stripe) {
    for (Index top = left; top < a.rows; top += stripe) {
      const FileMatrix below =
          a.part({top, left, std::min(stripe, a.rows - top), std::min(stripe, a.rows - left)});
      const FileMatrix above = a.part({left, top, below.columns, below.rows});
      for (Index j = 0; j < below.columns; ++j) {
        for (Index i = top == left ? j : 0; i < below.rows; ++i)
          compare(top + i, left + j, below.at_hand(i, j), above.at_hand(j, i));
      }
    }
  }
  return first;
}

}  // namespace tegula::detail
