#include "tiles/hierarchical/cluster_tree.hpp"

#include <algorithm>
#include <functional>

namespace tegula::detail {

ClusterTree::ClusterTree(std::vector<Site> sites, std::vector<Box> boxes)
    : sites_(std::move(sites)), boxes_(std::move(boxes)) {
  while (cells_on(depth_ + 1) <= std::ssize(boxes_)) ++depth_;
}

bool ClusterTree::is_uneven() const {
  std::vector<double> radii(cells_on(depth_));
  std::transform(boxes_.end() - cells_on(depth_), boxes_.end(), radii.begin(),
                 std::mem_fn(&Box::squared_radius));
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
          const bool is_far = box.squared_distance_of_centres(others) >=
                              admissibility * (box.squared_radius() + others.squared_radius());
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
