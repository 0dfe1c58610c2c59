#include "tiles/fronts/front_forms.hpp"

#include "core/runtime/context.hpp"
#include "core/tasks/lineage.hpp"
#include "tiles/sparse/entry_map.hpp"

namespace tegula::detail {

namespace {

// Calls `visit(i, j)` for the piece's entries, in its own coordinates.
void for_each_in(const Piece& piece, const auto& visit) {
  for (Index j = 0; j < piece.array.columns; ++j) {
    const auto [first, end] = piece.only.from(piece.row, piece.column).rows_in(j, piece.array.rows);
    for (Index i = first; i < end; ++i) visit(i, j);
  }
}

// Takes the piece's entries from `next`. They pass through a host array, which for a band is in band storage.
template <class T>
void store_piece(Cpu& cpu, const Piece& piece, const T*& next) {
  const RawBlock& array = piece.array;
  const Diagonals own = piece.only.from(piece.row, piece.column);
  const Index ld = std::min(array.rows, own.highest - own.lowest);
  std::vector<T> staged(array.rows + array.columns * ld);
  for_each_in(piece, [&](Index i, Index j) { staged[i + j * ld] = *next++; });
  cpu.copy({column_of(staged).data, array.rows, array.columns, ld, sizeof(T), {}}, array, own);
}

}  // namespace

// Vectors are copied into the tiles of a solve, so their own may as well be few.
MatrixShape vector_shape(const Context& context, const FrontPlan& plan) {
  constexpr Index long_tile = 8192;
  return {plan.order(), plan.order(), context.common().capped ? plan.limits().tile : long_tile};
}

template <class T>
ForFronts<T>::ForFronts(const std::shared_ptr<Context>& context, Structure structure,
                        std::shared_ptr<const FrontPlan> plan, std::array<Source, 2> sources,
                        std::function<std::vector<double>()> diagonal, std::function<Tiles<T>()> make_tiles)
    : Form<T>(context, vector_shape(*context, *plan), structure, std::move(make_tiles)),
      plan_(std::move(plan)),
      sources_(std::move(sources)),
      diagonal_(std::move(diagonal)) {}

template <class T>
ForFronts<T>::~ForFronts() {
  if (this->context()->home().is_lost()) return;
  for (const std::weak_ptr<Progress>& reader : readers_) {
    if (const std::shared_ptr<Progress> call = reader.lock()) this->context()->activity().wait(*call);
  }
}

template <class T>
void ForFronts<T>::outlast(const std::shared_ptr<Lineage>& call) const {
  const auto turn = this->context()->take_turn();
  std::erase_if(readers_, [](const std::weak_ptr<Progress>& reader) { return reader.expired(); });
  if (call && sources_[0].borrows) readers_.push_back(call->progress());
}

// Nothing writes to it.
template <class T>
std::shared_ptr<Lineage> ForFronts<T>::completion() const {
  return Flow(*this->context(), "write back").lineage();
}

template <class T>
InFronts<T>::InFronts(Fronts<T> fronts, Structure structure)
    : Form<T>(fronts.context(), vector_shape(*fronts.context(), fronts.plan()), structure,
              [this] { return as_tiles(); }),
      fronts_(std::move(fronts)) {}

template <class T>
std::vector<T> InFronts<T>::entries(const SparsePattern& places) const {
  return entries_at<T>(
      fronts_.tiles().storage(), this->shape(), this->structure(),
      [&] { return locator_of(fronts_.shared_plan(), this->structure()); }, places);
}

template <class T>
void InFronts<T>::copy_out(const std::function<std::vector<Piece>()>& list) const {
  const Communicator& ranks = this->context()->communicator();
  std::vector<Piece> pieces;
  ListedPlaces places;
  ranks.together([&] {
    pieces = list();
    if (!is_hermitian(this->structure()) && !std::ranges::is_sorted(fronts_.plan().tree().order))
      refuse_reordered_factor();
    for (const Piece& piece : pieces)
      for_each_in(piece, [&](Index i, Index j) { places.add(piece.row + i, piece.column + j); });
  });
  const std::vector<T> values = entries(places.pattern(this->shape().rows));
  ranks.together([&] {
    Cpu cpu;
    const T* next = values.data();
    for (const Piece& piece : pieces) store_piece(cpu, piece, next);
  });
}

// A copy, in tiles that are cut evenly along the order of elimination.
template <class T>
Tiles<T> InFronts<T>::as_tiles() const {
  const Context& context = *this->context();
  const FrontPlan& plan = fronts_.plan();
  const FrontTree& tree = plan.tree();
  const Structure structure = this->structure();
  const Index side = std::min(std::clamp(plan.costs().tallest, smallest_band_tile, longest_side_for_cores),
                              plan.limits().tile);
  // Those of the list, of its map, and of the values.
  context.budget().require_room((stored_triangle(structure) ? 1 : 2) * plan.costs().entries *
                                (32 + sizeof(T)));
  ListedPlaces places;
  std::optional<Geometry> geometry;
  context.communicator().together([&] {
    const Partition cuts(Partition::uniform(plan.order(), side).starts(), tree.order);
    std::vector<std::set<TileIndex>> used(cuts.count());
    const auto add = [&](Vertex row, Vertex column) {
      places.add(tree.order[row], tree.order[column]);
      used[column / side].insert(TileIndex{row / side});
    };
    for (Vertex front = 0; front < tree.count(); ++front) {
      for (int j = 0; j < tree.pivots(front); ++j) {
        for (int i = j; i < tree.height(front); ++i) {
          const Vertex row = tree.place_of(front, i);
          const Vertex column = tree.place_of(front, j);
          if (i == j || stored_triangle(structure) != Triangle::upper) add(row, column);
          if (i > j && stored_triangle(structure) != Triangle::lower) add(column, row);
        }
      }
    }
    std::vector<std::vector<TileIndex>> columns;
    columns.reserve(used.size());
    for (const std::set<TileIndex>& rows : used) columns.emplace_back(rows.begin(), rows.end());
    geometry = {cuts, cuts, Pattern(cuts.count(), std::move(columns)),
                distribution_of({}, context.communicator().size())};
  });
  const auto values = std::make_shared<const std::vector<T>>(entries(places.pattern(plan.order())));
  std::shared_ptr<const EntryMap> map;
  context.communicator().together([&] {
    map = std::make_shared<const EntryMap>(places.pattern(plan.order()), geometry->pattern,
                                           locator_of(*geometry, structure), structure,
                                           context.resources().threads());
  });
  const auto scatter = [map, values, pattern = geometry->pattern](Cpu& cpu, TilePosition tile, Index /*row*/,
                                                                  Index /*column*/, const RawBlock& block) {
    map->scatter(cpu, pattern.serial(tile), values->data(), {}, block);
  };
  return Tiles<T>::from(this->context(), std::move(*geometry), structure,
                        {.function = scatter, .name = "scatter"});
}

#define TEGULA_INSTANTIATE(T)  \
  template class ForFronts<T>; \
  template class InFronts<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
