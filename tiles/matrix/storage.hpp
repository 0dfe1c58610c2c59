#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "core/device/cpu.hpp"
#include "core/tasks/flow.hpp"
#include "tiles/matrix/geometry.hpp"

namespace tegula::detail {

/// Writes into `block`, in host memory, the entries of a matrix from (row, column) on. Many threads call it
/// at once.
using BlockSource = std::function<void(Index row, Index column, const RawBlock& block)>;

/// Fills a tile, in any memory, that starts at (row, column). Many threads call it at once.
using TileSource =
    std::function<void(Cpu& cpu, TilePosition tile, Index row, Index column, const RawBlock& block)>;

inline TileSource by_blocks(BlockSource source) {
  return [source = std::move(source)](Cpu& cpu, TilePosition /*tile*/, Index row, Index column,
                                      const RawBlock& block) {
    cpu.fill(block, [&](Index first, const RawBlock& columns) { source(row, column + first, columns); });
  };
}

/// Where a matrix's entries come from. With no array, handles or function they are zero.
struct Source {
  /// The user's array. What is written to the tiles returns to it.
  std::optional<RawBlock> array = std::nullopt;
  /// Unless every rank has it whole: the row and the column at which a tile starts in its owner's.
  std::function<std::pair<Index, Index>(TilePosition)> local_start = nullptr;
  /// If set, it is called before the array is used.
  std::function<void()> wait_for_stream = nullptr;
  /// The host program's handles for this rank's tiles, by serial.
  std::vector<Handle> handles = {};
  TileSource function = nullptr;
  /// The name of the tasks that call the function.
  const char* name = "load";
  /// The function reads memory that it does not own, so the matrix's destructor waits for its tasks.
  bool borrows = false;
  /// The function is the user's, and may wait for what the caller does next.
  bool may_block = false;
  /// A StopScope may leave the function out, as it may that of a read-only matrix.
  bool is_stoppable = false;
  /// Nothing writes to the tiles, so each is dropped after use and read from the source again when needed.
  bool read_only = false;
  /// If set, each tile is dropped for good when a flow releases it, and at most this many bytes are in use at
  /// once.
  std::optional<double> window = std::nullopt;
  /// If set, flows drop tiles by name, so that a rank has at most this many bytes. If `is_paced` too, a tile
  /// gets its memory only once an earlier one has been dropped.
  std::optional<double> peak = std::nullopt;
  bool is_paced = false;
  Shapes shapes = Shapes::common;
  /// Where the tiles start, unless that is to follow from their size; and which of its rank's GPUs has each.
  std::optional<bool> on_gpus = std::nullopt;
  Distribution homes = nullptr;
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
  [[nodiscard]] Index element_size() const override { return element_size_; }
  [[nodiscard]] bool read_only() const { return source_.read_only; }
  /// Whether each use of a tile reads it from the source again.
  [[nodiscard]] bool reloads() const { return drops_tiles() && !array_memory_; }
  /// Whether the entries that no tile holds are unknown, as in a selected inverse, and not zero.
  [[nodiscard]] bool partial() const { return partial_; }
  void set_partial() { partial_ = true; }
  /// For a read-only matrix: a source for tiles that may be overwritten.
  [[nodiscard]] Source writable_source() const;
  /// Makes the destructor wait for a call that reads the source, if that is the user's memory.
  void outlast(const std::shared_ptr<Lineage>& call);

  [[nodiscard]] Extent extent(TilePosition tile) const override;
  [[nodiscard]] MatrixShape shape() const override {
    return {geometry_.rows.entries(), geometry_.columns.entries(), geometry_.rows.largest_size()};
  }
  [[nodiscard]] double entries() const override { return entries_; }
  [[nodiscard]] int owner(TilePosition tile) const override { return geometry_.owner(tile); }
  [[nodiscard]] bool exceeds_gpus() const override { return exceeds_gpus_; }
  [[nodiscard]] std::optional<int> home_gpu(TilePosition tile) const override {
    return homes_ ? std::optional(homes_(tile)) : std::nullopt;
  }
  [[nodiscard]] bool is_shared() const override { return shared_; }
  [[nodiscard]] Index tag(TilePosition tile) const override {
    return first_tag_ + geometry_.pattern.serial(tile);
  }
  [[nodiscard]] Handle find(TilePosition tile) const override;
  void prepare(Flow& flow, TilePosition tile, Access access, int priority) override;
  void written(TilePosition tile) override;
  void released(Flow& flow, TilePosition tile) override;

