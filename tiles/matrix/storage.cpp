#include "tiles/matrix/storage.hpp"

#include <starpu.h>

#include <limits>

#include "core/runtime/context.hpp"
#include "core/tasks/lineage.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// How far the loading of a matrix that drops its tiles may run ahead of their use.
// A GPU's tall tiles are so large that their tasks would otherwise run one by one.
double bytes_read_ahead(const Context& context, Index tile_bytes) {
  const Common& common = context.common();
  const Index on_gpu = common.capped ? 0 : std::min(4 * tile_bytes, common.gpu_bytes / 64);
  return std::min(std::max(256e6, static_cast<double>(on_gpu)), common.host_bytes / 16);
}

// Four or eight of these are a NaN.
constexpr std::byte not_a_number{0xFF};

struct Footprint {
  double own_bytes = 0;
  double largest_share = 0;
  double largest_bookkeeping = 0;
  double total_bytes = 0;
  double largest_column = 0;
  Index largest_tile = 0;
};

Footprint footprint_of(const Storage& storage, Index element_size) {
  const Communicator& ranks = storage.context()->communicator();
  std::vector<double> bytes(ranks.size());
  std::vector<double> tiles(ranks.size());
  Footprint footprint;
  std::vector<double> columns(storage.geometry().columns.count());
  storage.geometry().pattern.for_each([&](TilePosition tile) {
    const Index size = storage.extent(tile).size() * element_size;
    if (ranks.size() > 1 && size > std::numeric_limits<int>::max()) {
      throw InvalidInput("on several ranks a tile must be smaller than 2 GiB; choose a smaller tile size");
    }
    bytes[storage.owner(tile)] += static_cast<double>(size);
    tiles[storage.owner(tile)] += 1;
    footprint.largest_tile = std::max(footprint.largest_tile, storage.extent(tile).size());
    footprint.total_bytes += static_cast<double>(size);
    footprint.largest_column =
        std::max(footprint.largest_column, columns[number(tile.column)] += static_cast<double>(size));
  });
  footprint.own_bytes = bytes[ranks.rank()];
  footprint.largest_share = std::ranges::max(bytes);
  footprint.largest_bookkeeping = std::ranges::max(tiles) * bytes_per_tile;
  return footprint;
}

// For other ranks' tiles: a step's column, and the window, which holds this rank's part of the next few. That
// is never more than the tiles of its row and column of the grid.
std::pair<double, double> room_for_copies(const Footprint& footprint, int ranks) {
  constexpr double steps_ahead = 3;
  const Grid grid = squarest_grid(ranks);
  const int others = grid.rows + grid.columns - 2;
  const double all =
      std::min(footprint.total_bytes - footprint.largest_share, footprint.largest_share * others);
  const double window = std::min(all, steps_ahead * footprint.largest_column * others / ranks);
  return {std::min(all, footprint.largest_column + window), window};
}

std::pair<Index, Index> start_in_array(const Source& source, TilePosition tile, Index row, Index column) {
  return source.local_start ? source.local_start(tile) : std::pair{row, column};
}

TileSource reading(const Source& source) {
  return [source](Cpu& cpu, TilePosition tile, Index row, Index column, const RawBlock& block) {
    if (source.wait_for_stream) source.wait_for_stream();
    const auto [i, j] = start_in_array(source, tile, row, column);
    cpu.copy(source.array->part(i, j, block.rows, block.columns), block);
  };
}

Transfer awaiting(const Source& source, int rank, int memory) {
  const auto await = [wait = source.wait_for_stream](Cpu& /*cpu*/, const RawBlock& /*tile*/) {
    if (wait) wait();
  };
  return {source.wait_for_stream ? "wait for stream" : "join", await, rank, memory,
          source.wait_for_stream != nullptr};
}

}  // namespace

