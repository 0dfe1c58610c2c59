#include "solvers/fronts/pivot_search.hpp"

#include <deque>

#include "codelets/blas/blas.hpp"
#include "core/tasks/stopping.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

/// Both triangles of a front. Its first rows are fully summed, and so may become pivots.
template <class T>
class TrialFront {
 public:
  TrialFront(Order places, int summed, double largest_multiplier)
      : places_(std::move(places)),
        summed_(summed),
        largest_multiplier_(largest_multiplier),
        entries_(places_.size() * places_.size()) {}

  [[nodiscard]] const Order& places() const { return places_; }
  [[nodiscard]] int height() const { return static_cast<int>(places_.size()); }
  [[nodiscard]] std::span<const Vertex> delayed() const { return std::span(places_).first(summed_); }
  T& operator()(Index i, Index j) { return entries_[i + j * height()]; }

  /// Calls `take(place, partner)` for its pivots, and keeps the Schur complement. They are all pairs, so that
  /// none lies in two runs of a front, but for the last one.
  void eliminate(Cpu& cpu, double least, const auto& take) {
    for (bool goes_on = true; goes_on;) {
      if (callers_stop_token().stop_requested()) throw Stopped();
      left_.resize(Index{height()} * (std::min(summed_, panel) + 2));
      right_.resize(left_.size());
      std::deque<int> waiting(summed_);
      std::iota(waiting.begin(), waiting.end(), 0);
      for (std::size_t refused = 0; refused < waiting.size() && found_ < panel;) {
        const int i = waiting.front();
        waiting.pop_front();
        const std::optional<int> j = pivot_with(cpu, i, waiting, least);
        refused = j ? 0 : refused + 1;
        if (!j) {
          waiting.push_back(i);
          continue;
        }
        std::erase(waiting, *j);
        take(places_[i], places_[*j]);
      }
      goes_on = found_ == panel;
      keep_only(cpu, waiting);
    }
    left_ = std::vector<T>();
    right_ = std::vector<T>();
    entries_.shrink_to_fit();
  }

 private:
  /// So many pivots are applied in one product.
  static constexpr int panel = 64;

  Block<T> whole(std::vector<T>& entries) const {
    return block_of(entries.data(), height(), std::ssize(entries));
  }

  // The matrix is `entries_` less left rightᵀ. Its column and row k go to the next free columns of those two.
  void bring_up_to_date(Cpu& cpu, int k, int slot) {
    const Block<T> column = whole(left_).part(0, found_ + slot, height(), 1);
    const Block<T> row = whole(right_).part(0, found_ + slot, height(), 1);
    for (int i = 0; i < height(); ++i)
      std::tie(column(i, 0), row(i, 0)) = std::tie((*this)(i, k), (*this)(k, i));
    const auto subtract = [&](Block<const T> own, Block<const T> other, Block<T> line) {
      Blas<Cpu, T>::gemm(cpu, -1, own.part(0, 0, height(), found_),
                         other.part(k, 0, 1, found_).seen(as_transpose), 1, line);
    };
    if (found_ == 0) return;
    subtract(whole(left_).read_only(), whole(right_).read_only(), column);
    subtract(whole(right_).read_only(), whole(left_).read_only(), row);
  }

  // The next row adds the least fill, and the most strongly coupled one is the surest.
  std::optional<int> pivot_with(Cpu& cpu, int i, const std::deque<int>& others, double least) {
    bring_up_to_date(cpu, i, 0);
    if (others.empty()) return accepts_single(i, least) ? std::optional(i) : std::nullopt;
    const auto coupling = [&](int j) { return std::abs(whole(left_)(j, found_) * whole(right_)(j, found_)); };
    for (const int j : {others.front(), std::ranges::max(others, {}, coupling)}) {
      bring_up_to_date(cpu, j, 1);
      if (accepts_pair(i, j, least)) return j;
    }
    return std::nullopt;
  }

  bool accepts_single(int i, double least) {
    const std::span<T> column(&whole(left_)(0, found_), height());
    const std::span<T> row(&whole(right_)(0, found_), height());
    const T pivot = column[i];
    const auto is_bounded = [&](T entry) { return std::abs(entry) <= largest_multiplier_ * std::abs(pivot); };
    if (std::abs(pivot) < least || !std::ranges::all_of(column, is_bounded) ||
        !std::ranges::all_of(row, is_bounded))
      return false;
    for (T& entry : column) entry /= pivot;
    ++found_;
    return true;
  }

  bool accepts_pair(int i, int j, double least) {
    const Block<T> columns = whole(left_).part(0, found_, height(), 2);
    const Block<T> rows = whole(right_).part(0, found_, height(), 2);
    const T a = columns(i, 0);
    const T b = columns(i, 1);
    const T c = columns(j, 0);
    const T d = columns(j, 1);
    const T determinant = a * d - b * c;
    if (!(std::abs(determinant) > least * std::max({std::abs(a), std::abs(b), std::abs(c), std::abs(d)})))
      return false;
    const double bound = largest_multiplier_ * std::abs(determinant);
    for (int k = 0; k < height(); ++k) {
      for (const T product : {columns(k, 0) * d - columns(k, 1) * c, columns(k, 1) * a - columns(k, 0) * b,
                              rows(k, 0) * d - rows(k, 1) * b, rows(k, 1) * a - rows(k, 0) * c}) {
        if (!(std::abs(product) <= bound)) return false;
      }
    }
    for (int k = 0; k < height(); ++k)
      std::tie(columns(k, 0), columns(k, 1)) =
          std::pair{(columns(k, 0) * d - columns(k, 1) * c) / determinant,
                    (columns(k, 1) * a - columns(k, 0) * b) / determinant};
    found_ += 2;
    return true;
  }

