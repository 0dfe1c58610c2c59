#include "tegula/core/scratch_disk.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <starpu.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "tegula/core/anywhere.hpp"
#include "tegula/core/error.hpp"
#include "tegula/core/units.hpp"

namespace tegula::detail {
namespace {

// A file system frees only whole blocks.
Index in_whole_blocks(std::size_t bytes) {
  constexpr Index block = 4096;
  return divided_up(static_cast<Index>(bytes), block) * block;
}

[[noreturn]] void refuse_folder(const std::string& folder, int error) {
  throw InvalidInput(fmt::format("{}: cannot be the scratch folder: {}", folder, std::strerror(error)));
}

}  // namespace

double free_disk_bytes(const std::string& folder) {
  std::error_code error;
  const std::filesystem::space_info space = std::filesystem::space(folder, error);
  if (error) refuse_folder(folder, error.value());
  return static_cast<double>(space.available);
}

ScratchDisk::ScratchDisk(std::string folder) : folder_(std::move(folder)) {
  std::string name = std::filesystem::path(folder_) / "tegula-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) refuse_folder(folder_, errno);
  unlink(name.c_str());
}

ScratchDisk::~ScratchDisk() { close(descriptor_); }

void ScratchDisk::join_starpu(double bytes) {
  if (bytes < STARPU_DISK_SIZE_MIN)
    throw OutOfResources(
        fmt::format("{}: the scratch folder has only {} free", folder_, format_bytes(bytes)));
  static starpu_disk_ops operations = [] {
    starpu_disk_ops disk{};
    disk.plug = [](void* self, starpu_ssize_t /*size*/) { return self; };
    disk.unplug = [](void* /*self*/) {};
    // It keeps the typical figure that it has for all buses.
    disk.bandwidth = [](unsigned /*node*/, void* /*self*/) { return 1; };
    disk.alloc = [](void* self, std::size_t size) -> void* {
      return static_cast<ScratchDisk*>(self)->allocate(size);
    };
    disk.free = [](void* self, void* tile, std::size_t size) {
      static_cast<ScratchDisk*>(self)->release(static_cast<Index*>(tile), size);
    };
    disk.read = [](void* self, void* tile, void* to, off_t offset, std::size_t size) {
      return static_cast<ScratchDisk*>(self)->transfer(pread, static_cast<char*>(to),
                                                       *static_cast<Index*>(tile) + offset, size);
    };
    disk.write = [](void* self, void* tile, const void* from, off_t offset, std::size_t size) {
      return static_cast<ScratchDisk*>(self)->transfer(pwrite, static_cast<const char*>(from),
                                                       *static_cast<Index*>(tile) + offset, size);
    };
    return disk;
  }();
  starpu_disk_register(&operations, this, static_cast<starpu_ssize_t>(bytes));
}

std::exception_ptr ScratchDisk::failure() const {
  if (error_ == 0) return nullptr;
  return std::make_exception_ptr(OutOfResources(
      fmt::format("{}: a tile in the scratch folder was lost: {}", folder_, std::strerror(error_))));
}

// A tile takes space only once it is written, and leaves a hole.
Index* ScratchDisk::allocate(std::size_t bytes) {
  return new (std::nothrow) Index(end_.fetch_add(in_whole_blocks(bytes)));
}

void ScratchDisk::release(Index* offset, std::size_t bytes) const {
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, *offset, in_whole_blocks(bytes));
  delete offset;
}

int ScratchDisk::transfer(const auto& call, auto* memory, Index offset, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t moved = call(descriptor_, memory + done, bytes - done, offset + static_cast<Index>(done));
    if (moved <= 0) {
      int none = 0;
      error_.compare_exchange_strong(none, moved == 0 ? EIO : errno);
      break;
    }
    done += moved;
  }
  return 0;
}

}  // namespace tegula::detail
