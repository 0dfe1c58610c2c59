#include "io/containers/plain_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>

#include <cstring>
#include <filesystem>

#include "tegula/error.hpp"

namespace tegula::detail {

PlainFile::PlainFile(InputFile& file, const ReadOptions& options) : path_(file.path()) {
  if (const auto rest = file.rest_on_disk()) {
    size_ = rest->second;
    if (options.sums) file.skip_rest();
    return;
  }
  // HDF5 opens no file that has lost its name.
  path_ = std::filesystem::temp_directory_path() / "tegula-XXXXXX";
  const auto fail = [&] {
    throw OutOfResources(
        fmt::format("{}: cannot copy it to {}: {}", file.path(), path_, std::strerror(errno)));
  };
  std::FILE* copy = fdopen(mkostemp(path_.data(), O_CLOEXEC), "w");
  if (copy == nullptr) fail();
  removes_copy_.reset(copy, [path = path_](std::FILE* opened) {
    std::fclose(opened);
    std::remove(path.c_str());
  });
  for (std::string_view bytes; !(bytes = file.take(InputFile::piece_bytes)).empty();) {
    require_memory(file, static_cast<double>(size_ += std::ssize(bytes)), options);
    if (std::fwrite(bytes.data(), 1, bytes.size(), copy) != bytes.size() || std::fflush(copy) != 0) fail();
  }
}

}  // namespace tegula::detail
