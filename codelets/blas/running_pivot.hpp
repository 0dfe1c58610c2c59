#pragma once

#include "core/base/anywhere.hpp"

namespace tegula::detail {

/// A diagonal entry from which Cholesky takes many small squares. It keeps what each rounding loses, for as
/// long as it is positive.
struct RunningPivot {
  TEGULA_ANYWHERE void subtract(double squares) {
    const double less = rounded - squares;
    lost += rounded - less - squares;
    rounded = less;
  }
  [[nodiscard]] TEGULA_ANYWHERE double value() const { return rounded + lost; }

  double rounded;
  double lost;
};

}  // namespace tegula::detail