Storage::Storage(std::shared_ptr<Context> context, Geometry geometry, Index element_size, Source source,
                 std::optional<Triangle> stored_triangle)
    : context_(std::move(context)),
      geometry_(std::move(geometry)),
      element_size_(element_size),
      source_(std::move(source)),
      stored_triangle_(stored_triangle),
      first_tag_(StarpuInstance::take_tags(geometry_.pattern.count())),
      function_(
          std::make_shared<const TileSource>(source_.array ? reading(source_) : std::move(source_.function))),
      shared_(!source_.handles.empty()) {
  const Footprint footprint = footprint_of(*this, element_size_);
  largest_tile_ = footprint.largest_tile;
  entries_ = footprint.total_bytes / static_cast<double>(element_size_);
  // Most tasks take three tiles. A later refusal could leave a matrix half overwritten.
  const double in_a_task =
      std::min(footprint.total_bytes, 3.0 * static_cast<double>(largest_tile_ * element_size_));
  context_->require_room_for_task(in_a_task);
  const auto [copies, for_window] = room_for_copies(footprint, context_->communicator().size());
  double stored = source_.read_only ? 0 : copies + (source_.array || shared_ ? 0 : footprint.largest_share);
  if (source_.window)
    stored = std::min(stored, *source_.window + bytes_read_ahead(*context_, largest_tile_ * element_size_));
  if (source_.peak)
    stored = std::min(
        stored, copies + *source_.peak +
                    (source_.is_paced ? bytes_read_ahead(*context_, largest_tile_ * element_size_) : 0));
  TileMemory& memory = context_->starpu().memory();
  if (memory.failure()) {
    const KeepAwake awake(context_->activity());
    memory.recover();
  }
  const bool is_for_gpus =
      context_->common().any_has_gpus && source_.on_gpus.value_or(is_large_for_cores(largest_tile_));
  reservation_ = context_->budget().reserve({.bytes = stored + footprint.largest_bookkeeping,
                                             .for_window = source_.read_only ? 0 : for_window,
                                             .in_tiles = footprint.largest_share,
                                             .on_a_gpu = is_for_gpus ? in_a_task : 0});
  memory.expect_tiles_of(TileMemory::buffer_bytes(largest_tile_ * element_size_, source_.shapes));
  place(std::min(footprint.own_bytes, source_.window.value_or(source_.peak.value_or(footprint.own_bytes))));
}

Storage::~Storage() {
  if (context_->home().is_lost()) return;
  const KeepAwake awake(context_->activity());
  for (const std::weak_ptr<Progress>& reader : source_readers_) {
    if (const std::shared_ptr<Progress> call = reader.lock()) context_->activity().wait(*call);
  }
  if (!dirty_.empty() || (shared_ && source_.array)) write_all_back();
  for (const auto& [serial, slot] : slots_) {
    if (!source_.handles.empty() && source_.handles[serial] != nullptr) continue;
    borrows() ? starpu_data_unregister(slot.handle) : starpu_data_unregister_submit(slot.handle);
  }
}

// Decides whether tiles start on the GPUs, and whether those of a view are the user's array itself.
void Storage::place(double own_bytes) {
  const Workers& workers = context_->workers();
  double gpu_bytes = 0;
  for (const MemoryNode& memory : workers.gpu_memories()) gpu_bytes += context_->budget().limit_of(memory.id);
  const bool needs_no_room =
      source_.array ? source_.array->on_device() && workers.gpu_memories().size() == 1 : source_.read_only;
  exceeds_gpus_ = own_bytes > gpu_bytes && !needs_no_room;
  on_gpus_ = !workers.gpu_memories().empty() && source_.on_gpus.value_or(is_large_for_cores(largest_tile_)) &&
             !exceeds_gpus_;
  if (on_gpus_)
    homes_ = source_.on_gpus ? source_.homes
                             : homes_on_gpus(geometry_, stored_triangle_, context_->communicator().rank(),
                                             static_cast<int>(workers.gpu_memories().size()));
  if (!source_.array) return;
  const Location location = source_.array->location;
  for (const MemoryNode& memory : workers.gpu_memories()) {
    if (memory.location.gpu == location.gpu) array_memory_ = memory.id;
  }
  // StarPU would move pageable tiles by plain copies; the cores move them ten times as fast.
  if (location.kind == Location::pinned || (location.kind == Location::pageable && !on_gpus_)) {
    array_memory_ = STARPU_MAIN_RAM;
  }
  if (array_memory_)
    counted_view_ = context_->starpu().memory().count_view(source_.array->data, *array_memory_, own_bytes);
}

