#pragma once

#include "solvers/expert/checked_factor.hpp"

namespace tegula::detail {

/// The approach by a direct method. It factors when that is first needed.
template <class T>
class Factored final : public Approach<T> {
 public:
  /// Without an ordering the factor is dense. It refuses a dense one that cannot fit.
  Factored(Setting setting, GivenMatrix<T>& a, std::optional<Ordering> ordering);

  void prepare() override;
  std::vector<T> answer_to(const Sides<T>& sides) override;
  void invert(InverseEntries<T>& entries) override;
  /// What is left of it without A. Throws unless the factor is stable and in full precision.
  [[nodiscard]] std::unique_ptr<Approach<T>> without_matrix();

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
  /// None for a small matrix.
  std::optional<Tiled<T>> tiled_;
  std::optional<CheckedFactor<T>> factor_;
};

}  // namespace tegula::detail
