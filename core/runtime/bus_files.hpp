#pragma once

#include <filesystem>
#include <string_view>

#include "core/machine/machine.hpp"

namespace tegula::detail {

/// A temporary folder that tells StarPU 1.4 the speeds between memories, so that it does not measure them.
/// Measuring takes seconds, aborts without a writable home, races between ranks, and ends with
/// cudaDeviceReset, which frees the host program's device arrays.
class BusFiles {
 public:
  /// The host name under which StarPU must look for the files.
  static constexpr const char* host = "tegula";

  explicit BusFiles(const Machine& machine);
  BusFiles(const BusFiles&) = delete;
  BusFiles& operator=(const BusFiles&) = delete;
  ~BusFiles();

  [[nodiscard]] const std::filesystem::path& folder() const { return folder_; }

 private:
  [[nodiscard]] bool write(std::string_view extension, std::string_view text) const;

  std::filesystem::path folder_;
};

}  // namespace tegula::detail
