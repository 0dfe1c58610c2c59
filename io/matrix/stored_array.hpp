#pragma once

#include <cstring>
#include <memory>
#include <string>

#include "tegula/types.hpp"

namespace tegula::detail {

template <class Stored>
double decode(const char* bytes) {
  Stored value{};
  std::memcpy(&value, bytes, sizeof value);
  return static_cast<double>(value);
}

/// How a binary file holds a real number, or one part of a complex one.
struct NumberType {
  std::size_t bytes = 0;
  double (*decode)(const char*) = nullptr;
  bool big_endian = false;

  /// It may change the bytes.
  void decode_all(std::string& stored, double* numbers) const;
};

/// Numbers that stay in their file, from which many threads may read any at once.
class StoredArray {
 public:
  StoredArray(std::string path, Index offset, NumberType type);
  StoredArray(const StoredArray&) = delete;
  StoredArray& operator=(const StoredArray&) = delete;
  ~StoredArray();

  void read(Index first, Index count, double* numbers) const;
  /// So many bytes of doubles as an array, or null if they are not aligned or the system refuses.
  [[nodiscard]] std::shared_ptr<const double> mapped(Index bytes) const;

 private:
  std::string path_;
  int descriptor_;
  Index offset_;
  NumberType type_;
};

}  // namespace tegula::detail
