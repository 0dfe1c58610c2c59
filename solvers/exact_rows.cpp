#include "tegula/solvers/exact_rows.hpp"

#include <random>

#include "tegula/codelets/blas.hpp"
#include "tegula/codelets/h2.hpp"
#include "tegula/core/context.hpp"
#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/ulv.hpp"
#include "tegula/tiles/recut.hpp"

namespace tegula::detail {
namespace {

constexpr Index sampled_rows = 1000;

std::vector<Site> sampled_from(const std::vector<Site>& sites, unsigned seed) {
  const Index n = std::ssize(sites);
  if (n <= sampled_rows) return sites;
  std::mt19937_64 same_on_all_ranks(seed);
  std::vector<Site> rows;
  for (Index k = 0; k < sampled_rows; ++k) {
    const Index first = k * n / sampled_rows;
    rows.push_back(sites[first + same_on_all_ranks() % ((k + 1) * n / sampled_rows - first)]);
  }
  return rows;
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
        context, {{}, count}, "load",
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
std::vector<Site> rows_to_check(const Clustered<T>& a, unsigned seed) {
  // All rows then take about a tenth of the time of a solve.
  const Index most = a.context()->common().gpus > 0 && !a.kernel().function ? 131072 : 8192;
  return a.order() <= most ? a.tree()->sites() : sampled_from(a.tree()->sites(), seed);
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
  for (const T sum : rows_by(a.kernel().magnitudes(), a, sampled_from(a.tree()->sites(), 0), ones))
    largest = joined(Join::maximum, largest, std::real(sum));
  return largest;
}

template <class T>
std::vector<T> whole_of(const Tiles<T>& x) {
  std::vector<T> whole;
  x.context()->communicator().together([&] { whole.resize(x.rows().entries() * x.columns().entries()); });
  as_matrix(x.rows().reordered() ? recut(x, Partition(x.rows().starts()), x.columns()) : x)
      .copy_to(whole.data(), x.rows().entries());
  return whole;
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
  template std::vector<Site> rows_to_check(const Clustered<T>&, unsigned);                         \
  template std::vector<T> exact_rows(const Clustered<T>&, std::span<const Site>, const Tiles<T>&); \
  template double sampled_norm(const Clustered<T>&);                                               \
  template std::vector<T> exact_product(const KernelMatrix<T>&, const std::vector<T>&);            \
  template std::vector<T> whole_of(const Tiles<T>&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