  void keep_only(Cpu& cpu, const std::deque<int>& waiting) {
    if (found_ == 0) return;
    Blas<Cpu, T>::gemm(cpu, -1, whole(left_).part(0, 0, height(), found_).read_only(),
                       whole(right_).part(0, 0, height(), found_).seen(as_transpose).read_only(), 1,
                       whole(entries_));
    std::vector<int> kept(waiting.begin(), waiting.end());
    std::ranges::sort(kept);
    for (int i = summed_; i < height(); ++i) kept.push_back(i);
    auto next = entries_.begin();
    for (const int j : kept) {
      for (const int i : kept) *next++ = (*this)(i, j);
    }
    for (std::size_t k = 0; k < kept.size(); ++k) places_[k] = places_[kept[k]];
    entries_.erase(next, entries_.end());
    places_.resize(kept.size());
    summed_ -= std::exchange(found_, 0);
  }

  Order places_;
  int summed_;
  double largest_multiplier_;
  std::vector<T> entries_;
  /// The pivots that `entries_` still lacks.
  int found_ = 0;
  std::vector<T> left_;
  std::vector<T> right_;
};

template <class T>
Vertex first_of(const PlacedEntry<T>& entry) {
  return std::min(entry.row, entry.column);
}

template <class T>
std::optional<PivotSequence> try_fronts(const FrontPlan& plan, const std::vector<PlacedEntry<T>>& entries,
                                        double least, double largest_multiplier) {
  const FrontTree& tree = plan.tree();
  PivotSequence found{{}, Order(plan.order())};
  const auto take = [&](Vertex place, Vertex partner) {
    found.rows.push_back(tree.order[place]);
    if (partner != place) found.rows.push_back(tree.order[partner]);
    found.partners[tree.order[place]] = tree.order[partner];
    found.partners[tree.order[partner]] = tree.order[place];
  };
  Cpu cpu;
  double flops_left = 20 * plan.costs().flops + 1e4 * static_cast<double>(plan.order());
  std::vector<std::pair<Vertex, TrialFront<T>>> updates;
  std::vector<int> row_of(plan.order());
  auto entry = entries.begin();
  for (Vertex f = 0; f < tree.count(); ++f) {
    auto children = updates.end();
    while (children != updates.begin() && children[-1].first == f) --children;
    Order places(tree.pivots(f));
    std::iota(places.begin(), places.end(), tree.starts[f]);
    for (auto child = children; child != updates.end(); ++child)
      std::ranges::copy(child->second.delayed(), std::back_inserter(places));
    const auto summed = static_cast<int>(places.size());
    std::ranges::copy(tree.other_rows(f), std::back_inserter(places));
    if ((flops_left -= summed * std::pow(places.size(), 2)) < 0) return std::nullopt;
    for (int i = 0; i < std::ssize(places); ++i) row_of[places[i]] = i;

    TrialFront<T> front(std::move(places), summed, largest_multiplier);
    for (; entry != entries.end() && first_of(*entry) < tree.starts[f + 1]; ++entry)
      front(row_of[entry->row], row_of[entry->column]) += entry->value;
    for (auto child = children; child != updates.end(); ++child) {
      TrialFront<T>& update = child->second;
      for (int j = 0; j < update.height(); ++j) {
        for (int i = 0; i < update.height(); ++i)
          front(row_of[update.places()[i]], row_of[update.places()[j]]) += update(i, j);
      }
    }
    updates.erase(children, updates.end());
    front.eliminate(cpu, least, take);
    if (plan.site(f).parent != FrontTree::no_parent) {
      updates.emplace_back(plan.site(f).parent, std::move(front));
      continue;
    }
    // What is left has no good pivot, and is for the factorization to replace.
    for (int i = 0; i < front.height(); i += 2)
      take(front.places()[i], front.places()[std::min(i + 1, front.height() - 1)]);
  }
  return found;
}

}  // namespace

// Beside a dense row, a strict threshold may delay a pivot of every front.
template <class T>
std::optional<PivotSequence> search_pivots(const FrontPlan& plan, std::vector<PlacedEntry<T>> entries,
                                           double least) {
  std::ranges::sort(entries, {}, first_of<T>);
  std::optional<PivotSequence> found;
  for (const double largest_multiplier : {10.0, 1e3, 1e5}) {
    if (!found) found = try_fronts(plan, entries, least, largest_multiplier);
  }
  return found;
}

#define TEGULA_INSTANTIATE(T) \
  template std::optional<PivotSequence> search_pivots(const FrontPlan&, std::vector<PlacedEntry<T>>, double);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