Source Storage::writable_source() const {
  return {.function = [function = function_](auto&&... arguments) { (*function)(arguments...); },
          .name = source_.name,
          .borrows = borrows(),
          .may_block = source_.may_block || source_.wait_for_stream,
          .is_stoppable = true};
}

void Storage::outlast(const std::shared_ptr<Lineage>& call) {
  const auto turn = context_->take_turn();
  std::erase_if(source_readers_, [](const std::weak_ptr<Progress>& reader) { return reader.expired(); });
  if (call && read_only() && borrows()) source_readers_.push_back(call->progress());
}

Extent Storage::extent(TilePosition tile) const {
  return {geometry_.rows.size(tile.row), geometry_.columns.size(tile.column)};
}

Handle Storage::find(TilePosition tile) const {
  const auto slot = slots_.find(geometry_.pattern.serial(tile));
  return slot == slots_.end() ? nullptr : slot->second.handle;
}

bool Storage::is_mine(TilePosition tile) const { return owner(tile) == context_->communicator().rank(); }

RawBlock Storage::part_of_array(TilePosition tile) const {
  const auto [i, j] =
      start_in_array(source_, tile, geometry_.rows.start(tile.row), geometry_.columns.start(tile.column));
  const auto [rows, columns] = extent(tile);
  return source_.array->part(i, j, rows, columns);
}

int Storage::memory_for(TilePosition tile, int rank) const {
  if (!on_gpus_ || rank != owner(tile)) return STARPU_MAIN_RAM;
  const auto& gpus = context_->workers().gpu_memories();
  return gpus[homes_ ? homes_(tile)
                     : geometry_.pattern.serial(tile) / context_->communicator().size() % gpus.size()]
      .id;
}

Handle Storage::register_tile(TilePosition tile) const {
  if (!source_.handles.empty() && is_mine(tile)) return source_.handles[geometry_.pattern.serial(tile)];
  TileMemory& memory = context_->starpu().memory();
  Handle handle = nullptr;
  if (array_memory_ && is_mine(tile)) {
    handle = memory.register_tile(part_of_array(tile), *array_memory_);
  } else {
    // To reuse a buffer, StarPU would rather drop a tile that is in use than write an idle one to disk. Only
    // those of GPUs are too slow to allocate anew.
    const bool spills_from_cores = context_->resources().scratch && context_->resources().gpus.empty();
    handle =
        memory.register_tile(extent(tile), element_size_, spills_from_cores ? Shapes::rare : source_.shapes);
  }
  // A host may have changed the default.
  starpu_data_set_sequential_consistency_flag(handle, 1);
  if (TaskLog* log = context_->log()) log->forget(handle);
  return handle;
}

void Storage::prepare(Flow& flow, TilePosition tile, Access access, int priority) {
  Slot& slot = slots_[geometry_.pattern.serial(tile)];
  if (slot.handle == nullptr) slot.handle = register_tile(tile);
  if (reloads() && is_mine(tile) && slot.loaded_under.stop_requested()) slot.has_entries = false;
  if (!source_.handles.empty() || std::exchange(slot.has_entries, true)) return;
  slot.loaded_under = callers_stop_token();
  std::optional<Tile> gate = gate_for(tile);
  if (loan_ && !source_.read_only) gate = Tile{loan_.get(), {}};
  if (array_memory_) {
    if (is_mine(tile) && (source_.wait_for_stream || gate))
      flow.initialize(awaiting(source_, owner(tile), *array_memory_), {this, tile}, gate, priority);
    return;
  }
  if (is_mine(tile) && access != Access::write) {
    flow.initialize(loading(tile), {this, tile}, gate, priority);
  } else if (gate) {
    const auto nothing = [](Cpu& /*cpu*/, const RawBlock& /*tile*/) {};
    flow.initialize(transfer("allocate", tile, context_->communicator().rank(), nothing), {this, tile}, gate,
                    priority);
  }
}

