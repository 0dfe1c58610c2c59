#include "core/files/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

#include <cerrno>
#include <cstring>
#include <random>
#include <utility>

#include "tegula/error.hpp"

namespace tegula::detail {

OutputFile::OutputFile(std::string path) : path_(std::move(path)) {
  if (path_ == "-") {
    path_ = "standard output";
    file_ = gzdopen(dup(STDOUT_FILENO), "wbT");
    if (file_ == nullptr) fail(errno);
    return;
  }
  // A link keeps pointing at the file, and the file keeps its permissions.
  std::error_code error;
  target_ = std::filesystem::weakly_canonical(path_, error);
  if (error) fail(error.value());
  struct stat old {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  if (replaces && !S_ISREG(old.st_mode))
    throw InvalidInput(path_ + ": cannot write: this is not a regular file");
  if (replaces && access(target_.c_str(), W_OK) != 0) fail(errno);
  draft_ = target_.parent_path() / fmt::format(".tegula-{:08x}", std::random_device()());
  // A nameless draft goes with a process that is killed. NFS and Lustre have no such files.
  descriptor_ = open((target_.parent_path() / ".").c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, DEFFILEMODE);
  nameless_ = descriptor_ >= 0;
  if (!nameless_) descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, DEFFILEMODE);
  if (descriptor_ < 0) fail(errno);
  if (replaces) fchmod(descriptor_, old.st_mode);
  file_ = gzdopen(dup(descriptor_), is_packed_ ? "wb1" : "wbT");
}

OutputFile::~OutputFile() {
  gzclose(file_);
  close(descriptor_);
  unlink(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  if (!bytes.empty() && gzfwrite(bytes.data(), 1, bytes.size(), file_) != bytes.size()) fail(errno);
}

void OutputFile::write_at(Index offset, std::string_view bytes) const {
  for (std::size_t done = 0; done < bytes.size();) {
    const ssize_t count =
        pwrite(descriptor_, &bytes[done], bytes.size() - done, offset + static_cast<Index>(done));
    if (count < 0 && errno != EINTR) fail(errno);
    done += std::max<ssize_t>(count, 0);
  }
  // The disk then works beside us, and not only once we commit.
  constexpr Index worth_a_start = 1 << 20;
  if (std::ssize(bytes) >= worth_a_start)
    sync_file_range(descriptor_, offset, std::ssize(bytes), SYNC_FILE_RANGE_WRITE);
}

void OutputFile::commit() {
  if (gzclose(std::exchange(file_, nullptr)) != Z_OK) fail(errno);
  if (draft_.empty()) return;
  const std::string self = fmt::format("/proc/self/fd/{}", descriptor_);
  if (fsync(descriptor_) != 0 ||
      (nameless_ && linkat(AT_FDCWD, self.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0) ||
      rename(draft_.c_str(), target_.c_str()) != 0) {
    fail(errno);
  }
}

void OutputFile::fail(int error) const {
  const std::string message = fmt::format("{}: cannot write: {}", path_, std::strerror(error));
  if (error == ENOSPC || error == EDQUOT || error == EFBIG) throw OutOfResources(message);
  throw InvalidInput(message);
}

}  // namespace tegula::detail
