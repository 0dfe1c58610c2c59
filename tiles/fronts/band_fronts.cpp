#include "tiles/fronts/front_tree.hpp"
#include "tiles/fronts/group_layout.hpp"

namespace tegula::detail {
namespace {

// Under an arrow, a diagonal too is a chain, so that its fronts add up their updates as they go.
Index width_of(const BandShape& band) { return std::max<Index>(band.half_bandwidth, band.arrow > 0 ? 1 : 0); }

/// Until `result`, rows are numbered along the band.
class BandDissection {
 public:
  BandDissection(const BandShape& band, Index runs)
      : band_(band), length_(band.n - band.arrow), width_(width_of(band)), pivots_(pivots_in_band(band)) {
    // A run keeps its two separators apart.
    runs_ = std::clamp<Index>(runs, 1, std::max<Index>(1, length_ / (2 * width_ + pivots_)));
    tree_.order.reserve(band.n);
    tree_.rows.reserve((length_ / pivots_ + 2 * runs_) * (band.arrow + (runs_ > 2 ? 2 : 1) * width_));
    dissect(0, runs_);
    add_pivots(length_, band.n);
    close_front(false);
  }

  FrontTree result(const Order& order) {
    if (runs_ > 1) {
      std::vector<Vertex> places(band_.n);
      for (Vertex place = 0; place < band_.n; ++place) places[tree_.order[place]] = place;
      for (Vertex& row : tree_.rows) row = places[row];
      for (Vertex front = 0; front < tree_.count(); ++front) {
        const auto first = tree_.rows.begin() + tree_.pointers[front];
        if (const auto end = first + tree_.others(front); !std::is_sorted(first, end)) std::sort(first, end);
      }
    }
    for (Vertex& row : tree_.order) row = order.empty() ? row : order[row];
    return std::move(tree_);
  }

 private:
  /// Where the separator before a run starts.
  [[nodiscard]] Index cut(Index run) const { return length_ * run / runs_ - width_ / 2; }

  // NOLINTNEXTLINE(misc-no-recursion): it halves the runs
  void dissect(Index first, Index end) {
    if (end - first == 1) return add_chain(first);
    const Index middle = (first + end) / 2;
    dissect(first, middle);
    dissect(middle, end);
    add_pivots(cut(middle), cut(middle) + width_);
    for (const Index run : {first, end}) {
      if (run > 0 && run < runs_) add_others(cut(run), cut(run) + width_);
    }
    close_front(true);
  }

  void add_chain(Index run) {
    const bool is_last = run == runs_ - 1;
    const Index first = run == 0 ? 0 : cut(run) + width_;
    const Index end = is_last ? length_ : cut(run + 1);
    for (Index done = 0; done < end - first; done += pivots_) {
      const Index count = std::min(pivots_, end - first - done);
      if (is_last && run > 0) {
        add_pivots(end - done - count, end - done);
        add_others(end - done - count - width_, end - done - count);
        std::reverse(tree_.order.end() - count, tree_.order.end());
        std::reverse(tree_.rows.end() - width_, tree_.rows.end());
      } else {
        add_pivots(first + done, first + done + count);
        add_others(first + done + count, std::min(length_, first + done + count + width_));
        if (run > 0) add_others(cut(run), first);
      }
      close_front(true);
    }
  }

  static void append(std::vector<Vertex>& rows, Index first, Index end) {
    rows.resize(rows.size() + std::max<Index>(end - first, 0));
    std::iota(rows.end() - std::max<Index>(end - first, 0), rows.end(), first);
  }
  void add_pivots(Index first, Index end) { append(tree_.order, first, end); }
  void add_others(Index first, Index end) { append(tree_.rows, first, end); }
  // A diagonal has no separators, and a plain band no arrow.
  void close_front(bool has_arrow) {
    if (std::ssize(tree_.order) == tree_.starts.back()) return;
    if (has_arrow) add_others(length_, band_.n);
    tree_.starts.push_back(static_cast<Vertex>(tree_.order.size()));
    tree_.pointers.push_back(std::ssize(tree_.rows));
  }

  BandShape band_;
  Index length_;
  Index width_;
  Index pivots_;
  Index runs_ = 1;
  FrontTree tree_;
};

}  // namespace

// More would add zeros, and fewer would pass the same update on too often.
Index pivots_in_band(const BandShape& band) {
  const Index others = band.half_bandwidth + band.arrow;
  return others <= 24 ? usual_pivots : 2 * usual_pivots;
}

FrontTree fronts_of_band(const BandShape& band, const Order& order, Index runs) {
  return BandDissection(band, runs).result(order);
}

}  // namespace tegula::detail
