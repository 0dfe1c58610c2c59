#pragma once

// How a sparse A becomes the matrix B that is factored as L D Uᴴ. For LU, row j of B is the row of R A C that
// is matched to column j. A symmetric A keeps its rows and has R = C, and its matching gives pairs of pivots.
// LU takes such pairs too where it can, since moved rows spoil a symmetric pattern.

#include "codelets/fronts/pivot_blocks.hpp"
#include "tegula/equilibration.hpp"
#include "tiles/graph/matching.hpp"
#include "tiles/sparse/pivot_order.hpp"

namespace tegula::detail {

/// B = P R A C
struct Matched {
  /// What leaves A as it is, if the factor relies on that.
  Op symmetry = Op::none;
  /// A's row that each row of B is.
  Order rows;
  /// Powers of two.
  Equilibration weights;

  [[nodiscard]] int sides() const { return symmetry == Op::none ? 2 : 1; }
  template <class T>
  [[nodiscard]] PivotRule rule(double least) const {
    return {symmetry == Op::transpose ? as_transpose : as_adjoint<T>, sides(), least};
  }
  /// For a matrix that has been scaled already.
  [[nodiscard]] Matched unweighted() const {
    const std::vector<double> ones(rows.size(), 1);
    return {symmetry, rows, {ones, ones}};
  }
  /// The other way round.
  [[nodiscard]] Order rows_in_b() const;
};

/// Powers of two up to ±`widest`, from their logarithms.
Equilibration weights_from(const Gains& gains, bool is_symmetric, int widest);

struct MatchedRequest {
  Op symmetry = Op::none;
  /// With none, there is no matching either.
  Pivoting pivoting = Pivoting::partial;
  Layout layout;
  Ordering ordering = Ordering::automatic;
  /// Whether the matching must be the best, and not only serve.
  bool is_exact = false;
  /// Whether LU moves the matched rows even where pairs of pivots would serve.
  bool moves_rows = false;
  /// The matching's weights bring a tiny entry up to 1 if it must be matched, whatever that does to the
  /// condition. These take their place.
  std::optional<Equilibration> weights = std::nullopt;
};

/// It lasts from one set of values to the next. All its calls but the accessors are collective.
class MatchedAnalysis {
 public:
  MatchedAnalysis(std::shared_ptr<Context> context, MatchedRequest request)
      : context_(std::move(context)), request_(std::move(request)) {}

  [[nodiscard]] const MatchedRequest& request() const { return request_; }
  [[nodiscard]] const Matched& matched() const { return matched_; }
  [[nodiscard]] const FactorShape& shape() const { return order_->shape(); }

  [[nodiscard]] const FrontPlan& first_plan() const { return order_->first_plan(); }

  /// Finds the weights, as powers of two up to ±`widest`. If the last matching no longer serves, it finds
  /// another, and a new order. Throws NumericalFailure if there is none.
  void take_values(const Magnitudes& a, int widest, bool is_exact);
  /// In place of the matching's weights, until the next values.
  void take_weights(const Equilibration& weights) { matched_.weights = weights; }
  /// As PivotOrder's. The rows are B's.
  bool delay(const Order& rows);
  void follow(const PivotSequence& sequence);
  /// Gives the factor room for these places of B too, unless a side of it would then take longer than this,
  /// or all would not fit.
  bool widen(const SparsePattern& places, double most_seconds, double bytes_per_entry);

  /// That of B, for the values of A's places on this rank, which are compressed columns and stay as they are.
  [[nodiscard]] const SparseAnalysis& analysis(const SparsePattern& share);

 private:
  std::shared_ptr<Context> context_;
  MatchedRequest request_;
  Matching matching_;
  bool has_pairs_ = false;
  Order partners_;
  Matched matched_;
  Order rows_in_b_;
  std::unique_ptr<PivotOrder> order_;
  std::optional<SparseAnalysis> analysis_;
};

}  // namespace tegula::detail
