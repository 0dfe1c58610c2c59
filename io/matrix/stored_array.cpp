#include "io/matrix/stored_array.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>

#include "tegula/error.hpp"

namespace tegula::detail {

void NumberType::decode_all(std::string& stored, double* numbers) const {
  for (char* number = stored.data(); number != stored.data() + stored.size(); number += bytes) {
    if (big_endian) std::reverse(number, number + bytes);
    *numbers++ = decode(number);
  }
}

StoredArray::StoredArray(std::string path, Index offset, NumberType type)
    : path_(std::move(path)),
      descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC)),
      offset_(offset),
      type_(type) {
  if (descriptor_ < 0) throw InvalidInput(fmt::format("{}: {}", path_, std::strerror(errno)));
}

StoredArray::~StoredArray() { close(descriptor_); }

std::shared_ptr<const double> StoredArray::mapped(Index bytes) const {
  if (offset_ % sizeof(double) != 0) return nullptr;
  const std::size_t length = offset_ + bytes;
  void* start = mmap(nullptr, length, PROT_READ, MAP_SHARED, descriptor_, 0);
  if (start == MAP_FAILED) return nullptr;
  return {static_cast<const double*>(start) + offset_ / sizeof(double),
          [=](const double* /*first*/) { munmap(start, length); }};
}

void StoredArray::read(Index first, Index count, double* numbers) const {
  std::string stored(count * type_.bytes, '\0');
  const ssize_t found =
      pread(descriptor_, stored.data(), stored.size(), offset_ + first * static_cast<Index>(type_.bytes));
  if (found != std::ssize(stored))
    throw InvalidInput(fmt::format(
        "{}: {}", path_, found < 0 ? std::strerror(errno) : "the file was cut short during the run"));
  type_.decode_all(stored, numbers);
}

}  // namespace tegula::detail
