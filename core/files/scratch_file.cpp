#include "core/files/scratch_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "core/base/anywhere.hpp"
#include "tegula/error.hpp"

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

ScratchFile::ScratchFile(std::string folder) : folder_(std::move(folder)) {
  std::string name = std::filesystem::path(folder_) / "tegula-XXXXXX";
  descriptor_ = mkostemp(name.data(), O_CLOEXEC);
  if (descriptor_ < 0) refuse_folder(folder_, errno);
  unlink(name.c_str());
}

ScratchFile::~ScratchFile() { close(descriptor_); }

Index ScratchFile::allocate(std::size_t bytes) {
  const std::lock_guard lock(mutex_);
  return extents_.take(in_whole_blocks(bytes));
}

// Not every file system can punch holes, and none lets a file grow for ever.
void ScratchFile::release(Index offset, std::size_t bytes) {
  fallocate(descriptor_, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, offset, in_whole_blocks(bytes));
  const std::lock_guard lock(mutex_);
  extents_.give_back(offset, in_whole_blocks(bytes));
}

void ScratchFile::transfer(const auto& call, auto* memory, Index offset, std::size_t bytes) {
  for (std::size_t done = 0; done < bytes;) {
    const ssize_t moved = call(descriptor_, memory + done, bytes - done, offset + static_cast<Index>(done));
    if (moved <= 0) {
      int none = 0;
      error_.compare_exchange_strong(none, moved == 0 ? EIO : errno);
      break;
    }
    done += moved;
  }
}

void ScratchFile::read(Index offset, void* to, std::size_t bytes) {
  transfer(pread, static_cast<char*>(to), offset, bytes);
  if (error_ != 0) std::memset(to, 0, bytes);
}

void ScratchFile::write(Index offset, const void* from, std::size_t bytes) {
  transfer(pwrite, static_cast<const char*>(from), offset, bytes);
}

void ScratchFile::read_ahead(Index offset, std::size_t bytes) const {
  // Linux reads no more at one request than the device's own read-ahead, which can be this little.
  constexpr Index piece = 1 << 17;
  for (Index first = offset; first < offset + static_cast<Index>(bytes); first += piece)
    posix_fadvise(descriptor_, first, piece, POSIX_FADV_WILLNEED);
}

std::exception_ptr ScratchFile::failure() const {
  if (error_ == 0) return nullptr;
  return std::make_exception_ptr(OutOfResources(
      fmt::format("{}: data in the scratch folder was lost: {}", folder_, std::strerror(error_))));
}

}  // namespace tegula::detail
