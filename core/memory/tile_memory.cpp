#include "core/memory/tile_memory.hpp"

#include <fmt/format.h>
#include <sys/mman.h>

#include <bit>

#include "core/machine/resources.hpp"
#include "core/tasks/workers.hpp"
#include "tegula/error.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

// StarPU's callbacks take no argument of ours, and a process has one runtime.
TileMemory* tile_memory = nullptr;

const starpu_data_interface_ops& of_matrices = starpu_interface_matrix_ops;

starpu_matrix_interface& matrix_in(void* tile) { return *static_cast<starpu_matrix_interface*>(tile); }

const void* buffer_of(const starpu_matrix_interface& tile) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps addresses as integers
  return reinterpret_cast<const void*>(tile.ptr);
}

// They take no memory until they are written. Null if the address space is full.
std::shared_ptr<void> mapped_zeros(std::size_t bytes) {
  void* first =
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (first == MAP_FAILED) return nullptr;
  return {first, [bytes](void* mapping) { munmap(mapping, bytes); }};
}

// StarPU would leave a GPU current in the program's thread.
void in_memory(unsigned node, const std::function<void()>& work) {
  const int gpu = location_of(static_cast<int>(node)).gpu;
  gpu >= 0 && starpu_worker_get_id() < 0 ? with_gpu(gpu, work) : work();
}

// StarPU's own abort when they cannot pin, start CUDA on GPU 0, and pin if an earlier runtime had a GPU.
template <bool pins>
int allocate_on_host(unsigned /*node*/, void** buffer, std::size_t bytes, int flags) {
  *buffer = pins && (flags & STARPU_MALLOC_PINNED) != 0 ? allocate_pinned(bytes) : std::malloc(bytes);
  return *buffer == nullptr ? -ENOMEM : 0;
}

template <bool pins>
int free_on_host(unsigned /*node*/, void* buffer, std::size_t /*bytes*/, int flags) {
  pins && (flags & STARPU_MALLOC_PINNED) != 0 ? free_pinned(buffer) : std::free(buffer);
  return 0;
}

// After a failed allocation StarPU frees twice its size from the idle buffers, where 0 stands for all.
void free_idle_buffers_in(int node) {
  static starpu_data_interface_ops failing_once = [] {
    starpu_data_interface_ops operations = of_matrices;
    operations.dontcache = 1;
    operations.get_alloc_size = [](Handle /*tile*/) -> std::size_t { return 0; };
    operations.allocate_data_on_node = [](void* tile, unsigned /*node*/) -> starpu_ssize_t {
      return std::exchange(matrix_in(tile).offset, 1) == 0 ? -ENOMEM : 0;
    };
    operations.free_data_on_node = [](void* /*tile*/, unsigned /*node*/) {};
    return operations;
  }();
  starpu_matrix_interface empty{};
  empty.id = STARPU_MATRIX_INTERFACE_ID;
  empty.allocsize = 1;
  Handle handle = nullptr;
  starpu_data_register(&handle, -1, &empty, &failing_once);
  starpu_data_acquire_on_node(handle, node, STARPU_W);
  starpu_data_release_on_node(handle, node);
  starpu_data_unregister_no_coherency(handle);
}

}  // namespace

TileMemory::Operations::Operations(bool are_ours) {
  if (are_ours) {
    copying.any_to_any = copy;
    common.allocate_data_on_node = allocate;
    common.free_data_on_node = release;
    common.copy_methods = &copying;
    common.unregister_data_handle = [](Handle /*tile*/) { --tile_memory->tiles_; };
  }
  uncommon = common;
  uncommon.dontcache = 1;
}

// A host's StarPU keeps our freed buffers after we have gone, and frees them by their tiles' operations.
TileMemory::Operations& TileMemory::lasting_operations(bool are_ours) {
  static Operations ours(true);
  static Operations of_host(false);
  return are_ours ? ours : of_host;
}

