#pragma once

#include <vector>

#include "solvers/iterative/residual_gauge.hpp"

namespace tegula::detail {

/// The columns of x that an iteration has yet to solve. It steps on with all, but the steps of a column that
/// is solved are made of rounding errors. So each is put aside as it was then.
template <class T>
class OpenColumns {
 public:
  /// x starts at zero, and those that are not open stay so.
  OpenColumns(Sweep<T>& sweep, Tiles<T> x, const Residuals& residuals, double tolerance)
      : sweep_(sweep), x_(std::move(x)), open_(x_.columns().entries()) {
    for (std::size_t j = 0; j < open_.size(); ++j) open_[j] = residuals.worse(j) <= tolerance ? 0 : 1;
  }

  [[nodiscard]] bool is_open(std::size_t j) const { return open_[j] != 0; }

  /// The later residuals, but for the columns that are put aside.
  [[nodiscard]] Residuals updated(const Residuals& earlier, Residuals later) const {
    for (std::size_t j = 0; j < open_.size(); ++j) {
      if (is_open(j)) continue;
      later.given[j] = earlier.given[j];
      if (!later.scaled.empty()) later.scaled[j] = earlier.worse(j);
    }
    return later;
  }

  [[nodiscard]] bool has_solved(const Residuals& residuals, double tolerance) const {
    for (std::size_t j = 0; j < open_.size(); ++j) {
      if (is_open(j) && residuals.worse(j) <= tolerance) return true;
    }
    return false;
  }

  void close(const Residuals& residuals, double tolerance) {
    std::vector<double> closing(open_.size());
    for (std::size_t j = 0; j < open_.size(); ++j) {
      if (is_open(j) && residuals.worse(j) <= tolerance) std::swap(closing[j], open_[j]);
    }
    const Tiles<T> chosen = scalars_for(x_, std::move(closing));
    sweep_.combine({1, &chosen}, x_, {1}, solved_);
  }

  /// Gives x the solved columns back.
  void finish() {
    if (std::ranges::min(open_) != 0) return;
    const Tiles<T> chosen = scalars_for(x_, open_);
    sweep_.combine({1}, solved_, {1, &chosen}, x_);
  }

 private:
  Sweep<T>& sweep_;
  Tiles<T> x_;
  Tiles<T> solved_ = x_.alike();
  /// 1 or 0 for each.
  std::vector<double> open_;
};

}  // namespace tegula::detail
