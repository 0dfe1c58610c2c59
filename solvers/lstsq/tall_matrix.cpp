#include "solvers/lstsq/tall_matrix.hpp"

#include "codelets/operations/entrywise.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/given/sameness.hpp"
#include "solvers/given/users_vectors.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {
namespace {

// Products of two such norms stay in range, and so do their rounding errors.
template <class T>
bool is_moderate(double norm) {
  return DoubleScalar<T> ? norm > 0x1p-250 && norm < 0x1p250 : norm > 0x1p-16 && norm < 0x1p24;
}

template <class T>
TileSource with_scaled_columns(TileSource load, Orientation seen, std::vector<int> exponents) {
  return [=](Cpu& cpu, TilePosition tile, Index row, Index column, const RawBlock& block) {
    std::vector<T> entries(block.rows * block.columns);
    const RawBlock on_host = array_of(entries, block.rows, block.columns);
    load(cpu, tile, row, column, on_host);
    auto* parts = reinterpret_cast<Real<T>*>(entries.data());
    for (Index j = 0; j < block.columns; ++j) {
      for (Index k = 0; k < parts_in<T> * block.rows; ++k, ++parts)
        *parts = std::ldexp(*parts, exponents[seen(row + k / parts_in<T>, column + j).second]);
    }
    cpu.copy(on_host, block);
  };
}

}  // namespace

template <class T>
SourcedMatrix sourced_matrix(const Matrix<T>& a) {
  const auto* dense = std::get_if<typename Matrix<T>::Dense>(&a.form);
  const auto* generated = std::get_if<typename Matrix<T>::Generated>(&a.form);
  const bool is_by_rows = (dense != nullptr ? dense->order : generated->order) == MemoryOrder::by_rows;
  SourcedMatrix stored{{}, a.n, a.columns, is_by_rows ? as_adjoint<T> : Orientation{}, a.name, is_by_rows};
  if (dense != nullptr) {
    const auto [rows, columns] = stored.seen(a.n, a.columns);
    stored.source = viewed(dense->data, rows, columns, dense->ld, sizeof(T), true);
    return stored;
  }
  const auto fill = [fill = generated->fill](Index row, Index column, const RawBlock& block) {
    fill({row, column, reinterpret_cast<T*>(block.data), block.rows, block.columns, block.ld});
  };
  stored.source = {.function = by_blocks(fill), .borrows = true, .may_block = true, .read_only = true};
  return stored;
}

template <class T>
SourcedMatrix sourced_vectors(const Communicator& ranks, Vectors<const T> vectors, Index rows,
                              const char* name) {
  SourcedMatrix stored{{.read_only = true}, rows, vectors.count, {}, name};
  ranks.together([&] { std::tie(stored.source.array, stored.seen) = array_of(vectors, rows); });
  stored.is_by_rows = stored.seen.transposed;
  return stored;
}

template <class T>
TallMatrix<T>::TallMatrix(TallLayout layout, Partition columns, SourcedMatrix stored)
    : layout_(std::move(layout)),
      columns_(std::move(columns)),
      stored_(std::move(stored)),
      exponents_(stored_.columns),
      tiles_(layout_.in_blocks<T>(columns_, stored_.source, stored_.seen)),
      load_(tiles_.storage().writable_source().function) {
  const Communicator& ranks = layout_.context()->communicator();
  // A rank reads only its own blocks, so nothing else would show that each has passed rows of its own.
  if (ranks.size() > 1) {
    std::vector<T> ends;
    ranks.together([&] {
      for (const Index i : {Index{0}, stored_.rows / 2, stored_.rows - 1})
        std::ranges::copy(entries(i, 0, 1, stored_.columns), std::back_inserter(ends));
    });
    require_same_values<T>(ranks, ends, "arrays");
  }
  tiles_ = read(stored_.source);
}

template <class T>
TallMatrix<T>::TallMatrix(const std::shared_ptr<Context>& context, const SourcedMatrix& stored, Index tile)
    : TallMatrix(
          {context, stored.rows, stored.columns, context->communicator().all(stored.is_on_device()), tile},
          stored) {}

