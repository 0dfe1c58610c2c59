#include "solvers/expert/inverse_entries.hpp"

#include "core/base/patterns.hpp"
#include "core/runtime/context.hpp"
#include "solvers/checked/host_vectors.hpp"

namespace tegula::detail {

template <class T>
InverseEntries<T>::InverseEntries(std::shared_ptr<Context> context, Index n, const SparsePattern* places,
                                  Taker take)
    : context_(std::move(context)), n_(n), places_(places), take_(std::move(take)) {
  std::vector<char> is_wanted;
  together([&] {
    is_wanted.resize(n, places == nullptr ? 1 : 0);
    if (places == nullptr) return;
    if (places->rows != n || places->columns != n)
      throw InvalidInput(fmt::format("the pattern is {0} x {1}, but the matrix is {2} x {2}", places->rows,
                                     places->columns, n));
    check_pattern(*places);
    for_each_entry(*places, [&](Index /*k*/, Index /*i*/, Index j) { is_wanted[j] = 1; });
  });
  if (context_) context_->communicator().merge(is_wanted);
  for (Index j = 0; j < n; ++j) {
    if (is_wanted[j] != 0) wanted_.push_back(j);
  }
}

template <class T>
void InverseEntries<T>::together(const std::function<void()>& work) const {
  context_ ? context_->communicator().together(work) : work();
}

template <class T>
std::vector<T> InverseEntries<T>::units(std::span<const Index> columns) const {
  std::vector<T> entries;
  together([&] { entries.resize(n_ * columns.size()); });
  for (std::size_t k = 0; k < columns.size(); ++k) entries[columns[k] + k * n_] = 1;
  return entries;
}

template <class T>
std::vector<Index> InverseEntries<T>::sampled_columns(Index count, const std::vector<double>& risks) const {
  std::vector<Index> sampled(count);
  for (Index k = 0; k < count; ++k)
    sampled[k] = *std::ranges::max_element(wanted_.begin() + k * wanted_columns() / count,
                                           wanted_.begin() + (k + 1) * wanted_columns() / count, {},
                                           [&](Index j) { return risks[j]; });
  return sampled;
}

template <class T>
double InverseEntries<T>::difference_from(const std::vector<Index>& sampled,
                                          const std::vector<T>& columns) const {
  const std::vector<double> sizes = column_norms(Join::maximum, columns, n_);
  double largest = 0;
  for_each_entry(*places_, [&](Index k, Index i, Index j) {
    if (const Index own = std::ranges::find(sampled, j) - sampled.begin(); own < std::ssize(sampled))
      largest = std::max(largest, std::abs(values_[k] - columns[i + own * n_]) / sizes[own]);
  });
  context_->communicator().maximum({&largest, 1});
  return largest;
}

template <class T>
double InverseEntries<T>::difference_from_all(const std::vector<T>& others,
                                              const std::vector<T>& columns) const {
  std::array<double, 2> largest{0, std::ranges::max(column_norms(Join::maximum, columns, n_))};
  for (std::size_t k = 0; k < values_.size(); ++k) {
    const double difference = is_finite_number(others[k]) ? std::abs(values_[k] - others[k]) : HUGE_VAL;
    largest = {std::max(largest[0], difference), std::max<double>(largest[1], std::abs(values_[k]))};
  }
  context_->communicator().maximum(largest);
  return largest[0] / largest[1];
}

template <class T>
void InverseEntries<T>::take(const SelectedInverse<T>& inverse, Orientation seen, Index columns_at_once) {
  if (visit_) return visit_(input(Internals::tiles(inverse)).seen(seen));
  if (places_ != nullptr) {
    values_ = inverse.entries(*places_);
    for (T& value : values_) value = seen(value);
    return;
  }
  for (Index first = 0; first < n_; first += columns_at_once) {
    const Index count = std::min(columns_at_once, n_ - first);
    const Index rest = n_ - first - count;
    // Only one triangle is stored, and the other's entries are the adjoints of these rows'.
    std::vector<T> columns;
    std::vector<T> rows;
    together([&] {
      columns.resize(n_ * count);
      rows.resize(count * n_);
    });
    const bool is_lower = Internals::tiles(inverse).structure() == Structure::hermitian_lower;
    if (is_lower) {
      inverse.copy_to_blocks({{first, first, &columns[first], n_ - first, count, n_},
                              {first, 0, rows.data(), count, first, count}});
    } else {
      inverse.copy_to_blocks(
          {{0, first, columns.data(), first + count, count, n_},
           {first, first + count, rows.data() + (first + count) * count, count, rest, count}});
    }
    for (Index j = 0; j < count; ++j) {
      for (Index i = is_lower ? 0 : first + j + 1; i < (is_lower ? first + j : n_); ++i) {
        const bool is_in_square = i >= first && i < first + count;
        columns[i + j * n_] =
            conjugate(is_in_square ? columns[first + j + (i - first) * n_] : rows[j + i * count]);
      }
    }
    if (seen.conjugated) std::ranges::transform(columns, columns.begin(), conjugate<T>);
    take_columns(std::span(wanted_).subspan(first, count), columns);
  }
}

template <class T>
void InverseEntries<T>::solve_for(const Solve& solve, double factor_entries) {
  together([&] {
    if (places_ == nullptr || !sorted_.empty()) return;
    for_each_entry(*places_, [&](Index k, Index i, Index j) { sorted_.push_back({j, i, k}); });
    std::ranges::sort(sorted_);
    values_.resize(sorted_.size());
  });
  // Every rank holds them several times, which is to stay small beside its share of the factor.
  const double most = context_ ? std::min(context_->common().host_bytes / 128,
                                          factor_entries / 8 / context_->communicator().size())
                               : 0;
  const Index at_once =
      std::max<Index>(1, static_cast<Index>(std::clamp(most, 0x1p16, 0x1p24)) / std::max<Index>(n_, 1));
  for (Index first = 0; first < wanted_columns(); first += at_once) {
    const auto columns = std::span(wanted_).subspan(first, std::min(at_once, wanted_columns() - first));
    take_columns(columns, solve(units(columns)));
  }
}

template <class T>
void InverseEntries<T>::take_columns(std::span<const Index> columns, const std::vector<T>& entries) {
  if (places_ == nullptr)
    return together([&] { take_({0, columns[0], entries.data(), n_, std::ssize(columns), n_}); });
  auto place = std::ranges::lower_bound(sorted_, std::array<Index, 3>{columns[0], 0, 0});
  for (std::size_t k = 0; k < columns.size(); ++k) {
    for (; place != sorted_.end() && (*place)[0] == columns[k]; ++place)
      values_[(*place)[2]] = entries[(*place)[1] + k * n_];
  }
}

#define TEGULA_INSTANTIATE(T) template class InverseEntries<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
