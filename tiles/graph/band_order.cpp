// This header must come before Boost's algorithms.
#include <boost/graph/vector_as_graph.hpp>

#include <boost/graph/cuthill_mckee_ordering.hpp>
#include <cmath>

#include "tiles/graph/orderings.hpp"

namespace tegula::detail {
namespace {

constexpr Vertex nowhere = -1;

// `band` lists the rows before the arrow.
BandOrder with_arrow(const Graph& graph, Order band) {
  BandOrder result{.order = {}, .arrow = graph.size() - std::ssize(band)};
  std::vector<Vertex> places(graph.size(), graph.size());
  for (Vertex place = 0; place < std::ssize(band); ++place) {
    places[band[place]] = place;
    Index reach = 0;
    for (const Vertex neighbour : graph.neighbours(band[place]))
      reach = std::max<Index>(reach, place - places[neighbour]);
    result.half_bandwidth = std::max(result.half_bandwidth, reach);
    result.envelope += static_cast<double>(reach);
    result.work += static_cast<double>(reach * reach);
  }
  result.order = std::move(band);
  for (Vertex v = 0; v < graph.size(); ++v) {
    if (places[v] == graph.size()) result.order.push_back(v);
  }
  return result;
}

// Boost takes time with the whole graph for each connected part, so it gets them one by one.
Order reverse_cuthill_mckee(const Graph& graph, const std::vector<bool>& left_out) {
  Order order;
  std::vector<Vertex> places(graph.size(), nowhere);
  for (Vertex seed = 0; seed < graph.size(); ++seed) {
    if (left_out[seed] || places[seed] != nowhere) continue;
    Order members{seed};
    places[seed] = 0;
    std::vector<std::vector<Vertex>> part;
    while (part.size() < members.size()) {
      const auto neighbours = graph.neighbours(members[part.size()]);
      part.emplace_back().reserve(neighbours.size());
      for (const Vertex neighbour : neighbours) {
        if (left_out[neighbour]) continue;
        if (places[neighbour] == nowhere) {
          places[neighbour] = static_cast<Vertex>(members.size());
          members.push_back(neighbour);
        }
        part.back().push_back(places[neighbour]);
      }
    }
    Order within(members.size());
    std::vector<boost::default_color_type> colours(members.size());
    const auto degrees = boost::make_out_degree_map(part);
    boost::cuthill_mckee_ordering(part, boost::find_starting_node(part, 0, colours.data(), degrees),
                                  within.rbegin(), colours.data(), degrees);
    for (const Vertex place : within) order.push_back(members[place]);
  }
  return order;
}

}  // namespace

std::vector<bool> dense_rows(const Graph& graph) {
  std::vector<Vertex> degrees(graph.size());
  for (Vertex v = 0; v < graph.size(); ++v) degrees[v] = static_cast<Vertex>(graph.neighbours(v).size());
  std::vector<bool> dense(graph.size());
  const double many = 2 * std::sqrt(graph.size());
  if (degrees.empty() || std::ranges::max(degrees) <= many) return dense;
  const auto middle = degrees.begin() + graph.size() / 2;
  std::ranges::nth_element(degrees, middle);
  const double most = std::max(3.0 * *middle + 16, many);
  for (Vertex v = 0; v < graph.size(); ++v) dense[v] = static_cast<double>(graph.neighbours(v).size()) > most;
  return dense;
}

BandOrder natural_order(const Graph& graph) {
  std::vector<bool> dense = dense_rows(graph);
  while (!dense.empty() && dense.back()) dense.pop_back();
  Order band(dense.size());
  std::iota(band.begin(), band.end(), 0);
  return with_arrow(graph, std::move(band));
}

BandOrder band_order(const Graph& graph) {
  const std::vector<bool> dense = dense_rows(graph);
  Order band;
  for (Vertex v = 0; v < graph.size(); ++v) {
    if (!dense[v]) band.push_back(v);
  }
  BandOrder as_given = with_arrow(graph, std::move(band));
  BandOrder reordered = with_arrow(graph, reverse_cuthill_mckee(graph, dense));
  return reordered.work < as_given.work ? reordered : as_given;
}

}  // namespace tegula::detail