  /// Frees a tile once the tasks so far are done with it. It must be written before it is read again.
  void drop(Flow& flow, TilePosition tile);

  /// Whether it is a view on one rank, none of whose tiles has been used.
  [[nodiscard]] bool can_lend_array() const;
  /// Whether its array is in the memory of one of our GPUs.
  [[nodiscard]] bool is_on_own_gpu() const {
    return array_memory_ && source_.array && source_.array->on_device();
  }
  [[nodiscard]] bool is_on_host() const { return source_.array && !source_.array->on_device(); }
  /// The flow's tasks may then use the whole array, if they read the tile that comes with it. If each of
  /// them writes that tile instead, they go one by one, and no task need come before them.
  std::pair<RawBlock, Tile> lend_array(Flow& flow, Access to_gate = Access::read);

  /// Submits the tasks that fill all tiles, or those that are chosen, from the source function.
  void fill(const std::function<bool(TilePosition)>& is_chosen = nullptr);
  /// A task of this rank that reaches the tile in the memory where it is kept.
  [[nodiscard]] Transfer transfer(const char* name, TilePosition tile, int rank,
                                  std::function<void(Cpu&, const RawBlock&)> move) const;
  /// From here on the host program may use the handles of this rank's tiles, which have their entries.
  void share();
  /// A call that ends when all is written, also to the user's array, and fails if that does.
  std::shared_ptr<Lineage> write_all_back();
  /// Waits for that.
  void wait();
  /// Calls `read` on each tile that this rank owns and a task has written, in host memory. Not for views.
  void inspect(const std::function<void(TilePosition, const RawBlock&)>& read);

 private:
  struct Slot {
    Handle handle = nullptr;
    bool has_entries = false;
    std::stop_token loaded_under = {};
  };

  void place(double own_bytes);
  [[nodiscard]] bool is_mine(TilePosition tile) const;
  [[nodiscard]] RawBlock part_of_array(TilePosition tile) const;
  [[nodiscard]] int memory_for(TilePosition tile, int rank) const;
  [[nodiscard]] Handle register_tile(TilePosition tile) const;
  [[nodiscard]] Transfer loading(TilePosition tile) const;
  [[nodiscard]] bool borrows() const { return source_.array || source_.borrows; }
  [[nodiscard]] bool drops_tiles() const { return source_.read_only || source_.window; }
  std::optional<Tile> gate_for(TilePosition tile);
  void discard(TilePosition tile);
  void write_back(Flow& flow, TilePosition tile);

  std::shared_ptr<Context> context_;
  Geometry geometry_;
  Index element_size_;
  Source source_;
  std::optional<Triangle> stored_triangle_;
  std::shared_ptr<void> reservation_;
  Index first_tag_;
  Index largest_tile_ = 0;
  double entries_ = 0;
  /// What loading tasks share, since they may outlive the matrix.
  std::shared_ptr<const TileSource> function_;
  bool on_gpus_ = false;
  /// Set if the tiles are distributed over several GPUs.
  Distribution homes_;
  bool exceeds_gpus_ = false;
  bool partial_ = false;
  bool shared_;
  /// Set if the tiles are the user's array itself, which is in this StarPU memory.
  std::optional<int> array_memory_;
  std::shared_ptr<void> counted_view_;
  std::unordered_map<Index, Slot> slots_;
  /// Tiles that are newer than the user's array.
  std::set<TilePosition> dirty_;
  std::deque<TilePosition> dropped_;
  /// Once the array has been lent: a tile that orders those who use it.
  std::unique_ptr<Storage> loan_;
  std::vector<std::weak_ptr<Progress>> source_readers_;
};

}  // namespace tegula::detail
