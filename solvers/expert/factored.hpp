#pragma once

#include "solvers/expert/checked_factor.hpp"

namespace tegula::detail {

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
  /// Of the factor, once it has passed its checks. It refers to this.
  [[nodiscard]] FactorContents contents();

 private:
  void lay_out(TiledMatrix<T>& a, std::optional<Ordering> ordering);
  void require_room_for(Index sides) const;
  /// For work that has these flops beside the factor's.
  CheckedFactor<T>& factored(const char* work, double flops);
  [[nodiscard]] double flops_to_solve(Index sides) const;
  void stream(const TileMatrix<T>& a);
  bool is_semidefinite();
  void invert_selected(InverseEntries<T>& entries);

  using Approach<T>::setting_;
  using Approach<T>::report_;
  GivenMatrix<T>& a_;
  std::shared_ptr<const SavedSolver> saved_;
  /// None for a small matrix, or for a saved factor in full precision.
  std::optional<Tiled<T>> tiled_;
  std::optional<CheckedFactor<T>> factor_;
};

}  // namespace tegula::detail
