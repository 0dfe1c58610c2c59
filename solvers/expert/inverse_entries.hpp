#pragma once

#include <functional>

#include "solvers/expert/factor.hpp"

namespace tegula::detail {

/// The entries of A⁻¹ that the user asked for.
template <class T>
class InverseEntries {
 public:
  using Taker = std::function<void(const BlockArray<const T>& columns)>;
  using Solve = std::function<std::vector<T>(const std::vector<T>& b)>;

  /// Those at these places, or without places all, which go to `take`. It refers to the places. Without a
  /// context it works alone.
  InverseEntries(std::shared_ptr<Context> context, Index n, const SparsePattern* places, Taker take);
  /// All of them, in the tiles of a dense Cholesky factor, which `visit` reads.
  InverseEntries(std::shared_ptr<Context> context, Index n, std::function<void(const Tiles<T>&)> visit)
      : InverseEntries(std::move(context), n, nullptr, nullptr) {
    visit_ = std::move(visit);
  }

  [[nodiscard]] const SparsePattern* places() const { return places_; }
  [[nodiscard]] Index wanted_columns() const { return std::ssize(wanted_); }
  /// Whether they are some entries in more columns than solves would give about as soon as a selected
  /// inverse.
  [[nodiscard]] bool are_scattered() const { return places_ != nullptr && wanted_columns() > 16; }
  /// The wanted one of the greatest risk in each of so many stretches.
  [[nodiscard]] std::vector<Index> sampled_columns(Index count, const std::vector<double>& risks) const;
  /// The largest difference of a value from its entry in these columns, relative to that column's largest.
  [[nodiscard]] double difference_from(const std::vector<Index>& sampled,
                                       const std::vector<T>& columns) const;
  /// That from other values at all places, relative to the largest entry among the values and these columns.
  [[nodiscard]] double difference_from_all(const std::vector<T>& others, const std::vector<T>& columns) const;
  /// These columns of the identity.
  [[nodiscard]] std::vector<T> units(std::span<const Index> columns) const;

  /// `seen` turns the inverse into A's.
  void take(const SelectedInverse<T>& inverse, Orientation seen, Index columns_at_once);
  /// Solves for the columns that hold any, beside a factor of so many entries.
  void solve_for(const Solve& solve, double factor_entries);
  /// At the places.
  [[nodiscard]] std::vector<T>& values() { return values_; }

 private:
  void together(const std::function<void()>& work) const;
  void take_columns(std::span<const Index> columns, const std::vector<T>& entries);

  std::shared_ptr<Context> context_;
  Index n_;
  const SparsePattern* places_;
  Taker take_;
  std::function<void(const Tiles<T>&)> visit_;
  /// The columns in which any rank has a place.
  std::vector<Index> wanted_;
  /// Each place's column, row and number, in that order.
  std::vector<std::array<Index, 3>> sorted_;
  std::vector<T> values_;
};

}  // namespace tegula::detail
