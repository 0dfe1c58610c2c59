#include "core/memory/scratch_disk.hpp"

#include <fmt/format.h>
#include <starpu.h>

#include "tegula/error.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {

void add_disk_to_starpu(ScratchFile& file, double bytes) {
  if (bytes < STARPU_DISK_SIZE_MIN)
    throw OutOfResources(
        fmt::format("{}: the scratch folder has only {} free", file.folder(), format_bytes(bytes)));
  // A tile is its offset.
  static starpu_disk_ops operations = [] {
    starpu_disk_ops disk{};
    disk.plug = [](void* self, starpu_ssize_t /*size*/) { return self; };
    disk.unplug = [](void* /*self*/) {};
    // It keeps the typical figure that it has for all buses.
    disk.bandwidth = [](unsigned /*node*/, void* /*self*/) { return 1; };
    disk.alloc = [](void* self, std::size_t size) -> void* {
      return new (std::nothrow) Index(static_cast<ScratchFile*>(self)->allocate(size));
    };
    disk.free = [](void* self, void* tile, std::size_t size) {
      static_cast<ScratchFile*>(self)->release(*static_cast<Index*>(tile), size);
      delete static_cast<Index*>(tile);
    };
    disk.read = [](void* self, void* tile, void* to, off_t offset, std::size_t size) {
      // Tiles lie in the order in which they first left, and a column's come back in that order too.
      constexpr Index tiles_ahead = 2;
      static_cast<ScratchFile*>(self)->read_ahead(
          *static_cast<Index*>(tile) + tiles_ahead * static_cast<Index>(size), size);
      static_cast<ScratchFile*>(self)->read(*static_cast<Index*>(tile) + offset, to, size);
      return 0;
    };
    disk.write = [](void* self, void* tile, const void* from, off_t offset, std::size_t size) {
      static_cast<ScratchFile*>(self)->write(*static_cast<Index*>(tile) + offset, from, size);
      return 0;
    };
    return disk;
  }();
  starpu_disk_register(&operations, &file, static_cast<starpu_ssize_t>(bytes));
}

}  // namespace tegula::detail
