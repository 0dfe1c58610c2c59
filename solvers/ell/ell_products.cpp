#include "tegula/ell_matrix.hpp"

#include "codelets/checked/probes.hpp"
#include "codelets/ell/ell.hpp"
#include "solvers/operations/arguments.hpp"
#include "solvers/operations/matrix_product.hpp"
#include "tiles/ell/ell_storage.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
std::vector<TileRef<T>> run_of(const Tiles<T>& x, Index first, Index count, TileIndex j) {
  std::vector<TileRef<T>> tiles;
  for (Index i = first; i < first + count; ++i) tiles.push_back(x(TileIndex{i}, j));
  return tiles;
}

// The messages go first, and travel while each block does what its own rank has the entries of x for.
template <class T>
void multiply_blocks(T alpha, const EllStorage<T>& a, const Tiles<T>& x, T beta, const Tiles<T>& y) {
  // Products from other threads use the same tiles.
  const auto turn = a.context()->take_turn();
  const Tiles<T>& halo = a.messages_for(x.columns());
  Flow flow(*a.context(), "spmv");
  Flow::disown_history(halo.storage());
  if (beta == T{}) Flow::disown_history(y.storage());
  for (const TileIndex j : x.tile_columns()) {
    flow.next_step();
    for (const TileIndex m : halo.tile_rows()) {
      const auto& [from, block, reach] = a.messages()[number(m)];
      const ColumnCoding coding = a.summaries()[block].shape.local_coding;
      flow.submit(pick_rows<T>, a.wanted(m), 0, coding, run_of(x, reach.first_tile, reach.tiles, j),
                  halo(m, j));
    }
    flow.next_step();
    for (const TileIndex k : y.tile_rows()) {
      const auto& block = a.summaries()[number(k)];
      const auto submit = [&](auto codelet) {
        flow.submit(codelet, alpha, block.shape, a.indices(k), a.values(k),
                    run_of(x, block.local.first_tile, block.local.tiles, j), beta, y(k, j));
      };
      beta == T{} ? submit(Spmv<T, Access::write>{}) : submit(Spmv<T, Access::read_write>{});
      if (block.messages > 0)
        flow.submit(remote_spmv<T>, alpha, block.shape, a.indices(k), a.values(k),
                    run_of(halo, block.first_message, block.messages, j), y(k, j));
    }
  }
}

}  // namespace

template <class T>
void detail::submit_multiply(T alpha, const EllStorage<T>& a, const Tiles<T>& x, T beta, const Tiles<T>& y) {
  a.blocks().update(
      y, [&](const Tiles<T>& result) { multiply_blocks(alpha, a, a.blocks().cut(x), beta, result); });
}

template <class T>
Tiles<T> detail::largest_in_rows(const EllStorage<T>& a) {
  auto column = Tiles<T>::zeros(a.context(), a.blocks().vectors(a.rows().entries(), 1));
  Flow flow(*a.context(), "norm");
  for (const TileIndex k : column.tile_rows())
    flow.submit(LargestInRows<T>{}, a.summaries()[number(k)].shape, a.indices(k), a.values(k), column(k, {}));
  return column;
}

template <Scalar T>
void multiply(std::type_identity_t<T> alpha, const EllMatrix<T>& a, const TileMatrix<T>& x,
              std::type_identity_t<T> beta, TileMatrix<T>& y) {
  const Tiles<T> right = input(x);
  const Tiles<T> result = output(y, right);
  if (!right.is_full()) throw InvalidInput("a sparse matrix multiplies only a general matrix that is dense");
  if (x.rows() != a.columns() || y.rows() != a.rows() || x.columns() != y.columns())
    throw InvalidInput(fmt::format("a {} x {} matrix times a {} x {} one cannot give a {} x {} one", a.rows(),
                                   a.columns(), x.rows(), x.columns(), y.rows(), y.columns()));
  submit_multiply<T>(alpha, *Internals::storage(a), right, beta, result);
}

template <Scalar T>
TileMatrix<T> diagonal(const EllMatrix<T>& a) {
  // The values are one tile, in which a place is its own code.
  constexpr ColumnCoding by_place{31};
  const EllStorage<T>& storage = *Internals::storage(a);
  TileMatrix<T> result = a.zeros(std::min(a.rows(), a.columns()), 1);
  const Tiles<T> column = input(result);
  Flow flow(*storage.context(), "diagonal");
  for (const TileIndex k : column.tile_rows())
    flow.submit(pick_rows<T>, storage.indices(k), storage.summaries()[number(k)].shape.diagonal_at(),
                by_place, std::vector{storage.values(k)}, column(k, {}));
  return result;
}

#define TEGULA_INSTANTIATE(T)                                                                          \
  template void detail::submit_multiply(T, const EllStorage<T>&, const Tiles<T>&, T, const Tiles<T>&); \
  template void multiply<T>(T, const EllMatrix<T>&, const TileMatrix<T>&, T, TileMatrix<T>&);          \
  template Tiles<T> detail::largest_in_rows(const EllStorage<T>&);                                     \
  template TileMatrix<T> diagonal(const EllMatrix<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
