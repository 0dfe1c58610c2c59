#include "tegula/arithmetic.hpp"

#include "solvers/operations/arguments.hpp"
#include "solvers/operations/matrix_product.hpp"
#include "solvers/operations/unfolded.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
void submit_add(const Tiles<T>& a, const Tiles<T>& b) {
  Flow flow(*b.context(), "add");
  const Unfolded<T> whole(a);
  for (const TileIndex j : a.tile_columns()) {
    for (const TileIndex i : whole.column(j)) {
      const auto a_ij = whole.get(flow, i, j);
      flow.submit(accumulate<T>, a_ij.tile, b(i, j));
      flow.release(a_ij.stored);
    }
  }
}

}  // namespace

template <Scalar T>
TileMatrix<T> copy(const TileMatrix<T>& a) {
  const Tiles<T> from = input(a);
  const Tiles<T> to = from.alike();
  Flow flow(*from.context(), "copy");
  for (const TileIndex j : from.tile_columns()) {
    flow.next_step();
    for (const TileIndex i : from.column(j)) {
      flow.submit(unfold<T>, from(i, j), Unfolding{}, to(i, j));
      flow.release(from(i, j));
    }
  }
  return Internals::make<TileMatrix<T>>(to);
}

template <Scalar T>
void add(const TileMatrix<T>& a, TileMatrix<T>& b) {
  const Tiles<T> term = input(a);
  const Tiles<T> sum = output(b, term);
  update_as_cut(sum, shared_cuts(rows_of(term, "rows of a"), rows_of(sum, "rows of b")),
                shared_cuts(columns_of(term, "columns of a"), columns_of(sum, "columns of b")),
                [&](const Tiles<T>& cut_sum) { submit_add(term, cut_sum); });
}

template <Scalar T>
void multiply(std::type_identity_t<T> alpha, const TileMatrix<T>& a, const TileMatrix<T>& b,
              std::type_identity_t<T> beta, TileMatrix<T>& c, Op op_a, Op op_b) {
  const Tiles<T> left = input(a, op_a);
  const Tiles<T> right = input(b, op_b);
  const Tiles<T> result = output(c, left, right);
  const Partition& inner =
      shared_cuts(columns_of(left, "columns of the left factor"), rows_of(right, "rows of the right factor"));
  const Partition& rows =
      shared_cuts(rows_of(left, "rows of the left factor"), rows_of(result, "rows of the result"));
  const Partition& columns = shared_cuts(columns_of(right, "columns of the right factor"),
                                         columns_of(result, "columns of the result"));
  update_as_cut(result, rows, columns, [&](const Tiles<T>& cut_result) {
    const Tiles<T> cut_left = recut(left, rows, inner);
    submit_multiply<T>(alpha, cut_left, recut(right, inner, columns), beta, cut_result);
  });
}

template <Scalar T>
TileMatrix<T> residual(const TileMatrix<T>& a, const TileMatrix<T>& x, const TileMatrix<T>& b) {
  TileMatrix<T> r = copy(b);
  multiply(-1, a, x, 1, r);
  return r;
}

#define TEGULA_INSTANTIATE(T)                                                                          \
  template TileMatrix<T> copy(const TileMatrix<T>&);                                                   \
  template void add(const TileMatrix<T>&, TileMatrix<T>&);                                             \
  template void multiply<T>(T, const TileMatrix<T>&, const TileMatrix<T>&, T, TileMatrix<T>&, Op, Op); \
  template TileMatrix<T> residual(const TileMatrix<T>&, const TileMatrix<T>&, const TileMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