TileMemory::TileMemory(const Resources& resources)
    : is_attached_(resources.attached), operations_(lasting_operations(!is_attached_)) {
  tile_memory = this;
  if (is_attached_) return;
  if (!resources.gpus.empty() && starpu_getenv_number("STARPU_DISABLE_PINNING") <= 0)
    starpu_malloc_set_hooks(allocate_on_host<true>, free_on_host<true>);
  else
    starpu_malloc_set_hooks(allocate_on_host<false>, free_on_host<false>);
}

TileMemory::~TileMemory() {
  if (!is_attached_) starpu_malloc_set_hooks(nullptr, nullptr);
  tile_memory = nullptr;
}

void TileMemory::expect_tiles_of(Index bytes) {
  const std::lock_guard lock(mutex_);
  if (bytes <= last_resort_bytes_) return;
  std::shared_ptr<void> larger = mapped_zeros(bytes);
  if (!larger)
    throw OutOfResources(
        fmt::format("no address space is left for a tile of {}", format_bytes(static_cast<double>(bytes))));
  last_resort_ = std::move(larger);
  last_resort_bytes_ = bytes;
}

// Eight sizes for each power of two.
Index TileMemory::buffer_bytes(Index bytes, Shapes shapes) {
  const auto step = static_cast<Index>(std::bit_floor(static_cast<std::uint64_t>(bytes)) / 8);
  return shapes == Shapes::similar && step > 0 ? divided_up(bytes, step) * step : bytes;
}

Handle TileMemory::register_tile(Extent extent, Index element_size, Shapes shapes) {
  return register_with(shapes == Shapes::rare ? operations_.uncommon : operations_.common,
                       {nullptr, extent.rows, extent.columns, extent.rows, element_size, {}},
                       buffer_bytes(extent.size() * element_size, shapes), -1);
}

Handle TileMemory::register_tile(const RawBlock& block, int node) {
  return register_with(operations_.common, block, block.column_bytes() * block.columns, node);
}

std::shared_ptr<void> TileMemory::count_view(const void* array, int node, double bytes) {
  const auto change = [this, array, node, bytes](bool comes) {
    const std::lock_guard lock(mutex_);
    Node& memory = nodes_.at(node);
    std::multiset<double>& sizes = memory.views[array];
    const auto largest = [&] { return sizes.empty() ? 0 : *sizes.rbegin(); };
    const double before = largest();
    comes ? sizes.insert(bytes) : sizes.erase(sizes.find(bytes));
    memory.viewed_bytes += largest() - before;
    if (sizes.empty()) memory.views.erase(array);
  };
  change(true);
  return {nullptr, [change](void* /*none*/) { change(false); }};
}

double TileMemory::bytes_in(int node) const {
  return static_cast<double>(starpu_memory_get_used(node)) + nodes_.at(node).viewed_bytes;
}

Handle TileMemory::register_with(starpu_data_interface_ops& operations, const RawBlock& block, Index bytes,
                                 int node) {
  starpu_matrix_interface tile{};
  tile.id = STARPU_MATRIX_INTERFACE_ID;
  tile.ptr = tile.dev_handle = reinterpret_cast<std::uintptr_t>(block.data);
  tile.nx = block.rows;
  tile.ny = block.columns;
  tile.ld = block.ld;
  tile.elemsize = block.element_size;
  tile.allocsize = bytes;
  Handle handle = nullptr;
  starpu_data_register(&handle, node, &tile, &operations);
  ++tiles_;
  return handle;
}

starpu_ssize_t TileMemory::allocate(void* tile, unsigned node) {
  const starpu_ssize_t bytes = tile_memory->allocate_within_limit(matrix_in(tile), node);
  if (bytes >= 0) {
    tile_memory->has_moved_ = true;
    return bytes;
  }
  if (starpu_node_get_kind(node) == STARPU_DISK_RAM || !tile_memory->has_stalled()) return bytes;
  tile_memory->give_dummy(matrix_in(tile), node);
  return static_cast<starpu_ssize_t>(matrix_in(tile).allocsize);
}

