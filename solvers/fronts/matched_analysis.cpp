#include "solvers/fronts/matched_analysis.hpp"

#include "core/runtime/context.hpp"

namespace tegula::detail {

Order Matched::rows_in_b() const {
  Order back(rows.size());
  for (Vertex i = 0; i < std::ssize(rows); ++i) back[rows[i]] = i;
  return back;
}

Equilibration weights_from(const Gains& gains, bool is_symmetric, int widest) {
  const auto& [of_rows, of_columns] = gains;
  const auto middle_of = [](const std::vector<double>& side) {
    const auto [least, most] = std::ranges::minmax(side);
    return (least + most) / 2;
  };
  const double shift = std::round((middle_of(of_rows) - middle_of(of_columns)) / 2);
  const auto weight = [&](double gain) {
    return std::ldexp(1.0, static_cast<int>(std::lround(std::clamp<double>(gain, -widest, widest))));
  };
  Equilibration weights{of_rows, of_columns};
  for (std::size_t i = 0; i < of_rows.size(); ++i) {
    weights.rows[i] = weight(is_symmetric ? (of_rows[i] + of_columns[i]) / 2 : of_rows[i] - shift);
    weights.columns[i] = is_symmetric ? weights.rows[i] : weight(of_columns[i] + shift);
  }
  return weights;
}

void MatchedAnalysis::take_values(const Magnitudes& a, int widest, bool is_exact) {
  const Communicator& ranks = context_->communicator();
  bool is_new = false;
  ranks.together([&] {
    const auto first = [&] {
      Matching diagonal{Order(a.order()), {std::vector<double>(a.order()), std::vector<double>(a.order())}};
      std::iota(diagonal.rows.begin(), diagonal.rows.end(), 0);
      return diagonal;
    };
    Matching found = request_.pivoting == Pivoting::none
                         ? diagonal_matching(a, gains_of_rows(a))
                         : best_matching(a, order_ ? matching_ : first(), is_exact);
    const bool has_pairs = request_.symmetry != Op::none || (!request_.moves_rows && is_reversible(a, found));
    const bool changes_kind = std::exchange(has_pairs_, has_pairs) != has_pairs;
    is_new = !order_ || changes_kind || found.rows != matching_.rows;
    matching_ = std::move(found);
    matched_.weights = weights_from(matching_.gains, request_.symmetry != Op::none, widest);
    if (!is_new) return;
    matched_.symmetry = request_.symmetry;
    matched_.rows = has_pairs ? first().rows : matching_.rows;
    rows_in_b_ = matched_.rows_in_b();
    Order partners = has_pairs ? partners_in(a, matching_) : Order();
    if (has_pairs) is_new = !order_ || partners != partners_;
    partners_ = std::move(partners);
  });
  if (!is_new) return;
  order_.reset();
  analysis_.reset();
  const auto for_each_edge = [&](const auto& visit) {
    for (Vertex j = 0; j < a.order(); ++j)
      a.for_each_in(j, [&](Vertex i, double /*logarithm*/) { visit(rows_in_b_[i], j); });
  };
  order_ = std::make_unique<PivotOrder>(
      *context_, Graph::from_edges(a.order(), for_each_edge, [&](const auto& step) { ranks.together(step); }),
      partners_, request_.layout, request_.ordering);
}

bool MatchedAnalysis::delay(const Order& rows) {
  if (!order_->delay(rows)) return false;
  analysis_.reset();
  return true;
}

void MatchedAnalysis::follow(const PivotSequence& sequence) {
  analysis_.reset();
  order_->follow(sequence);
}

bool MatchedAnalysis::widen(const SparsePattern& places, double most_seconds, double bytes_per_entry) {
  const Communicator& ranks = context_->communicator();
  const Graph& graph = order_->graph();
  std::vector<std::array<Vertex, 2>> own;
  ranks.together([&] {
    if (!places.dealt && ranks.rank() > 0) return;
    for_each_entry(places, [&](Index /*k*/, Index i, Index j) {
      own.push_back({static_cast<Vertex>(i), static_cast<Vertex>(j)});
    });
  });
  const auto for_each_edge = [&](const auto& visit) {
    for (Vertex v = 0; v < graph.size(); ++v) {
      for (const Vertex neighbour : graph.neighbours(v)) visit(v, std::max(v, neighbour));
    }
    ranks.for_each_of_all(own, [&](int /*rank*/, std::array<Vertex, 2> edge) { visit(edge[0], edge[1]); });
  };
  std::unique_ptr<PivotOrder> wider;
  try {
    wider = std::make_unique<PivotOrder>(
        *context_,
        Graph::from_edges(graph.size(), for_each_edge, [&](const auto& step) { ranks.together(step); }),
        partners_, request_.layout, request_.ordering);
  } catch (const OutOfResources&) {
    return false;
  }
  const FrontPlan& plan = *wider->shape().fronts;
  // The inverse needs scratch, and delays may add to the factor.
  const double bytes = 2 * matched_.sides() * plan.peak_entries(true) * bytes_per_entry;
  if (!ranks.all(plan.limits().seconds <= most_seconds && context_->budget().has_room(bytes))) return false;
  analysis_.reset();
  order_ = std::move(wider);
  return true;
}

const SparseAnalysis& MatchedAnalysis::analysis(const SparsePattern& share) {
  if (analysis_) return *analysis_;
  Order rows;
  context_->communicator().together([&] { rows.resize(share.row_indices.size()); });
  for (Index k = 0; k < std::ssize(rows); ++k) rows[k] = rows_in_b_[share.row_indices[k]];
  SparsePattern in_b = share;
  in_b.row_indices = rows;
  return analysis_.emplace(analysis_in(context_, in_b, shape(), matched_.sides()));
}

}  // namespace tegula::detail
