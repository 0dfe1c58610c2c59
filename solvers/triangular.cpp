#include "tegula/solvers/triangular.hpp"

#include "tegula/codelets/rough.hpp"
#include "tegula/solvers/arguments.hpp"
#include "tegula/solvers/substitution.hpp"
#include "tegula/solvers/update.hpp"
#include "tegula/tiles/recut.hpp"

namespace tegula {

using namespace detail;

template <class T>
void detail::substitute(const Tiles<T>& a, const Tiles<T>& b, DiagonalTiles diagonal) {
  const bool forwards = a.structure() == Structure::lower_triangular;
  std::vector<TileIndex> order(a.tile_columns().begin(), a.tile_columns().end());
  if (!forwards) std::ranges::reverse(order);

  // The sooner a tile of b is solved for, the sooner it needs its updates.
  Flow flow(*a.context(), forwards ? "forward solve" : "backward solve", [&](Index step, TilePosition tile) {
    const Index distance = number(tile.row) + number(tile.column);
    const Index row = number(b.orientation()(tile.row, tile.column).first);
    return Priority{-step + (forwards ? -distance : distance), std::abs(row - number(order[step])) <= 1};
  });
  for (const TileIndex k : order) {
    flow.next_step();
    for (const TileIndex j : b.tile_columns()) {
      diagonal == DiagonalTiles::inverted
          ? flow.submit(apply_inverse<T>, a(k, k), b(k, j))
          : flow.submit(trsm<T>, Side::left, forwards ? Triangle::lower : Triangle::upper, a(k, k), b(k, j));
    }
    for (const TileIndex i : forwards ? a.below(k) : a.above(k)) {
      for (const TileIndex j : b.tile_columns()) submit_product<T>(flow, -1, a(i, k), b(k, j), 1, b(i, j));
      flow.release(a(i, k));
    }
    flow.release(a(k, k));
  }
}

template <Scalar T>
void triangular_solve(Side side, Op op, const TileMatrix<T>& a, TileMatrix<T>& b) {
  // x a = b is aᵀ xᵀ = bᵀ.
  const Orientation flip = side == Side::left ? Orientation{} : as_transpose;
  const Tiles<T> triangle = input(a, op).seen(flip);
  const Tiles<T> sides = output(b, triangle).seen(flip);
  if (!stored_triangle(a.structure()) || is_hermitian(a.structure())) {
    throw InvalidInput(
        "a triangular solve needs a matrix whose structure is lower_triangular or upper_triangular");
  }
  const Partition& cuts = shared_cuts(
      columns_of(triangle, "rows of the matrix"),
      rows_of(sides, side == Side::left ? "rows of the right-hand side" : "columns of the right-hand side"));
  update_as_cut(sides, cuts, sides.columns(), [&](const Tiles<T>& x) { substitute(triangle, x); });
}

#define TEGULA_INSTANTIATE(T)                                                        \
  template void detail::substitute(const Tiles<T>&, const Tiles<T>&, DiagonalTiles); \
  template void triangular_solve(Side, Op, const TileMatrix<T>&, TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
