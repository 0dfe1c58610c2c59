#include <cstring>

#include "core/tuning/rates.hpp"
#include "tiles/fronts/front_part.hpp"

namespace tegula::detail {
namespace {

std::vector<int> depths_in(const FrontPart& part, const std::vector<FrontSite>& sites) {
  std::vector<int> depths(part.fronts.size());
  for (Index k = std::ssize(depths) - 1; k >= 0; --k) {
    const FrontSite& site = sites[part.fronts[k]];
    if (site.parent != FrontTree::no_parent && sites[site.parent].part == site.part)
      depths[k] = depths[sites[site.parent].number] + 1;
  }
  return depths;
}

// Finds room for the updates that stay within the group, and gives how much that takes. Even and odd depths
// have a stack each, so that no update has to move when those of its children go.
int stack_updates(std::span<SmallFront> fronts, int guests, const std::vector<int>& depths,
                  int SmallFront::*start, const auto& size_of) {
  std::array<int, 2> tops{};
  std::array<int, 2> waiting{};
  std::array<int, 2> highest{};
  for (int k = guests; k < std::ssize(fronts); ++k) {
    const int own = depths[k - guests] % 2;
    for (int child = fronts[k].last_child; child >= guests; child = fronts[child].earlier_sibling) {
      int& top = tops.at(1 - own);
      if (fronts[child].*start + size_of(fronts[child]) == top) top = fronts[child].*start;
      if (--waiting.at(1 - own) == 0) top = 0;
    }
    if (fronts[k].store != SmallFront::in_workspace) continue;
    fronts[k].*start = tops.at(own);
    highest.at(own) = std::max(highest.at(own), tops.at(own) += size_of(fronts[k]));
    ++waiting.at(own);
  }
  for (int k = guests; k < std::ssize(fronts); ++k) {
    if (fronts[k].store == SmallFront::in_workspace && depths[k - guests] % 2 == 1)
      fronts[k].*start += highest[0];
  }
  return highest[0] + highest[1];
}

struct GpuLists {
  std::vector<int> child_row_starts;
  std::vector<ChildRow> child_rows;
  std::vector<FrontPiece> strips;
  std::vector<FrontPiece> panel_squares;
  std::vector<FrontPiece> update_squares;
};

void list_child_rows(std::span<const SmallFront> fronts, const std::vector<int>& in_parent, int rows,
                     GpuLists& lists) {
  const auto for_each_row = [&](const auto& visit) {
    for (auto k = static_cast<int>(fronts.size()) - 1; k >= 0; --k) {
      const SmallFront& child = fronts[k];
      for (int row = 0; child.parent != SmallFront::none && row < child.others; ++row)
        visit(lists.child_row_starts[fronts[child.parent].first_row() + in_parent[child.first_other + row]],
              ChildRow{k, child.first_row() + child.pivots + row});
    }
  };
  std::vector<int>& starts = lists.child_row_starts;
  starts.resize(rows + 1);
  for_each_row([](int& count, ChildRow /*row*/) { ++count; });
  std::inclusive_scan(starts.begin(), starts.end(), starts.begin());
  lists.child_rows.resize(starts.back());
  for_each_row([&](int& end, ChildRow row) { lists.child_rows[--end] = row; });
}

void add_pieces(std::vector<FrontPiece>& pieces, int front, int first_row, int end_row, int column) {
  for (int row = first_row; row < end_row; ++row)
    pieces.push_back({front, static_cast<std::uint16_t>(row), static_cast<std::uint16_t>(column)});
}

// In a solve a strip waits for those above it, and takes room meanwhile. So all fronts' first strips go
// first, and those with no pivots last.
void list_strips(std::span<const SmallFront> fronts, int first, int end, std::vector<FrontPiece>& strips) {
  const auto strips_in = [](int rows) { return divided_up(rows, strip_rows); };
  std::vector<int> unfinished(end - first);
  std::iota(unfinished.begin(), unfinished.end(), first);
  for (int row = 0; !unfinished.empty(); ++row) {
    for (const int k : unfinished) add_pieces(strips, k, row, row + 1, 0);
    std::erase_if(unfinished, [&](int k) { return strips_in(fronts[k].pivots) == row + 1; });
  }
  for (int k = first; k < end; ++k)
    add_pieces(strips, k, strips_in(fronts[k].pivots), strips_in(fronts[k].height()), 0);
}

// Gives the rows of squares. The panels' squares go column by column, so that all fronts advance together.
int list_squares(std::span<SmallFront> fronts, int first, int end, GpuLists& lists) {
  const auto squares_in = [](int rows) { return divided_up(rows, square_side); };
  std::vector<int> unfinished;
  int square_rows = 0;
  for (int k = first; k < end; ++k) {
    for (int j = 0; j < squares_in(fronts[k].others); ++j)
      add_pieces(lists.update_squares, k, j, squares_in(fronts[k].others), j);
    fronts[k].first_square = static_cast<int>(lists.panel_squares.size()) + square_rows;
    square_rows += squares_in(fronts[k].height());
    unfinished.push_back(k);
  }
  for (int j = 0; !unfinished.empty(); ++j) {
    for (const int k : unfinished) add_pieces(lists.panel_squares, k, 0, squares_in(fronts[k].height()), j);
    std::erase_if(unfinished, [&](int k) { return squares_in(fronts[k].pivots) == j + 1; });
  }
  return square_rows;
}

std::vector<FrontLevel> list_levels(std::span<SmallFront> fronts, int guests, const std::vector<int>& depths,
                                    GpuLists& lists) {
  for (int k = 0; k < guests; ++k)
    add_pieces(lists.strips, k, 0, divided_up(fronts[k].others, strip_rows), 0);
  const auto count = static_cast<int>(fronts.size());
  const int panels = fronts.back().panel + fronts.back().pivots * fronts.back().height();
  std::vector<FrontLevel> levels;
  for (int first = guests, end = guests;; first = end) {
    levels.push_back({first, first < count ? fronts[first].panel : panels,
                      static_cast<int>(lists.strips.size()), static_cast<int>(lists.panel_squares.size()),
                      static_cast<int>(lists.update_squares.size())});
    if (first == count) return levels;
    while (end < count && depths[end - guests] == depths[first - guests]) ++end;
    list_strips(fronts, first, end, lists.strips);
    levels.back().square_rows = list_squares(fronts, first, end, lists);
  }
}

template <class Item>
int append_list(std::vector<int>& indices, const std::vector<Item>& list) {
  const auto start = static_cast<int>(indices.size());
  indices.resize(start + list.size() * sizeof(Item) / sizeof(int));
  if (!list.empty()) std::memcpy(&indices[start], list.data(), list.size() * sizeof(Item));
  return start;
}

}  // namespace

void append_rows_in_parent(const FrontTree& tree, Vertex child, Vertex parent, std::vector<int>& rows) {
  rows.resize(rows.size() + tree.others(child));
  auto row = rows.end() - tree.others(child);
  int next = 0;
  for (const Vertex place : tree.other_rows(child)) {
    if (tree.place_of(parent, next) != place) next = tree.row_of(parent, place);
    *row++ = next++;
  }
}

GroupSizes arrange_group(const FrontTree& tree, FrontPart& part, std::vector<FrontSite>& sites,
                         bool by_levels) {
  const auto number_fronts = [&] {
    for (int number = 0; const Vertex front : part.fronts) sites[front].number = number++;
  };
  number_fronts();
  if (by_levels) {
    const std::vector<int> depths = depths_in(part, sites);
    std::ranges::stable_sort(part.fronts, std::greater{},
                             [&](Vertex front) { return depths[sites[front].number]; });
    number_fronts();
  }
  GroupSizes sizes;
  for (const Vertex front : part.fronts) {
    sites[front].panel = static_cast<int>(sizes.panels);
    sizes.panels += Index{tree.pivots(front)} * tree.height(front);
  }
  for (const Vertex root : part.roots) {
    sites[root].update = static_cast<int>(sizes.updates);
    sites[root].vector = static_cast<int>(sizes.update_rows);
    sizes.updates += Index{tree.others(root)} * tree.others(root);
    sizes.update_rows += tree.others(root);
  }
  return sizes;
}

GroupLayout layout_of_group(const FrontTree& tree, const std::vector<FrontPart>& parts, const FrontPart& part,
                            const std::vector<FrontSite>& sites, bool by_levels) {
  GroupLayout layout;
  layout.children = static_cast<int>(part.children.size());
  for (const int child : part.children) layout.guests += static_cast<int>(parts[child].roots.size());
  layout.fronts = layout.guests + static_cast<int>(part.fronts.size());
  std::vector<SmallFront> fronts(layout.fronts);
  std::vector<int> in_parent;
  int next = 0;
  const auto add = [&](Vertex front, int pivots, int store) {
    const FrontSite& site = sites[front];
    SmallFront& own = fronts[next];
    own.pivots = pivots;
    own.others = tree.others(front);
    own.first_pivot = std::exchange(layout.pivots, layout.pivots + pivots);
    own.first_other = static_cast<int>(in_parent.size());
    std::tie(own.panel, own.store, own.update, own.vector) =
        std::tie(site.panel, store, site.update, site.vector);
    if (store == SmallFront::in_own_tile) {
      in_parent.resize(in_parent.size() + own.others);
    } else {
      append_rows_in_parent(tree, front, site.parent, in_parent);
      own.parent = layout.guests + sites[site.parent].number;
      own.earlier_sibling = std::exchange(fronts[own.parent].last_child, next);
    }
    layout.entries += static_cast<double>(pivots) * own.height();
    layout.flops += front_flops(pivots, own.others);
    ++next;
  };
  for (int k = 0; k < layout.children; ++k) {
    for (const Vertex root : parts[part.children[k]].roots) add(root, 0, k);
  }
  const std::vector<int> depths = depths_in(part, sites);
  for (const Vertex front : part.fronts)
    add(front, tree.pivots(front),
        depths[sites[front].number] == 0 ? SmallFront::in_own_tile : SmallFront::in_workspace);
  layout.rows = layout.pivots + static_cast<int>(in_parent.size());
  layout.workspace = stack_updates(fronts, layout.guests, depths, &SmallFront::update,
                                   [](const SmallFront& front) { return front.others * front.others; });
  layout.vector_workspace = stack_updates(fronts, layout.guests, depths, &SmallFront::vector,
                                          [](const SmallFront& front) { return front.others; });
  GpuLists lists;
  if (by_levels) {
    list_child_rows(fronts, in_parent, layout.rows, lists);
    layout.levels = list_levels(fronts, layout.guests, depths, lists);
  }
  std::vector<int>& all = layout.indices;
  all.reserve(fronts.size() * sizeof(SmallFront) / sizeof(int) + in_parent.size());
  append_list(all, fronts);
  layout.lists = {append_list(all, in_parent),           append_list(all, lists.child_row_starts),
                  append_list(all, lists.child_rows),    append_list(all, lists.strips),
                  append_list(all, lists.panel_squares), append_list(all, lists.update_squares)};
  all.shrink_to_fit();
  return layout;
}

}  // namespace tegula::detail
