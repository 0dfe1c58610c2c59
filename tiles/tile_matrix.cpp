#include "tegula/tiles/tile_matrix.hpp"

#include <fmt/format.h>

#include <limits>

#include "tegula/core/context.hpp"
#include "tegula/core/error.hpp"
#include "tegula/core/lineage.hpp"
#include "tegula/tiles/sourced.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
RawBlock users_array(const Context& context, const T* data, Index rows, Index columns, Index ld) {
  // MPI's strides and CUDA's pitches are 32-bit counts of bytes.
  constexpr Index largest_ld = std::numeric_limits<int>::max() / sizeof(T);
  RawBlock array{reinterpret_cast<std::byte*>(const_cast<T*>(data)),
                 rows,
                 columns,
                 columns > 1 ? ld : rows,
                 sizeof(T),
                 {}};
  if (rows <= 0 || columns <= 0) return array;
  context.communicator().together([&] {
    if (data == nullptr) throw InvalidInput("the array is a null pointer");
    if (ld < rows || array.ld > largest_ld) {
      throw InvalidInput(fmt::format(
          "the leading dimension must be from the number of rows, {}, to {}, not {}", rows, largest_ld, ld));
    }
    array.location = locate(data);
  });
  return array;
}

}  // namespace

template <Scalar T>
TileMatrix<T> TileMatrix<T>::zeros(Runtime& runtime, Index rows, Index columns, const Layout& layout) {
  return matrix_from<T>(runtime, rows, columns, layout, {});
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::from_columns(Runtime& runtime, Index rows, Index columns, const Layout& layout,
                                          ColumnSource source) {
  const auto fill = [source = std::move(source), only = stored_triangle(layout.structure)](
                        Index row, Index column, const RawBlock& block) {
    for (Index j = column; j < column + block.columns; ++j) {
      T* out = reinterpret_cast<T*>(block.data) + (j - column) * block.ld;
      const Index first = only == Triangle::lower ? std::max(row, j) : row;
      const Index end = only == Triangle::upper ? std::min(row + block.rows, j + 1) : row + block.rows;
      if (end - first < block.rows) std::fill_n(out, block.rows, T{});
      source(first, end, j, out + (first - row));
    }
  };
  return matrix_from<T>(runtime, rows, columns, layout, {.function = fill});
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::view(Runtime& runtime, T* data, Index rows, Index columns, Index ld,
                                  const Layout& layout) {
  return matrix_from<T>(runtime, rows, columns, layout,
                        {.array = users_array(*Internals::context(runtime), data, rows, columns, ld)});
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::view(Runtime& runtime, const T* data, Index rows, Index columns, Index ld,
                                  const Layout& layout) {
  return matrix_from<T>(
      runtime, rows, columns, layout,
      {.array = users_array(*Internals::context(runtime), data, rows, columns, ld), .read_only = true});
}

template <Scalar T>
TileMatrix<T>::TileMatrix(Tiles<T> tiles) : tiles_(std::make_unique<Tiles<T>>(std::move(tiles))) {}
template <Scalar T>
TileMatrix<T>::TileMatrix(TileMatrix&& other) noexcept = default;
template <Scalar T>
TileMatrix<T>& TileMatrix<T>::operator=(TileMatrix&& other) noexcept = default;
template <Scalar T>
TileMatrix<T>::~TileMatrix() = default;

template <Scalar T>
const Tiles<T>& TileMatrix<T>::tiles() const {
  if (!tiles_) throw InvalidInput("the matrix was moved from");
  return *tiles_;
}

template <Scalar T>
Index TileMatrix<T>::rows() const {
  return tiles().rows().entries();
}

template <Scalar T>
Index TileMatrix<T>::columns() const {
  return tiles().columns().entries();
}

template <Scalar T>
Structure TileMatrix<T>::structure() const {
  return tiles().structure();
}

template <Scalar T>
void TileMatrix<T>::wait() const {
  tiles().storage().wait();
}

template <Scalar T>
void TileMatrix<T>::copy_to(T* data, Index ld) const {
  const Tiles<T>& a = tiles();
  const RawBlock array = users_array(*a.context(), data, rows(), columns(), ld);
  // A failed result must not replace what the array holds.
  wait();
  const auto submit_copies = [&] {
    Flow flow(*a.context(), "copy out");
    for (const TileIndex j : a.tile_columns()) {
      for (const TileIndex i : a.column(j)) {
        a.storage().store(flow, {i, j}, array, stored_triangle(a.structure()));
        flow.release(a(i, j));
      }
    }
    return flow.lineage();
  };
  submit_copies()->wait(*a.context());
}

#define TEGULA_INSTANTIATE(T) template class TileMatrix<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)

}  // namespace tegula
