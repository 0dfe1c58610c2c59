#include "tegula/tile_matrix.hpp"

#include "core/runtime/context.hpp"
#include "core/tasks/pending.hpp"
#include "tegula/error.hpp"
#include "tiles/fronts/narrow_band.hpp"
#include "tiles/sources/foreign.hpp"
#include "tiles/sources/sourced.hpp"
#include "tiles/sources/users_arrays.hpp"
#include "tiles/sparse/sparse_values.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
Source viewed_by_all(Runtime& runtime, T* data, Index rows, Index columns, Index ld) {
  Source source;
  Internals::context(runtime)->communicator().together(
      [&] { source = viewed(data, rows, columns, ld, sizeof(T), std::is_const_v<T>); });
  return source;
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
  return matrix_from<T>(runtime, rows, columns, layout, {.function = by_blocks(fill), .may_block = true});
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::view(Runtime& runtime, T* data, Index rows, Index columns, Index ld,
                                  const Layout& layout) {
  return matrix_from<T>(runtime, rows, columns, layout, viewed_by_all(runtime, data, rows, columns, ld));
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::view(Runtime& runtime, const T* data, Index rows, Index columns, Index ld,
                                  const Layout& layout) {
  return matrix_from<T>(runtime, rows, columns, layout, viewed_by_all(runtime, data, rows, columns, ld));
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::local_view(Runtime& runtime, T* data, Index rows, Index columns, Index ld,
                                        const BlockCyclic& cyclic, Structure structure) {
  const std::shared_ptr<Context>& context = Internals::context(runtime);
  auto [geometry, source] = in_local_array(*context, {rows, columns, structure, sizeof(T)}, data, ld, cyclic);
  return TileMatrix(Tiles<T>::from(context, std::move(geometry), structure, std::move(source)));
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::from_handles(Runtime& runtime, Index rows, Index columns,
                                          const std::vector<TileHandle>& tiles, Structure structure) {
  const std::shared_ptr<Context>& context = Internals::context(runtime);
  auto [geometry, source] = in_handles(*context, {rows, columns, structure, sizeof(T)}, tiles);
  return TileMatrix(Tiles<T>::from(context, std::move(geometry), structure, std::move(source)));
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::band(Runtime& runtime, const T* data, Index n, Index half_bandwidth, Index ld,
                                  const Layout& layout, Ordering ordering) {
  return matrix_of_pieces<T>(Internals::context(runtime), n, layout, ordering, [&] {
    return band_pieces(data, n, half_bandwidth, ld, sizeof(T), layout.structure);
  });
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::blocks(Runtime& runtime, Index n, const std::vector<BlockArray<const T>>& blocks,
                                    const Layout& layout, Ordering ordering) {
  return matrix_of_pieces<T>(Internals::context(runtime), n, layout, ordering,
                             [&] { return block_pieces(blocks, n, n, layout.structure); });
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::sparse(const SparseAnalysis& analysis, std::vector<T> values) {
  const auto kept = std::make_shared<const std::vector<T>>(std::move(values));
  return matrix_of_values(analysis, kept->data(), std::ssize(*kept), kept);
}

template <Scalar T>
TileMatrix<T> TileMatrix<T>::sparse(const SparseAnalysis& analysis, const T* values, Index count) {
  return matrix_of_values(analysis, values, count, nullptr);
}

template <Scalar T>
TileMatrix<T>::TileMatrix(Tiles<T> tiles) : form_(std::make_unique<Form<T>>(std::move(tiles))) {}
template <Scalar T>
TileMatrix<T>::TileMatrix(std::unique_ptr<Form<T>> form) : form_(std::move(form)) {}
template <Scalar T>
TileMatrix<T>::TileMatrix(TileMatrix&& other) noexcept = default;
template <Scalar T>
TileMatrix<T>& TileMatrix<T>::operator=(TileMatrix&& other) noexcept = default;
template <Scalar T>
TileMatrix<T>::~TileMatrix() = default;

template <Scalar T>
const Form<T>& TileMatrix<T>::form() const {
  if (!form_) throw InvalidInput("the matrix was moved from");
  return *form_;
}

template <Scalar T>
const Tiles<T>& TileMatrix<T>::tiles() const {
  return form().tiles();
}

template <Scalar T>
Index TileMatrix<T>::rows() const {
  return form().shape().rows;
}

template <Scalar T>
Index TileMatrix<T>::columns() const {
  return form().shape().columns;
}

template <Scalar T>
Structure TileMatrix<T>::structure() const {
  return form().structure();
}

template <Scalar T>
std::vector<TileHandle> TileMatrix<T>::handles() const {
  const Tiles<T>& a = tiles();
  a.context()->require_attached();
  if (a.storage().read_only()) throw InvalidInput("a read-only matrix holds no tiles; take those of a copy");
  if (a.rows().reordered() || !a.orientation().as_stored())
    throw InvalidInput("the tiles of a reordered matrix are not in your numbering; use Ordering::natural");
  const auto turn = a.context()->take_turn();
  a.storage().share();
  std::vector<TileHandle> own;
  for (const TileIndex j : a.tile_columns()) {
    for (const TileIndex i : a.column(j)) {
      if (a(i, j).owner() == a.context()->communicator().rank())
        own.push_back({a.rows().start(i), a.columns().start(j), a(i, j).handle()});
    }
  }
  return own;
}

template <Scalar T>
Future<void> TileMatrix<T>::completion() const {
  const std::shared_ptr<Context>& context = form().context();
  const std::shared_ptr<Lineage> call = form().completion();
  return future_of({context, {call}}, [context, call] { call->wait(*context); });
}

template <Scalar T>
void TileMatrix<T>::copy_to(T* data, Index ld) const {
  form().copy_out(
      [&] { return dense_pieces(users_array(data, rows(), columns(), ld, sizeof(T)), structure()); });
}

template <Scalar T>
void TileMatrix<T>::copy_to_band(T* data, Index half_bandwidth, Index ld) const {
  if (rows() != columns()) throw InvalidInput("band storage is for a square matrix");
  form().copy_out([&] { return band_pieces(data, rows(), half_bandwidth, ld, sizeof(T), structure()); });
}

template <Scalar T>
void TileMatrix<T>::copy_to_blocks(const std::vector<BlockArray<T>>& blocks) const {
  form().copy_out([&] { return block_pieces(blocks, rows(), columns(), structure()); });
}

template <Scalar T>
std::vector<T> TileMatrix<T>::entries(const SparsePattern& places) const {
  return form().entries(places);
}

#define TEGULA_INSTANTIATE(T) template class TileMatrix<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
