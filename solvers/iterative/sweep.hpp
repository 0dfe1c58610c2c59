#pragma once

#include <optional>
#include <vector>

#include "codelets/iterative/sweep.hpp"
#include "solvers/iterative/vectors.hpp"

namespace tegula::detail {

/// How operations on vectors become tasks.
enum class Fusion {
  /// Each is submitted at once, for runs of tiles. That suits a dense matrix's vectors, of many short tiles.
  of_tiles,
  /// They are gathered into one task for each tile. That suits a sparse matrix's, of few long ones.
  of_operations
};

/// The arithmetic of vectors.hpp, for vectors that are all cut alike. An operation may be held back until
/// submit(), or until another needs a scalar that it gives.
template <class T>
class Sweep {
 public:
  explicit Sweep(Fusion fusion) : fusion_(fusion) {}

  /// Weights may be complex, or have a column for each of x's, only where operations are fused.
  void combine(Coefficient<T> alpha, const Tiles<T>& x, Coefficient<T> beta, const Tiles<T>& y,
               const Tiles<T>* weights = nullptr);
  /// Weights go with both vectors.
  void dot(const Tiles<T>& x, const Tiles<T>& y, const Tiles<T>& result, const Tiles<T>* weights = nullptr);
  /// The 2-norm. Where operations are fused, its square must be within range.
  void length(const Tiles<T>& x, const Tiles<T>& result, const Tiles<T>* weights = nullptr);
  void largest(const Tiles<T>& x, const Tiles<T>& result, const Tiles<T>* weights = nullptr);

  /// Due before anything else reads or writes what the operations so far touch.
  void submit();

 private:
  /// An operation that is held back.
  struct Held {
    Tiles<T> x;
    Tiles<T> y;
    std::optional<Tiles<T>> weights = std::nullopt;
    /// These name the scalars below.
    Ratio alpha = {};
    Ratio beta = {};
    std::vector<Tiles<T>> scalars = {};
    std::optional<Tiles<T>> result = std::nullopt;
    Reducing kind = Reducing::inner_product;

    [[nodiscard]] bool touches(const Tiles<T>& tiles) const;
    [[nodiscard]] const Tiles<T>& written() const { return result ? *result : y; }
    /// What it does to y.
    [[nodiscard]] Access access() const;
  };

  void hold(Held operation);
  void submit_before(const Held& next);
  const Tiles<T>& parts_for(const Tiles<T>& like);

  Fusion fusion_;
  std::vector<Held> held_;
  std::optional<Tiles<T>> parts_;
  /// Where operations are not fused: for the two vectors of an inner product, with their weights.
  std::vector<Tiles<T>> weighted_;
};

}  // namespace tegula::detail