template <class T>
Tiles<T> TallMatrix<T>::read(Source source) const {
  const Context& context = *layout_.context();
  const Communicator& ranks = context.communicator();
  Tiles<T> view = layout_.in_blocks<T>(columns_, std::move(source), stored_.seen);
  const Storage& storage = view.storage();
  const bool exceeds_gpus = ranks.any(context.common().gpus > 0 && storage.exceeds_gpus());
  if (!exceeds_gpus && ranks.all(!storage.reloads())) return view;
  const double bytes = storage.entries() * sizeof(T);
  if (context.tuning().has_room_beside_factor(bytes) && context.budget().has_room(2 * bytes / ranks.size()))
    return writable_copy(view);
  // The cores move such tiles to a GPU ten times as fast as StarPU would.
  Source streamed = storage.writable_source();
  streamed.read_only = true;
  return layout_.in_blocks<T>(columns_, std::move(streamed), stored_.seen);
}

// As they are stored.
template <class T>
std::vector<T> TallMatrix<T>::entries(Index row, Index column, Index rows, Index columns) const {
  std::vector<T> found(rows * columns);
  const auto [i, j] = stored_.seen(row, column);
  const auto [down, across] = stored_.seen(rows, columns);
  Cpu cpu;
  load_(cpu, {}, i, j, array_of(found, down, across));
  return found;
}

template <class T>
void TallMatrix<T>::refuse_column(Index j) const {
  const Partition& rows = layout_.rows();
  layout_.context()->communicator().together([&] {
    for (const TileIndex block : rows.tiles()) {
      const std::vector<T> part = entries(rows.start(block), j, rows.size(block), 1);
      const Index bad = std::ranges::find_if_not(part, is_finite_number<T>) - part.begin();
      if (bad == rows.size(block)) continue;
      const Orientation to_users = stored_.seen.then({.transposed = stored_.is_by_rows});
      refuse_entry(stored_.name, to_users(rows.start(block) + bad, j));
    }
  });
  throw InvalidInput(about(stored_.name, "the magnitude of an entry overflows"));
}

template <class T>
bool TallMatrix<T>::has_been_rescaled(const std::vector<double>& norms) {
  if (is_surveyed_ || std::ranges::all_of(norms, is_moderate<T>)) return false;
  const std::vector<double> largest = norms_of_columns(Join::maximum, tiles_);
  bool needs_scaling = false;
  for (Index j = 0; j < stored_.columns; ++j) {
    if (!std::isfinite(largest[j])) refuse_column(j);
    needs_scaling = needs_scaling || (largest[j] > 0 && !is_moderate<T>(norms[j]));
  }
  is_surveyed_ = true;
  if (!needs_scaling) return false;
  for (Index j = 0; j < stored_.columns; ++j) exponents_[j] = largest[j] > 0 ? -std::ilogb(largest[j]) : 0;
  // A copy must go before the next is made.
  tiles_ = layout_.in_blocks<T>(columns_, stored_.source, stored_.seen);
  tiles_ = read({.function = with_scaled_columns<T>(load_, stored_.seen, exponents_),
                 .borrows = true,
                 .may_block = true,
                 .read_only = true});
  return true;
}

template <class T>
std::vector<double> norms_of_columns(Join join, const Tiles<T>& a) {
  const Communicator& ranks = a.context()->communicator();
  // Each rank joins its own tiles.
  std::vector<Figures> own;
  own.reserve(ranks.size());
  for (int rank = 0; rank < ranks.size(); ++rank)
    own.emplace_back(a.context(), a.columns(), [rank](TileIndex /*j*/) { return rank; });
  {
    Flow flow(*a.context(), "norm");
    const Tiles<T> across = a.transpose();
    for (const TileIndex i : a.tile_rows()) {
      flow.next_step();
      for (const TileIndex j : across.column(i)) {
        flow.submit(row_norms<T>, join, across(j, i), own[a(i, j).owner()](j));
        flow.release(a(i, j));
      }
    }
  }
  std::vector<double> norms(a.columns().entries());
  for (const Figures& of_rank : own)
    std::ranges::transform(norms, of_rank.gather(), norms.begin(), std::bind_front(joined, join));
  return norms;
}

#define TEGULA_INSTANTIATE(T)                                                                        \
  template class TallMatrix<T>;                                                                      \
  template SourcedMatrix sourced_matrix(const Matrix<T>&);                                           \
  template SourcedMatrix sourced_vectors(const Communicator&, Vectors<const T>, Index, const char*); \
  template std::vector<double> norms_of_columns(Join, const Tiles<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