starpu_ssize_t TileMemory::allocate_within_limit(starpu_matrix_interface& tile, unsigned node) {
  const std::lock_guard lock(nodes_.at(node).allocating);
  const std::size_t used = starpu_memory_get_used(node);
  starpu_ssize_t bytes = -ENOMEM;
  if (static_cast<double>(used + tile.allocsize) > nodes_.at(node).limit) return bytes;
  in_memory(node, [&] { bytes = of_matrices.allocate_data_on_node(&tile, node); });
  // StarPU 1.4.7 goes on counting what the system has refused it.
  if (const std::size_t counted = starpu_memory_get_used(node); bytes < 0 && counted > used)
    starpu_memory_deallocate(node, counted - used);
  return bytes;
}

void TileMemory::release(void* tile, unsigned node) {
  TileMemory& memory = *tile_memory;
  memory.has_moved_ = true;
  if (memory.is_dummy(buffer_of(matrix_in(tile)))) {
    const std::lock_guard lock(memory.mutex_);
    memory.dummies_.erase(memory.dummies_.find(buffer_of(matrix_in(tile))));
    return;
  }
  const std::lock_guard lock(memory.nodes_.at(node).allocating);
  in_memory(node, [&] { of_matrices.free_data_on_node(tile, node); });
}

// A dummy is in host memory wherever it stands. Its zeros are harmless to a task that takes them for indices.
int TileMemory::copy(void* from, unsigned from_node, void* to, unsigned to_node, void* request) {
  if (tile_memory->is_dummy(buffer_of(matrix_in(to)))) return 0;
  if (tile_memory->is_dummy(buffer_of(matrix_in(from))))
    return of_matrices.copy_methods->any_to_any(from, STARPU_MAIN_RAM, to, to_node, nullptr);
  return of_matrices.copy_methods->any_to_any(from, from_node, to, to_node, request);
}

bool TileMemory::has_stalled() {
  using namespace std::chrono_literals;
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  // A longer gap is a pause of the workers, or of the process.
  stalled_for_ += std::min<Clock::duration>(now - std::exchange(last_attempt_, now), 100ms);
  if (has_moved_.exchange(false) || running_tasks_ > 0) stalled_for_ = {};
  // With no task ready, it may be a copy ahead of need that fails, while we wait for another rank.
  return has_failed_ || stalled_for_ > (starpu_task_nready() > 0 ? 2s : 20s);
}

void TileMemory::give_dummy(starpu_matrix_interface& tile, unsigned node) {
  const std::lock_guard lock(mutex_);
  if (!failure_) {
    const int gpu = location_of(static_cast<int>(node)).gpu;
    failure_ = std::make_exception_ptr(OutOfResources(fmt::format(
        "the memory of {} ran out during the work, with {} in tiles, since others have taken it meanwhile",
        gpu < 0 ? "the host" : fmt::format("GPU {}", gpu),
        format_bytes(static_cast<double>(starpu_memory_get_used(node))))));
  }
  has_failed_ = true;
  std::shared_ptr<void> dummy = mapped_zeros(tile.allocsize);
  if (!dummy) dummy = last_resort_;
  tile.ptr = tile.dev_handle = reinterpret_cast<std::uintptr_t>(dummy.get());
  tile.offset = 0;
  tile.ld = tile.nx;
  dummies_.emplace(dummy.get(), dummy);
}

void TileMemory::task_ends() {
  has_moved_ = true;
  --running_tasks_;
}

std::exception_ptr TileMemory::failure() const {
  if (!has_failed_) return nullptr;
  const std::lock_guard lock(mutex_);
  return failure_;
}

bool TileMemory::is_dummy(const void* buffer) const {
  if (!has_failed_) return false;
  const std::lock_guard lock(mutex_);
  return dummies_.contains(buffer);
}

void TileMemory::free_idle_buffers() {
  for (unsigned node = 0; node < starpu_memory_nodes_get_count(); ++node)
    free_idle_buffers_in(static_cast<int>(node));
}

void TileMemory::recover() {
  if (!has_failed_ || tiles_ > 0) return;
  free_idle_buffers();
  const std::lock_guard lock(mutex_);
  if (!dummies_.empty()) return;
  failure_ = nullptr;
  has_failed_ = false;
  // Messages may have been received into it.
  madvise(last_resort_.get(), last_resort_bytes_, MADV_DONTNEED);
}

}  // namespace tegula::detail
