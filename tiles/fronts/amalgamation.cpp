// From the columns of a factor to its fronts. Until the end a front goes by the place of its last column in
// the elimination tree, and its rows are such places too.

#include "core/base/anywhere.hpp"
#include "core/base/threads.hpp"
#include "core/tuning/rates.hpp"
#include "tiles/fronts/front_tree.hpp"

namespace tegula::detail {
namespace {

// A parent with more children than this would have to wait for, and hold, too many updates.
constexpr Index many_siblings = 16;

// With the solves that a checked answer takes.
double lifetime_seconds(double pivots, double others) {
  constexpr double solves_per_entry = 4e-9;
  return front_seconds(pivots, others) + solves_per_entry * pivots * (pivots + others);
}

// No two are equal. For a few hundred, counting the smaller ones is faster than a sort's mispredicted
// branches.
TEGULA_WIDE_VECTORS void sort_distinct(std::span<Vertex> numbers) {
  constexpr std::size_t few = 512;
  if (numbers.size() > few) return std::sort(numbers.begin(), numbers.end());
  std::array<Vertex, few> given;  // NOLINT(cppcoreguidelines-pro-type-member-init): it is filled next
  std::ranges::copy(numbers, given.begin());
  for (const Vertex number : std::span(given).first(numbers.size())) {
    Vertex smaller = 0;
    for (const Vertex other : std::span(given).first(numbers.size())) smaller += other < number ? 1 : 0;
    numbers[smaller] = number;
  }
}

/// The children of each node, for a forest that is built from the leaves up.
class Families {
 public:
  explicit Families(Vertex nodes) : first_(nodes + 1, none), next_(nodes) {}

  void add(Vertex parent, Vertex child) { next_[child] = std::exchange(first_[parent], child); }
  void for_each(Vertex parent, const auto& visit) const {
    for (Vertex child = first_[parent]; child != none; child = next_[child]) visit(child);
  }
  void list(Vertex parent, Order& children) const {
    children.clear();
    for_each(parent, [&](Vertex child) { children.push_back(child); });
  }

 private:
  static constexpr Vertex none = -1;
  std::vector<Vertex> first_;
  std::vector<Vertex> next_;
};

class Amalgamation {
 public:
  Amalgamation(const CompressedGraph& graph, const EliminationTree& tree, bool keeps_pivots, int threads)
      : graph_(graph),
        tree_(tree),
        n_(graph.graph().size()),
        others_(tree.column_counts(graph)),
        pivots_(n_),
        front_of_(n_),
        columns_(n_),
        children_(n_),
        stretches_(n_) {
    merge_children(keeps_pivots);
    find_rows(threads);
  }

  [[nodiscard]] FrontTree result(int threads) {
    // A front that was merged into a sibling has left its columns behind.
    for (Vertex& front : front_of_) front = front_of_[front];
    Order fronts;
    std::vector<Vertex> numbers(n_);
    for (Vertex j = 0; j < n_; ++j) {
      if (front_of_[j] != j) continue;
      numbers[j] = static_cast<Vertex>(fronts.size());
      fronts.push_back(j);
    }
    std::vector<Vertex> parents;
    for (const Vertex front : fronts) {
      const Vertex above = tree_.parents()[front];
      parents.push_back(above == n_ ? static_cast<Vertex>(fronts.size()) : numbers[front_of_[above]]);
    }
    Order postorder = postorder_of(parents);
    FrontTree tree;
    // From here on they are each front's next free place.
    for (Vertex& front : postorder) {
      front = fronts[front];
      numbers[front] = tree.starts.back();
      tree.starts.push_back(tree.starts.back() + pivots_[front]);
      tree.pointers.push_back(tree.pointers.back() + others_[front]);
    }
    tree.order.resize(tree.starts.back());
    std::vector<Vertex> places(n_);
    // Of the vertex that starts at each place.
    std::vector<Vertex> weights(tree.order.size());
    // A front's pairs go first, so that none lies in two runs of pivots.
    for (const bool pairs : {true, false}) {
      for (Vertex j = 0; j < n_; ++j) {
        if (pairs != (graph_.has_pairs() && weight(j) == 2)) continue;
        Vertex& next = numbers[front_of_[j]];
        places[j] = next;
        weights[next] = weight(j);
        for (Vertex k = 0; k < weight(j); ++k) tree.order[next++] = graph_.row(tree_.order()[j], k);
      }
    }
    tree.rows.resize(tree.pointers.back());
    for_each_in_parallel(threads, tree.count(), [&](Index f) {
      const std::span<Vertex> own = rows_of(postorder[f]);
      for (Vertex& row : own) row = places[row];
      sort_distinct(own);
      Index next = tree.pointers[f];
      for (const Vertex place : own) {
        for (Vertex k = 0; k < weights[place]; ++k) tree.rows[next++] = place + k;
      }
    });
    return tree;
  }

 private:
  static constexpr Index unknown = -1;

  [[nodiscard]] Vertex weight(Vertex j) const { return graph_.weight(tree_.order()[j]); }
  std::span<Vertex> rows_of(Vertex front) {
    return {rows_.begin() + stretches_[front].first, rows_.begin() + stretches_[front].second};
  }

