#pragma once

#include "tiles/sparse/sparse_plan.hpp"

namespace tegula::detail {

/// Rows in an order whose pivots are known to be good. A pair's rows are neighbours, and a single pivot is
/// its own partner.
struct PivotSequence {
  Order rows;
  Order partners;
};

/// The order and the fronts of a factor whose pivots may be delayed. All its calls but the accessors are
/// collective.
class PivotOrder {
 public:
  /// Rows stay with their partners, if there are any.
  PivotOrder(const Context& context, Graph graph, const Order& partners, Layout layout, Ordering wanted);
  PivotOrder(const PivotOrder&) = delete;
  PivotOrder& operator=(const PivotOrder&) = delete;

  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const FactorShape& shape() const { return shape_; }

  /// That before any pivot was moved.
  [[nodiscard]] const FrontPlan& first_plan() const { return *first_plan_; }

  /// Each of these rows is to follow the pivots of its front's parent. It does nothing, and says so, if
  /// delays would then have doubled the work, as where many fronts have one parent.
  bool delay(const Order& rows);
  void follow(const PivotSequence& sequence);

 private:
  bool plan(const Order& vertices, double most_flops = HUGE_VAL);

  const Context& context_;
  Graph graph_;
  Layout layout_;
  std::unique_ptr<const CompressedGraph> compressed_;
  FactorShape shape_;
  std::shared_ptr<const FrontPlan> first_plan_;
  double flops_without_delays_ = 0;
  bool follows_sequence_ = false;
};

}  // namespace tegula::detail
