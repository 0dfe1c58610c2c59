#include "solvers/hierarchical/exact_rows.hpp"

#include <random>

#include "codelets/blas/blas.hpp"
#include "codelets/hierarchical/h2.hpp"
#include "core/runtime/context.hpp"
#include "solvers/checked/backward_error.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/ulv.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula::detail {
namespace {

constexpr Index sampled_rows = 1000;

std::vector<Index> sampled_places(Index n, Index count, unsigned seed) {
  std::mt19937_64 same_on_all_ranks(seed);
  std::vector<Index> places;
  places.reserve(count);
  for (Index k = 0; k < count; ++k) {
    const Index first = k * n / count;
    places.push_back(first + static_cast<Index>(same_on_all_ranks() % ((k + 1) * n / count - first)));
  }
  return places;
}

std::vector<Site> sites_of(const ClusterTree& tree, const std::vector<Index>& places) {
  std::vector<Site> sites(places.size());
  std::ranges::transform(places, sites.begin(), [&](Index place) { return tree.sites()[place]; });
  return sites;
}

// Each run of columns gives a term, so x stays where it is.
template <class T>
std::vector<T> rows_by(const KernelFunction<T>& kernel, const Clustered<T>& a, std::span<const Site> rows,
                       const Tiles<T>& x) {
  // This bounds the terms' memory.
  const Index at_once =
      std::clamp<Index>((Index{1} << 22U) / x.rows().count(), sampled_rows, Index{1} << 17U);
  const std::shared_ptr<Context>& context = a.context();
  const Communicator& ranks = context->communicator();
  const Runs each_alone{a.leaves().count, a.leaves().count, ranks.size()};
  const auto load = [tree = a.tree(), starts = x.rows().starts()](Cpu& cpu, Index run, Site* to,
                                                                  Location location) {
    copy_array(cpu, &tree->sites()[starts[run]], {}, to, location, starts[run + 1] - starts[run]);
  };
  const Arrays<Site> columns(context,
                             lengths_of(x.rows().tiles(), [&](TileIndex i) { return x.rows().size(i); }),
                             each_alone.owners(), Arrays<Site>::loaded_by(load));
  std::vector<T> result;
  ranks.together([&] { result.resize(rows.size() * x.columns().entries()); });
  for (Index top = 0; top < std::ssize(rows); top += at_once) {
    const std::span<const Site> some = rows.subspan(top, std::min(at_once, std::ssize(rows) - top));
    const auto count = static_cast<int>(some.size());
    const auto targets = CellArrays<Site>::filled_by(
        context, {{}, count},
        [own = std::vector(some.begin(), some.end())](int /*cell*/, std::span<Site> to) {
          std::ranges::copy(own, to.begin());
        });
    for (const TileIndex j : x.tile_columns()) {
      const CellArrays<T> terms(context, {each_alone, count, x.columns().size(j)});
      {
        Flow flow(*context, "exact");
        for (const TileIndex i : x.tile_rows())
          flow.submit(InteractExactly<T>{}, kernel, terms.of({static_cast<int>(i)}), targets.of({0}),
                      columns[number(i)], x(i, j));
      }
      const std::vector<T> own = terms.own_blocks();
      for (Index k = 0; k < std::ssize(own); ++k)
        result[top + k % count +
               (x.columns().start(j) + k / count % x.columns().size(j)) * std::ssize(rows)] += own[k];
    }
  }
  ranks.sum({reinterpret_cast<double*>(result.data()), result.size() * sizeof(T) / sizeof(double)});
  return result;
}

}  // namespace

template <class T>
CheckedRows<T>::CheckedRows(const Clustered<T>& a, unsigned seed)
    : order_(a.order()),
      places_(sampled_places(
          order_, a.context()->tuning().has_cheap_rows(order_, !a.kernel().function) ? order_ : sampled_rows,
          seed)),
      sampled_(std::ssize(places_)) {
  if (sampled_ < order_) places_.insert(places_.end(), a.outliers().begin(), a.outliers().end());
  sites_ = sites_of(*a.tree(), places_);
}

template <class T>
std::vector<T> CheckedRows<T>::of(const std::vector<T>& whole) const {
  std::vector<T> some;
  for (Index top = 0; top < std::ssize(whole); top += order_) {
    for (const Site& site : sites_) some.push_back(whole[top + site.row]);
  }
  return some;
}

template <class T>
std::vector<T> CheckedRows<T>::weighted(std::vector<T> columns) const {
  const double weight = std::sqrt(static_cast<double>(order_) / static_cast<double>(sampled_));
  for (Index k = 0; k < std::ssize(columns); ++k) columns[k] *= k % count() < sampled_ ? weight : 1;
  return columns;
}

template <class T>
std::vector<Index> CheckedRows<T>::by_size(const std::vector<T>& columns) const {
  const std::vector<double> lengths = column_norms(Join::hypotenuse, columns, count());
  std::vector<std::pair<double, Index>> shares(count());
  for (Index k = 0; k < std::ssize(columns); ++k) {
    auto& share = shares[k % count()];
    share = {std::max(share.first, std::abs(columns[k]) / lengths[k / count()]), places_[k % count()]};
  }
  std::ranges::sort(shares, std::greater{});
  std::vector<Index> places(count());
  std::ranges::transform(shares, places.begin(), [](const auto& share) { return share.second; });
  return places;
}

template <class T>
std::vector<T> exact_rows(const Clustered<T>& a, std::span<const Site> rows, const Tiles<T>& x) {
  return rows_by(a.kernel(), a, rows, x);
}

template <class T>
double sampled_norm(const Clustered<T>& a) {
  const auto fill = [](Index /*row*/, Index /*column*/, const RawBlock& block) {
    std::fill_n(block.as<T>().data, block.rows, 1);
  };
  const Tiles<T> ones = a.vectors(1).alike({.function = by_blocks(fill)});
  double largest = 0;
  const std::vector<Site> rows =
      sites_of(*a.tree(), sampled_places(a.order(), std::min(a.order(), sampled_rows), 0));
  for (const T sum : rows_by(a.kernel().magnitudes(), a, rows, ones))
    largest = joined(Join::maximum, largest, std::real(sum));
  return largest;
}

template <class T>
std::vector<T> exact_product(const KernelMatrix<T>& a, const std::vector<T>& x) {
  const KernelSource<T>& source = *Internals::storage(a);
  const Clustered<T> clustered(source, UlvOptions{}.leaf);
  auto runtime = Internals::make<Runtime>(source.context);
  const auto given = TileMatrix<T>::view(runtime, x.data(), a.rows(), std::ssize(x) / a.rows(), a.rows());
  return exact_rows(clustered, source.sites, clustered.in_order(input(given), "vector"));
}

#define TEGULA_INSTANTIATE(T)                                                                      \
  template class CheckedRows<T>;                                                                   \
  template std::vector<T> exact_rows(const Clustered<T>&, std::span<const Site>, const Tiles<T>&); \
  template double sampled_norm(const Clustered<T>&);                                               \
  template std::vector<T> exact_product(const KernelMatrix<T>&, const std::vector<T>&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
