#pragma once

#include "core/memory/host_array.hpp"
#include "tegula/sparse.hpp"
#include "tiles/ell/entry_keys.hpp"

namespace tegula::detail {

/// Checks all but the contents.
void check_pitched(const PitchedEll<const void>& arrays, Index value_size);

template <class T>
PitchedEll<const void> untyped(const PitchedEll<T>& arrays) {
  return {arrays.rows,   arrays.columns,        arrays.width,       arrays.pitch,
          arrays.values, arrays.column_indices, arrays.row_lengths, arrays.base};
}

/// A sparse matrix in the user's arrays, which tasks take in portions. It throws on this rank alone.
class EllInput {
 public:
  /// These check all but the entries' indices. Of arrays on a GPU they fetch only pointers or row lengths.
  EllInput(const SparsePattern& pattern, const void* values, Index value_size);
  EllInput(const PitchedEll<const void>& arrays, Index value_size);

  [[nodiscard]] Index rows() const { return whole_.rows; }
  [[nodiscard]] Index columns() const { return whole_.columns; }
  /// Whether other ranks have other entries.
  [[nodiscard]] bool is_part() const { return is_part_; }
  /// Those listed, and the same with any padding.
  [[nodiscard]] Index entries() const { return entries_; }
  [[nodiscard]] Index places() const { return pitched() ? rows() * width_ : entries_; }

  /// About this many, or more if they would be too long for a task.
  [[nodiscard]] std::vector<Portion> portions(Index count) const;

  // Each copies that array's portion, and closes any gaps that a pitch leaves.
  void copy_lines(Cpu& cpu, const Portion& portion, int* to, Location location) const;
  void copy_indices(Cpu& cpu, const Portion& portion, void* to, Location location) const {
    copy(cpu, indices_, portion, to, location);
  }
  void copy_values(Cpu& cpu, const Portion& portion, void* to, Location location) const {
    copy(cpu, values_, portion, to, location);
  }

  /// Once a task has met an index that is out of range: throws InvalidInput for the first.
  [[noreturn]] void refuse_indices() const;

 private:
  [[nodiscard]] bool pitched() const { return whole_.form == Listing::pitched; }
  [[nodiscard]] Portion portion_of_entries(Index first, Index count) const;
  void copy(Cpu& cpu, const RawBlock& array, const Portion& portion, void* to, Location location) const;

  Portion whole_;
  SparseFormat format_ = SparseFormat::coordinate;
  bool is_part_ = false;
  Index entries_ = 0;
  /// Of a pitched form. The width is that of its longest row.
  Index pitch_ = 0;
  Index width_ = 0;
  /// Single columns.
  RawBlock lines_;
  RawBlock indices_;
  RawBlock values_;
  /// The pointers or row lengths, in host memory.
  std::optional<HostArray<int>> fetched_;
};

}  // namespace tegula::detail
