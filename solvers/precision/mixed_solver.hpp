#pragma once

#include <map>

#include "solvers/checked/scaled_matrix.hpp"
#include "solvers/precision/krylov_refinement.hpp"
#include "tegula/mixed.hpp"

namespace tegula::detail {

Updates updates_for(const Context& context, const Partition& cuts);

/// Who finds out that a matrix is singular, or that its scaling hides an error. The caller does so by rough
/// solves. Either way a matrix that may be singular gets the factor in double.
enum class Judge { solver, caller };

/// What stands behind a MixedFactorization: it tries factors, from the fastest to the surest.
template <class T>
class MixedSolver {
 public:
  MixedSolver(TileMatrix<T>&& a, Definite definite, std::optional<Updates> updates = std::nullopt,
              Judge judge = Judge::solver, const std::optional<Equilibration>& weights = std::nullopt,
              const GivenSingleFactor<T>* given = nullptr);

  /// For the factor in double. If only time counts, that comes sooner where its arithmetic is the faster one.
  void set_fallback(Arithmetic arithmetic, bool only_time_counts);
  Refinement solve(TileMatrix<T>& b, Op op = Op::none);
  /// To a few digits. The first call must have a random column, which shows whether A is singular.
  void solve_roughly(TileMatrix<T>& b, Op op);
  void wait_for_factor() const { static_cast<void>(single_ && single_->has_bad_pivot()); }
  /// Whether a probe has found the factor in low precision good enough for rough solves on its own.
  [[nodiscard]] bool is_close() const { return is_close_; }
  [[nodiscard]] const TileMatrix<T>& matrix() const { return matrix_; }
  /// Null once it has been given up.
  [[nodiscard]] const SingleFactor<T>* single() const { return single_ ? &*single_ : nullptr; }
  [[nodiscard]] const Factorization<T>* fallback() const { return exact_ ? &*exact_ : nullptr; }

 private:
  void retry(Index bad_row);
  void give_up(Fallback cause);
  MatrixNorms<T>& norms_of(Op op);
  /// If `solve` fails with the factor in low precision, it moves on to the next factor.
  bool by_single(Refiner<T>& refiner, Op op,
                 const std::function<bool(const Operator<T>& preconditioner)>& solve);
  [[nodiscard]] bool has_room_for_probe(const Tiles<T>& b) const;
  bool solve_by_single(Refiner<T>& refiner, const Tiles<T>& b, Op op);
  bool approximate(Refiner<T>& refiner, const Operator<T>& preconditioner);
  const Factorization<T>& exact();
  void solve_by_double(Refiner<T>& refiner, Op op);
  Refinement solve_as_cut(const Tiles<T>& b, Op op);
  /// To the backward errors in norms.
  Refinement solve_in_tiles(TileMatrix<T>& b, Op op);
  ScaledMatrix<T> scaled_matrix(Op op);

  Definite definite_;
  Judge judge_;
  Tiles<T> a_;
  TileMatrix<T> matrix_;
  Updates updates_;
  WeightTiles<T> scaling_;
  std::optional<SingleFactor<T>> single_;
  /// For each Op, once it is needed.
  std::map<Op, MatrixNorms<T>> norms_;
  /// Whether the factor in use has yet to show that A is nonsingular.
  bool is_in_doubt_ = true;
  bool is_close_ = false;
  std::optional<Factorization<T>> exact_;
  Arithmetic arithmetic_ = Arithmetic::automatic;
  /// A try costs half of the fallback on cores, and a sixth of it with half-precision updates.
  int retries_left_ = updates_ == Updates::half ? 2 : 1;
  double shift_ = 0;
  Fallback cause_ = Fallback::none;
};

}  // namespace tegula::detail
