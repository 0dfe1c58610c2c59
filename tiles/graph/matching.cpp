#include "tiles/graph/matching.hpp"

#include <fmt/format.h>

#include <cmath>
#include <numeric>
#include <optional>
#include <queue>

#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// A matching serves while no scaled entry is more than 2³ times a matched one.
constexpr double tolerated = 3;

double logarithm_at(const Magnitudes& a, Vertex row, Vertex column) {
  double found = -HUGE_VAL;
  a.for_each_in(column, [&](Vertex i, double logarithm) { found = i == row ? logarithm : found; });
  return found;
}

double scaled_at(const Magnitudes& a, const Matching& weights, Vertex row, Vertex column) {
  return logarithm_at(a, row, column) + weights.gains.rows[row] + weights.gains.columns[column];
}

// Scales the matched entries to 1, half by their rows and half by their columns, and says if that serves.
bool rescale(const Magnitudes& a, Matching& matching) {
  for (Vertex j = 0; j < a.order(); ++j) {
    const double excess = scaled_at(a, matching, matching.rows[j], j);
    if (std::isinf(excess)) return false;
    matching.gains.rows[matching.rows[j]] -= excess / 2;
    matching.gains.columns[j] -= excess / 2;
  }
  double largest = 0;
  for (Vertex j = 0; j < a.order() && largest <= tolerated; ++j) {
    a.for_each_in(j, [&](Vertex i, double logarithm) {
      largest = std::max(largest, logarithm + matching.gains.rows[i] + matching.gains.columns[j]);
    });
  }
  return largest <= tolerated;
}

double spread_of(const Matching& weights) {
  const auto [least_row, most_row] = std::ranges::minmax(weights.gains.rows);
  const auto [least_column, most_column] = std::ranges::minmax(weights.gains.columns);
  return std::max(most_row - least_row, most_column - least_column);
}

/// Shortest augmenting paths. An entry's length is how far it is below 1 when scaled, less a slack. That
/// grows as the search drags on, since with more ties a path is sooner found.
class PathSearch {
 public:
  PathSearch(const Magnitudes& a, Matching start)
      : a_(a),
        found_(std::move(start)),
        columns_(a.order(), none),
        from_(a.order()),
        distances_(a.order(), HUGE_VAL) {
    std::ranges::fill(found_.rows, none);
  }

  Matching run() {
    constexpr Index passes_for_each_slack = 20;
    for (const bool on_diagonal : {true, false}) {
      for (Vertex j = 0; j < a_.order(); ++j) {
        a_.for_each_in(j, [&](Vertex i, double logarithm) {
          if ((i == j || !on_diagonal) && found_.rows[j] == none && columns_[i] == none &&
              length(i, j, logarithm) == 0)
            match(i, j);
        });
      }
    }
    for (Vertex j = 0; j < a_.order(); ++j) {
      if (found_.rows[j] == none) augment_from(j);
      if (work_ < passes_for_each_slack * std::ssize(a_.rows)) continue;
      work_ = 0;
      slack_ *= 4;
    }
    return std::move(found_);
  }

 private:
  static constexpr Vertex none = -1;

  [[nodiscard]] double length(Vertex i, Vertex j, double logarithm) const {
    return std::max(0.0, -logarithm - found_.gains.rows[i] - found_.gains.columns[j] - slack_);
  }
  void match(Vertex i, Vertex j) {
    found_.rows[j] = i;
    columns_[i] = j;
  }

  void augment_from(Vertex first) {
    shortest_ = HUGE_VAL;
    reach_from(first, 0);
    while (!queue_.empty() && std::get<0>(queue_.top()) < shortest_) {
      const auto [distance, turn, i] = queue_.top();
      queue_.pop();
      if (distance == distances_[i]) reach_from(columns_[i], distance);
    }
    if (std::isinf(shortest_)) refuse(first);
    found_.gains.columns[first] += shortest_;
    for (const Vertex i : reached_) {
      const double gain = shortest_ - std::exchange(distances_[i], HUGE_VAL);
      if (gain <= 0) continue;
      found_.gains.rows[i] -= gain;
      found_.gains.columns[columns_[i]] += gain;
    }
    for (Vertex i = end_; i != none;) {
      const Vertex next = found_.rows[from_[i]];
      match(i, from_[i]);
      i = next;
    }
    reached_.clear();
    queue_ = {};
  }

  void reach_from(Vertex j, double so_far) {
    for (Index k = a_.starts[j]; k < a_.starts[j + 1] && shortest_ > so_far; ++k, ++work_) {
      const Vertex i = a_.rows[k];
      const double distance = so_far + length(i, j, a_.logarithms[k]);
      if (distance >= std::min(shortest_, distances_[i])) continue;
      if (std::isinf(std::exchange(distances_[i], distance))) reached_.push_back(i);
      from_[i] = j;
      if (columns_[i] == none) {
        std::tie(shortest_, end_) = std::pair{distance, i};
      } else {
        queue_.emplace(distance, work_, i);
      }
    }
  }

