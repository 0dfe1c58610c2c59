#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace tegula::test {

/// A folder that goes with this object.
class Scratch {
 public:
  Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;
  ~Scratch();

  [[nodiscard]] std::string path(std::string_view name) const { return folder_ / name; }
  /// Returns the file's path.
  // NOLINTNEXTLINE(modernize-use-nodiscard): writing is the point
  std::string write(std::string_view name, std::string_view contents) const;
  [[nodiscard]] long file_count() const;

 private:
  std::filesystem::path folder_;
};

std::string contents_of(const std::string& path);
std::string gzipped(std::string_view contents);
/// One of tests/io/files.
inline std::string sample_file(const std::string& name) { return TEGULA_TESTS "/io/files/" + name; }
/// The folder of public matrices that TEGULA_TEST_DATA names.
std::filesystem::path test_data();

}  // namespace tegula::test
