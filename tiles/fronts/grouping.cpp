#include "core/tuning/rates.hpp"
#include "tiles/fronts/front_part.hpp"

namespace tegula::detail {
namespace {

/// What some small fronts take, each as a part of the most that a group may.
struct GroupLoad {
  double seconds = 0;
  double entries = 0;
  double updates = 0;
  /// Whether they wait for another group.
  bool has_guests = false;

  [[nodiscard]] double fullness() const { return std::max({seconds, entries, updates}); }
  GroupLoad operator+(const GroupLoad& other) const {
    return {seconds + other.seconds, entries + other.entries, updates + other.updates,
            has_guests || other.has_guests};
  }
};

/// It goes up the tree. A small front takes its children into its own group, with all that they have taken,
/// unless that is too much. The children then close theirs.
class Grouping {
 public:
  Grouping(const FrontTree& tree, std::vector<FrontSite>& sites, const FrontLimits& limits)
      : tree_(tree), sites_(sites), limits_(limits) {
    for (Vertex front = 0; front < tree.count(); ++front) add(front);
    close(open_);
  }

  std::vector<FrontPart> result() {
    for (Vertex front = tree_.count() - 1; front >= 0; --front) {
      if (FrontSite& site = sites_[front]; site.part == in_parents) site.part = sites_[site.parent].part;
    }
    const auto count = static_cast<Vertex>(is_large_.size());
    std::vector<Vertex> parents(count, count);
    for (const FrontSite& site : sites_) {
      if (site.parent != FrontTree::no_parent && sites_[site.parent].part != site.part)
        parents[site.part] = sites_[site.parent].part;
    }
    std::vector<int> numbers(count);
    std::vector<FrontPart> parts(count);
    for (int next = 0; const Vertex part : postorder_of(parents)) numbers[part] = next++;
    for (Vertex part = 0; part < count; ++part) {
      parts[numbers[part]].is_large = is_large_[part];
      if (parents[part] == count) continue;
      parts[numbers[part]].parent = numbers[parents[part]];
      parts[numbers[parents[part]]].children.push_back(numbers[part]);
    }
    for (FrontSite& site : sites_) site.part = numbers[site.part];
    for (Vertex front = 0; front < tree_.count(); ++front) {
      const FrontSite& site = sites_[front];
      parts[site.part].fronts.push_back(front);
      if (site.parent != FrontTree::no_parent && sites_[site.parent].part != site.part)
        parts[site.part].roots.push_back(front);
    }
    return parts;
  }

 private:
  static constexpr int in_parents = -1;

  /// A front whose parent is still to come.
  struct Open {
    Vertex front = 0;
    GroupLoad load;
    bool is_large = false;
  };

  [[nodiscard]] double update_of(Vertex front) const {
    return std::pow(tree_.others(front), 2) / limits_.group_updates;
  }

  void add(Vertex front) {
    // Near the top, siblings are worth more as tasks that run at once.
    constexpr double most_with_guests = 0.25;
    const double pivots = tree_.pivots(front);
    const double others = tree_.others(front);
    const auto own_load = [&](bool has_guests) {
      return GroupLoad{
          front_seconds(pivots, others) / limits_.group_seconds,
          pivots * (pivots + others) / (has_guests ? limits_.upper_group_entries : limits_.group_entries),
          update_of(front), has_guests};
    };
    GroupLoad all;
    bool is_large = tree_.height(front) > limits_.rows || front_flops(pivots, others) > limits_.flops;
    double from_children = 0;
    auto first_child = open_.end();
    for (; first_child != open_.begin() && sites_[first_child[-1].front].parent == front; --first_child) {
      all = all + first_child[-1].load;
      is_large = is_large || first_child[-1].is_large;
      from_children += update_of(first_child[-1].front);
    }
    std::span<Open> children(first_child, open_.end());
    is_large = is_large || from_children > 2;
    if (all.has_guests && !is_large && limits_.upper_group_entries > limits_.group_entries) {
      children = close_subtrees(children);
      all = total_of(children) + GroupLoad{.updates = from_children};
    }
    all = all + own_load(all.has_guests);
    if (is_large || all.fullness() > 1 ||
        (all.has_guests && children.size() > 1 && all.seconds > most_with_guests)) {
      close(children);
      all = own_load(!children.empty()) + GroupLoad{.updates = from_children};
    }
    sites_[front].part = is_large ? new_part(true) : in_parents;
    open_.erase(first_child, open_.end());
    open_.push_back({front, all, is_large});
  }

  static GroupLoad total_of(std::span<const Open> siblings) {
    GroupLoad total;
    for (const Open& sibling : siblings) total = total + sibling.load;
    return total;
  }

  // Those that wait for no group would soon fill one that does. Gives the siblings that stay open.
  std::span<Open> close_subtrees(std::span<Open> siblings) {
    constexpr double least_for_a_group = 0.1;
    const auto upper = std::stable_partition(siblings.begin(), siblings.end(),
                                             [](const Open& sibling) { return !sibling.load.has_guests; });
    const std::span<const Open> subtrees(siblings.begin(), upper);
    if (total_of(subtrees).fullness() < least_for_a_group) return siblings;
    close(subtrees);
    return {upper, siblings.end()};
  }

  // Siblings share a group while there is room.
  void close(std::span<const Open> siblings) {
    std::optional<GroupLoad> shared;
    int part = 0;
    for (const auto& [front, load, is_large] : siblings) {
      if (is_large) continue;
      if (!shared || (*shared + load).fullness() > (shared->has_guests || load.has_guests ? 0.25 : 1)) {
        shared = GroupLoad{};
        part = new_part(false);
      }
      shared = *shared + load;
      sites_[front].part = part;
    }
  }

  int new_part(bool is_large) {
    is_large_.push_back(is_large);
    return static_cast<int>(is_large_.size() - 1);
  }

  const FrontTree& tree_;
  std::vector<FrontSite>& sites_;
  const FrontLimits& limits_;
  std::vector<Open> open_;
  std::vector<bool> is_large_;
};

}  // namespace

std::vector<FrontPart> parts_of(const FrontTree& tree, std::vector<FrontSite>& sites,
                                const FrontLimits& limits) {
  return Grouping(tree, sites, limits).result();
}

}  // namespace tegula::detail
