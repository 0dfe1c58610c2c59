#pragma once

#include <fmt/format.h>

#include <functional>
#include <numeric>
#include <vector>

#include "io/formats/matrix_file.hpp"
#include "tegula/error.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/files.hpp"

namespace tegula::test {

using Rows = std::vector<std::vector<ComplexDouble>>;

inline Rows rows_of(const detail::FileMatrix& matrix) {
  Rows rows(matrix.rows, std::vector<ComplexDouble>(matrix.columns));
  for (Index i = 0; i < matrix.rows; ++i) {
    for (Index j = 0; j < matrix.columns; ++j) rows[i][j] = matrix(i, j);
  }
  return rows;
}

inline detail::FileMatrix read_text(std::string_view contents, const detail::ReadOptions& options = {},
                                    std::string_view name = "a") {
  return detail::read_matrix_file(Scratch().write(name, contents), options);
}

/// For a reader that keeps no array in memory.
inline detail::ReadOptions through_disk() {
  return {.largest_loaded = 0, .scratch = std::filesystem::temp_directory_path()};
}

inline void check_reads(const Rows& expected, const std::vector<std::string>& files) {
  for (const std::string& contents : files) {
    CAPTURE(contents);
    CHECK(rows_of(read_text(contents)) == expected);
    CHECK(rows_of(read_text(contents, through_disk())) == expected);
  }
}

/// Each pair is a file and a part of its message.
inline void check_refuses(const std::vector<std::pair<std::string, std::string>>& cases) {
  for (const auto& refusal : cases) {
    CAPTURE(refusal.first);
    CHECK_FAILS(InvalidInput, read_text(refusal.first), refusal.second);
    CHECK_FAILS(InvalidInput, rows_of(read_text(refusal.first, through_disk())), refusal.second);
  }
}

inline std::string table_of(Index n, const std::function<double(Index, Index)>& entry) {
  std::string text;
  for (Index k = 0; k < n * n; ++k)
    text += fmt::format("{}{}", entry(k / n, k % n), (k + 1) % n == 0 ? '\n' : ' ');
  return text;
}

/// A Matrix Market file. Entries count from 1, and zeros are left out.
std::string listed_file(Index n, const auto& for_each_entry) {
  std::string lines;
  Index count = 0;
  for_each_entry([&](Index i, Index j, double value) {
    if (value == 0) return;
    lines += fmt::format("{} {} {}\n", i, j, value);
    ++count;
  });
  return fmt::format("%%MatrixMarket matrix coordinate real general\n{0} {0} {1}\n{2}", n, count, lines);
}

inline double distance_from_ones(const std::string& path) {
  double distance = 0;
  for (const double entry : detail::read_matrix_file(path).values)
    distance = std::max(distance, std::abs(entry - 1));
  return distance;
}

/// A version 1 file with this dictionary and these numbers.
template <class T>
std::string npy_of(const std::string& header, const std::vector<T>& values) {
  return std::string("\x93NUMPY\x01\x00", 8) + static_cast<char>(header.size()) + '\0' + header +
         std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T));
}

/// The block before a tar archive's member.
inline std::string tar_header(const std::string& name, std::size_t bytes) {
  std::string header(512, '\0');
  header.replace(0, name.size(), name)
      .replace(100, 7, "0000644")
      .replace(124, 11, fmt::format("{:011o}", bytes));
  header.replace(148, 9, "        0").replace(257, 5, "ustar");
  return header.replace(148, 7,
                        fmt::format("{:06o}{}", std::accumulate(header.begin(), header.end(), 0), '\0'));
}

/// A positive definite matrix, with one entry changed.
inline std::string large_array(Index n, Index row = 0, Index column = 0, double change = 0) {
  std::vector<double> values(n * n);
  for (Index k = 0; k < n * n; ++k)
    values[k] =
        k % (n + 1) == 0 ? static_cast<double>(n) : 1 / static_cast<double>(2 + std::abs(k / n - k % n));
  values[row * n + column] += change;
  return npy_of(fmt::format("{{'descr': '<f8', 'fortran_order': False, 'shape': ({0}, {0}), }}", n), values);
}

}  // namespace tegula::test
