#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/files/input_file.hpp"

namespace tegula::detail {

/// A Fortran format of one kind of number, such as (16I5) or (1P,3D22.16).
class FortranFormat {
 public:
  static std::optional<FortranFormat> parse(std::string_view text);

  /// The fields of a line, without blanks. They may abut, or stand apart in other widths than the format's.
  [[nodiscard]] std::vector<std::string> fields(std::string_view line) const;
  /// Throws, at the file's current line, unless the field is a finite number that can be read in only one
  /// way.
  [[nodiscard]] double value(const InputFile& file, std::string_view field) const;

 private:
  bool integer_ = false;
  std::size_t width_ = 0;
  Index decimals_ = 0;
  Index scale_ = 0;
};

}  // namespace tegula::detail
