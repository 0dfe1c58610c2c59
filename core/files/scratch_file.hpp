#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <string>

#include "core/files/extents.hpp"

namespace tegula::detail {

/// The free space in a folder. Throws InvalidInput if it is none.
double free_disk_bytes(const std::string& folder);

/// A file without a name, so that nothing stays behind however the process ends. Many threads may use it.
class ScratchFile {
 public:
  explicit ScratchFile(std::string folder);
  ScratchFile(const ScratchFile&) = delete;
  ScratchFile& operator=(const ScratchFile&) = delete;
  ~ScratchFile();

  [[nodiscard]] const std::string& folder() const { return folder_; }

  /// Gives the offset of a stretch, which takes space only once it is written.
  Index allocate(std::size_t bytes);
  void release(Index offset, std::size_t bytes);
  /// These do not throw, since StarPU calls them. After a failure, all reads give zeros.
  void read(Index offset, void* to, std::size_t bytes);
  void write(Index offset, const void* from, std::size_t bytes);
  /// Has the system read a stretch in the background.
  void read_ahead(Index offset, std::size_t bytes) const;
  /// Once one of them has failed, this says so for good.
  [[nodiscard]] std::exception_ptr failure() const;

 private:
  void transfer(const auto& call, auto* memory, Index offset, std::size_t bytes);

  std::string folder_;
  int descriptor_ = -1;
  std::mutex mutex_;
  Extents extents_;
  std::atomic<int> error_ = 0;
};

}  // namespace tegula::detail
