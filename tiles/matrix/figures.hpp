#pragma once

#include <vector>

#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// A vector of small results, in pieces that stay where their tasks ran until somebody gathers them.
class Figures {
 public:
  /// Piece k has `cuts.size(k)` zeros at first, and belongs to rank `owner(k)`.
  Figures(const std::shared_ptr<Context>& context, const Partition& cuts,
          std::function<int(TileIndex)> owner);

  /// Those of this column.
  explicit Figures(Tiles<double> column) : pieces_(std::move(column)) {}

  /// This many figures beside each diagonal tile.
  template <class T>
  static Figures beside_diagonal(const Tiles<T>& a, Index each) {
    std::vector<int> owners;
    for (const TileIndex k : a.diagonal().tiles()) owners.push_back(a(k, k).owner());
    return {a.context(), Partition::uniform(std::ssize(owners) * each, each),
            [owners](TileIndex k) { return owners[number(k)]; }};
  }

  TileRef<double> operator()(TileIndex k) const { return pieces_(k, TileIndex{0}); }
  [[nodiscard]] const Partition& cuts() const { return pieces_.rows(); }
  [[nodiscard]] Storage& storage() const { return pieces_.storage(); }
  /// Waits, and gives every rank the whole vector.
  [[nodiscard]] std::vector<double> gather() const;
  /// The same for a flow's own check, which runs once the flow has ended.
  [[nodiscard]] std::vector<double> gather_finished() const;

 private:
  Tiles<double> pieces_;
};

}  // namespace tegula::detail
