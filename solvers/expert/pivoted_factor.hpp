#pragma once

#include "solvers/expert/factor.hpp"
#include "solvers/fronts/matched_analysis.hpp"
#include "solvers/fronts/pivoted_fronts.hpp"
#include "solvers/fronts/replaced_pivots.hpp"
#include "solvers/given/sparse_matrix.hpp"
#include "tiles/matrix/arrays.hpp"

namespace tegula::detail {

/// LDL or LU in fronts. Its results are A's, whatever pivots were replaced.
template <class T>
class PivotedFactor final : public Factor<T> {
 public:
  PivotedFactor(PivotedFronts<T> fronts, FoundPivots<T> d, Matched matched);

  void solve(std::vector<T>& columns, Op op) override;
  /// The same for a view, if the GPU can do all of it. Otherwise it does nothing, and says so.
  [[nodiscard]] bool solve_on_gpu(TileMatrix<T>& view, Op op);
  [[nodiscard]] std::optional<Determinant> determinant() const override;
  [[nodiscard]] std::optional<Inertia> inertia() const override;
  [[nodiscard]] const Equilibration* weights() const override { return &matched_.weights; }
  [[nodiscard]] FactorContents contents() override;

  [[nodiscard]] const PivotedFronts<T>& fronts() const { return fronts_; }
  [[nodiscard]] const FrontPlan& plan() const { return fronts_.plan(); }
  [[nodiscard]] const std::shared_ptr<Context>& context() const { return fronts_.context(); }
  [[nodiscard]] Index replaced_pivots() const { return replaced_.count(); }

  /// The places of B⁻¹ that have these entries of A⁻¹.
  [[nodiscard]] ListedPlaces places_in_b(const SparsePattern& places) const;
  /// Whether the selected inverse has all of them.
  [[nodiscard]] bool covers(const SparsePattern& places) const;
  /// For each column of A⁻¹, about how much the selected inverse magnifies its rounding errors there.
  [[nodiscard]] std::vector<double> error_growth() const;
  /// If it has. Unless the factor is to stay, it is then gone.
  [[nodiscard]] std::vector<T> inverse_at(const SparsePattern& places, bool stays);

 private:
  void solve_with_fronts(std::vector<T>& columns, Op op) const;
  [[nodiscard]] TileMatrix<T> view_of(std::vector<T>& columns) const;

  PivotedFronts<T> fronts_;
  FoundPivots<T> d_;
  Matched matched_;
  bool is_permuted_;
  ReplacedPivots<T> replaced_;
  /// Copies of the matched rows and of both sides' weights, for the GPU.
  std::optional<std::pair<Arrays<int>, Arrays<double>>> lists_;
};

/// Brings a's analysis up to date with its values. Throws Unsolvable if it is structurally singular.
template <class T>
MatchedAnalysis& analyse_matched(SparseMatrix<T>& a, const MatchedRequest& request);

/// Its result stays near to no weights, or else is independent of how the matrix was scaled.
enum class Balancing { as_given, from_least_squares };

/// Weights that owe nothing to a matching.
template <class T>
Equilibration balanced_weights(const SparseMatrix<T>& a, bool is_symmetric, Balancing start);

/// Gives the analysis the order of a trial elimination, if that finds one.
template <class T>
bool follow_trial(const SparseMatrix<T>& a, MatchedAnalysis& analysis, double least);

/// Pivots that are too small are delayed in the analysis and factored again, until few are left. It adds
/// their number to `delayed`. In a type F other than A's, it is the factor of R A C. R and C are multiplied
/// by `scale`, and the determinant holds only for 1.
template <class F, class T>
std::unique_ptr<PivotedFactor<F>> factor_matched(const SparseMatrix<T>& a, MatchedAnalysis& analysis,
                                                 bool is_strict, Index& delayed, double scale = 1);

}  // namespace tegula::detail
