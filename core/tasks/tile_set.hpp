#pragma once

#include <compare>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "core/base/block.hpp"

struct _starpu_data_state;

namespace tegula::detail {

class Flow;
class Lineage;

using Handle = _starpu_data_state*;

/// A row or column of tiles. It is a type of its own so that it cannot be taken for one of entries.
enum class TileIndex : Index {};

constexpr Index number(TileIndex index) { return static_cast<Index>(index); }

struct TilePosition {
  TileIndex row{};
  TileIndex column{};
  // NOLINTNEXTLINE(modernize-use-nullptr): misfires on defaulted comparisons
  auto operator<=>(const TilePosition&) const = default;
};

struct Extent {
  int rows = 0;
  int columns = 0;
  [[nodiscard]] Index size() const { return Index{rows} * columns; }
};

/// How like a matrix's tiles later ones will be, and so whether StarPU is to keep their buffers for those. It
/// reuses a buffer only for the same size, so similar tiles get a little more than they need.
enum class Shapes { common, similar, rare };

struct MatrixShape {
  Index rows = 0;
  Index columns = 0;
  /// The most rows in a tile.
  Index tile = 0;
};

/// What submission needs to know of the tiles of one matrix.
class TileSet {
 public:
  virtual ~TileSet() = default;

  [[nodiscard]] virtual Extent extent(TilePosition position) const = 0;
  [[nodiscard]] virtual Index element_size() const = 0;
  [[nodiscard]] virtual MatrixShape shape() const = 0;
  /// In all its tiles.
  [[nodiscard]] virtual double entries() const = 0;
  [[nodiscard]] virtual int owner(TilePosition position) const = 0;
  /// Whether this rank's tiles are more than its GPUs hold.
  [[nodiscard]] virtual bool exceeds_gpus() const = 0;
  /// Which of this rank's GPUs keeps the tile, if the tiles are distributed over several.
  [[nodiscard]] virtual std::optional<int> home_gpu(TilePosition position) const = 0;
  /// Whether the host program has the handles too.
  [[nodiscard]] virtual bool is_shared() const = 0;
  /// A number that no other tile of the runtime has had, the same on all ranks.
  [[nodiscard]] virtual Index tag(TilePosition position) const = 0;
  /// Null if this rank has not touched the tile.
  [[nodiscard]] virtual Handle find(TilePosition position) const = 0;
  /// Registers the tile if need be. If its owner is to read it and it has no contents yet, `flow` gives it
  /// some.
  virtual void prepare(Flow& flow, TilePosition position, Access access, int priority) = 0;
  /// Every rank is told of each write, and of each last use in a flow.
  virtual void written(TilePosition position) = 0;
  virtual void released(Flow& flow, TilePosition position) = 0;

  /// The last call that wrote to any of the tiles.
  [[nodiscard]] const std::shared_ptr<Lineage>& lineage() const { return lineage_; }

 private:
  friend class Flow;
  friend class Exchange;
  std::shared_ptr<Lineage> lineage_;
  /// The ranks that have a copy of a tile, as far as this one sent or received it. StarPU-MPI's own record
  /// would be mixed up with a host's.
  std::map<TilePosition, std::vector<int>> copies_;
};

struct Tile {
  TileSet* set = nullptr;
  TilePosition position;

  [[nodiscard]] int owner() const { return set->owner(position); }
  [[nodiscard]] Handle handle() const { return set->find(position); }
  [[nodiscard]] Index tag() const { return set->tag(position); }
  [[nodiscard]] Index size() const { return set->extent(position).size(); }
  [[nodiscard]] Index bytes() const { return size() * set->element_size(); }
};

/// A tile as a solver names it.
template <class T>
struct TileRef : Tile {
  Orientation orientation;

  [[nodiscard]] TileRef seen(Orientation change) const { return {*this, orientation.then(change)}; }
  [[nodiscard]] TileRef adjoint() const { return seen(as_adjoint<T>); }
  [[nodiscard]] TileRef transpose() const { return seen(as_transpose); }
};

struct Operand : Tile {
  Access access = Access::read;

  [[nodiscard]] bool reads() const { return access != Access::write; }
  [[nodiscard]] bool writes() const { return access != Access::read; }
};

}  // namespace tegula::detail
