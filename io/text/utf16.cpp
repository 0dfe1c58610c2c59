#include "io/text/utf16.hpp"

#include <iconv.h>

#include <cstdint>

namespace tegula::detail {

InputFile from_utf16(InputFile& file) {
  iconv_t opened = iconv_open("UTF-8", "UTF-16");
  if (reinterpret_cast<std::intptr_t>(opened) == -1)
    file.fail("this is UTF-16, which this system cannot convert; save it as UTF-8");
  const auto next = [&file, converter = std::shared_ptr<void>(opened, iconv_close)](std::string& text) {
    std::string bytes(file.peek(InputFile::piece_bytes));
    text.resize(2 * bytes.size());
    char* from = bytes.data();
    char* to = text.data();
    std::size_t left = bytes.size();
    std::size_t room = text.size();
    iconv(converter.get(), &from, &left, &to, &room);
    if (left > 0 && left == bytes.size())
      file.fail("this starts as UTF-16 text, but is truncated or damaged");
    file.take(bytes.size() - left);
    text.resize(text.size() - room);
    return !bytes.empty();
  };
  return {file.path(), InputFile::in_portions(next)};
}

}  // namespace tegula::detail
