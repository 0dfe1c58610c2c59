#include "solvers/saved/saved_fronts.hpp"

#include <cstring>
#include <numeric>

#include "core/runtime/context.hpp"
#include "solvers/saved/saved_tiles.hpp"

namespace tegula::detail {
namespace {

constexpr std::array side_arrays{".values", ".upper"};

// Those before column j of a front, each from its diagonal down.
Index entries_before(Index height, Index j) { return j * height - j * (j - 1) / 2; }

// Those of the fronts, and of their end.
std::vector<Index> places_of_fronts(const FrontTree& tree, Index first, Index element_size) {
  std::vector<Index> places{first};
  for (Vertex front = 0; front < tree.count(); ++front)
    places.push_back(places.back() + element_size * entries_before(tree.height(front), tree.pivots(front)));
  return places;
}

/// A tile's part of a front's column.
struct ColumnPiece {
  Index place = 0;
  std::span<std::byte> entries;
};

// Calls `move(place, pieces, room)` for each run of pieces that follow each other in the file, with room for
// all.
void for_each_run(const FrontPlan& plan, const std::vector<Index>& places, TilePosition tile,
                  const RawBlock& entries, const auto& move) {
  std::vector<ColumnPiece> pieces;
  plan.for_each_panel_in(tile, entries, [&](Vertex front, int top, int left, const RawBlock& block) {
    for (Index j = 0; j < block.columns; ++j) {
      const Index first = std::max<Index>(0, left + j - top);
      const Index before = entries_before(plan.tree().height(front), left + j) + top + first - left - j;
      pieces.push_back(
          {places[front] + before * block.element_size, {block.at(first, j), block.at(block.rows, j)}});
    }
  });
  std::ranges::sort(pieces, {}, &ColumnPiece::place);
  std::string room;
  for (auto first = pieces.begin(), end = first; first != pieces.end(); first = end) {
    constexpr Index bytes_at_once = 1 << 21;
    Index bytes = 0;
    for (; end != pieces.end() && end->place == first->place + bytes && bytes < bytes_at_once; ++end)
      bytes += std::ssize(end->entries);
    room.resize(bytes);
    move(first->place, std::span(first, end), room);
  }
}

RawBlock on_host_like(const RawBlock& tile, std::vector<std::byte>& room) {
  room.resize(tile.column_bytes() * tile.columns);
  return {room.data(), tile.rows, tile.columns, tile.rows, tile.element_size, {}};
}

// In postorder, the fronts that wait for their parents are a stack, with a front's children on top.
bool is_closed_postorder(const FrontTree& tree) {
  Order waiting;
  for (Vertex front = 0; front < tree.count(); ++front) {
    const std::span<const Vertex> rows = tree.other_rows(front);
    if (std::ranges::adjacent_find(rows, std::greater_equal{}) != rows.end() ||
        (!rows.empty() && (rows[0] < tree.starts[front + 1] || rows.back() >= tree.starts.back())))
      return false;
    for (; !waiting.empty() && tree.other_rows(waiting.back())[0] < tree.starts[front + 1];
         waiting.pop_back()) {
      for (const Vertex place : tree.other_rows(waiting.back())) {
        if (place < tree.starts[front] || tree.row_of(front, place) == tree.height(front)) return false;
      }
    }
    if (rows.empty() && !waiting.empty()) return false;
    if (!rows.empty()) waiting.push_back(front);
  }
  return true;
}

FrontTree tree_in(const FactorFile& file, const std::string& name, Index n) {
  FrontTree tree{order_in(file, name, n), file.array<Vertex>(name + ".pivots"),
                 file.array<Index>(name + ".pointers"), file.array<Vertex>(name + ".rows")};
  file.require(std::ssize(tree.order) == n, name + ".order");
  file.require(!tree.starts.empty() && tree.starts[0] == 0 && tree.starts.back() == n &&
                   std::ranges::adjacent_find(tree.starts, std::greater_equal{}) == tree.starts.end(),
               name + ".pivots");
  file.require(tree.pointers.size() == tree.starts.size() && tree.pointers[0] == 0 &&
                   tree.pointers.back() == std::ssize(tree.rows) && std::ranges::is_sorted(tree.pointers),
               name + ".pointers");
  file.require(is_closed_postorder(tree), name + ".rows");
  return tree;
}

}  // namespace

void FrontsToSave::describe(FactorFileWriter& file, const std::string& name) const {
  const FrontTree& tree = plan->tree();
  file.add_array(name + ".order", bytes_of(tree.order));
  file.add_array(name + ".pivots", bytes_of(tree.starts));
  file.add_array(name + ".pointers", bytes_of(tree.pointers));
  file.add_array(name + ".rows", bytes_of(tree.rows));
  if (!pivots.empty()) file.add_array(name + ".diagonal", pivots);
  if (upper != nullptr) file.add_array(name + ".matching.order", bytes_of(matched_rows));
}

void FrontsToSave::write(FactorFileWriter* file, const std::string& name) const {
  write_side(file, name + side_arrays[0], *storage);
  if (upper != nullptr) write_side(file, name + side_arrays[1], *upper);
}

void FrontsToSave::write_side(FactorFileWriter* file, const std::string& array, Storage& side) const {
  std::vector<Index> places = places_of_fronts(plan->tree(), 0, entry_bytes());
  const Index first = file == nullptr ? 0 : file->reserve(array, places.back());
  const auto store = [&](TilePosition tile, Cpu& cpu, const RawBlock& stored) {
    std::vector<std::byte> copy;
    const RawBlock entries = stored.on_device() || seen.conjugated ? on_host_like(stored, copy) : stored;
    if (!copy.empty()) cpu.copy(stored, entries, {}, seen);
    for_each_run(*plan, places, tile, entries,
                 [&](Index place, std::span<const ColumnPiece> pieces, std::string& room) {
                   for (const ColumnPiece& piece : pieces)
                     std::memcpy(&room[piece.place - place], piece.entries.data(), piece.entries.size());
                   file->write(first + place, room);
                 });
  };
  run_flow(*side.context(), "save", [&](Flow& flow) {
    plan->geometry().pattern.for_each([&](TilePosition tile) {
      if (!plan->is_panel(tile)) return;
      flow.submit(side.transfer("store", tile, 0, std::bind_front(store, tile)),
                  {{&side, tile}, Access::read});
      flow.release({&side, tile});
    });
  });
}

SavedFronts::SavedFronts(const Context& context, std::shared_ptr<const FactorFile> file,
                         const std::string& name, Index n, Index element_size, Method method)
    : file_(std::move(file)), name_(name) {
  FrontTree tree = tree_in(*file_, name, n);
  // In floating point, since those of a damaged file may overflow.
  double entries = 0;
  for (Vertex front = 0; front < tree.count(); ++front)
    entries += static_cast<double>(entries_before(tree.height(front), tree.pivots(front)));
  for (const char* side : std::span(side_arrays).first(method == Method::lu ? 2 : 1)) {
    const auto [first, bytes] = file_->stretch(name + side);
    file_->require(entries * static_cast<double>(element_size) == static_cast<double>(bytes), name + side);
    places_.push_back(places_of_fronts(tree, first, element_size));
  }
  plan_ = std::make_shared<const FrontPlan>(context, CostedTree(context, std::move(tree), 0), Grid{},
                                            method == Method::cholesky ? Pivoting::none : Pivoting::partial);
}

template <class T>
std::vector<PivotRow<T>> SavedFronts::pivots() const {
  const std::string array = name_ + ".diagonal";
  const FrontTree& tree = plan_->tree();
  std::vector<PivotRow<T>> d = file_->array<PivotRow<T>>(array);
  file_->require(d.size() == tree.order.size(), array);
  for (Vertex front = 0; front < tree.count(); ++front) {
    const auto rows_at = [&](int k) { return d[tree.order[tree.starts[front] + k]][PivotColumn::rows]; };
    for (int k = 0; k < tree.pivots(front); ++k) {
      if (rows_at(k) == T{1}) continue;
      file_->require(
          rows_at(k++) == T{2} && k < tree.pivots(front) && k % pivot_run != 0 && rows_at(k) == T{}, array);
    }
  }
  return d;
}

Order SavedFronts::matched_rows() const {
  Order rows = places_.size() == 2 ? order_in(*file_, name_ + ".matching", plan_->order()) : Order();
  if (!rows.empty()) return rows;
  rows.resize(plan_->order());
  std::iota(rows.begin(), rows.end(), 0);
  return rows;
}

void SavedFronts::read(Cpu& cpu, int side, TilePosition tile, const RawBlock& block) const {
  std::vector<std::byte> copy;
  const RawBlock entries = block.on_device() ? on_host_like(block, copy) : block;
  cpu.set_bytes(entries, std::byte{0});
  for_each_run(*plan_, places_[side], tile, entries,
               [&](Index place, std::span<const ColumnPiece> pieces, std::string& room) {
                 file_->read(place, room.data(), std::ssize(room));
                 for (const ColumnPiece& piece : pieces)
                   std::memcpy(piece.entries.data(), &room[piece.place - place], piece.entries.size());
               });
  if (block.on_device()) cpu.copy(entries, block);
}

#define TEGULA_INSTANTIATE(T) template std::vector<PivotRow<T>> SavedFronts::pivots<T>() const;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
