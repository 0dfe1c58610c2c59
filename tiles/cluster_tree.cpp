#include "tegula/tiles/cluster_tree.hpp"

#include <algorithm>
#include <functional>

namespace tegula::detail {
namespace {

double sum_of_squares(const auto& term) { return term(0) * term(0) + term(1) * term(1) + term(2) * term(2); }

double Site::*longest_side(const Box& box) {
  const auto side = [&](int axis) { return box.high[axis] - box.low[axis]; };
  if (side(0) >= std::max(side(1), side(2))) return &Site::x;
  return side(1) >= side(2) ? &Site::y : &Site::z;
}

}  // namespace

Box Box::around(std::span<const Site> sites) {
  Box box{sites[0].place(), sites[0].place()};
  for (const Site& site : sites) {
    box.low = {std::min(box.low[0], site.x), std::min(box.low[1], site.y), std::min(box.low[2], site.z)};
    box.high = {std::max(box.high[0], site.x), std::max(box.high[1], site.y), std::max(box.high[2], site.z)};
  }
  return box;
}

double Box::radius() const {
  return sum_of_squares([&](int axis) { return (high[axis] - low[axis]) / 2; });
}

double Box::between_centres(const Box& other) const {
  return sum_of_squares(
      [&](int axis) { return ((low[axis] + high[axis]) - (other.low[axis] + other.high[axis])) / 2; });
}

double Box::gap(const Box& other) const {
  return sum_of_squares([&](int axis) {
    return std::max({0.0, low[axis] - other.high[axis], other.low[axis] - high[axis]});
  });
}

ClusterTree::ClusterTree(std::vector<Site> sites, int leaf) : sites_(std::move(sites)) {
  while (Index{leaf} << depth_ < std::ssize(sites_)) ++depth_;
  boxes_.resize(cells_on(depth_ + 1));
  for (int level = 0; level <= depth_; ++level) {
    for (int cell = 0; cell < cells_on(level); ++cell) {
      const Box& box = boxes_[cells_on(level) + cell] = Box::around(sites_in(level, cell));
      if (level == depth_) continue;
      const auto child = [&](int which) { return sites_.begin() + start(level + 1, 2 * cell + which); };
      std::ranges::nth_element(child(0), child(1), child(2), {}, longest_side(box));
    }
  }
}

bool ClusterTree::is_uneven() const {
  std::vector<double> radii(cells_on(depth_));
  std::transform(boxes_.end() - cells_on(depth_), boxes_.end(), radii.begin(), std::mem_fn(&Box::radius));
  std::ranges::sort(radii);
  const std::size_t tenth = radii.size() / 10;
  return radii[radii.size() - 1 - tenth] > 4 * 4 * radii[tenth];
}

Partners::Partners(const ClusterTree& tree, double admissibility)
    : near{std::make_shared<const CellLists>(CellLists{{0, 1}, {0}})},
      far{std::make_shared<const CellLists>(CellLists{{0, 0}, {}})} {
  for (int level = 1; level <= tree.depth(); ++level) {
    CellLists close;
    CellLists distant;
    for (int cell = 0; cell < ClusterTree::cells_on(level); ++cell) {
      const Box& box = tree.box(level, cell);
      close.cells.push_back(cell);
      for (const int parent : (*near.back())[cell / 2]) {
        for (const int other : {2 * parent, 2 * parent + 1}) {
          const Box& others = tree.box(level, other);
          const bool is_far = box.between_centres(others) >= admissibility * (box.radius() + others.radius());
          if (other != cell) (is_far ? distant : close).cells.push_back(other);
        }
      }
      for (CellLists* lists : {&close, &distant}) lists->starts.push_back(std::ssize(lists->cells));
    }
    near.push_back(std::make_shared<const CellLists>(std::move(close)));
    far.push_back(std::make_shared<const CellLists>(std::move(distant)));
  }
}

}  // namespace tegula::detail
