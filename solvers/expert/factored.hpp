#pragma once

#include "solvers/expert/checked_factor.hpp"

namespace tegula::detail {

class MatchedAnalysis;
template <class T>
class PivotedFactor;

struct FactorSize {
  Index tile = 0;
  double entries = 0;
  /// As if its entries were real.
  double flops = 0;
};

/// The approach by a direct method. It factors when that is first needed.
template <class T>
class Factored final : public Approach<T> {
 public:
  /// Without an ordering the factor is dense. It refuses a dense one that cannot fit. A saved one is loaded
  /// at once.
  Factored(Setting setting, GivenMatrix<T>& a, std::optional<Ordering> ordering,
           std::shared_ptr<const SavedSolver> saved = nullptr);

  void prepare() override;
  std::vector<T> answer_to(const Sides<T>& sides) override;
  void invert(InverseEntries<T>& entries) override;
  std::vector<T> sample(const std::vector<T>& noise, Covariance covariance) override;
  /// What is left of it without A. Throws unless the factor is stable and in full precision.
  [[nodiscard]] std::unique_ptr<Approach<T>> without_matrix();
  /// Once it has passed its checks, for work of so many flops.
  [[nodiscard]] const Factor<T>& checked_factor(const char* work, double flops);
  /// Of the factor, once it has passed its checks. It refers to this.
  [[nodiscard]] FactorContents contents();

 private:
  void analyse(std::optional<Ordering> ordering);
  /// For a factor other than the saved one.
  void leave_saved_fronts();
  void lay_out(TiledMatrix<T>& a, std::optional<Ordering> ordering);
  void match(Ordering ordering);
  [[nodiscard]] std::unique_ptr<Factor<T>> new_factor(const Attempt& attempt);
  template <class F>
  [[nodiscard]] std::unique_ptr<Factor<F>> pivoted_fronts();
  [[nodiscard]] std::unique_ptr<Factor<T>> fronts_in_single() requires DoubleScalar<T>;
  void report_size(const FactorSize& size);
  [[nodiscard]] bool is_lu() const { return setting_.attempt.method == Method::lu; }
  void require_room_for(Index sides) const;
  /// For work that has these flops beside the factor's.
  CheckedFactor<T>& factored(const char* work, double flops);
  [[nodiscard]] double flops_to_solve(Index sides) const;
  void stream(const TileMatrix<T>& a);
  bool is_semidefinite();
  void invert_selected(InverseEntries<T>& entries);
  /// False if solves would be the faster, or only they are accurate.
  bool invert_pivoted(InverseEntries<T>& entries);
  [[nodiscard]] std::shared_ptr<PivotedFactor<T>> checked_fronts(const char* work, double flops);
  /// Sets the entries and their difference from solved ones. Gives whether they can be trusted to half their
  /// digits, or as far as A's condition allows.
  bool take_pivoted_inverse(InverseEntries<T>& entries);

  static constexpr Index checked_columns = 3;

  using Approach<T>::setting_;
  using Approach<T>::report_;
  GivenMatrix<T>& a_;
  std::shared_ptr<const SavedSolver> saved_;
  /// None for a small matrix, or for a saved factor in full precision.
  std::optional<Tiled<T>> tiled_;
  /// In place of that, for LDL or LU in fronts. The matrix owns it.
  MatchedAnalysis* matched_ = nullptr;
  std::optional<CheckedFactor<T>> factor_;
};

}  // namespace tegula::detail
