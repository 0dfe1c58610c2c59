#pragma once

#include "core/runtime/context.hpp"
#include "solvers/lstsq/refinement.hpp"

namespace tegula::detail {

/// One b on its way into a tall system, and its x on the way back to the user's units.
template <class T>
class FitAnswer {
 public:
  /// For an A of this size.
  FitAnswer(const Context& context, Index rows, Index columns)
      : context_(context), rows_(rows), columns_(columns) {}

  void take_sides(TallSystem<T>& system, Vectors<const T> b);
  /// Refines with the system's factor, from this y.
  bool passes_checks(TallSystem<T>& system, std::vector<T> y);
  /// Throws NumericalFailure if x is out of T's range.
  void describe(TallSystem<T>& system, bool with_standard_errors, LstsqReport& report);
  void write(TallSystem<T>& system, Vectors<T> x);

 private:
  [[nodiscard]] bool is_wide() const { return rows_ < columns_; }
  /// Fills in x and the residual's norm, and gives the relative error.
  double describe_tall(const TallSystem<T>& system, Index j, LstsqReport& report);
  double describe_wide(const TallSystem<T>& system, Index j, LstsqReport& report) const;

  const Context& context_;
  Index rows_;
  Index columns_;
  Index count_ = 0;
  ScaledSides sides_;
  /// For a wide matrix: b, and what of it is in A's range.
  std::vector<T> b_;
  std::vector<T> in_range_;
  RefinedFit<T> fit_;
  std::vector<T> x_;
};

}  // namespace tegula::detail
