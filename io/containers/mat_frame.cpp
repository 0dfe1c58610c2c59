#include "io/containers/mat_frame.hpp"

#include <zlib.h>

#include <utility>

#include "io/matrix/stored_array.hpp"

namespace tegula::detail {
namespace {

// Nothing if the next bytes are not one sound stream of zlib's.
std::optional<double> unpacked_size(InputFile& file, std::size_t bytes) {
  z_stream stream{};
  int status = inflateInit(&stream);
  const std::unique_ptr<z_stream, int (*)(z_stream*)> ends(&stream, inflateEnd);
  std::vector<Bytef> room(InputFile::piece_bytes / 16);
  while (status == Z_OK) {
    if (stream.avail_in == 0) {
      const std::string_view more = file.take(std::min(bytes, InputFile::piece_bytes));
      bytes -= more.size();
      stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(more.data()));
      stream.avail_in = more.size();
    }
    stream.next_out = room.data();
    stream.avail_out = room.size();
    status = inflate(&stream, Z_NO_FLUSH);
  }
  return status == Z_STREAM_END && file.take(bytes).size() == bytes ? std::optional<double>(stream.total_out)
                                                                    : std::nullopt;
}

}  // namespace

void check_mat_frame(const InputFile& named, const PlainFile& plain, const ReadOptions& options) {
  constexpr std::size_t header_bytes = 128;
  constexpr double compressed = 15;
  InputFile file(plain.path());
  const std::string_view header = file.take(header_bytes);
  const bool is_big_endian = header.ends_with(std::string_view("\1\0MI", 4));
  if (!is_big_endian && !header.ends_with(std::string_view("\0\1IM", 4))) return;
  const NumberType words{4, decode<std::uint32_t>, is_big_endian};
  const auto require = [&](bool holds) {
    if (!holds) named.fail("this MATLAB file is truncated or damaged");
  };
  double unpacked = 0;
  for (std::string tag; !(tag = file.take(2 * words.bytes)).empty();) {
    require(tag.size() == 2 * words.bytes);
    std::array<double, 2> type_and_size{};
    words.decode_all(tag, type_and_size.data());
    auto bytes = static_cast<std::size_t>(type_and_size[1]);
    if (type_and_size[0] == compressed) {
      const std::optional<double> size = unpacked_size(file, std::exchange(bytes, 0));
      require(size.has_value());
      named.require_within_limit(unpacked += size.value_or(0));
      require_memory(named, size.value_or(0), options);
    }
    for (std::size_t taken = 0; bytes > 0; bytes -= taken)
      require((taken = file.take(std::min(bytes, InputFile::piece_bytes)).size()) > 0);
  }
}

}  // namespace tegula::detail
