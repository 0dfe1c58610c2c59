#pragma once

// The multifrontal Cholesky factorization, and what is done with its factor. All these only submit.

#include "solvers/dense/streamed_cholesky.hpp"
#include "solvers/fronts/overlaps.hpp"
#include "tegula/factorization.hpp"
#include "tiles/fronts/front_forms.hpp"

namespace tegula::detail {

/// a = l, where a = l lᴴ, and gives det a. `after` may add tasks once a part's have been submitted.
template <class T>
Future<Determinant> factor_fronts(const Fronts<T>& a,
                                  const std::function<void(Flow&, const FrontPart&)>& after = nullptr);

/// The same with no factor kept.
template <class T>
Future<Streamed> stream_fronts(const ForFronts<T>& a);

/// b = op(l lᴴ)⁻¹ b; or, without `op`, b = l⁻ᴴ b. b is in the user's numbering, and cut in any way.
template <class T>
void solve_in_fronts(const Fronts<T>& l, std::optional<Orientation> op, const Tiles<T>& b);

/// New vectors for a solve, with these sources.
template <class T>
SolveVectors<T> vectors_for(const Fronts<T>& l, const Partition& columns, Source of_pivots,
                            Source of_updates);
/// The tiles for RowLists' rows and weights, if there are such.
struct RowChange {
  std::vector<TileRef<int>> rows;
  std::vector<TileRef<double>> weights;
};
/// Whether one task takes all of b to such vectors. Only then can its rows be changed on the way.
template <class T>
bool moves_at_once(const Fronts<T>& l, const Tiles<T>& b);
/// Copies b into such vectors for `solve`, and back.
template <class T>
void with_vectors(const Fronts<T>& l, const Tiles<T>& b,
                  const std::function<void(const SolveVectors<T>&)>& solve, const RowChange& in = {},
                  const RowChange& out = {});
/// A pass through all fronts.
template <class T>
void sweep_fronts(Pass pass, const Fronts<T>& l, SolveVectors<T> vectors);
/// The tasks of one pass for a large front, or for some groups that do not wait for each other.
template <class T>
void submit_pass(Flow& flow, Pass pass, const Fronts<T>& l, std::span<const FrontPart* const> parts,
                 const SolveVectors<T>& vectors);

/// Overwrites l with the entries of (l lᴴ)⁻¹ that its pattern has.
template <class T>
void invert_fronts(const Fronts<T>& l);
template <class T>
Fronts<T> copy_of(const Fronts<T>& l);

}  // namespace tegula::detail
