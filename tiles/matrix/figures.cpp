#include "tiles/matrix/figures.hpp"

#include <cstring>

#include "core/runtime/context.hpp"

namespace tegula::detail {

Figures::Figures(const std::shared_ptr<Context>& context, const Partition& cuts,
                 std::function<int(TileIndex)> owner)
    : pieces_(Tiles<double>::zeros(
          context, {cuts, Partition::uniform(1, 1), Pattern::dense(cuts.count(), 1),
                    [owner = std::move(owner)](TilePosition piece) { return owner(piece.row); }})) {}

std::vector<double> Figures::gather() const {
  pieces_.storage().wait();
  return gather_finished();
}

std::vector<double> Figures::gather_finished() const {
  std::vector<double> figures(pieces_.rows().entries());
  pieces_.storage().inspect([&](TilePosition piece, const RawBlock& block) {
    std::memcpy(&figures[pieces_.rows().start(piece.row)], block.data, block.column_bytes());
  });
  pieces_.context()->communicator().sum(figures);
  return figures;
}

}  // namespace tegula::detail
