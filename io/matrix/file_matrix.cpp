#include "io/matrix/file_matrix.hpp"

#include <algorithm>

namespace tegula::detail {
namespace {

// A square of this side stays in cache while it is read across its storage order.
constexpr Index patch = 64;
constexpr Index entries_in_a_part = 1 << 18;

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
  return elsewhere ? part({i, j, 1, 1}).at_hand(0, 0) : at_hand(i, j);
}

Complex FileMatrix::at_hand(Index i, Index j) const {
  return values.empty() ? entries.at(i, j) : at_place(by_rows ? i * columns + j : i + j * rows);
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
                   .sparse = sparse,
                   .entries = {.parts = static_cast<int>(parts())}};
  if (elsewhere) {
    elsewhere(window, block);
  } else if (sparse) {
    for (const Entry& entry : entries.within(window)) block.entries.push_back(entry);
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
    for (const auto& [i, j, value] : entries.within(window)) out[i + j * ld] = narrowed<T>(value);
    return;
  }
  for (Index first = 0; first < block_rows; first += patch) {
    for (Index j = 0; j < block_columns; ++j) {
      for (Index i = first; i < std::min(first + patch, block_rows); ++i)
        out[i + j * ld] = narrowed<T>(at_hand(row + i, column + j));
    }
  }
}

template <class T>
void FileMatrix::copy_stored(const Window& window, T* out, Index ld) const {
  for_each_run(window, false, static_cast<double>(window.rows), [&](const Window& run) {
    const FileMatrix lines = part(by_rows ? run.transposed() : run);
    for (Index j = 0; j < run.columns; ++j) {
      T* line = out + (run.column - window.column + j) * ld;
      for (Index i = 0; i < run.rows; ++i) line[i] = narrowed<T>(lines.at_place(i + j * run.rows));
    }
  });
}

template void FileMatrix::copy_stored(const Window&, double*, Index) const;
template void FileMatrix::copy_stored(const Window&, Complex*, Index) const;
template void FileMatrix::copy_block(Index, Index, Index, Index, double*, Index) const;
template void FileMatrix::copy_block(Index, Index, Index, Index, Complex*, Index) const;

void FileMatrix::stand_up() {
  std::swap(rows, columns);
  std::swap(entries.rows, entries.columns);
}

}  // namespace tegula::detail
