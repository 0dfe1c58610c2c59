#include "solvers/hierarchical/nested_bases.hpp"

#include <fmt/format.h>

#include "codelets/hierarchical/h2.hpp"
#include "codelets/hierarchical/tree.hpp"
#include "core/runtime/context.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// A cell is one task's work, which for this many takes a GPU a minute.
constexpr int most_active_points = 16384;

int even(Index size) { return static_cast<int>(std::max<Index>(2, size + size % 2)); }

// No two are alike, and none is like the samples' pads.
std::vector<Site> pads(Index count) {
  std::vector<Site> sites(count);
  for (Index k = 0; k < count; ++k) sites[k].row = -2 - k;
  return sites;
}

std::vector<Site> padded_points(const ClusterTree& tree) {
  const Index leaves = ClusterTree::cells_on(tree.depth());
  const Index each = even(divided_up(std::ssize(tree.sites()), leaves));
  std::vector<Site> sites = pads(leaves * each);
  for (int leaf = 0; leaf < leaves; ++leaf)
    std::ranges::copy(tree.sites_in(tree.depth(), leaf), &sites[leaf * each]);
  return sites;
}

// `chosen` has, for each cell, places among its active points and then −1s.
std::vector<Site> skeletons_among(const std::vector<Site>& active, const std::vector<int>& chosen,
                                  Index cells) {
  const Index m = std::ssize(active) / cells;
  const Index room = std::ssize(chosen) / cells;
  Index most = 0;
  for (Index k = 0; k < std::ssize(chosen); ++k) most = std::max(most, chosen[k] < 0 ? 0 : k % room + 1);
  const Index each = even(most);
  std::vector<Site> sites = pads(cells * each);
  for (Index k = 0; k < std::ssize(chosen); ++k) {
    if (chosen[k] >= 0) sites[k / room * each + k % room] = active[k / room * m + chosen[k]];
  }
  return sites;
}

CellArrays<Site> in_cells(const std::shared_ptr<Context>& context, const Runs& runs,
                          const std::shared_ptr<const std::vector<Site>>& sites) {
  const auto each = static_cast<int>(std::ssize(*sites) / runs.cells);
  return CellArrays<Site>::filled_by(context, {runs, each}, [sites](int cell, std::span<Site> own) {
    std::copy_n(&(*sites)[cell * own.size()], own.size(), own.begin());
  });
}

Arrays<Site> pool_on_each_rank(const std::shared_ptr<Context>& context,
                               const std::shared_ptr<const Sampler>& sampler) {
  const auto load = [sampler](Cpu& cpu, Index /*rank*/, Site* to, Location location) {
    copy_array(cpu, sampler->pool().data(), {}, to, location, std::ssize(sampler->pool()));
  };
  return {context, std::vector(context->communicator().size(), std::ssize(sampler->pool())),
          [](Index rank) { return static_cast<int>(rank); }, Arrays<Site>::loaded_by(load)};
}

template <class T>
CellArrays<T> trimmed_to(int columns, const std::shared_ptr<Context>& context, const CellArrays<T>& z) {
  if (columns == z.layout().columns) return z;
  CellArrays<T> narrow(context, {z.layout().runs, z.layout().rows, columns});
  Flow flow(*context, "bases");
  for_each_run(z.layout().runs, [&](const std::vector<int>& cells) {
    flow.submit(TrimCells<T>{}, narrow.of(cells), z.of(cells));
  });
  return narrow;
}

}  // namespace

template <class T>
std::vector<Tier<T>> nested_bases(const Clustered<T>& a, const Partners& partners,
                                  const Compression& compression) {
  const std::shared_ptr<Context>& context = a.context();
  const int depth = a.tree()->depth();
  std::shared_ptr<const std::vector<Site>> active;
  context->communicator().together(
      [&] { active = std::make_shared<const std::vector<Site>>(padded_points(*a.tree())); });
  std::vector<Tier<T>> tiers{{depth, in_cells(context, a.leaves(), active)}};

  for (int level = depth; level >= compression.top; --level) {
    const Runs runs = a.runs(level);
    const int parts = level == depth ? 1 : 2;
    const int m = parts * tiers.back().size();
    if (m > most_active_points)
      throw OutOfResources(
          fmt::format("the kernel does not compress: a cell would keep {} points, and at most {} can", m / 2,
                      most_active_points / 2));
    const int room = even(
        std::lround(compression.most_kept ? std::min<double>(m, compression.most_kept(depth - level)) : m));
    const int count =
        even(std::max<Index>(m, std::min<Index>(compression.samples(m), std::ssize(*active) - m)) +
             std::ssize(compression.landmarks));
    a.require_workspace(level, static_cast<double>(count + m + room) * m);

    std::shared_ptr<const Sampler> sampler;
    context->communicator().together([&] {
      sampler = std::make_shared<const Sampler>(a.tree(), partners, compression.near_too, level, *active,
                                                compression.landmarks);
    });
    const Arrays<Site> pools = pool_on_each_rank(context, sampler);
    const CellArrays<Site> samples(context, {runs, count});
    const CellArrays<T> z(context, {runs, m, room});
    const CellArrays<int> chosen(context, {runs, room});
    {
      Flow flow(*context, "bases");
      flow.go_to_step(depth - level);
      for_each_run(runs, [&](const std::vector<int>& cells) {
        flow.submit(DrawSamples{}, sampler, samples.of(cells), pools[runs.owner(runs.of(cells[0]))]);
        flow.submit(Skeletonize<T>{}, a.kernel(), compression.cutoff, z.of(cells), chosen.of(cells),
                    samples.of(cells), tiers.back().sites.of(parts_of(cells, parts)));
      });
    }
    const std::vector<int> places = chosen.gather(context->communicator());
    context->communicator().together([&] {
      active = std::make_shared<const std::vector<Site>>(skeletons_among(*active, places, runs.cells));
    });
    const CellArrays<Site> skeletons = in_cells(context, runs, active);
    tiers.push_back({level, skeletons, trimmed_to(skeletons.layout().rows, context, z), parts});
  }
  return tiers;
}

#define TEGULA_INSTANTIATE(T) \
  template std::vector<Tier<T>> nested_bases(const Clustered<T>&, const Partners&, const Compression&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
