#pragma once

// The user's vectors, in any memory and order, as columns that follow each other in the host's.

#include <fmt/format.h>

#include "solvers/given/given_matrix.hpp"
#include "tegula/error.hpp"
#include "tiles/sources/users_arrays.hpp"

namespace tegula::detail {

/// The user's array, and how columns of n rows are seen in it.
template <class T>
std::pair<RawBlock, Orientation> array_of(Vectors<T> vectors, Index n) {
  if (vectors.count < 0) throw InvalidInput(fmt::format("there cannot be {} vectors", vectors.count));
  const Orientation seen{.transposed =
                             vectors.order == MemoryOrder::by_rows && (vectors.count > 1 || vectors.ld > 1)};
  const auto [rows, columns] = seen(n, vectors.count);
  const bool has_no_gap = vectors.ld == 0 || (vectors.order == MemoryOrder::by_rows && !seen.transposed);
  return {users_array(vectors.data, rows, columns, has_no_gap ? rows : vectors.ld, sizeof(T)), seen};
}

template <class T>
RawBlock array_of(const std::vector<T>& columns, Index n, Index count) {
  return {column_of(const_cast<std::vector<T>&>(columns)).data, n, count, n, sizeof(T), {}};
}

/// `what` names them if an entry is not finite.
template <class T>
std::vector<T> read_columns(Cpu& cpu, Vectors<const T> vectors, Index n, const char* what) {
  const auto [array, seen] = array_of(vectors, n);
  std::vector<T> columns(n * vectors.count);
  if (!columns.empty()) cpu.copy(array, array_of(columns, n, vectors.count), {}, seen);
  const Index bad = std::ranges::find_if_not(columns, is_finite_number<T>) - columns.begin();
  if (bad < std::ssize(columns)) refuse_entry(fmt::format("the {}", what), {bad % n, bad / n});
  return columns;
}

template <class T>
void write_columns(Cpu& cpu, const std::vector<T>& columns, Index n, Vectors<T> vectors) {
  const auto [array, seen] = array_of(vectors, n);
  if (!columns.empty()) cpu.copy(array_of(columns, n, vectors.count), array, {}, seen);
}

template <class T>
Vectors<const T> columns_in(const std::vector<T>& entries, Index n, const char* what) {
  if (n <= 0 ? !entries.empty() : std::ssize(entries) % n != 0 || entries.empty())
    throw InvalidInput(
        fmt::format("{} has {} entries, which are not columns of {}", what, entries.size(), n));
  return {entries.data(), n <= 0 ? 1 : std::ssize(entries) / n};
}

}  // namespace tegula::detail
