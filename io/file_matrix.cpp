#include "tegula/io/file_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <tuple>

#include "tegula/core/error.hpp"

namespace tegula::detail {
namespace {

constexpr double asymmetry_tolerance = 1e-14;
// A square of this side stays in cache while it is read across its storage order.
constexpr Index patch = 64;
// The lines of a square of this side are worth a call to the system each.
constexpr Index stripe = 512;

bool precedes(const Entry& a, const Entry& b) {
  return std::tie(a.column, a.row) < std::tie(b.column, b.row);
}

auto first_from(const std::vector<Entry>& entries, Index i, Index j) {
  return std::lower_bound(entries.begin(), entries.end(), Entry{i, j, {}}, precedes);
}

}  // namespace

Complex FileMatrix::operator()(Index i, Index j) const {
  if (sparse) {
    const auto entry = first_from(entries, i, j);
    return entry != entries.end() && entry->row == i && entry->column == j ? entry->value : 0;
  }
  return stored ? part(i, j, 1, 1).at_place(0) : at_place(by_rows ? i * columns + j : i + j * rows);
}

FileMatrix FileMatrix::part(Index row, Index column, Index part_rows, Index part_columns) const {
  const Index parts = complex ? 2 : 1;
  FileMatrix block{.rows = part_rows, .columns = part_columns, .complex = complex, .by_rows = by_rows};
  block.values.resize(part_rows * part_columns * parts);
  const Index length = parts * (by_rows ? part_columns : part_rows);
  for (Index line = 0; line < (by_rows ? part_rows : part_columns); ++line) {
    const Index place = by_rows ? (row + line) * columns + column : (column + line) * rows + row;
    double* numbers = block.values.data() + line * length;
    if (!stored) {
      std::copy_n(values.begin() + place * parts, length, numbers);
      continue;
    }
    stored->read(place * parts, length, numbers);
    const Index finite =
        std::find_if(numbers, numbers + length, [](double x) { return !std::isfinite(x); }) - numbers;
    if (finite < length) refuse_entry(stored->path(), *this, place + finite / parts);
  }
  return block;
}

void refuse_entry(const std::string& path, const FileMatrix& a, Index place) {
  const Index i = a.by_rows ? place / a.columns : place % a.rows;
  const Index j = a.by_rows ? place % a.columns : place / a.rows;
  throw InvalidInput(
      fmt::format("{}: the entry in row {}, column {} is not a finite number", path, i + 1, j + 1));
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
  if (sparse) {
    for (Index j = 0; j < block_columns; ++j) {
      std::fill_n(out + j * ld, block_rows, T{});
      const auto end = first_from(entries, row + block_rows, column + j);
      for (auto entry = first_from(entries, row, column + j); entry != end; ++entry) {
        out[entry->row - row + j * ld] = narrowed<T>(entry->value);
      }
    }
    return;
  }
  if (stored) {
    for (Index first = 0; first < (by_rows ? block_rows : block_columns); first += patch) {
      const auto [top, left] =
          by_rows ? std::pair<Index, Index>{first, 0} : std::pair<Index, Index>{0, first};
      const FileMatrix lines =
          part(row + top, column + left, by_rows ? std::min(patch, block_rows - top) : block_rows,
               by_rows ? block_columns : std::min(patch, block_columns - left));
      lines.copy_block(0, 0, lines.rows, lines.columns, out + top + left * ld, ld);
    }
    return;
  }
  for (Index first = 0; first < block_rows; first += patch) {
    for (Index j = 0; j < block_columns; ++j) {
      for (Index i = first; i < std::min(first + patch, block_rows); ++i)
        out[i + j * ld] = narrowed<T>((*this)(row + i, column + j));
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

Index count_entries(const FileMatrix& a, Stripes stripes) {
  if (a.sparse) return stripes.own == 0 ? std::ssize(a.entries) : 0;
  Index count = 0;
  const Index lines = a.by_rows ? a.rows : a.columns;
  for (Index line = lines * stripes.own / stripes.count; line < lines * (stripes.own + 1) / stripes.count;
       ++line) {
    const FileMatrix one = a.by_rows ? a.part(line, 0, 1, a.columns) : a.part(0, line, a.rows, 1);
    for (Index k = 0; k < one.rows * one.columns; ++k) count += one.at_place(k) != 0.0 ? 1 : 0;
  }
  return count;
}

std::optional<Entry> first_asymmetry(const FileMatrix& a, Op mirror, Stripes stripes) {
  std::optional<Entry> first;
  std::vector<double> roots;
  const auto root_at = [&](Index i) { return a.sparse ? std::sqrt(std::abs(a(i, i))) : roots[i]; };
  const auto compare = [&](Index i, Index j, Complex value, Complex across) {
    const Complex image = mirror == Op::adjoint ? std::conj(across) : across;
    if (value == image || (first && precedes(*first, {i, j, {}}))) return;
    // Two roots, since the product could overflow or vanish.
    if (std::abs(value - image) > asymmetry_tolerance * root_at(i) * root_at(j)) first = {i, j, value};
  };
  if (a.sparse) {
    for (const Entry& entry : std::span(a.entries).first(stripes.own == 0 ? a.entries.size() : 0)) {
      const auto [j, i] = std::minmax(entry.row, entry.column);
      compare(i, j, a(i, j), a(j, i));
    }
    return first;
  }
  for (Index i = 0; i < a.rows; ++i) roots.push_back(std::sqrt(std::abs(a(i, i))));
  for (Index left = stripes.own * stripe; !first && left < a.rows; left += stripes.count * stripe) {
    for (Index top = left; top < a.rows; top += stripe) {
      const FileMatrix below =
          a.part(top, left, std::min(stripe, a.rows - top), std::min(stripe, a.rows - left));
      const FileMatrix above = a.part(left, top, below.columns, below.rows);
      for (Index j = 0; j < below.columns; ++j) {
        for (Index i = top == left ? j : 0; i < below.rows; ++i)
          compare(top + i, left + j, below(i, j), above(j, i));
      }
    }
  }
  return first;
}

}  // namespace tegula::detail
