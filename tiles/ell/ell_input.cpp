#include "tiles/ell/ell_input.hpp"

#include <fmt/format.h>

#include "core/base/internals.hpp"
#include "core/base/patterns.hpp"
#include "tegula/error.hpp"
#include "tiles/ell/ell_block.hpp"

namespace tegula::detail {
namespace {

// Several tasks sort this many at once in the memory that StarPU leaves on a GPU.
constexpr Index most_in_a_portion = Index{1} << 22U;

RawBlock users_column(const void* data, Index count, Index element_size) {
  if (count > 0 && data == nullptr) throw InvalidInput("the array is a null pointer");
  return {static_cast<std::byte*>(const_cast<void*>(data)),
          count,
          1,
          count,
          element_size,
          count > 0 ? locate(data) : Location{}};
}

RawBlock users_column(const Indices& indices) {
  const auto [narrow, wide] = Internals::arrays(indices);
  return narrow != nullptr ? users_column(narrow, indices.size(), sizeof *narrow)
                           : users_column(wide, indices.size(), sizeof *wide);
}

bool is_wide(const RawBlock& indices) { return indices.element_size == sizeof(Index); }

// Those of this array, whose words are here.
Indices indices_at(const int* words, const RawBlock& array) {
  return is_wide(array) ? Indices(reinterpret_cast<const Index*>(words), array.rows)
                        : Indices(words, array.rows);
}

HostArray<int> words_on_host(const RawBlock& array) {
  Cpu cpu;
  return {cpu, reinterpret_cast<const int*>(array.data), array.column_bytes() / Index{sizeof(int)},
          array.location};
}

}  // namespace

void check_pitched(const PitchedEll<const void>& arrays, Index value_size) {
  const auto& [rows, columns, width, pitch, values, column_indices, row_lengths, base] = arrays;
  if (base != 0 && base != 1) throw InvalidInput(fmt::format("indices count from 0 or 1, not from {}", base));
  if (std::min({rows, columns, width}) < 0) throw InvalidInput("ELL arrays cannot have a negative size");
  if (pitch < rows) throw InvalidInput(fmt::format("the pitch is {}, but there are {} rows", pitch, rows));
  if (width > 0 && pitch > std::numeric_limits<Index>::max() / value_size / width)
    throw InvalidInput(fmt::format("no array has a pitch of {} and a width of {}", pitch, width));
  if (rows > 0 && (row_lengths == nullptr || (width > 0 && (values == nullptr || column_indices == nullptr))))
    throw InvalidInput("the array is a null pointer");
}

EllInput::EllInput(const SparsePattern& pattern, const void* values, Index value_size)
    : format_(pattern.format), is_part_(pattern.dealt) {
  const bool by_columns = format_ == SparseFormat::compressed_columns;
  SparsePattern outline = pattern;
  Indices& lines = by_columns ? outline.column_indices : outline.row_indices;
  lines_ = users_column(lines);
  indices_ = users_column(by_columns ? pattern.row_indices : pattern.column_indices);
  if (format_ != SparseFormat::coordinate)
    lines = indices_at(fetched_.emplace(words_on_host(lines_)).data(), lines_);
  entries_ = check_outline(outline);
  values_ = users_column(values, entries_, value_size);
  const Listing form = !fetched_    ? Listing::coordinate
                       : by_columns ? Listing::compressed_columns
                                    : Listing::compressed_rows;
  whole_ = {form, pattern.rows, pattern.columns, pattern.base, is_wide(lines_), is_wide(indices_)};
}

EllInput::EllInput(const PitchedEll<const void>& arrays, Index value_size)
    : whole_{Listing::pitched, arrays.rows, arrays.columns, arrays.base}, pitch_(arrays.pitch) {
  check_pitched(arrays, value_size);
  lines_ = users_column(arrays.row_lengths, arrays.rows, sizeof(int));
  const HostArray<int>& lengths = fetched_.emplace(words_on_host(lines_));
  const Index widest = std::min(arrays.width, most_entries_in_a_block);
  for (Index i = 0; i < arrays.rows; ++i) {
    if (lengths[i] < 0 || lengths[i] > widest)
      throw InvalidInput(
          fmt::format("the length of row {} is {}, but must be from 0 to {}", i + 1, lengths[i], widest));
    entries_ += lengths[i];
    width_ = std::max<Index>(width_, lengths[i]);
  }
  const Index length = width_ > 0 ? (width_ - 1) * pitch_ + arrays.rows : 0;
  indices_ = users_column(arrays.column_indices, length, sizeof(int));
  values_ = users_column(arrays.values, length, value_size);
}

std::vector<Portion> EllInput::portions(Index count) const {
  std::vector<Portion> all;
  if (entries_ == 0) return all;
  const Index size = std::min(divided_up(places(), count), most_in_a_portion);
  if (!pitched()) {
    for (Index first = 0; first < entries_; first += size)
      all.push_back(portion_of_entries(first, std::min(size, entries_ - first)));
    return all;
  }
  for (Index top = 0; top < rows(); top += all.back().lines) {
    Portion& portion = all.emplace_back(whole_);
    portion.first_value = portion.first_line = top;
    portion.lines = std::min(divided_up(size, width_), rows() - top);
    portion.values = static_cast<int>(portion.lines * width_);
  }
  return all;
}

Portion EllInput::portion_of_entries(Index first, Index count) const {
  Portion portion = whole_;
  portion.first_value = portion.first_line = first;
  portion.lines = count;
  portion.values = static_cast<int>(count);
  if (!fetched_) return portion;
  const Indices pointers = indices_at(fetched_->data(), lines_);
  const auto line_with = [&](Index entry) {
    return first_reaching(Index{0}, pointers.size() - 1,
                          [&](Index line) { return pointers[line + 1] - whole_.base <= entry; });
  };
  portion.first_line = line_with(first);
  portion.lines = line_with(first + count - 1) - portion.first_line + 2;
  return portion;
}

void EllInput::copy_lines(Cpu& cpu, const Portion& portion, int* to, Location location) const {
  copy_array(cpu, reinterpret_cast<const int*>(lines_.at(portion.first_line, 0)), lines_.location, to,
             location, portion.words_of_lines());
}

void EllInput::copy(Cpu& cpu, const RawBlock& array, const Portion& portion, void* to,
                    Location location) const {
  const Index height = pitched() ? portion.lines : portion.values;
  const Index width = portion.values / height;
  const Index size = array.element_size;
  // CUDA's pitches have 32 bits.
  const Index step = pitch_ * size <= std::numeric_limits<int>::max() ? width : 1;
  const RawBlock target{static_cast<std::byte*>(to), height, width, height, size, location};
  for (Index j = 0; j < width; j += step)
    cpu.copy({array.at(portion.first_value + j * pitch_, 0), height, step, step > 1 ? pitch_ : height, size,
              array.location},
             target.part(0, j, height, step));
}

void EllInput::refuse_indices() const {
  const HostArray<int> line_words = words_on_host(lines_);
  const HostArray<int> index_words = words_on_host(indices_);
  const Indices lines = indices_at(line_words.data(), lines_);
  const Indices indices = indices_at(index_words.data(), indices_);
  const int base = whole_.base;
  const bool by_columns = format_ == SparseFormat::compressed_columns;
  if (!pitched())
    check_pattern(
        {format_, rows(), columns(), by_columns ? indices : lines, by_columns ? lines : indices, base});
  for (Index i = 0; pitched() && i < rows(); ++i) {
    for (Index k = 0; k < lines[i]; ++k) {
      if (const Index j = indices[i + k * pitch_]; j < base || j - base >= columns())
        throw InvalidInput(
            fmt::format("the column index of entry {} in row {} is {}, but must be from {} to {}", k + 1,
                        i + 1, j, base, columns() - 1 + base));
    }
  }
  throw InvalidInput("an index is out of range in another rank's arrays, or they changed during the call");
}

}  // namespace tegula::detail
