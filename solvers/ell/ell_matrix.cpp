#include "tegula/ell_matrix.hpp"

#include <fmt/format.h>

#include "core/base/internals.hpp"
#include "core/base/patterns.hpp"
#include "core/memory/host_array.hpp"
#include "core/runtime/context.hpp"
#include "solvers/ell/ell_assembly.hpp"
#include "tegula/error.hpp"
#include "tiles/sources/users_arrays.hpp"
#include "tiles/sparse/distributed_pattern.hpp"

namespace tegula {

using namespace detail;

namespace {

// Refuses what cannot fit, before any work that grows with it. Padding counts among the places.
template <class T>
RowBlocks blocks_that_fit(const Context& context, Index rows, Index columns, Index entries, Index places,
                          Index tile) {
  // An entry is in three lists at once while its block is sorted. A row has a length, a diagonal and an
  // outline.
  constexpr double bytes_per_entry = sizeof(Key) + sizeof(T);
  constexpr double bytes_per_row = 16;
  const auto real = [](Index value) { return static_cast<double>(value); };
  context.budget().require_room((real(places + 2 * entries) * bytes_per_entry + real(rows) * bytes_per_row) /
                                context.communicator().size());
  const Index length = std::max(rows, columns);
  if (length > std::numeric_limits<Vertex>::max())
    throw InvalidInput(fmt::format("a sparse matrix can have at most {} rows and columns, not {}",
                                   std::numeric_limits<Vertex>::max(), length));
  return RowBlocks::chosen(context, length, entries, tile);
}

// `choose(entries, places)` gives the blocks.
template <class T>
BlockLists<T> lists_from(const std::shared_ptr<Context>& context, const auto& choose, const auto&... arrays) {
  std::optional<EllInput> input;
  context->communicator().together([&] { input.emplace(arrays..., sizeof(T)); });
  return sorted_lists<T>(context, *input, choose(input->entries(), input->places()));
}

template <class T>
BlockLists<T> lists_from_pattern(const std::shared_ptr<Context>& context, const auto& choose,
                                 const SparsePattern& pattern, const T* values) {
  const Communicator& ranks = context->communicator();
  if (!is_distributed(ranks, pattern)) return lists_from<T>(context, choose, pattern, values);
  Index entries = 0;
  ranks.together([&] {
    const auto [narrow_rows, wide_rows] = Internals::arrays(pattern.row_indices);
    const auto [narrow_columns, wide_columns] = Internals::arrays(pattern.column_indices);
    for (const void* array :
         std::initializer_list<const void*>{narrow_rows, wide_rows, narrow_columns, wide_columns, values}) {
      if (array != nullptr && locate(array).kind == Location::device)
        throw InvalidInput("a pattern that is distributed, and its values, must be in host memory");
    }
    entries = check_pattern(pattern);
    users_array(values, entries, 1, entries, sizeof(T));
  });
  entries = ranks.total(entries);
  const RowBlocks blocks = choose(entries, entries);
  OwnPlaces own(ranks, pattern,
                [&](Index i, Index /*j*/) { return blocks.owner(i / blocks.block, pattern.rows); });
  return lists_from<T>(
      context, [&](auto... /*counts*/) { return blocks; }, own.pattern(),
      own_values(ranks, own.routing(), values).data());
}

template <class T>
std::shared_ptr<EllStorage<T>> ell_from(Runtime& runtime, Index tile, const auto& outline, const auto& list) {
  const std::shared_ptr<Context>& context = Internals::context(runtime);
  const auto choose = [&](Index entries, Index places) {
    return blocks_that_fit<T>(*context, outline.rows, outline.columns, entries, places, tile);
  };
  auto a = pack_blocks(context, outline.columns, list(context, choose));
  // The lists took more than the matrix does.
  constexpr Index bytes_worth_returning = Index{1} << 24U;
  if (a->bytes() > bytes_worth_returning) context->return_spare_memory();
  return a;
}

template <class T>
void require_size_of(const EllStorage<T>& a, Index rows, Index columns, std::string_view what) {
  if (rows != a.rows().entries() || columns != a.columns())
    throw InvalidInput(fmt::format("{} {} x {}, but the matrix is {} x {}", what, rows, columns,
                                   a.rows().entries(), a.columns()));
}

template <class T>
void change_values(const EllStorage<T>& a, const SparsePattern& places, const T* values, bool adds) {
  a.context()->communicator().together(
      [&] { require_size_of(a, places.rows, places.columns, "the pattern is"); });
  update_values(a,
                lists_from_pattern(
                    a.context(), [&](auto... /*counts*/) { return a.blocks(); }, places, values),
                adds);
}

template <class T>
TileMatrix<T> vectors_for(const EllStorage<T>& a, Index length, Index count,
                          const std::function<Source()>& source) {
  Source checked;
  a.context()->communicator().together([&] {
    if (length < 0 || count < 0) throw InvalidInput(fmt::format("a matrix cannot be {} x {}", length, count));
    checked = source();
  });
  const double tiles = std::ceil(static_cast<double>(length) / static_cast<double>(a.blocks().block) + 1) *
                       static_cast<double>(divided_up(count, a.blocks().tile_columns(count)) + 1);
  a.context()->budget().require_room(tiles * bytes_per_tile / a.blocks().ranks);
  return Internals::make<TileMatrix<T>>(
      Tiles<T>::from(a.context(), a.blocks().vectors(length, count), Structure::general, std::move(checked)));
}

}  // namespace

template <Scalar T>
EllMatrix<T>::EllMatrix(Runtime& runtime, const SparsePattern& pattern, const T* values, Index tile)
    : storage_(ell_from<T>(runtime, tile, pattern, [&](const auto& context, const auto& choose) {
        return lists_from_pattern(context, choose, pattern, values);
      })) {}

template <Scalar T>
EllMatrix<T>::EllMatrix(Runtime& runtime, const PitchedEll<const T>& arrays, Index tile)
    : storage_(ell_from<T>(runtime, tile, arrays, [&](const auto& context, const auto& choose) {
        return lists_from<T>(context, choose, untyped(arrays));
      })) {}

template <Scalar T>
const std::shared_ptr<EllStorage<T>>& EllMatrix<T>::storage() const {
  if (!storage_) throw InvalidInput("the matrix was moved from");
  return storage_;
}

template <Scalar T>
Index EllMatrix<T>::rows() const {
  return storage()->rows().entries();
}

template <Scalar T>
Index EllMatrix<T>::columns() const {
  return storage()->columns();
}

template <Scalar T>
Index EllMatrix<T>::entries() const {
  Index entries = 0;
  for (const auto& block : storage()->summaries()) entries += block.shape.entries();
  return entries;
}

template <Scalar T>
Index EllMatrix<T>::longest_row() const {
  Index longest = 0;
  for (const auto& block : storage()->summaries()) longest = std::max(longest, block.longest_row);
  return longest;
}

template <Scalar T>
Index EllMatrix<T>::bytes() const {
  return storage()->bytes();
}

template <Scalar T>
void EllMatrix<T>::assign(const SparsePattern& places, const T* values) {
  change_values(*storage(), places, values, false);
}

template <Scalar T>
void EllMatrix<T>::add(const SparsePattern& places, const T* values) {
  change_values(*storage(), places, values, true);
}

template <Scalar T>
void EllMatrix<T>::copy_to(const PitchedEll<T>& arrays) const {
  const Communicator& ranks = storage()->context()->communicator();
  const Index n = rows();
  std::vector<T> values;
  std::vector<std::int32_t> indices;
  std::vector<std::int32_t> lengths;
  ranks.together([&] {
    require_size_of(*storage_, arrays.rows, arrays.columns, "the arrays are for");
    check_pitched(untyped(arrays), sizeof(T));
    if (arrays.width < longest_row())
      throw InvalidInput(
          fmt::format("the width is {}, but a row has {} entries", arrays.width, longest_row()));
    values.resize(n * arrays.width);
    indices.resize(values.size());
    lengths.resize(n);
  });
  storage_->for_each_entry([&](Index i, Index j, T value) {
    values[i + lengths[i] * n] = value;
    indices[i + lengths[i]++ * n] = static_cast<std::int32_t>(j);
  });
  ranks.merge(values);
  ranks.merge(indices);
  ranks.merge(lengths);
  for (std::int32_t& index : indices) index += arrays.base;

  ranks.together([&] {
    Cpu cpu;
    const auto write = [&](const auto& from, auto* to) {
      const Location location = from.empty() ? Location{} : locate(to);
      for (Index k = 0; k * n < std::ssize(from); ++k)
        copy_array(cpu, &from[k * n], {}, to + k * arrays.pitch, location, n);
    };
    write(values, arrays.values);
    write(indices, arrays.column_indices);
    write(lengths, arrays.row_lengths);
  });
}

template <Scalar T>
TileMatrix<T> EllMatrix<T>::zeros(Index length, Index count) const {
  return vectors_for(*storage(), length, count, [] { return Source{}; });
}

template <Scalar T>
TileMatrix<T> EllMatrix<T>::view(T* data, Index length, Index count, Index ld) const {
  return vectors_for(*storage(), length, count,
                     [&] { return viewed(data, length, count, ld, sizeof(T), false); });
}

template <Scalar T>
TileMatrix<T> EllMatrix<T>::view(const T* data, Index length, Index count, Index ld) const {
  return vectors_for(*storage(), length, count,
                     [&] { return viewed(data, length, count, ld, sizeof(T), true); });
}

#define TEGULA_INSTANTIATE(T) template class EllMatrix<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
