#pragma once

// Tables of plain numbers that can be read in two ways. Each check throws unless the user has said which.

#include "io/text/table_head.hpp"

namespace tegula::detail {

/// The first signs of how a table's numbers are written.
struct DecimalMarks {
  /// While all lines end in a number whose comma is their only one: the first, and the first with a zero
  /// after the comma.
  bool all_have_lone_comma = true;
  std::optional<Sighting> lone_comma;
  std::optional<Sighting> leading_zero;
  std::optional<Sighting> comma;
  std::optional<Sighting> point;
  /// Whether a comma was seen that cannot group thousands.
  bool has_decimal_comma = false;
  /// Such a one in any column, taken or not, and whether all points that are taken could group thousands.
  std::optional<Sighting> comma_beside;
  bool points_could_group = true;

  void note_line(std::string_view text, Index line);
  void note_cell(const Cell& cell, char separator, Index line);
  void note_other_cells(std::span<const Cell> cells, Index line);
  /// `later` counts its lines after so many.
  void add(DecimalMarks later, Index lines_before);
  void check(const InputFile& file, const TableHead& head, Index rows, const ReadOptions& options) const;
};

/// What is kept of a table's rows as they pass, since a large one does not stay in memory.
class TableOutline {
 public:
  void add(std::span<const Complex> row);
  /// For labels that are numbers, and for triplets.
  void check(const InputFile& file, const TableHead& head, const FileMatrix& table,
             const ReadOptions& options) const;
  /// Whether the first row is 0, 1, … as pandas names columns, above numbers that are not all whole.
  [[nodiscard]] bool starts_with_labels(const TableHead& head, const ReadOptions& options) const;
  /// Whether the first of several columns counts up.
  [[nodiscard]] bool starts_with_count() const;

 private:
  [[nodiscard]] bool counts_up(std::size_t j) const;
  void check_triplets(const InputFile& file, const FileMatrix& table, const ReadOptions& options) const;
  void check_first_row(const InputFile& file, const TableHead& head, const ReadOptions& options) const;
  void check_points(const InputFile& file, const TableHead& head, const ReadOptions& options) const;

  Index rows_ = 0;
  std::vector<Complex> first_row_;
  std::vector<Complex> last_row_;
  /// Of the first few columns, from their second entries on.
  std::vector<bool> counts_up_;
  std::vector<Complex> second_row_;
  bool has_fraction_ = false;
  bool starts_with_indices_ = true;
  bool has_zero_index_ = false;
};

}  // namespace tegula::detail
