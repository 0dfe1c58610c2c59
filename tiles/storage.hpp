#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "tegula/core/flow.hpp"
#include "tegula/tiles/geometry.hpp"

namespace tegula::detail {

/// Writes into `block`, in host memory, the entries of a matrix from (row, column) on. Many threads call it
/// at once.
using BlockSource = std::function<void(Index row, Index column, const RawBlock& block)>;

/// Where a matrix's entries come from. With neither an array nor a function they are zero.
struct Source {
  /// The user's array, which every rank has whole. What is written to the tiles returns to it.
  std::optional<RawBlock> array = std::nullopt;
  BlockSource function = nullptr;
  /// Nothing writes to the tiles, so each is dropped after use and read from the source again when needed.
  bool read_only = false;
};

/// The tiles of one matrix, of any scalar type. A tile gets a handle when this rank first touches it, and
/// its entries when a task first reads it.
class Storage final : public TileSet {
 public:
  Storage(std::shared_ptr<Context> context, Geometry geometry, Index element_size, Source source,
          std::optional<Triangle> stored_triangle);
  Storage(const Storage&) = delete;
  Storage& operator=(const Storage&) = delete;
  /// Waits only for tasks that use the source.
  ~Storage() override;

  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  [[nodiscard]] const Geometry& geometry() const { return geometry_; }
  [[nodiscard]] bool read_only() const { return source_.read_only; }

  [[nodiscard]] Extent extent(TilePosition tile) const override;
  [[nodiscard]] int owner(TilePosition tile) const override { return geometry_.owner(tile); }
  [[nodiscard]] Index tag(TilePosition tile) const override {
    return first_tag_ + geometry_.pattern.serial(tile);
  }
  [[nodiscard]] Handle find(TilePosition tile) const override;
  void prepare(Flow& flow, TilePosition tile, Access access, int priority) override;
  void written(TilePosition tile) override;
  void released(Flow& flow, TilePosition tile) override;

  /// Submits the tasks that fill all tiles from the source function.
  void fill();
  /// Submits the copy of a tile to its place in `array`, on every rank.
  void store(Flow& flow, TilePosition tile, const RawBlock& array, std::optional<Triangle> only);
  /// Waits for what was written, also to the user's array, and throws if that failed.
  void wait();
  /// Calls `read` on each tile that this rank owns and a task has written, in host memory. Not for views.
  void inspect(const std::function<void(TilePosition, const RawBlock&)>& read);

 private:
  struct Slot {
    Handle handle = nullptr;
    bool has_entries = false;
  };

  void place(double own_bytes);
  [[nodiscard]] bool is_mine(TilePosition tile) const;
  [[nodiscard]] RawBlock part_of(const RawBlock& array, TilePosition tile) const;
  [[nodiscard]] int memory_for(TilePosition tile, int rank) const;
  [[nodiscard]] Handle register_tile(TilePosition tile) const;
  [[nodiscard]] Transfer loading(TilePosition tile) const;
  [[nodiscard]] Transfer storing(TilePosition tile, const RawBlock& array, std::optional<Triangle> only,
                                 int rank) const;
  void write_back(Flow& flow, TilePosition tile);
  std::shared_ptr<Lineage> write_all_back();

  std::shared_ptr<Context> context_;
  Geometry geometry_;
  Index element_size_;
  Source source_;
  std::optional<Triangle> stored_triangle_;
  std::shared_ptr<void> reservation_;
  Index first_tag_;
  bool on_gpus_ = false;
  /// Set if the tiles are the user's array itself, which is in this StarPU memory.
  std::optional<int> array_memory_;
  std::unordered_map<Index, Slot> slots_;
  /// Tiles that are newer than the user's array.
  std::set<TilePosition> dirty_;
  std::deque<TilePosition> dropped_;
  std::shared_ptr<Progress> filling_;
};

}  // namespace tegula::detail