// Waiting for an earlier tile to be dropped keeps the matrix from being held whole.
std::optional<Tile> Storage::gate_for(TilePosition tile) {
  // Cores have no bus to keep busy, so two tiles for each are enough.
  const bool cores_are_fed = source_.read_only && context_->workers().gpu_memories().empty() &&
                             std::ssize(dropped_) > 2 * context_->resources().cpus;
  if (!cores_are_fed && static_cast<double>(std::ssize(dropped_) * largest_tile_ * element_size_) <
                            bytes_read_ahead(*context_, largest_tile_ * element_size_))
    return std::nullopt;
  const TilePosition oldest = dropped_.front();
  dropped_.pop_front();
  return oldest == tile ? std::nullopt : std::optional(Tile{this, oldest});
}

Transfer Storage::transfer(const char* name, TilePosition tile, int rank,
                           std::function<void(Cpu&, const RawBlock&)> move) const {
  return {name, std::move(move), rank, memory_for(tile, rank), source_.may_block || source_.wait_for_stream};
}

Transfer Storage::loading(TilePosition tile) const {
  const auto load = [function = function_, tile, row = geometry_.rows.start(tile.row),
                     column = geometry_.columns.start(tile.column),
                     stop = source_.is_stoppable || source_.read_only
                                ? callers_stop_token()
                                : std::stop_token()](Cpu& cpu, const RawBlock& to) {
    try {
      if (stop.stop_requested()) throw Stopped();
      *function ? (*function)(cpu, tile, row, column, to) : cpu.set_bytes(to, std::byte{0});
    } catch (...) {
      // Whoever reads the tile without waiting for this call must not get a plausible result.
      cpu.set_bytes(to, not_a_number);
      throw;
    }
  };
  return transfer(*function_ ? source_.name : "zero", tile, owner(tile), load);
}

void Storage::written(TilePosition tile) {
  if (source_.array) dirty_.insert(tile);
}

void Storage::released(Flow& flow, TilePosition tile) {
  // Only in the flow that wrote it, since that is the one that wait() waits for.
  if (flow.lineage() == lineage() && dirty_.erase(tile) > 0) write_back(flow, tile);
  if (reloads()) discard(tile);
}

void Storage::drop(Flow& flow, TilePosition tile) {
  flow.set_aside({this, tile});
  if (is_mine(tile)) discard(tile);
}

void Storage::discard(TilePosition tile) {
  const auto slot = slots_.find(geometry_.pattern.serial(tile));
  if (slot == slots_.end() || !std::exchange(slot->second.has_entries, false)) return;
  starpu_data_invalidate_submit(slot->second.handle);
  if (reloads() || source_.is_paced) dropped_.push_back(tile);
}

bool Storage::can_lend_array() const {
  return source_.array && !source_.local_start && !shared_ && slots_.empty() && entries_ > 0 &&
         context_->communicator().size() == 1;
}

