#include "solvers/hierarchical/checked_product.hpp"

#include "solvers/checked/host_vectors.hpp"
#include "solvers/hierarchical/exact_rows.hpp"
#include "solvers/iterative/vectors.hpp"

namespace tegula::detail {
namespace {

constexpr Index most_worst_places = 256;

template <class T>
Tiles<T> product_by(const H2Product<T>& a, const Tiles<T>& x) {
  Tiles<T> y = x.alike();
  a.bound_to(x)(x, y);
  return y;
}

template <class T>
void clear_rows(std::vector<T>& columns, Index n, Index count) {
  for (auto column = columns.begin(); column != columns.end(); column += n) std::fill_n(column, count, T{});
}

}  // namespace

template <class T>
std::vector<double> vector_norms(Join join, const Tiles<T>& x) {
  const Tiles<T> norms = scalars_for(x);
  measure<T>(join, nullptr, x, norms);
  return values_of(norms);
}

template <class T>
std::vector<double> sampled_lengths(const Clustered<T>& a, std::span<const Site> points, const Tiles<T>& x) {
  std::vector<Site> rows;
  for (const Index place : sampled_places(std::ssize(points), 0)) rows.push_back(points[place]);
  std::vector<double> lengths = column_norms(Join::hypotenuse, exact_rows(a, rows, x), std::ssize(rows));
  for (double& length : lengths)
    length *= std::sqrt(static_cast<double>(points.size()) / static_cast<double>(rows.size()));
  return lengths;
}

template <class T>
CheckedProduct<T>::CheckedProduct(std::shared_ptr<const Clustered<T>> a, Fidelity fidelity)
    : a_(std::move(a)), fidelity_(std::move(fidelity)) {}

template <class T>
std::pair<CheckedProduct<T>, std::vector<T>> CheckedProduct<T>::within(std::shared_ptr<const Clustered<T>> a,
                                                                       const Tiles<T>& x,
                                                                       std::vector<double> allowed,
                                                                       Index first_row) {
  const double gain = 1 / worst_ratio(vector_norms(Join::hypotenuse, x), allowed);
  CheckedProduct product(a, Fidelity::for_error(gain, a->order(), a->outliers()));
  for (int tries = 1;; ++tries) {
    std::vector<T> y = whole_of(product.times(x));
    clear_rows(y, a->order(), first_row);
    // The samples miss a row where two points nearly coincide, whose rounding no compression would help.
    for (std::size_t j = 0; const double length : column_norms(Join::hypotenuse, y, a->order())) {
      allowed[j] = std::max(allowed[j], 16 * std::numeric_limits<double>::epsilon() * length);
      ++j;
    }
    const Residual<T> error = product.residual(x, y, first_row);
    const double excess = worst_ratio(error.lengths, allowed);
    if (excess <= 1) return {std::move(product), std::move(y)};
    if (tries == Fidelity::most_tries || !std::isfinite(excess))
      throw NumericalFailure(
          fmt::format("the compressed product errs by {:.2g} times what the tolerance allows", excess));
    product = {a, product.fidelity().tightened(excess, error.worst)};
  }
}

template <class T>
const std::shared_ptr<const H2Product<T>>& CheckedProduct<T>::compressed() {
  if (!compressed_) compressed_ = std::make_shared<const H2Product<T>>(a_, fidelity_);
  return compressed_;
}

template <class T>
Tiles<T> CheckedProduct<T>::times(const Tiles<T>& x) {
  return product_by(*compressed(), x);
}

template <class T>
Tiles<T> CheckedProduct<T>::reference_times(const Tiles<T>& x) {
  if (a_->has_cheap_rows()) return a_->in_order(whole_reference_times(x));
  if (!closer_) closer_ = std::make_unique<const H2Product<T>>(a_, fidelity_.of_reference());
  return product_by(*closer_, x);
}

template <class T>
std::vector<T> CheckedProduct<T>::whole_reference_times(const Tiles<T>& x) {
  if (!a_->has_cheap_rows()) return whole_of(reference_times(x));
  std::vector<Site> rows(a_->order());
  for (const Site& site : a_->tree()->sites()) rows[site.row] = site;
  return exact_rows(*a_, rows, x);
}

template <class T>
std::vector<Index> CheckedProduct<T>::worst_places(const std::vector<T>& columns) const {
  const Index n = a_->order();
  const std::vector<double> lengths = column_norms(Join::maximum, columns, n);
  std::vector<double> shares(n);
  for (Index j = 0; j < std::ssize(lengths); ++j) {
    for (Index i = 0; i < n; ++i) shares[i] = std::max(shares[i], std::abs(columns[i + j * n]) / lengths[j]);
  }
  std::vector<std::pair<double, Index>> by_place(n);
  for (Index place = 0; place < n; ++place) by_place[place] = {shares[a_->tree()->sites()[place].row], place};
  std::vector<Index> places(std::min(n, most_worst_places));
  std::ranges::partial_sort(by_place, by_place.begin() + std::ssize(places), std::greater{});
  for (std::size_t k = 0; k < places.size(); ++k) places[k] = by_place[k].second;
  return places;
}

template <class T>
Residual<T> CheckedProduct<T>::residual(const Tiles<T>& x, const std::vector<T>& b, Index first_row) {
  const Index n = a_->order();
  Residual<T> r{whole_reference_times(x), {}, {}, n};
  std::ranges::transform(b, r.entries, r.entries.begin(), std::minus{});
  clear_rows(r.entries, n, first_row);
  r.lengths = column_norms(Join::hypotenuse, r.entries, n);
  r.worst = worst_places(r.entries);
  if (a_->has_cheap_rows()) return r;

  // The sampled rows stand for all. Any compression errs most at the others, which stand for themselves.
  std::vector<Index> places = sampled_places(n, ++checks_);
  const Index sampled = std::ssize(places);
  for (const auto* more : {&a_->outliers(), &std::as_const(r.worst)})
    places.insert(places.end(), more->begin(), more->end());
  const std::vector<Site> rows = sites_of(*a_->tree(), places);
  r.exact_rows = std::ssize(rows);
  std::vector<T> missed = exact_rows(*a_, rows, x);
  const double weight = std::sqrt(static_cast<double>(n) / static_cast<double>(sampled));
  for (Index k = 0; k < std::ssize(missed); ++k) {
    const Index entry = rows[k % r.exact_rows].row + k / r.exact_rows * n;
    const T exact = entry % n < first_row ? T{} : b[entry] - missed[k];
    missed[k] = (exact - std::exchange(r.entries[entry], exact)) * (k % r.exact_rows < sampled ? weight : 1);
  }
  std::ranges::transform(r.lengths, column_norms(Join::hypotenuse, missed, r.exact_rows), r.lengths.begin(),
                         std::plus{});
  r.worst = worst_places(r.entries);
  return r;
}

#define TEGULA_INSTANTIATE(T)                                       \
  template class CheckedProduct<T>;                                 \
  template std::vector<double> vector_norms(Join, const Tiles<T>&); \
  template std::vector<double> sampled_lengths(const Clustered<T>&, std::span<const Site>, const Tiles<T>&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
