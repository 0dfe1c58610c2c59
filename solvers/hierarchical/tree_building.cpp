#include "solvers/hierarchical/tree_building.hpp"

#include "codelets/hierarchical/tree.hpp"
#include "core/runtime/context.hpp"

namespace tegula::detail {
namespace {

// A group that fills a cell is one outlier among many a few levels up.
constexpr int levels_between_searches = 3;

std::vector<Index> outliers_among(const std::vector<Oddest>& of_cells, const ClusterTree& tree) {
  // At the corners of an even cloud the leverage is some five times the mean.
  constexpr double least_oddity = 10;
  constexpr std::size_t most_outliers = 1000;
  std::vector<double> oddity_of_row(tree.sites().size());
  for (const Oddest& oddest : of_cells) {
    for (const auto [oddity, row] : oddest.entries) {
      if (oddity > least_oddity) oddity_of_row[row] = std::max(oddity_of_row[row], oddity);
    }
  }
  const auto oddity_at = [&](Index place) { return oddity_of_row[tree.sites()[place].row]; };
  std::vector<Index> places;
  for (Index place = 0; place < std::ssize(tree.sites()); ++place) {
    if (oddity_at(place) > 0) places.push_back(place);
  }
  std::ranges::stable_sort(places, std::greater{}, oddity_at);
  places.resize(std::min(places.size(), most_outliers));
  return places;
}

template <class T>
std::vector<T> gather_all(const std::vector<CellArrays<T>>& levels, const Communicator& ranks) {
  std::vector<T> all;
  for (const CellArrays<T>& level : levels) std::ranges::copy(level.gather(ranks), std::back_inserter(all));
  return all;
}

}  // namespace

BuiltTree build_tree(const std::shared_ptr<Context>& context, const std::vector<Site>& sites, int leaf,
                     int most_runs) {
  const Communicator& ranks = context->communicator();
  const Index points = std::ssize(sites);
  int depth = 0;
  while (Index{leaf} << depth < points) ++depth;

  Source given = Arrays<Site>::loaded_by([&](Cpu& cpu, Index /*run*/, Site* to, Location location) {
    copy_array(cpu, sites.data(), {}, to, location, points);
  });
  given.borrows = true;
  CellArrays<Site> above(context, {{}, static_cast<int>(points)}, std::move(given));
  std::vector<CellArrays<Box>> boxes;
  std::vector<CellArrays<Oddest>> oddest;
  for (int level = 0; level <= depth; ++level) {
    const Runs runs = Runs::on_level(level, most_runs, ranks.size());
    const CellArrays<Site> split(context, {runs, CellRun{points, level}.room()});
    boxes.emplace_back(context, CellLayout{runs, 1});
    const bool is_searched = level == 0 || (depth - level) % levels_between_searches == 0;
    if (is_searched) oddest.emplace_back(context, CellLayout{runs, 1});
    {
      Flow flow(*context, "tree");
      flow.go_to_step(level);
      for_each_run(runs, [&](const std::vector<int>& cells) {
        const CellRun run{points, level, cells[0], runs.length()};
        flow.submit(SplitCells{}, run, split.of(cells), boxes.back().of(cells),
                    above.of(wholes_of(cells, 2)));
        if (is_searched)
          flow.submit(FindOddest{}, run, oddest.back().of(cells), split.of(cells), boxes.back().of(cells));
      });
    }
    above = split;
  }

  std::vector<Site> in_order = above.gather(ranks);
  std::erase_if(in_order, [](const Site& site) { return site.row < 0; });
  const auto tree = std::make_shared<const ClusterTree>(std::move(in_order), gather_all(boxes, ranks));
  return {tree, outliers_among(gather_all(oddest, ranks), *tree)};
}

}  // namespace tegula::detail
