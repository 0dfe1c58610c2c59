#include "tegula/ldl.hpp"

#include "codelets/dense/unpivoted.hpp"
#include "codelets/operations/entrywise.hpp"
#include "solvers/dense/elimination.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/fronts/unpivoted_form.hpp"
#include "solvers/operations/substitution.hpp"

namespace tegula {

using namespace detail;

namespace {

/// a = l d lᵀ or a = l d lᴴ, whichever `symmetry` makes of l, with d in place of l's unit diagonal.
template <class T>
struct LdlSteps {
  const Tiles<T>& a;
  Orientation symmetry;
  /// Takes each panel times its pivots.
  Tiles<T> w = a.alike({.window = a.largest_column() * sizeof(T)});

  void factor_diagonal(Flow& flow, TileIndex k, const TileRef<double>& pivots) const {
    flow.submit(ldl_factor<T>, symmetry, a(k, k), pivots);
  }
  void solve_panel(Flow& flow, TileIndex k) const {
    for (const TileIndex i : a.below(k)) flow.submit(ldl_solve<T>, symmetry, a(k, k), a(i, k), w(i, k));
  }
  void update(Flow& flow, TileIndex k, TileIndex j, std::span<const TileIndex> rows) const {
    flow.submit(ldl_update<T>, symmetry, a(j, k), w(j, k), a(j, j));
    for (const TileIndex i : rows)
      flow.submit(gemm<T>, T{-1}, a(i, k), w(j, k).seen(symmetry), T{1}, a(i, j));
    flow.release(w(j, k));
  }
  static void finish(Flow& /*flow*/, TileIndex /*k*/) {}
};

template <class T>
Future<Determinant> factor_lower_indefinite(const Tiles<T>& a, Orientation symmetry) {
  const LdlSteps<T> steps{a, symmetry};
  return Elimination<T>("ldl", a, Passes::one).complete(steps, Demand::nonzero);
}

template <class T>
void divide_by_pivots(const Tiles<T>& d, const Tiles<T>& b) {
  Flow flow(*b.context(), "solve");
  for (const TileIndex k : b.tile_rows()) {
    for (const TileIndex j : b.tile_columns()) flow.submit(divide_by_diagonal<T>, d(k, k), b(k, j));
    flow.release(d(k, k));
  }
}

template <class T>
void check_symmetry(const TileMatrix<T>& a, Op symmetry) {
  if (symmetry == Op::none)
    throw InvalidInput("LDL needs a matrix that Op::adjoint or Op::transpose leaves as it is");
  if (is_complex<T> && symmetry == Op::transpose && is_hermitian(a.structure()))
    throw InvalidInput("a complex symmetric matrix needs the structure general");
}

template <class T>
auto ldl_of_tiles(Op symmetry) {
  return [symmetry](const Tiles<T>& tiles) {
    return Internals::make<Ldl<T>>(
        as_matrix(tiles), factor_lower_indefinite(tiles.lower(), orientation_of<T>(symmetry)), symmetry);
  };
}

}  // namespace

template <Scalar T>
Ldl<T>::Ldl(TileMatrix<T> factor, Future<Determinant> determinant, Op symmetry)
    : Factorization<T>(std::move(factor), std::move(determinant),
                       [symmetry = orientation_of<T>(symmetry)](const Tiles<T>& triangle, Orientation op,
                                                                const Tiles<T>& b) {
                         const Tiles<T> l = triangle.lower();
                         solve_symmetric(symmetry, op, b, [&] {
                           substitute(l, b, DiagonalOf::ones);
                           divide_by_pivots(l, b);
                           substitute(l.seen(symmetry), b, DiagonalOf::ones);
                         });
                       }) {}

template <Scalar T>
Ldl<T> ldl(TileMatrix<T>&& a, Op symmetry) {
  if (for_fronts(a) != nullptr) {
    Ldl<T> factor = ldl(std::as_const(a), symmetry);
    const TileMatrix<T> consumed = std::move(a);
    return factor;
  }
  check_symmetry(a, symmetry);
  return factor_in_place(std::move(a), triangle_of(a), ldl_of_tiles<T>(symmetry));
}

template <Scalar T>
Ldl<T> ldl(const TileMatrix<T>& a, Op symmetry) {
  check_symmetry(a, symmetry);
  if (const ForFronts<T>* source = for_fronts(a)) {
    auto [factor, determinant] = UnpivotedFronts<T>::of(*source, orientation_of<T>(symmetry), 1);
    return Internals::make<Ldl<T>>(std::move(factor), std::move(determinant), symmetry);
  }
  return factor_a_copy(triangle_of(a), ldl_of_tiles<T>(symmetry));
}

#define TEGULA_INSTANTIATE(T)               \
  template class Ldl<T>;                    \
  template Ldl<T> ldl(TileMatrix<T>&&, Op); \
  template Ldl<T> ldl(const TileMatrix<T>&, Op);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
