#pragma once

#include "core/files/input_file.hpp"

namespace tegula::detail {

/// By its byte-order mark, as Excel's "Unicode text" and PowerShell's output have it.
inline bool starts_as_utf16(std::string_view start) {
  return start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF");
}

/// The rest of such a file in UTF-8. It refers to the file.
InputFile from_utf16(InputFile& file);

}  // namespace tegula::detail
