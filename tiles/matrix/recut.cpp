#include "tiles/matrix/recut.hpp"

#include <cstring>

#include "core/runtime/context.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {
namespace {

/// A whole matrix in the user's numbering, as one side of the copy sees it.
struct Staging {
  std::shared_ptr<std::vector<std::byte>> bytes;
  Partition rows;
  Partition columns;

  /// Calls `visit` with the two addresses of each entry of a block that starts at this place.
  void for_each_pair(Index row, Index column, const RawBlock& block, const auto& visit) const {
    for (Index j = 0; j < block.columns; ++j) {
      const Index top = columns.users(column + j) * rows.entries();
      for (Index i = 0; i < block.rows; ++i)
        visit(block.at(i, j), &(*bytes)[(top + rows.users(row + i)) * block.element_size]);
    }
  }
};

}  // namespace

void copy_across_cuts(Storage& from, Storage& to) {
  const std::shared_ptr<Context>& context = from.context();
  const int ranks = context->communicator().size();
  const Index size = from.geometry().rows.entries() * from.geometry().columns.entries() * from.element_size();
  context->budget().require_room(static_cast<double>(size));
  const auto bytes = std::make_shared<std::vector<std::byte>>();
  context->communicator().together([&] { bytes->resize(size); });
  const auto source =
      std::make_shared<const Staging>(Staging{bytes, from.geometry().rows, from.geometry().columns});
  const auto target =
      std::make_shared<const Staging>(Staging{bytes, to.geometry().rows, to.geometry().columns});
  // On each rank, the copies out read the gate, and those in wait for a task that writes it.
  const Figures gates(context, Partition::uniform(ranks, 1),
                      [](TileIndex rank) { return static_cast<int>(rank); });

  Flow flow(*context, "reorder");
  from.geometry().pattern.for_each([&](TilePosition tile) {
    const auto unload = [source, tile](Cpu& cpu, const RawBlock& block) {
      cpu.read(block, [&](Index first, const RawBlock& columns) {
        source->for_each_pair(source->rows.start(tile.row), source->columns.start(tile.column) + first,
                              columns, [&](const std::byte* entry, std::byte* staged) {
                                std::memcpy(staged, entry, block.element_size);
                              });
      });
    };
    for (int rank = 0; rank < ranks; ++rank)
      flow.submit(from.transfer("store", tile, rank, unload), {{&from, tile}, Access::read},
                  Operand{gates(TileIndex{rank}), Access::read});
    flow.release({&from, tile});
  });
  for (int rank = 0; rank < ranks; ++rank)
    flow.submit({"join", [](Cpu& /*cpu*/, const RawBlock& /*gate*/) {}, rank},
                {gates(TileIndex{rank}), Access::read_write});
  Flow::disown_history(to);
  to.geometry().pattern.for_each([&](TilePosition tile) {
    const auto load = [target, tile](Cpu& cpu, const RawBlock& block) {
      cpu.fill(block, [&](Index first, const RawBlock& columns) {
        target->for_each_pair(target->rows.start(tile.row), target->columns.start(tile.column) + first,
                              columns, [&](std::byte* entry, const std::byte* staged) {
                                std::memcpy(entry, staged, block.element_size);
                              });
      });
    };
    flow.submit(to.transfer("load", tile, to.owner(tile), load), {{&to, tile}, Access::write},
                Operand{gates(TileIndex{to.owner(tile)}), Access::read});
  });
}

}  // namespace tegula::detail