  // The child's columns get all the parent's rows, so the counts are enough to judge by.
  void merge_children(bool keeps_pivots) {
    Families families(n_);
    Order children;
    for (Vertex j = 0; j < n_; ++j) {
      pivots_[j] = weight(j);
      front_of_[j] = j;
      families.list(j, children);
      std::ranges::sort(children, std::greater{}, [&](Vertex child) {
        return std::pair{others_[child], child};
      });
      for (const Vertex child : children) {
        if (keeps_pivots && weight(child) == 1) continue;
        if (others_[child] < pivots_[j] + others_[j] &&
            lifetime_seconds(pivots_[child] + pivots_[j], others_[j]) >
                lifetime_seconds(pivots_[child], others_[child]) + lifetime_seconds(pivots_[j], others_[j]))
          continue;
        pivots_[j] += pivots_[child];
        front_of_[child] = j;
      }
      families.add(tree_.parents()[j], j);
    }
    for (Vertex j = n_ - 1; j >= 0; --j) front_of_[j] = front_of_[front_of_[j]];
  }

  // A thread takes the subtrees that lie within a stretch of the fronts. Few fronts are above those.
  void find_rows(int threads) {
    Order fronts;
    Index room = 0;
    for (Vertex j = 0; j < n_; ++j) {
      columns_.add(front_of_[j], j);
      if (front_of_[j] != j) continue;
      fronts.push_back(j);
      stretches_[j] = {room, unknown};
      room += others_[j] + 1;
      if (const Vertex above = tree_.parents()[j]; above != n_) children_.add(front_of_[above], j);
    }
    rows_.resize(room);
    const auto find_within = [&](Index first, Index end) {
      std::vector<Mark> marks(n_);
      for (const Vertex front : std::span(fronts).subspan(first, end - first)) {
        if (has_rows(front)) continue;
        bool is_ready = true;
        children_.for_each(
            front, [&](Vertex child) { is_ready = is_ready && child >= fronts[first] && has_rows(child); });
        if (is_ready) gather_rows(front, marks);
      }
    };
    if (threads > 1) in_stretches(threads, std::ssize(fronts), find_within);
    find_within(0, std::ssize(fronts));
    Order siblings;
    for (const Vertex front : fronts) {
      children_.list(front, siblings);
      if (std::ssize(siblings) > many_siblings) merge_siblings(siblings);
    }
  }

  [[nodiscard]] bool has_rows(Vertex front) const { return stretches_[front].second != unknown; }

  // A front has its columns' entries, and what its children leave. Marks stay only on rows that no later
  // front has.
  void gather_rows(Vertex front, std::vector<Mark>& marks) {
    Index end = stretches_[front].first;
    // No branch could guess which rows are new, so each is written, and only those are kept.
    const auto meet = [&](std::span<const Vertex> rows) {
      for (const Vertex row : rows) {
        rows_[end] = row;
        end += static_cast<int>(std::exchange(marks[row], Mark::set) == Mark::clear) &
               static_cast<int>(row > front);
      }
    };
    columns_.for_each(front, [&](Vertex column) { meet(tree_.entries_below(column)); });
    children_.for_each(front, [&](Vertex child) { meet(rows_of(child)); });
    stretches_[front].second = end;
    for (const Vertex row : rows_of(front)) marks[row] = Mark::clear;
  }

  void merge_siblings(Order& siblings) {
    for (const Vertex front : siblings) std::ranges::sort(rows_of(front));
    std::ranges::stable_sort(siblings, [&](Vertex one, Vertex other) {
      return std::ranges::lexicographical_compare(rows_of(one), rows_of(other));
    });
    Order united;
    for (Vertex kept = siblings[0]; const Vertex next : std::span(siblings).subspan(1)) {
      united.clear();
      std::ranges::set_union(rows_of(kept), rows_of(next), std::back_inserter(united));
      Vertex others = 0;
      for (const Vertex row : united) others += weight(row);
      // A front that is past its best size would still be a little cheaper than two.
      const double together = lifetime_seconds(pivots_[kept] + pivots_[next], others);
      const double alone = lifetime_seconds(pivots_[kept], others_[kept]);
      if (together - alone >
          std::min(lifetime_seconds(pivots_[next], others_[next]), alone * pivots_[next] / pivots_[kept])) {
        kept = next;
        continue;
      }
      front_of_[next] = kept;
      pivots_[kept] += pivots_[next];
      if (std::exchange(others_[kept], others) == others) continue;
      stretches_[kept] = {std::ssize(rows_), std::ssize(rows_) + std::ssize(united)};
      rows_.insert(rows_.end(), united.begin(), united.end());
    }
  }

  const CompressedGraph& graph_;
  const EliminationTree& tree_;
  Vertex n_;
  /// These count rows of the matrix.
  std::vector<Vertex> others_;
  std::vector<Vertex> pivots_;
  std::vector<Vertex> front_of_;
  /// Of each front.
  Families columns_;
  Families children_;
  /// Where each front's are in `rows_`.
  std::vector<std::pair<Index, Index>> stretches_;
  std::vector<Vertex> rows_;
};

}  // namespace

FrontTree fronts_of_graph(const CompressedGraph& graph, const EliminationTree& tree, int threads,
                          bool keeps_pivots) {
  return Amalgamation(graph, tree, keeps_pivots, threads).result(threads);
}

}  // namespace tegula::detail
