#pragma once

// The searches for a separator. None has random numbers of its own, or threads.

#include <cmath>
#include <limits>

#include "tiles/graph/flow_network.hpp"
#include "tiles/graph/graph.hpp"
#include "tiles/graph/scotch.hpp"

namespace tegula::detail {

/// Two parts of a graph with no edge between them, and the separator that is left.
class Cut {
 public:
  static constexpr int separator = 2;

  Cut(const Subgraph& graph, std::vector<std::uint8_t> sides) : sides_(std::move(sides)) {
    for (Vertex v = 0; v < graph.size(); ++v) rows_.at(sides_[v]) += graph.weights[v];
  }

  [[nodiscard]] const std::vector<std::uint8_t>& sides() const { return sides_; }
  [[nodiscard]] double rows(int side) const { return static_cast<double>(rows_.at(side)); }
  [[nodiscard]] double cost() const { return cost_of(rows(0), rows(1), rows(separator)); }

  /// A cut that takes off next to nothing would be followed by as many others.
  static double cost_of(double one, double other, double between) {
    constexpr double least_balance = 0.1;
    const double balance = 4 * one * other / ((one + other) * (one + other));
    return balance > least_balance ? (1 + between) / (balance * balance) : HUGE_VAL;
  }

 private:
  std::vector<std::uint8_t> sides_;
  std::array<Index, 3> rows_{};
};

/// The lightest separator within two steps of this one, which is a least cut of that band.
inline Cut least_cut_near(const Subgraph& graph, const Cut& cut) {
  constexpr std::size_t steps = 2;
  // Of both parts' rows, each keeps this much.
  constexpr double least_share = 0.35;
  constexpr Vertex outside = -1;
  std::vector<std::uint8_t> sides = cut.sides();
  std::vector<Vertex> numbers(graph.size(), outside);
  Order band;
  const auto take = [&](Vertex v) {
    numbers[v] = static_cast<Vertex>(band.size());
    band.push_back(v);
  };
  for (Vertex v = 0; v < graph.size(); ++v) {
    if (sides[v] == Cut::separator) take(v);
  }
  const double kept = least_share * (cut.rows(0) + cut.rows(1));
  std::array spare{cut.rows(0) - kept, cut.rows(1) - kept};
  for (std::size_t next = 0, step = 0; step < steps; ++step) {
    for (const std::size_t end = band.size(); next < end; ++next) {
      for (const Vertex v : graph.around(band[next])) {
        if (numbers[v] == outside && (spare.at(sides[v]) -= graph.weights[v]) >= 0) take(v);
      }
    }
  }
  // A vertex is an arc from node 2 k to 2 k + 1. Of equal cuts we get the one nearest to the sink.
  const int heavier = cut.rows(0) > cut.rows(1) ? 0 : 1;
  const auto source = static_cast<Vertex>(2 * band.size());
  const Vertex sink = source + 1;
  FlowNetwork network(sink + 1, [&](const auto& visit) {
    constexpr Vertex unlimited = std::numeric_limits<Vertex>::max();
    for (const Vertex v : band) {
      const Vertex in = 2 * numbers[v];
      std::array<bool, 2> touches{};
      for (const Vertex neighbour : graph.around(v)) {
        if (numbers[neighbour] == outside)
          touches.at(sides[neighbour]) = true;
        else
          visit(in + 1, 2 * numbers[neighbour], unlimited);
      }
      visit(in, in + 1, graph.weights[v]);
      if (touches.at(1 - heavier)) visit(source, in, graph.weights[v]);
      if (touches.at(heavier)) visit(in + 1, sink, unlimited);
    }
  });
  network.saturate(source, sink);
  for (const Vertex v : band) {
    sides[v] = network.reaches_sink(2 * numbers[v])       ? heavier
               : network.reaches_sink(2 * numbers[v] + 1) ? Cut::separator
                                                          : 1 - heavier;
  }
  return {graph, std::move(sides)};
}

inline Cut refined(const Subgraph& graph, Cut cut, int rounds) {
  constexpr double least_gain = 0.02;
  for (; rounds > 0; --rounds) {
    Cut other = least_cut_near(graph, cut);
    const bool gains = other.cost() < (1 - least_gain) * cut.cost();
    if (other.cost() < cut.cost()) cut = std::move(other);
    if (!gains) break;
  }
  return cut;
}

/// The vertices of each component by their distance from the first of the roots that it has.
struct Levels {
  Levels(const Subgraph& graph, const Order& roots) : order(graph.size()) {
    std::vector<Mark> met(graph.size());
    Vertex end = 0;
    const auto meet = [&](Vertex v) {
      if (met[v] == Mark::set) return;
      met[v] = Mark::set;
      order[end++] = v;
    };
    for (auto root = roots.begin(); end < graph.size(); ++root) {
      Vertex next = end;
      for (meet(*root); next < end;) {
        for (starts.push_back(end); next < starts.back(); ++next) {
          prefetch(graph.around(order[std::min(next + vertices_ahead, end - 1)]));
          std::ranges::for_each(graph.around(order[next]), meet);
        }
        if (next == end) starts.push_back(end);
      }
    }
  }

