#pragma once

#include <functional>

#include "io/formats/formats.hpp"
#include "io/text/cells.hpp"

namespace tegula::detail {

/// A line or a cell, for a message.
struct Sighting {
  Index line = 0;
  std::string text;
};

/// What a table's first lines show: where its rows start, and which of their cells are its numbers.
struct TableHead {
  char separator = ' ';
  /// Those of a row.
  Index cells = 0;
  /// The cells to take. Unless the user chose them, all others are empty or the row's name.
  std::vector<Index> columns;
  std::optional<Index> names;
  /// The last title or header, and whether it has a cell for each column.
  std::optional<Sighting> above;
  bool has_header = false;
  /// Whether that could also be a header that has no cell above a first column that counts.
  bool may_have_row_numbers = false;
  /// A line of one or two whole numbers.
  std::optional<Sighting> sizes;
  /// The rows that had to be read for all this.
  std::vector<Sighting> rows;
  /// Whether the rows start with a word, which could start as a comment does.
  bool has_labels = false;
  /// The comments and empty lines so far, below the header.
  std::vector<Sighting> skipped = {};
  /// Those of `columns`, if the header has all.
  std::vector<std::string> column_names = {};
};

bool is_comment(std::string_view line);

/// Without a comment at its end. `on_skipped` gets each line before it that is a comment or has no filled
/// cell.
std::optional<std::string_view> next_filled_line(InputFile& file,
                                                 const std::function<void(std::string_view)>& on_skipped);

TableHead read_head(InputFile& file, const ReadOptions& options);

}  // namespace tegula::detail
