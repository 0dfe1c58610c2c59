#include "tiles/sources/users_arrays.hpp"

#include <fmt/format.h>

#include <limits>

#include "tegula/error.hpp"

namespace tegula::detail {

Source viewed(const void* data, Index rows, Index columns, Index ld, Index element_size, bool read_only) {
  // MPI's strides and CUDA's pitches are 32-bit counts of bytes.
  const Index largest_ld = std::numeric_limits<int>::max() / element_size;
  RawBlock array{static_cast<std::byte*>(const_cast<void*>(data)),
                 rows,
                 columns,
                 columns > 1 ? ld : rows,
                 element_size,
                 {}};
  if (rows <= 0 || columns <= 0) return {.array = array, .read_only = read_only};
  if (data == nullptr) throw InvalidInput("the array is a null pointer");
  if (ld < rows || array.ld > largest_ld) {
    throw InvalidInput(fmt::format("the leading dimension must be from the number of rows, {}, to {}, not {}",
                                   rows, largest_ld, ld));
  }
  const auto [location, wait_for_stream] = whereabouts_of(data);
  array.location = location;
  return {.array = array, .wait_for_stream = wait_for_stream, .read_only = read_only};
}

RawBlock users_array(const void* data, Index rows, Index columns, Index ld, Index element_size) {
  const Source source = viewed(data, rows, columns, ld, element_size, true);
  if (source.wait_for_stream) source.wait_for_stream();
  return *source.array;
}

std::vector<Piece> dense_pieces(const RawBlock& array, Structure structure) {
  return {{0, 0, array, Diagonals::of(stored_triangle(structure))}};
}

std::vector<Piece> band_pieces(const void* data, Index n, Index half_bandwidth, Index ld, Index element_size,
                               Structure structure) {
  const std::optional<Triangle> triangle = stored_triangle(structure);
  if (half_bandwidth < 0 || ld <= half_bandwidth || (!triangle && ld - half_bandwidth <= half_bandwidth)) {
    throw InvalidInput(
        fmt::format("the half-bandwidth must be from 0 to less than {}the leading dimension, {}, not {}",
                    triangle ? "" : "half ", ld, half_bandwidth));
  }
  const Index above = triangle == Triangle::lower ? 0 : half_bandwidth;
  const Index below = triangle == Triangle::upper ? 0 : half_bandwidth;
  return band_pieces(data, n, Diagonals{-above, below}, ld, element_size, structure);
}

// Each column of band storage starts a row lower in the matrix, so it is a dense array whose columns are one
// closer.
std::vector<Piece> band_pieces(const void* data, Index n, Diagonals stored, Index ld, Index element_size,
                               Structure structure) {
  const Index above = -stored.lowest;
  const Index below = stored.highest;
  if (std::min(above, below) < 0 || above >= ld || below >= ld - above) {
    throw InvalidInput(
        fmt::format("a band with a leading dimension of {} cannot have {} diagonals below and {} above", ld,
                    below, above));
  }
  RawBlock array = users_array(data, above + below + 1, n, ld, element_size);
  if (n <= 0) return {};
  array = array.part(above, 0, n, n);
  --array.ld;
  const Diagonals taken = Diagonals::of(stored_triangle(structure));
  return {{0, 0, array, {std::max(stored.lowest, taken.lowest), std::min(stored.highest, taken.highest)}}};
}

void add_block(std::vector<Piece>& pieces, const BlockArray<const void>& block, Index element_size,
               Index rows, Index columns, Structure structure) {
  const Diagonals stored = Diagonals::of(stored_triangle(structure));
  try {
    if (std::min({block.row, block.column, block.rows, block.columns, rows, columns}) < 0 ||
        block.rows > rows - block.row || block.columns > columns - block.column) {
      throw InvalidInput(
          fmt::format("{} x {} entries after {} rows and {} columns do not fit in a {} x {} matrix",
                      block.rows, block.columns, block.row, block.column, rows, columns));
    }
    const Diagonals own = stored.from(block.row, block.column);
    if (block.rows > 0 && block.columns > 0 && (own.lowest >= block.rows || own.highest <= -block.columns))
      throw InvalidInput("it is wholly outside the triangle that the matrix stores");
    pieces.push_back({block.row, block.column,
                      users_array(block.data, block.rows, block.columns, block.ld, element_size), stored});
  } catch (const InvalidInput& error) {
    throw InvalidInput(fmt::format("block {}: {}", pieces.size() + 1, error.what()));
  }
}

}  // namespace tegula::detail
