#pragma once

#include <optional>
#include <vector>

#include "tegula/solvers/sweep.hpp"

namespace tegula::detail {

/// The columns of x that an iteration has yet to solve. It steps on with all, but the steps of a column that
/// is solved are made of rounding errors. So each is put aside as it was then.
template <class T>
class OpenColumns {
 public:
  /// x starts at zero, and those that are not open stay so.
  OpenColumns(Sweep<T>& sweep, Tiles<T> x, const auto& is_open)
      : sweep_(sweep), x_(std::move(x)), open_(x_.columns().entries()) {
    for (std::size_t j = 0; j < open_.size(); ++j) open_[j] = is_open(j) ? 1 : 0;
  }

  [[nodiscard]] bool is_open(std::size_t j) const { return open_[j] != 0; }

  void close(const auto& is_solved) {
    std::vector<double> closing(open_.size());
    for (std::size_t j = 0; j < open_.size(); ++j) {
      if (is_open(j) && is_solved(j)) std::swap(closing[j], open_[j]);
    }
    if (std::ranges::max(closing) == 0) return;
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
