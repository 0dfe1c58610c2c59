#include "tests/support/files.hpp"

#include <zlib.h>

#include <cstdlib>
#include <fstream>
#include <sstream>

namespace tegula::test {

Scratch::Scratch() {
  std::string name = std::filesystem::temp_directory_path() / "tegula-test-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw std::runtime_error("cannot make a temporary folder");
  folder_ = name;
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view contents) const {
  std::ofstream(path(name), std::ios::binary) << contents;
  return path(name);
}

long Scratch::file_count() const { return std::distance(std::filesystem::directory_iterator(folder_), {}); }

std::string contents_of(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

std::string gzipped(std::string_view contents) {
  const Scratch scratch;
  gzFile file = gzopen(scratch.path("packed").c_str(), "wb1");
  gzfwrite(contents.data(), 1, contents.size(), file);
  gzclose(file);
  return contents_of(scratch.path("packed"));
}

std::filesystem::path test_data() {
  const char* folder = std::getenv("TEGULA_TEST_DATA");
  if (folder == nullptr) throw std::runtime_error("TEGULA_TEST_DATA is not set");
  return folder;
}

}  // namespace tegula::test
