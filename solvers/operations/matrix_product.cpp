#include "solvers/operations/matrix_product.hpp"

#include <set>

#include "solvers/operations/unfolded.hpp"
#include "solvers/operations/update.hpp"

namespace tegula::detail {
namespace {

template <class T>
void multiply_unfolded(Flow& flow, T alpha, const Tiles<T>& a, const Tiles<T>& b, T beta, const Tiles<T>& c) {
  const Unfolded<T> left(a);
  const Unfolded<T> right(b);
  const Unfolded<T> right_rows(b.transpose());
  std::set<TilePosition> scaled;
  for (const TileIndex k : a.tile_columns()) {
    flow.next_step();
    std::vector<std::pair<TileIndex, typename Unfolded<T>::Whole>> row;
    for (const TileIndex j : right_rows.column(k)) row.emplace_back(j, right.get(flow, k, j));
    for (const TileIndex i : left.column(k)) {
      const auto a_ik = left.get(flow, i, k);
      for (const auto& [j, b_kj] : row) {
        submit_product(flow, alpha, a_ik.tile, b_kj.tile, scaled.insert({i, j}).second ? beta : T{1},
                       c(i, j));
      }
      flow.release(a_ik.stored);
    }
    for (const auto& [j, b_kj] : row) flow.release(b_kj.stored);
  }
  c.storage().geometry().pattern.for_each([&](TilePosition tile) {
    if (!scaled.contains(tile)) flow.submit(scale<T>, beta, c(tile.row, tile.column));
  });
}

// With few columns the time goes into reading a, so each tile serves for its adjoint too.
template <class T>
void multiply_hermitian(Flow& flow, T alpha, const Tiles<T>& a, const Tiles<T>& x, T beta,
                        const Tiles<T>& y) {
  const Tiles<T> lower = a.lower();
  for (const TileIndex k : a.tile_columns()) {
    flow.submit(hemm<T>, alpha, lower(k, k), x(k, {}), beta, y(k, {}));
    flow.release(a(k, k));
  }
  for (const auto [i, j] : off_diagonal_in_rounds(a)) {
    flow.submit(hermitian_product<T>, alpha, a(i, j), x(i, {}), x(j, {}), y(i, {}), y(j, {}));
    flow.release(a(i, j));
  }
  for (const TileIndex k : a.tile_columns()) flow.release(x(k, {}));
}

}  // namespace

template <class T>
void submit_multiply(T alpha, const Tiles<T>& a, const Tiles<T>& b, T beta, const Tiles<T>& c) {
  Flow flow(*c.context(), "multiply");
  if (beta == T{}) Flow::disown_history(c.storage());
  const bool equals_stored =
      is_hermitian(a.structure()) && (a.orientation().as_stored() || a.adjoint().orientation().as_stored());
  if (equals_stored && b.is_full() && b.columns().count() == 1 && b.orientation().as_stored() &&
      c.orientation().as_stored()) {
    multiply_hermitian(flow, alpha, a.seen(a.orientation()), b, beta, c);
  } else {
    multiply_unfolded(flow, alpha, a, b, beta, c);
  }
}

#define TEGULA_INSTANTIATE(T) \
  template void submit_multiply(T, const Tiles<T>&, const Tiles<T>&, T, const Tiles<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
