#include "tegula/io/file_matrix.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace tegula::detail {
namespace {

constexpr double asymmetry_tolerance = 1e-14;
// A square of this side stays in cache while it is read across its storage order.
constexpr Index patch = 64;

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
  const Index place = by_rows ? i * columns + j : i + j * rows;
  return complex ? Complex(values[2 * place], values[2 * place + 1]) : values[place];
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

std::optional<Entry> first_asymmetry(const FileMatrix& a, Op mirror) {
  std::optional<Entry> first;
  const auto compare = [&](Index i, Index j) {
    const Complex value = a(i, j);
    const Complex image = mirror == Op::adjoint ? std::conj(a(j, i)) : a(j, i);
    if (value == image || (first && precedes(*first, {i, j, {}}))) return;
    // Two roots, since the product could overflow or vanish.
    const double allowed = asymmetry_tolerance * std::sqrt(std::abs(a(i, i))) * std::sqrt(std::abs(a(j, j)));
    if (std::abs(value - image) > allowed) first = {i, j, value};
  };
  for (const Entry& entry : a.entries)
    compare(std::max(entry.row, entry.column), std::min(entry.row, entry.column));
  for (Index left = 0; !a.sparse && !first && left < a.columns; left += patch) {
    for (Index i = left; i < a.rows; ++i) {
      for (Index j = left; j < std::min(left + patch, i + 1); ++j) compare(i, j);
    }
  }
  return first;
}

}  // namespace tegula::detail
