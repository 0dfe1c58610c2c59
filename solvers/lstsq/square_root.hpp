#pragma once

#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// An upper triangle R, for columns that every rank holds whole. Its calls wait, and overwrite the columns.
template <class T>
class SquareRoot {
 public:
  explicit SquareRoot(Tiles<T> r);

  /// By R⁻¹ or R⁻ᴴ times them.
  void solve(std::vector<T>& columns, Orientation op = {}) const;
  /// By (Rᴴ R)⁻¹ times them, or by Rᴴ R times them.
  void solve_twice(std::vector<T>& columns) const;
  void multiply_twice(std::vector<T>& columns) const;

 private:
  [[nodiscard]] bool is_on_host_for(const std::vector<T>& columns) const;
  [[nodiscard]] Block<const T> on_host() const;
  void on_view(std::vector<T>& columns, const std::function<void(const Tiles<T>&)>& submit) const;

  Tiles<T> r_;
  /// A copy of a small one, as it is stored.
  std::vector<T> entries_;
};

}  // namespace tegula::detail
