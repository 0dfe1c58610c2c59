#include "tegula/triangular.hpp"

#include "solvers/operations/arguments.hpp"
#include "solvers/operations/substitution.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula {

using namespace detail;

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

#define TEGULA_INSTANTIATE(T) template void triangular_solve(Side, Op, const TileMatrix<T>&, TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
