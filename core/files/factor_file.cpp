#include "core/files/factor_file.hpp"

#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <array>
#include <cstring>
#include <fstream>
#include <sstream>
#include <utility>

#include "core/base/anywhere.hpp"
#include "core/base/threads.hpp"
#include "tegula/error.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

constexpr std::uint32_t factor_format = 1;

/// Every version has the magic, the version and this checksum in these places.
struct Preamble {
  std::array<char, factor_file_magic.size()> magic{};
  std::uint32_t version = factor_format;
  std::uint32_t checksum_of_arrays = 0;
  Index index_place = 0;
  Index index_bytes = 0;
  std::uint32_t checksum_of_index = 0;
  std::array<char, 16> unused{};
  std::uint32_t checksum = 0;
};
static_assert(sizeof(Preamble) == 64);

std::uint32_t crc_of(std::string_view bytes, std::uint32_t so_far = 0) {
  return bytes.empty() ? so_far : crc32_z(so_far, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::uint32_t crc_of(const Preamble& preamble) {
  return crc_of({reinterpret_cast<const char*>(&preamble), offsetof(Preamble, checksum)});
}

}  // namespace

FactorFileWriter::FactorFileWriter(const std::string& path) : file_(path), end_(sizeof(Preamble)) {
  if (!file_.is_plain())
    throw InvalidInput(path +
                       ": a factor needs a plain file, and cannot be compressed or go to standard output");
}

void FactorFileWriter::add_fact(std::string_view name, std::string_view value) {
  index_ += fmt::format("{} {}\n", name, value);
}

Index FactorFileWriter::reserve(std::string_view name, Index bytes) {
  add_fact(name, fmt::format("{} {}", end_, bytes));
  return std::exchange(end_, end_ + bytes);
}

void FactorFileWriter::write(Index place, std::string_view bytes) {
  if (bytes.empty()) return;
  const std::uint32_t checksum = crc_of(bytes);
  file_.write_at(place, bytes);
  const std::lock_guard lock(mutex_);
  written_[place] = {std::ssize(bytes), checksum};
}

void FactorFileWriter::commit() {
  Preamble preamble{
      .index_place = end_, .index_bytes = std::ssize(index_), .checksum_of_index = crc_of(index_)};
  std::ranges::copy(factor_file_magic, preamble.magic.begin());
  Index reached = sizeof preamble;
  for (const auto& [place, stretch] : written_) {
    if (place == reached) reached += stretch.first;
    preamble.checksum_of_arrays = crc32_combine(preamble.checksum_of_arrays, stretch.second, stretch.first);
  }
  if (reached != end_) throw std::logic_error("a part of a factor was not written");
  preamble.checksum = crc_of(preamble);
  file_.write_at(end_, index_);
  file_.write_at(0, {reinterpret_cast<const char*>(&preamble), sizeof preamble});
  file_.commit();
}

bool FactorFile::is_at(const std::string& path) {
  std::error_code ignored;
  std::string start(factor_file_magic.size(), '\0');
  return std::filesystem::is_regular_file(path, ignored) &&
         std::ifstream(path).read(start.data(), std::ssize(start)) && start == factor_file_magic;
}

FactorFile::FactorFile(std::string path) : path_(std::move(path)) {
  constexpr Index longest_index = 1 << 16;
  if (access(path_.c_str(), R_OK) != 0) fail(std::strerror(errno));
  if (!is_at(path_)) fail("this is not a saved factor, or its start is lost or damaged");
  std::FILE* opened = std::fopen(path_.c_str(), "rbe");
  if (opened == nullptr) fail(std::strerror(errno));
  file_.reset(opened, std::fclose);
  Preamble preamble;
  read(0, &preamble, sizeof preamble);
  if (preamble.checksum != crc_of(preamble))
    fail("the saved factor is damaged: the checksum of its start is wrong");
  if (preamble.version > factor_format)
    fail(fmt::format(
        "the factor was saved by a newer Tegula, in format {}, and this one reads up to format {}",
        preamble.version, factor_format));
  require(preamble.version > 0 && preamble.index_place >= Index{sizeof preamble} &&
              preamble.index_bytes >= 0 && preamble.index_bytes <= longest_index,
          "start");
  const Index extra = lseek(fileno(opened), 0, SEEK_END) - preamble.index_bytes - preamble.index_place;
  if (extra < 0)
    fail(fmt::format("the saved factor is truncated: its last {} are missing",
                     format_bytes(-static_cast<double>(extra))));
  if (extra > 0) fail("the saved factor is damaged: something follows its end");
  std::string index(preamble.index_bytes, '\0');
  read(preamble.index_place, index.data(), preamble.index_bytes);
  if (crc_of(index) != preamble.checksum_of_index)
    fail("the saved factor is damaged: the checksum of its index is wrong");
  std::istringstream lines(index);
  for (std::string name; std::getline(lines, name, ' ');) std::getline(lines, index_[name]);
  index_place_ = preamble.index_place;
  checksum_of_arrays_ = preamble.checksum_of_arrays;
  checksum_ = preamble.checksum;
}

void FactorFile::verify(int threads) const {
  constexpr Index stretch_bytes = 1 << 24;
  constexpr Index in_cache = 1 << 18;
  const auto start_of = [&](Index k) {
    return std::min(Index{sizeof(Preamble)} + k * stretch_bytes, index_place_);
  };
  std::vector<std::uint32_t> checksums(divided_up(index_place_, stretch_bytes));
  in_parallel(threads, std::ssize(checksums), [&](Index k) {
    std::string bytes;
    for (Index place = start_of(k); place < start_of(k + 1); place += in_cache) {
      bytes.resize(std::min(in_cache, start_of(k + 1) - place));
      read(place, bytes.data(), std::ssize(bytes));
      checksums[k] = crc_of(bytes, checksums[k]);
    }
  });
  std::uint32_t all = 0;
  for (Index k = 0; k < std::ssize(checksums); ++k)
    all = crc32_combine(all, checksums[k], start_of(k + 1) - start_of(k));
  if (all != checksum_of_arrays_) fail("the saved factor is damaged: the checksum of its arrays is wrong");
}

const std::string& FactorFile::fact(std::string_view name) const {
  require(has(name), name);
  return index_.find(name)->second;
}

FactorFile::Stretch FactorFile::stretch(std::string_view name) const {
  const std::string_view text = fact(name);
  const std::size_t space = text.find(' ');
  const Stretch found{parse_index(text.substr(0, space)).value_or(-1),
                      parse_index(text.substr(space + 1)).value_or(-1)};
  require(
      found.place >= Index{sizeof(Preamble)} && found.bytes >= 0 && found.bytes <= index_place_ - found.place,
      name);
  return found;
}

void FactorFile::read(Index place, void* to, Index bytes) const {
  for (Index done = 0; done < bytes;) {
    const ssize_t count =
        pread(fileno(file_.get()), static_cast<char*>(to) + done, bytes - done, place + done);
    if (count == 0) fail("the saved factor is truncated");
    if (count < 0 && errno != EINTR) fail(std::strerror(errno));
    done += std::max<ssize_t>(count, 0);
  }
}

void FactorFile::require(bool holds, std::string_view part) const {
  if (!holds) fail(fmt::format("the saved factor is damaged: its {} is missing or makes no sense", part));
}

void FactorFile::fail(std::string_view cause) const {
  throw InvalidInput(fmt::format("{}: {}", path_, cause));
}

}  // namespace tegula::detail
