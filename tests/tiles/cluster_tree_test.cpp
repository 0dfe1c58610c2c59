#include <set>

#include "codelets/hierarchical/clustering.hpp"
#include "core/base/internals.hpp"
#include "solvers/hierarchical/kernel_source.hpp"
#include "solvers/hierarchical/tree_building.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/kernels.hpp"

namespace tegula::test {

using namespace detail;

namespace {

BuiltTree tree_over(const std::vector<Site>& sites, int leaf) {
  return build_tree(Internals::context(shared_runtime()), sites, leaf, 4);
}

std::shared_ptr<const ClusterTree> random_tree(Index count, int dimensions, int leaf) {
  const Cloud cloud = random_cloud(count, dimensions, static_cast<unsigned>(count));
  return tree_over(sites_of(cloud), leaf).tree;
}

}  // namespace

TEST_CASE("each cell has the least box, and is halved across its longest side, however far off a point is") {
  std::vector<Site> sites = sites_of(random_cloud(777, 3, 5));
  for (Site& site : sites) site.y = std::round(8 * site.y - 4);
  sites[3].x = -1e90;
  const auto tree = tree_over(sites, 10).tree;
  REQUIRE(tree->depth() == 7);
  for (int level = 0; level <= tree->depth(); ++level) {
    for (int cell = 0; cell < ClusterTree::cells_on(level); ++cell) {
      const Box& box = tree->box(level, cell);
      for (int axis = 0; axis < 3; ++axis) {
        std::set<double> along;
        for (const Site& site : tree->sites_in(level, cell)) along.insert(sites[site.row].place()[axis]);
        REQUIRE((*along.begin() == box.low[axis] && *along.rbegin() == box.high[axis]));
        REQUIRE(box.side(axis) <= box.side(box.longest_axis()));
      }
      if (level == tree->depth()) continue;
      REQUIRE(tree->box(level + 1, 2 * cell).high[box.longest_axis()] <=
              tree->box(level + 1, 2 * cell + 1).low[box.longest_axis()]);
    }
  }
}

TEST_CASE("each pair of leaves is near, or lies in exactly one far pair") {
  const auto [count, dimensions, admissibility] =
      GENERATE(table<Index, int, double>({{1, 1, 3}, {9, 2, 0}, {333, 1, 1}, {500, 2, 3}, {257, 3, 0.5}}));
  const auto tree = random_tree(count, dimensions, 8);
  const int depth = tree->depth();
  const int leaves = ClusterTree::cells_on(depth);
  std::set<Index> rows;
  for (int leaf = 0; leaf < leaves; ++leaf) {
    const std::span<const Site> sites = tree->sites_in(depth, leaf);
    REQUIRE((sites.size() <= 8 && (sites.size() >= 4 || depth == 0)));
    for (const Site& site : sites) rows.insert(site.row);
    CHECK(tree->cell_at(depth, tree->start(depth, leaf)) == leaf);
    CHECK(tree->cell_at(depth, tree->start(depth, leaf + 1) - 1) == leaf);
  }
  CHECK(std::ssize(rows) == count);

  const Partners partners(*tree, admissibility);
  std::vector<int> covered(leaves * leaves);
  for (int leaf = 0; leaf < leaves; ++leaf) {
    for (const int other : (*partners.near[depth])[leaf]) ++covered[leaf * leaves + other];
    for (int up = 0; up <= depth; ++up) {
      for (const int other : (*partners.far[depth - up])[leaf >> up]) {
        for (int k = 0; k < 1 << up; ++k) ++covered[leaf * leaves + (other << up) + k];
      }
    }
  }
  CHECK(covered == std::vector(covered.size(), 1));
  if (admissibility == 0) CHECK(std::ssize(partners.near[depth]->cells) == leaves);
}

TEST_CASE(
    "samples are distinct points outside the cell, with the nearest among them, or all if they are few") {
  const auto tree = random_tree(1024, 2, 16);
  const int depth = tree->depth();
  const Sampler sampler(tree, Partners(*tree, 1), true, depth, tree->sites());
  const int cell = GENERATE(0, 27);
  const Index wanted = GENERATE(64, 1000, 1100);
  std::vector<Site> samples(wanted);
  Cpu cpu;
  Clustering<Cpu>::draw(cpu, sampler.plan({cell}), sampler.pool().data(), static_cast<int>(wanted),
                        samples.data());
  std::set<Index> rows;
  for (const Site& site : samples) rows.insert(site.row);
  rows.erase(-1);
  CHECK(std::ssize(rows) == std::min<Index>(wanted, 1024 - 16));

  std::vector<Site> by_gap = tree->sites();
  std::ranges::sort(by_gap, {}, [&](const Site& site) {
    return tree->box(depth, cell).squared_gap({site.place(), site.place()});
  });
  for (int k = 0; k < 16 + 12; ++k) CHECK(rows.contains(by_gap[k].row) == (k >= 16));
}

TEST_CASE("the points that are off a tilted plane or a sphere are its outliers, however slightly") {
  const bool sphere = GENERATE(false, true);
  const Cloud square = random_cloud(3000, 2, 1);
  std::vector<Site> sites;
  for (Index row = 0; row < square.count(); ++row) {
    const double u = 2 * square.coordinates[2 * row] - 1;
    const double v = square.coordinates[2 * row + 1];
    const double off = row % 1000 == 7 ? 1e-4 : 0;
    const auto across = std::polar(std::sqrt(1 - u * u) + off, 6.283 * v);
    sites.push_back(sphere ? Site{across.real(), across.imag(), u, row} : Site{u, v, 0.3 * u - v + off, row});
  }
  const auto [tree, outliers] = tree_over(sites, 256);
  std::set<Index> rows;
  for (const Index place : outliers) rows.insert(tree->sites()[place].row);
  CHECK(std::ranges::includes(rows, std::set<Index>{7, 1007, 2007}));
  CHECK(rows.size() < 10);
}

}  // namespace tegula::test
