#include "tiles/sparse/pivot_order.hpp"

#include "core/runtime/context.hpp"

namespace tegula::detail {

PivotOrder::PivotOrder(const Context& context, Graph graph, const Order& partners, Layout layout,
                       Ordering wanted)
    : context_(context), graph_(std::move(graph)), layout_(std::move(layout)) {
  context.communicator().together([&] {
    compressed_ = std::ranges::is_sorted(partners)
                      ? std::make_unique<const CompressedGraph>(graph_, context.resources().threads())
                      : std::make_unique<const CompressedGraph>(graph_, partners);
  });
  const FillReducingOrder found = agreed_order(context, *compressed_, wanted);
  shape_.ordering = found.ordering;
  plan(found.order);
  first_plan_ = shape_.fronts;
}

bool PivotOrder::plan(const Order& vertices, double most_flops) {
  const int threads = context_.resources().threads();
  bool is_taken = false;
  context_.communicator().together([&] {
    FrontTree tree = fronts_of_graph(*compressed_, EliminationTree(compressed_->graph(), vertices, threads),
                                     threads, follows_sequence_);
    CostedTree costed(context_, std::move(tree), layout_.tile);
    is_taken = costed.costs.flops <= most_flops;
    if (most_flops == HUGE_VAL) flops_without_delays_ = costed.costs.flops;
    if (is_taken)
      shape_.fronts =
          std::make_shared<const FrontPlan>(context_, std::move(costed), layout_.grid, Pivoting::partial);
  });
  return is_taken;
}

void PivotOrder::follow(const PivotSequence& sequence) {
  Order vertices;
  context_.communicator().together([&] {
    compressed_ = std::make_unique<const CompressedGraph>(graph_, sequence.partners);
    Order vertex_of(graph_.size());
    for (Vertex v = 0; v < compressed_->graph().size(); ++v) vertex_of[compressed_->row(v, 0)] = v;
    for (const Vertex row : sequence.rows) {
      if (row <= sequence.partners[row]) vertices.push_back(vertex_of[row]);
    }
  });
  follows_sequence_ = true;
  plan(vertices);
}

bool PivotOrder::delay(const Order& rows) {
  const FrontPlan& last = *shape_.fronts;
  std::vector<bool> is_delayed(graph_.size());
  for (const Vertex row : rows) is_delayed[row] = true;
  // Twice the place that a vertex is to have, and the one that it had.
  std::vector<std::pair<Index, Vertex>> places(compressed_->graph().size());
  for (Vertex v = 0; v < std::ssize(places); ++v) {
    const Vertex first = compressed_->row(v, 0);
    places[v] = {2 * Index{last.place_of(first)}, last.place_of(first)};
    for (Vertex k = 0; k < compressed_->weight(v); ++k) {
      if (!is_delayed[compressed_->row(v, k)]) continue;
      const Vertex own = last.front_of(first);
      const Vertex parent = last.site(own).parent;
      places[v].first =
          2 * Index{last.tree().starts[(parent == FrontTree::no_parent ? own : parent) + 1]} - 1;
    }
  }
  Order vertices(places.size());
  std::iota(vertices.begin(), vertices.end(), 0);
  std::ranges::sort(vertices, {}, [&](Vertex v) { return places[v]; });
  return plan(vertices, 2 * flops_without_delays_);
}

}  // namespace tegula::detail
