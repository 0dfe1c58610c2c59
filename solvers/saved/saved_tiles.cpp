#include "solvers/saved/saved_tiles.hpp"

#include <cstring>

namespace tegula::detail {
namespace {

// Those of the tiles, and of their end, among all entries.
std::vector<Index> places_of_tiles(const Partition& cuts, const Pattern& pattern, Index element_size) {
  std::vector<Index> places{0};
  pattern.for_each([&](TilePosition tile) {
    places.push_back(places.back() + element_size * cuts.size(tile.row) * cuts.size(tile.column));
  });
  return places;
}

Partition cuts_in(const FactorFile& file, const std::string& name, Index n) {
  constexpr Index largest_side = 32768;
  std::vector<Index> starts = file.array<Index>(name + ".starts");
  const auto is_wrong = [&](Index start, Index end) { return end <= start || end - start > largest_side; };
  file.require(!starts.empty() && starts[0] == 0 && starts.back() == n &&
                   std::ranges::adjacent_find(starts, is_wrong) == starts.end(),
               name + ".starts");
  return Partition(std::move(starts), order_in(file, name, n));
}

Pattern pattern_in(const FactorFile& file, const std::string& name, Index count, bool is_lower) {
  const std::vector<Index> pointers = file.array<Index>(name + ".pointers");
  const std::vector<TileIndex> rows = file.array<TileIndex>(name + ".rows");
  file.require(std::ssize(pointers) == count + 1 && pointers[0] == 0 && pointers.back() == std::ssize(rows) &&
                   std::ranges::is_sorted(pointers),
               name + ".pointers");
  std::vector<std::vector<TileIndex>> columns;
  for (Index j = 0; j < count; ++j) {
    const std::vector<TileIndex>& column =
        columns.emplace_back(rows.begin() + pointers[j], rows.begin() + pointers[j + 1]);
    file.require(std::ranges::adjacent_find(column, std::greater_equal{}) == column.end() &&
                     std::ranges::binary_search(column, TileIndex{j}) &&
                     number(column.front()) >= (is_lower ? j : 0) && number(column.back()) < count,
                 name + ".rows");
  }
  return {count, std::move(columns)};
}

}  // namespace

Order order_in(const FactorFile& file, const std::string& name, Index n) {
  Order order = file.array<Vertex>(name + ".order");
  file.require(order.empty() || std::ssize(order) == n, name + ".order");
  std::vector<bool> is_taken(order.size());
  for (const Vertex row : order) {
    file.require(row >= 0 && row < n && !is_taken[row], name + ".order");
    is_taken[row] = true;
  }
  return order;
}

TilesToSave TilesToSave::of(const RawBlock& array, bool is_lower) {
  const Partition cuts = Partition::uniform(array.rows, array.rows);
  return {cuts, Pattern::dense(cuts.count(), cuts.count()), array.element_size, is_lower,
          [array](const Sink& sink) {
            Cpu cpu;
            if (array.rows > 0) sink(cpu, {}, array, {});
          }};
}

void TilesToSave::give_all(Storage& storage, const Pattern& pattern, Orientation seen, const Sink& sink) {
  run_flow(*storage.context(), "save", [&](Flow& flow) {
    pattern.for_each([&](TilePosition tile) {
      const auto [i, j] = seen(tile.row, tile.column);
      const auto store = [&sink, tile, seen](Cpu& cpu, const RawBlock& stored) {
        sink(cpu, tile, stored, seen);
      };
      flow.submit(storage.transfer("store", {i, j}, 0, store), {{&storage, {i, j}}, Access::read});
      flow.release({&storage, {i, j}});
    });
  });
}

void TilesToSave::write(FactorFileWriter* file, const std::string& name) const {
  const std::vector<Index> places = places_of_tiles(cuts, pattern, element_size);
  const Index first = file == nullptr ? 0 : file->reserve(name + ".values", places.back());
  give([&](Cpu& cpu, TilePosition tile, const RawBlock& stored, Orientation seen) {
    constexpr Index bytes_at_once = 1 << 21;
    const auto [rows, columns] = seen(stored.rows, stored.columns);
    const Index at_once = std::clamp<Index>(bytes_at_once / (rows * element_size), 1, columns);
    const Diagonals only =
        Diagonals::of(is_lower && tile.row == tile.column ? std::optional(Triangle::lower) : std::nullopt);
    const bool is_ready = !stored.on_device() && stored.ld == rows && seen.as_stored() && only.cover(stored);
    std::vector<std::byte> room(is_ready ? 0 : rows * at_once * element_size);
    for (Index j = 0; j < columns; j += at_once) {
      const Index count = std::min(at_once, columns - j);
      const RawBlock from = seen.transposed ? stored.part(j, 0, count, rows) : stored.part(0, j, rows, count);
      const RawBlock to = is_ready ? from : RawBlock{room.data(), rows, count, rows, element_size, {}};
      if (!only.cover(stored)) std::ranges::fill(room, std::byte{0});
      if (!is_ready) cpu.copy(from, to, only.from(0, j), seen);
      file->write(first + places[pattern.serial(tile)] + j * to.pitch(),
                  {reinterpret_cast<const char*>(to.data), static_cast<std::size_t>(count * to.pitch())});
    }
  });
}

void TilesToSave::describe(FactorFileWriter& file, const std::string& name) const {
  Order order(cuts.reordered() ? cuts.entries() : 0);
  for (Index place = 0; place < std::ssize(order); ++place)
    order[place] = static_cast<Vertex>(cuts.users(place));
  std::vector<Index> pointers{0};
  std::vector<TileIndex> rows;
  for (const TileIndex j : cuts.tiles()) {
    rows.insert(rows.end(), pattern.column(j).begin(), pattern.column(j).end());
    pointers.push_back(std::ssize(rows));
  }
  file.add_array(name + ".starts", bytes_of(cuts.starts()));
  file.add_array(name + ".order", bytes_of(order));
  file.add_array(name + ".pointers", bytes_of(pointers));
  file.add_array(name + ".rows", bytes_of(rows));
}

SavedTiles::SavedTiles(std::shared_ptr<const FactorFile> file, const std::string& name, Index n,
                       Index element_size, bool is_lower)
    : file_(std::move(file)),
      cuts_(cuts_in(*file_, name, n)),
      pattern_(pattern_in(*file_, name, cuts_.count(), is_lower)),
      places_(places_of_tiles(cuts_, pattern_, element_size)) {
  const auto [first, bytes] = file_->stretch(name + ".values");
  file_->require(bytes == places_.back(), name + ".values");
  for (Index& place : places_) place += first;
}

void SavedTiles::read(Index row, Index column, const RawBlock& block) const {
  const auto tiles_with = [&](Index first, Index count) {
    const auto tile_of = [&](Index place) {
      return std::ranges::upper_bound(cuts_.starts(), place) - cuts_.starts().begin() - 1;
    };
    return std::span(cuts_.tiles())
        .subspan(tile_of(first), count == 0 ? 0 : tile_of(first + count - 1) + 1 - tile_of(first));
  };
  for (const TileIndex j : tiles_with(column, block.columns)) {
    for (const TileIndex i : tiles_with(row, block.rows)) {
      const Index top = std::max(row, cuts_.start(i));
      const Index left = std::max(column, cuts_.start(j));
      const RawBlock part =
          block.part(top - row, left - column, std::min(row + block.rows, cuts_.end(i)) - top,
                     std::min(column + block.columns, cuts_.end(j)) - left);
      const Index at_once = part.rows == cuts_.size(i) && part.ld == part.rows ? part.columns : 1;
      const std::optional<Index> serial = pattern_.find({i, j});
      for (Index k = 0; k < part.columns; k += at_once) {
        const Index entry = top - cuts_.start(i) + (left + k - cuts_.start(j)) * cuts_.size(i);
        serial ? file_->read(places_[*serial] + entry * part.element_size, part.at(0, k),
                             at_once * part.column_bytes())
               : void(std::memset(part.at(0, k), 0, at_once * part.column_bytes()));
      }
    }
  }
}

}  // namespace tegula::detail
