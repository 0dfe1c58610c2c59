#include "tegula/drivers/inverse_entries.hpp"

#include "tegula/core/cpu.hpp"

namespace tegula::detail {

template <class T>
InverseEntries<T>::InverseEntries(const GivenMatrix<T>& a, const FileMatrix& file, Entries wanted)
    : n_(a.order()), wanted_(wanted) {
  std::vector<Entry> places;
  for (Index i = 0; wanted == Entries::diagonal && i < n_; ++i) places.push_back({i, i, {}});
  if (wanted == Entries::pattern)
    file.for_each_entry([&](Index i, Index j, Complex /*value*/) { places.push_back({i, j, {}}); });
  sort_and_merge(places);
  for (const Entry& place : places) {
    rows_.push_back(place.row);
    columns_.push_back(place.column);
  }
  values_ = wanted == Entries::all ? a.vectors(n_) : std::vector<T>(places.size());
}

template <class T>
void InverseEntries<T>::take(const SelectedInverse<T>& inverse) {
  if (wanted_ != Entries::all) {
    values_ = inverse.entries({SparseFormat::coordinate, n_, n_, rows_, columns_});
  } else if (n_ > 0) {
    inverse.copy_to_blocks({{0, 0, values_.data(), n_, n_, n_}});
    const RawBlock square{column_of(values_).data, n_, n_, n_, sizeof(T), {}};
    Cpu().copy(square, square, {.highest = -1}, as_adjoint<T>);
  }
}

template <class T>
void InverseEntries<T>::take(Index first, const std::vector<T>& columns) {
  if (wanted_ == Entries::all) std::ranges::copy(columns, values_.begin() + first * n_);
  const auto place_of = [&](Index column) {
    return std::ranges::lower_bound(columns_, column) - columns_.begin();
  };
  for (Index k = place_of(first), end = place_of(first + std::ssize(columns) / n_); k < end; ++k)
    values_[k] = columns[rows_[k] + (columns_[k] - first) * n_];
}

template <class T>
FileMatrix InverseEntries<T>::as_file(bool hermitian) const {
  if (wanted_ == Entries::pattern) {
    FileMatrix file{.rows = n_, .columns = n_, .complex = is_complex<T>, .sparse = true};
    for (std::size_t k = 0; k < values_.size(); ++k)
      file.entries.push_back({rows_[k], columns_[k], values_[k]});
    return file;
  }
  if (wanted_ == Entries::all || !hermitian) return file_of(values_, n_, wanted_ == Entries::all ? n_ : 1);
  FileMatrix file{.rows = n_, .columns = 1};
  for (const T entry : values_) file.values.push_back(std::real(entry));
  return file;
}

template class InverseEntries<double>;
template class InverseEntries<Complex>;

}  // namespace tegula::detail