  Order order;
  /// An empty level follows each component.
  std::vector<Vertex> starts{0};
};

/// The best level of a search back from where this one ended. It is quick, and the best on regular grids.
inline Cut cut_by_levels(const Subgraph& graph, const Order& searched) {
  const auto [order, starts] = Levels(graph, Order(searched.rbegin(), searched.rend()));
  const double all = std::reduce(graph.weights.begin(), graph.weights.end(), 0.0);
  double least = HUGE_VAL;
  std::size_t best = 0;
  double behind = 0;
  for (std::size_t level = 0; level + 1 < starts.size(); ++level) {
    Index rows = 0;
    for (Vertex k = starts[level]; k < starts[level + 1]; ++k) rows += graph.weights[order[k]];
    const auto between = static_cast<double>(rows);
    if (const double cost = Cut::cost_of(behind, all - behind - between, between); cost < least) {
      least = cost;
      best = level;
    }
    behind += between;
  }
  std::vector<std::uint8_t> sides(graph.size(), 1);
  for (Vertex k = 0; k < starts[best + 1]; ++k) sides[order[k]] = k < starts[best] ? 0 : Cut::separator;
  return {graph, std::move(sides)};
}

/// Each vertex that is still free takes some of its free neighbours. One pass so shrinks a mesh as much as
/// three matchings do.
struct Coarsening {
  explicit Coarsening(const Subgraph& fine) : clusters(fine.size(), none) {
    constexpr Index most_members = 8;
    Order members;
    members.reserve(fine.size());
    std::vector<Index> starts{0};
    for (Vertex v = 0; v < fine.size(); ++v) {
      if (clusters[v] != none) continue;
      const auto cluster = static_cast<Vertex>(starts.size() - 1);
      clusters[members.emplace_back(v)] = cluster;
      for (const Vertex neighbour : fine.around(v)) {
        if (clusters[neighbour] == none && std::ssize(members) - starts.back() < most_members)
          clusters[members.emplace_back(neighbour)] = cluster;
      }
      starts.push_back(std::ssize(members));
    }
    const auto count = static_cast<Vertex>(starts.size() - 1);
    std::vector<Vertex> last_met_by(count, none);
    Order met(count + 1);
    for (Vertex cluster = 0; cluster < count; ++cluster) {
      last_met_by[cluster] = cluster;
      Vertex weight = 0;
      Index end = 0;
      for (Index k = starts[cluster]; k < starts[cluster + 1]; ++k) {
        prefetch(fine.around(members[std::min<Index>(k + vertices_ahead, fine.size() - 1)]));
        weight += fine.weights[members[k]];
        for (const Vertex neighbour : fine.around(members[k])) {
          const Vertex other = met[end] = clusters[neighbour];
          end += std::exchange(last_met_by[other], cluster) != cluster ? 1 : 0;
        }
      }
      graph.neighbours.insert(graph.neighbours.end(), met.begin(), met.begin() + end);
      graph.starts.push_back(static_cast<Vertex>(graph.neighbours.size()));
      graph.weights.push_back(weight);
    }
  }

  static constexpr Vertex none = -1;
  /// The vertex of the coarse graph that each has joined.
  std::vector<Vertex> clusters;
  Subgraph graph;
};

/// Scotch cuts a coarse graph, and each finer one refines that cut. It suits any graph.
inline Cut cut_by_coarsening(const Subgraph& graph) {
  constexpr Vertex few_vertices = 3000;
  constexpr double largest_useful_part = 0.8;
  // They cost little beside the one on the graph itself.
  constexpr int coarse_rounds = 3;
  std::vector<Coarsening> steps;
  const auto coarsest = [&]() -> const Subgraph& { return steps.empty() ? graph : steps.back().graph; };
  while (coarsest().size() > few_vertices) {
    Coarsening step(coarsest());
    if (step.graph.size() > largest_useful_part * coarsest().size()) break;
    steps.push_back(std::move(step));
  }
  Cut cut = refined(coarsest(), {coarsest(), multilevel_sides(coarsest())}, coarse_rounds);
  while (!steps.empty()) {
    std::vector<std::uint8_t> sides;
    for (const Vertex cluster : steps.back().clusters) sides.push_back(cut.sides()[cluster]);
    steps.pop_back();
    cut = refined(coarsest(), {coarsest(), std::move(sides)}, steps.empty() ? 1 : coarse_rounds);
  }
  return cut;
}

}  // namespace tegula::detail
