#include "drivers/cli/solving/inverse_entries.hpp"

#include "core/runtime/context.hpp"
#include "drivers/cli/solving/distributed_matrix.hpp"
#include "io/matrix/value_list.hpp"

namespace tegula::detail {

template <class T>
InverseEntries<T>::InverseEntries(const Context& context, const FileMatrix& file, Entries wanted)
    : ranks_(context.communicator()), n_(file.rows), wanted_(wanted) {
  ranks_.together([&] {
    std::vector<Entry> places;
    for (Index i = 0; wanted == Entries::diagonal && i < n_; ++i) places.push_back({i, i, {}});
    if (wanted == Entries::pattern)
      file.for_each_entry([&](Index i, Index j, Complex /*value*/) { places.push_back({i, j, {}}); });
    sort_and_merge(places);
    for (const Entry& place : places) {
      rows_.push_back(place.row);
      columns_.push_back(place.column);
    }
    values_.resize(places.size());
    if (wanted == Entries::all)
      all_ = std::make_shared<DistributedArray>(Share{ranks_.rank(), ranks_.size()},
                                                context.resources().scratch);
  });
}

template <class T>
void InverseEntries<T>::take(const SelectedInverse<T>& inverse, Index columns_at_once) {
  if (!all_) {
    values_ =
        inverse.entries({SparseFormat::coordinate, n_, n_, rows_, columns_, 0, wanted_ == Entries::pattern});
    return;
  }
  for (Index first = 0; first < n_; first += columns_at_once) {
    const Index count = std::min(columns_at_once, n_ - first);
    // What stands above the diagonal is the adjoint of these rows.
    std::vector<T> columns;
    std::vector<T> rows;
    ranks_.together([&] {
      columns.resize(n_ * count);
      rows.resize(count * first);
    });
    inverse.copy_to_blocks({{first, first, &columns[first], n_ - first, count, n_},
                            {first, 0, rows.data(), count, first, count}});
    for (Index i = 0; i < first + count; ++i) {
      for (Index j = std::max<Index>(0, i - first + 1); j < count; ++j)
        columns[i + j * n_] =
            conjugate(i < first ? rows[j + i * count] : columns[first + j + (i - first) * n_]);
    }
    take(first, columns);
  }
}

template <class T>
void InverseEntries<T>::take(Index first, const std::vector<T>& columns) {
  if (all_) {
    return ranks_.together([&] {
      all_->append({reinterpret_cast<const double*>(columns.data()), columns.size() * parts_in<T>},
                   is_complex<T>);
    });
  }
  const auto place_of = [&](Index column) {
    return std::ranges::lower_bound(columns_, column) - columns_.begin();
  };
  for (Index k = place_of(first), end = place_of(first + std::ssize(columns) / n_); k < end; ++k)
    values_[k] = columns[rows_[k] + (columns_[k] - first) * n_];
}

template <class T>
FileMatrix InverseEntries<T>::as_file(bool hermitian) {
  if (wanted_ == Entries::diagonal) {
    if (!hermitian) return file_of(values_, n_, 1);
    FileMatrix file{.rows = n_, .columns = 1};
    for (const T entry : values_) file.values.push_back(std::real(entry));
    return file;
  }
  FileMatrix file{.rows = n_, .columns = n_, .complex = is_complex<T>, .sparse = !all_};
  ranks_.together([&] {
    for (std::size_t k = 0; k < values_.size(); ++k)
      file.entries.push_back({rows_[k], columns_[k], values_[k]});
  });
  if (all_) keep_in(file, std::move(all_));
  join_shares(file, ranks_);
  return file;
}

template class InverseEntries<double>;
template class InverseEntries<Complex>;

}  // namespace tegula::detail