  // The columns that it has reached have no entries in other rows.
  [[noreturn]] void refuse(Vertex last) const {
    constexpr std::size_t most_named = 5;
    Order columns{last};
    for (const Vertex i : reached_) columns.push_back(columns_[i]);
    std::ranges::sort(columns);
    std::string names;
    for (std::size_t k = 0; k < std::min(columns.size(), most_named); ++k)
      names += fmt::format("{}{}", k == 0 ? "" : k + 1 == columns.size() ? " and " : ", ", columns[k] + 1);
    if (columns.size() > most_named) names += fmt::format(" and {} more", columns.size() - most_named);
    throw NumericalFailure(
        fmt::format("the matrix is structurally singular: columns {} have entries in only {} row{}", names,
                    reached_.size(), reached_.size() == 1 ? "" : "s"));
  }

  /// Of rows at one distance, the first reached goes first.
  using Reached = std::tuple<double, Index, Vertex>;

  const Magnitudes& a_;
  Matching found_;
  /// By row: its matched column, and the one from which it was reached.
  Order columns_;
  Order from_;
  std::vector<double> distances_;
  Order reached_;
  std::priority_queue<Reached, std::vector<Reached>, std::greater<>> queue_;
  /// The nearest row without a column.
  double shortest_ = HUGE_VAL;
  Vertex end_ = none;
  double slack_ = 1.0 / 16;
  Index work_ = 0;
};

void for_each_cycle(const Order& permutation, const auto& visit) {
  std::vector<bool> is_met(permutation.size());
  Order cycle;
  for (Vertex first = 0; first < std::ssize(permutation); ++first) {
    cycle.clear();
    for (Vertex v = first; !is_met[v]; v = permutation[v]) {
      is_met[v] = true;
      cycle.push_back(v);
    }
    if (!cycle.empty()) visit(cycle);
  }
}

}  // namespace

Matching diagonal_matching(const Magnitudes& a, const std::vector<double>& row_gains) {
  Matching plain{Order(a.order()), {std::vector(a.order(), HUGE_VAL), std::vector(a.order(), HUGE_VAL)}};
  std::iota(plain.rows.begin(), plain.rows.end(), 0);
  for (Vertex j = 0; j < a.order(); ++j) {
    double& gain = plain.gains.columns[j];
    a.for_each_in(j, [&](Vertex i, double logarithm) { gain = std::min(gain, -logarithm - row_gains[i]); });
    if (std::isinf(gain)) gain = 0;
    a.for_each_in(j, [&](Vertex i, double logarithm) {
      plain.gains.rows[i] = std::min(plain.gains.rows[i], -logarithm - gain);
    });
  }
  std::ranges::replace(plain.gains.rows, HUGE_VAL, 0.0);
  return plain;
}

// The dual variables are far from unique. They stay near the weights that they start from, and so may keep a
// similarity that hides how well conditioned the matrix is. They may also drift along a chain of entries. So
// plain weights go first.
Matching best_matching(const Magnitudes& a, Matching usual, bool is_exact) {
  constexpr double widest_spread = 60;
  constexpr double most_drift = 250;
  if (!is_exact && rescale(a, usual)) return usual;
  const std::vector<double> none(a.order());
  std::vector<Matching> plain{diagonal_matching(a, gains_of_rows(a)), diagonal_matching(a, none)};
  const auto with_plain_weights = [&](const Order& rows) -> std::optional<Matching> {
    if (Matching other{rows, {none, none}}; rescale(a, other)) return other;
    for (Matching other : plain) {
      other.rows = rows;
      if (rescale(a, other)) return other;
    }
    return std::nullopt;
  };
  if (std::optional<Matching> same = is_exact ? std::nullopt : with_plain_weights(usual.rows))
    return std::move(*same);
  if (const double spread = std::min(spread_of(plain[0]), spread_of(plain[1])); spread > widest_spread) {
    Matching even = diagonal_matching(a, least_squares_gains(a).rows);
    if (spread_of(even) < spread + most_drift) plain.back() = std::move(even);
  }
  Matching best = PathSearch(a, plain.back()).run();
  Vertex good = 0;
  while (good < a.order() && scaled_at(a, best, usual.rows[good], good) >= -tolerated) ++good;
  if (!is_exact && good == a.order()) best.rows = std::move(usual.rows);
  return with_plain_weights(best.rows).value_or(std::move(best));
}

// In the mean, since a matching that only serves leaves some entries of a long cycle far smaller.
bool is_reversible(const Magnitudes& a, const Matching& matching) {
  double sum = 0;
  for (Vertex j = 0; j < a.order(); ++j) {
    if (const Vertex i = matching.rows[j]; i != j) sum += scaled_at(a, matching, j, i) + 1;
  }
  return sum >= 0;
}

Order partners_in(const Magnitudes& a, const Matching& matching) {
  Order partners(a.order());
  for_each_cycle(matching.rows, [&](Order& cycle) {
    if (cycle.size() % 2 == 1) {
      // The row that stays single is the one with the best pivot of its own.
      const auto single =
          std::ranges::max_element(cycle, {}, [&](Vertex v) { return scaled_at(a, matching, v, v); });
      std::rotate(cycle.begin(), single + 1, cycle.end());
      partners[cycle.back()] = cycle.back();
    }
    for (std::size_t k = 0; k + 1 < cycle.size(); k += 2) {
      partners[cycle[k]] = cycle[k + 1];
      partners[cycle[k + 1]] = cycle[k];
    }
  });
  return partners;
}

bool is_odd(const Order& permutation) {
  std::size_t exchanges = 0;
  for_each_cycle(permutation, [&](const Order& cycle) { exchanges += cycle.size() - 1; });
  return exchanges % 2 == 1;
}

}  // namespace tegula::detail
