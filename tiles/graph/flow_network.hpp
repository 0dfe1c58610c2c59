#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "tiles/matrix/partition.hpp"

namespace tegula::detail {

/// The least cut of a network, by Goldberg and Tarjan's method: a node pushes its excess down towards the
/// sink, and is lifted when it cannot.
class FlowNetwork {
 public:
  /// `for_each_arc(visit)` calls `visit(from, to, capacity)`. It is run twice.
  FlowNetwork(Vertex nodes, const auto& for_each_arc) : starts_(nodes + 1), excess_(nodes), heights_(nodes) {
    for_each_arc([&](Vertex from, Vertex to, Vertex /*capacity*/) { ++starts_[from], ++starts_[to]; });
    std::inclusive_scan(starts_.begin(), starts_.end(), starts_.begin());
    arcs_.resize(starts_.back());
    for_each_arc([&](Vertex from, Vertex to, Vertex capacity) {
      const Index there = --starts_[from];
      const Index back = --starts_[to];
      arcs_[there] = {to, capacity, back};
      arcs_[back] = {from, 0, there};
    });
  }

  /// Afterwards the nodes that still reach the sink are one side of a least cut.
  void saturate(Vertex source, Vertex sink) {
    Order active;
    for (Index k = starts_[source]; k < starts_[source + 1]; ++k)
      push(source, arcs_[k], arcs_[k].room, active);
    measure_heights(sink);
    Index lifts = 0;
    for (Order turn; !active.empty(); turn.clear()) {
      std::swap(turn, active);
      for (const Vertex v : turn) lifts += v == sink ? 0 : discharge(v, active);
      // Excess that is cut off would otherwise climb to the top step by step.
      if (4 * lifts < std::ssize(heights_)) continue;
      measure_heights(sink);
      lifts = 0;
    }
    measure_heights(sink);
  }

  [[nodiscard]] bool reaches_sink(Vertex v) const { return heights_[v] < top(); }

 private:
  struct Arc {
    Vertex to = 0;
    Vertex room = 0;
    Index reverse = 0;
  };

  [[nodiscard]] Vertex top() const { return static_cast<Vertex>(heights_.size()); }

  void push(Vertex from, Arc& arc, Vertex amount, Order& active) {
    if (excess_[arc.to] == 0) active.push_back(arc.to);
    arc.room -= amount;
    arcs_[arc.reverse].room += amount;
    excess_[from] -= amount;
    excess_[arc.to] += amount;
  }

  // Gives the number of lifts.
  Index discharge(Vertex v, Order& active) {
    Index lifts = 0;
    for (; reaches_sink(v); ++lifts) {
      Vertex lowest = top() - 1;
      for (Index k = starts_[v]; k < starts_[v + 1]; ++k) {
        Arc& arc = arcs_[k];
        if (arc.room == 0) continue;
        if (heights_[arc.to] >= heights_[v]) {
          lowest = std::min(lowest, heights_[arc.to]);
          continue;
        }
        push(v, arc, std::min(excess_[v], arc.room), active);
        if (excess_[v] == 0) return lifts;
      }
      heights_[v] = lowest + 1;
    }
    return lifts;
  }

  // As the distances to the sink along arcs with room.
  void measure_heights(Vertex sink) {
    std::ranges::fill(heights_, top());
    heights_[sink] = 0;
    Order queue{sink};
    for (std::size_t next = 0; next < queue.size(); ++next) {
      const Vertex v = queue[next];
      for (Index k = starts_[v]; k < starts_[v + 1]; ++k) {
        const Arc& arc = arcs_[k];
        if (reaches_sink(arc.to) || arcs_[arc.reverse].room == 0) continue;
        heights_[arc.to] = heights_[v] + 1;
        queue.push_back(arc.to);
      }
    }
  }

  std::vector<Index> starts_;
  std::vector<Arc> arcs_;
  std::vector<Vertex> excess_;
  std::vector<Vertex> heights_;
};

}  // namespace tegula::detail
