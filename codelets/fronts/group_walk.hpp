#pragma once

#include <span>

#include "codelets/fronts/groups.hpp"

namespace tegula::detail {

template <class T>
Block<T> block_at(T* data, int rows, int columns) {
  return {data, rows, columns, std::max(rows, 1), {}};
}

/// A group's fronts, as a core finds them.
template <class T>
class GroupFronts {
 public:
  GroupFronts(const GroupTiles<T>& group, T* workspace)
      : group_(group), view_(group.layout->view(group.indices)), workspace_(workspace) {}

  /// Each after its children.
  static std::span<const SmallFront> own_of(const GroupTiles<T>& group) {
    return std::span(group.layout->view(group.indices).fronts, group.layout->fronts)
        .subspan(group.layout->guests);
  }

  void add_children(const SmallFront& front, bool in_panel) const {
    for_each_pair(front, in_panel, [](T& in_parent, const T& in_child) { in_parent += in_child; });
  }
  void pass_to_children(const SmallFront& front) const {
    for (const bool in_panel : {true, false})
      for_each_pair(front, in_panel, [](const T& in_parent, T& in_child) { in_child = in_parent; });
  }

  [[nodiscard]] Block<T> panel_of(const SmallFront& front) const {
    return block_at(group_.panels + front.panel, front.height(), front.pivots);
  }
  [[nodiscard]] Block<T> update_of(const SmallFront& front) const {
    T* store = front.store == SmallFront::in_workspace  ? workspace_
               : front.store == SmallFront::in_own_tile ? group_.updates
                                                        : group_.children[front.store];
    return block_at(store + front.update, front.others, front.others);
  }

 private:
  /// Visits each entry of the children's updates with the one that it goes to, in the panel or in the update.
  void for_each_pair(const SmallFront& front, bool in_panel, const auto& visit) const {
    const Block<T> target = in_panel ? panel_of(front) : update_of(front);
    const int first = in_panel ? 0 : front.pivots;
    for (int k = front.last_child; k != SmallFront::none; k = view_.fronts[k].earlier_sibling) {
      const SmallFront& child = view_.fronts[k];
      const int* rows = view_.in_parent + child.first_other;
      const int count = child.others;
      T* update = update_of(child).data;
      int j = 0;
      while (j < count && rows[j] < first) ++j;
      for (; j < count && rows[j] - first < target.stored_columns; ++j) {
        T* to = target.data + Index{rows[j] - first} * target.ld;
        T* from = update + Index{j} * count;
        for (int i = j; i < count; ++i) visit(to[rows[i] - first], from[i]);
      }
    }
  }

  const GroupTiles<T>& group_;
  GroupView view_;
  T* workspace_;
};

}  // namespace tegula::detail