std::pair<RawBlock, Tile> Storage::lend_array(Flow& flow, Access to_gate) {
  if (!loan_) {
    const Partition one = Partition::uniform(1, 1);
    loan_ = std::make_unique<Storage>(context_, Geometry{one, one, Pattern::dense(1, 1), all_on(0)},
                                      sizeof(double), Source{}, std::nullopt);
  }
  const Tile gate{loan_.get(), {}};
  // Its history is this matrix's, and that of no borrower.
  Flow::disown_history(*loan_);
  flow.lineage()->add_parent(lineage());
  if (to_gate == Access::read || source_.wait_for_stream)
    flow.submit(awaiting(source_, 0, STARPU_MAIN_RAM), {gate, Access::write});
  std::erase_if(source_readers_, [](const std::weak_ptr<Progress>& reader) { return reader.expired(); });
  source_readers_.push_back(flow.lineage()->progress());
  return {source_.array.value(), gate};  // NOLINT(bugprone-unchecked-optional-access): it throws
}

void Storage::fill(const std::function<bool(TilePosition)>& is_chosen) {
  Flow flow(*context_, "generate", [](Index /*step*/, TilePosition tile) {
    return Priority{-number(tile.row) - number(tile.column)};
  });
  source_readers_.push_back(flow.lineage()->progress());
  geometry_.pattern.for_each([&](TilePosition tile) {
    if (!is_chosen || is_chosen(tile)) flow.submit(loading(tile), {{this, tile}, Access::write});
  });
}

void Storage::share() {
  Flow flow(*context_, "share");
  shared_ = true;
  geometry_.pattern.for_each([&](TilePosition tile) {
    flow.set_aside({this, tile});
    if (is_mine(tile)) prepare(flow, tile, Access::read, 0);
  });
}

void Storage::write_back(Flow& flow, TilePosition tile) {
  const bool has_place = !source_.local_start || is_mine(tile);
  const auto store = [to = has_place ? part_of_array(tile) : RawBlock{}, wait = source_.wait_for_stream,
                      only = Diagonals::of(tile.row == tile.column ? stored_triangle_ : std::nullopt)](
                         Cpu& cpu, const RawBlock& from) {
    if (wait) wait();
    cpu.copy(from, to, only);
  };
  for (int rank = 0; rank < context_->communicator().size(); ++rank) {
    if (source_.local_start && rank != owner(tile)) continue;
    if (rank == owner(tile) && is_mine(tile) && array_memory_) {
      flow.refresh(find(tile), *array_memory_);
    } else {
      flow.submit(transfer("store", tile, rank, store), {{this, tile}, Access::read});
    }
  }
}

std::shared_ptr<Lineage> Storage::write_all_back() {
  Flow flow(*context_, "write back");
  flow.lineage()->add_parent(lineage());
  // We are not told what the host's tasks write.
  if (shared_) {
    geometry_.pattern.for_each([&](TilePosition tile) {
      written(tile);
      if (!is_mine(tile)) return;
      prepare(flow, tile, Access::read, 0);
      flow.refresh(find(tile), STARPU_ACQUIRE_NO_NODE);
    });
  }
  if (!dirty_.empty()) flow.join_history(*this);
  for (const TilePosition tile : std::exchange(dirty_, {})) {
    write_back(flow, tile);
    flow.release({this, tile});
  }
  return flow.lineage();
}

void Storage::wait() { write_all_back()->wait(*context_); }

void Storage::inspect(const std::function<void(TilePosition, const RawBlock&)>& read) {
  const auto turn = context_->take_turn();
  const KeepAwake awake(context_->activity());
  geometry_.pattern.for_each([&](TilePosition tile) {
    Handle handle = is_mine(tile) ? find(tile) : nullptr;
    if (handle == nullptr) return;
    starpu_data_acquire_on_node(handle, STARPU_MAIN_RAM, STARPU_R);
    const auto [rows, columns] = extent(tile);
    auto* data = static_cast<std::byte*>(starpu_data_handle_to_pointer(handle, STARPU_MAIN_RAM));
    const std::exception_ptr loss = context_->starpu().loss();
    if (!loss) read(tile, {data, rows, columns, rows, element_size_, {}});
    starpu_data_release_on_node(handle, STARPU_MAIN_RAM);
    if (loss) std::rethrow_exception(loss);
  });
}

}  // namespace tegula::detail
