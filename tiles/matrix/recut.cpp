#include "tiles/matrix/recut.hpp"

#include "core/runtime/context.hpp"
#include "core/tasks/lineage.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {
namespace {

enum class Move { into_tiles, out_of_tiles };

/// Copies between a matrix's tiles and an array that has it whole, in the user's numbering.
class Staging {
 public:
  Staging(const Geometry& geometry, const RawBlock& array, std::shared_ptr<void> owner)
      : rows_(geometry.rows), columns_(geometry.columns), array_(array), owner_(std::move(owner)) {}

  void move(Cpu& cpu, Move way, TilePosition tile, const RawBlock& block) const {
    std::vector<Index> rows(rows_.reordered() ? block.rows : 0);
    for (Index i = 0; i < std::ssize(rows); ++i) rows[i] = rows_.users(rows_.start(tile.row) + i);
    const Index at_once = columns_.reordered() ? 1 : block.columns;
    for (Index j = 0; j < block.columns; j += at_once) {
      const RawBlock own = block.part(0, j, block.rows, at_once);
      const RawBlock whole =
          array_.part(0, columns_.users(columns_.start(tile.column) + j), array_.rows, at_once);
      if (rows_.reordered()) {
        way == Move::into_tiles ? cpu.pick(whole, rows, own) : cpu.place(own, rows, whole);
      } else {
        const RawBlock part = whole.part(rows_.start(tile.row), 0, block.rows, at_once);
        way == Move::into_tiles ? cpu.copy(part, own) : cpu.copy(own, part);
      }
    }
  }

 private:
  Partition rows_;
  Partition columns_;
  RawBlock array_;
  std::shared_ptr<void> owner_;
};

// Each rank's tasks read its gate.
void submit_moves(Flow& flow, Move way, Storage& matrix, const std::shared_ptr<const Staging>& staging,
                  const std::function<Tile(int rank)>& gate) {
  if (way == Move::into_tiles) Flow::disown_history(matrix);
  matrix.geometry().pattern.for_each([&](TilePosition tile) {
    const auto move = [staging, way, tile](Cpu& cpu, const RawBlock& block) {
      staging->move(cpu, way, tile, block);
    };
    if (const int owner = matrix.owner(tile); way == Move::into_tiles)
      return flow.submit(matrix.transfer("load", tile, owner, move), {{&matrix, tile}, Access::write},
                         Operand{gate(owner), Access::read});
    for (int rank = 0; rank < matrix.context()->communicator().size(); ++rank)
      flow.submit(matrix.transfer("store", tile, rank, move), {{&matrix, tile}, Access::read},
                  Operand{gate(rank), Access::read});
    flow.release({&matrix, tile});
  });
}

// The view's array takes the place of the staging, so its own tiles, which may be many, need no tasks.
void copy_through_view(Move way, Storage& matrix, Storage& view) {
  Flow flow(*matrix.context(), "reorder");
  const auto [array, gate] = view.lend_array(flow);
  submit_moves(flow, way, matrix, std::make_shared<const Staging>(matrix.geometry(), array, nullptr),
               [&gate = gate](int /*rank*/) { return gate; });
  if (way == Move::out_of_tiles) flow.join_history(view);
}

}  // namespace

void copy_across_cuts(Storage& from, Storage& to) {
  const std::shared_ptr<Context>& context = from.context();
  if (const auto turn = context->take_turn(); from.can_lend_array() || to.can_lend_array())
    return from.can_lend_array() ? copy_through_view(Move::into_tiles, to, from)
                                 : copy_through_view(Move::out_of_tiles, from, to);
  const int ranks = context->communicator().size();
  const auto [rows, columns, tile] = from.shape();
  const Index size = rows * columns * from.element_size();
  context->budget().require_room(static_cast<double>(size));
  const auto bytes = std::make_shared<std::vector<std::byte>>();
  context->communicator().together([&] { bytes->resize(size); });
  const RawBlock array{bytes->data(), rows, columns, rows, from.element_size(), {}};
  // On each rank, the copies in wait for a task that writes the gate.
  const Figures gates(context, Partition::uniform(ranks, 1),
                      [](TileIndex rank) { return static_cast<int>(rank); });
  const auto gate = [&](int rank) -> Tile { return gates(TileIndex{rank}); };

  Flow flow(*context, "reorder");
  submit_moves(flow, Move::out_of_tiles, from, std::make_shared<const Staging>(from.geometry(), array, bytes),
               gate);
  for (int rank = 0; rank < ranks; ++rank)
    flow.submit({"join", [](Cpu& /*cpu*/, const RawBlock& /*gate*/) {}, rank},
                {gate(rank), Access::read_write});
  submit_moves(flow, Move::into_tiles, to, std::make_shared<const Staging>(to.geometry(), array, bytes),
               gate);
}

}  // namespace tegula::detail
