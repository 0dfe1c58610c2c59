#include "solvers/hierarchical/exact_rows.hpp"

#include <random>

#include "codelets/blas/blas.hpp"
#include "codelets/hierarchical/h2.hpp"
#include "core/runtime/context.hpp"
#include "tegula/ulv.hpp"

namespace tegula::detail {

constexpr Index sampled_rows = 1000;

std::vector<Index> sampled_places(Index points, unsigned seed) {
  const Index count = std::min(points, sampled_rows);
  std::mt19937_64 same_on_all_ranks(seed);
  std::vector<Index> places;
  places.reserve(count);
  for (Index k = 0; k < count; ++k) {
    const Index first = k * points / count;
    places.push_back(first + static_cast<Index>(same_on_all_ranks() % ((k + 1) * points / count - first)));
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
std::vector<T> exact_rows(const Clustered<T>& a, std::span<const Site> rows, const Tiles<T>& x) {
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
          flow.submit(InteractExactly<T>{}, a.kernel(), terms.of({static_cast<int>(i)}), targets.of({0}),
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

template <class T>
double sampled_norm(const Clustered<T>& a) {
  const auto fill = [](Index /*row*/, Index /*column*/, const RawBlock& block) {
    std::fill_n(block.as<T>().data, block.rows, 1);
  };
  const Tiles<T> ones = a.vectors(1).alike({.function = by_blocks(fill)});
  double largest = 0;
  const std::vector<Site> rows = sites_of(*a.tree(), sampled_places(a.order(), 0));
  for (const T sum : exact_rows(a.with(a.kernel().magnitudes()), rows, ones))
    largest = joined(Join::maximum, largest, std::real(sum));
  return largest;
}

template <class T>
std::vector<T> exact_product(const KernelMatrix<T>& a, const std::vector<T>& x) {
  const KernelSource<T>& source = *Internals::storage(a);
  const Clustered<T> clustered(source, UlvOptions{}.leaf);
  return exact_rows(clustered, source.sites(), clustered.in_order(x));
}

#define TEGULA_INSTANTIATE(T)                                                                      \
  template std::vector<T> exact_rows(const Clustered<T>&, std::span<const Site>, const Tiles<T>&); \
  template double sampled_norm(const Clustered<T>&);                                               \
  template std::vector<T> exact_product(const KernelMatrix<T>&, const std::vector<T>&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
