#include "tegula/inverse.hpp"

#include <numeric>

#include "codelets/dense/inversion.hpp"
#include "solvers/dense/super_panels.hpp"
#include "solvers/operations/arguments.hpp"

namespace tegula {

using namespace detail;

namespace {

// A diagonal tile is slow to invert, and waits for nothing, so it is started this many columns early.
constexpr Index look_ahead = 4;

std::vector<TileIndex> backwards(std::span<const TileIndex> tiles) { return {tiles.rbegin(), tiles.rend()}; }

// Tiles like those of l, of which only about a column's worth exist at a time.
template <class T>
Tiles<T> scratch_for(const Tiles<T>& l) {
  const double diagonal = l.rows().largest_size();
  return l.alike({.window = (l.largest_column() + look_ahead * diagonal * diagonal) * sizeof(T)});
}

// x_ik = −Σ x_ij g_j, over the rows j below k. The terms that wait for the latest column come last.
template <class T>
void submit_off_diagonal(Flow& flow, const Tiles<T>& x, const Tiles<T>& g, TileIndex k, bool keeps_copies) {
  const std::vector<TileIndex> rows = backwards(x.below(k));
  for (const TileIndex j : rows) {
    const T beta = j == rows.front() ? 0 : 1;
    for (const TileIndex i : rows) {
      if (i == j) {
        flow.submit(hemm<T>, T{-1}, x(j, j), g(j, k), beta, x(i, k));
      } else {
        flow.submit(gemm<T>, T{-1}, i > j ? x(i, j) : x(j, i).adjoint(), g(j, k), beta, x(i, k));
      }
      if (!keeps_copies) flow.set_aside(x(std::max(i, j), std::min(i, j)));
    }
  }
}

// Overwrites l, in x, with the tiles of (l lᴴ)⁻¹ that its pattern has. As that is closed under fill, the
// recurrence needs no others. g holds w = l_kk⁻¹ and g_i = l_ik w.
template <class T>
void invert_lower(const Tiles<T>& x) {
  const Tiles<T> g = scratch_for(x);
  std::vector<std::vector<TileIndex>> last_read_in(x.columns().count());
  for (const TileIndex j : x.tile_columns()) last_read_in[number(x.first_in_row(j))].push_back(j);

  // Each step reads the whole front. A rank reads all rows and columns of it that are in its row of the grid.
  const Context& context = *x.context();
  const bool keeps_copies =
      context.communicator().size() == 1 ||
      context.budget().has_room(largest_front(x) *
                                std::min(1.0, 2.0 / squarest_grid(context.communicator().size()).rows));

  Flow flow(*x.context(), "inverse");
  Index next_to_invert = x.columns().count() - 1;
  for (const TileIndex k : backwards(x.tile_columns())) {
    flow.next_step();
    for (; next_to_invert >= std::max<Index>(0, number(k) - look_ahead); --next_to_invert) {
      const TileIndex j{next_to_invert};
      flow.submit(trtri<T>, x(j, j), g(j, j));
    }
    const std::vector<TileIndex> rows = backwards(x.below(k));
    for (const TileIndex i : rows) flow.submit(trmm<T>, x(i, k), g(k, k), g(i, k));
    flow.submit(herk<T>, Real<T>{1}, g(k, k).adjoint(), Real<T>{0}, x(k, k));
    submit_off_diagonal(flow, x, g, k, keeps_copies);
    // Σ x_ikᴴ g_i is Hermitian, but its rounding errors are not. With one triangle of it in place of the mean
    // of both, they can grow from column to column without bound.
    for (const TileIndex i : rows)
      flow.submit(her2k<T>, Real<T>{-0.5}, x(i, k).adjoint(), g(i, k).adjoint(), x(k, k));

    flow.release(g(k, k));
    for (const TileIndex i : rows) flow.release(g(i, k));
    for (const TileIndex j : last_read_in[number(k)]) {
      for (const TileIndex i : x.column(j)) flow.release(x(i, j));
    }
  }
}

template <class T>
TileMatrix<T> as_hermitian(const Tiles<T>& x, Structure of_factor) {
  return Internals::make<TileMatrix<T>>(x.as(hermitian(*stored_triangle(of_factor))));
}

template <class T>
TileMatrix<T> invert_in_place(Cholesky<T>&& factor) {
  const Tiles<T> x = input(factor.factor());
  invert_lower(x.lower());
  const Cholesky<T> consumed = std::move(factor);
  return as_hermitian(x, x.structure());
}

template <class T>
TileMatrix<T> identity(const std::shared_ptr<Context>& context, const Partition& cuts) {
  const Index n = cuts.entries();
  const Layout layout{.tile = cuts.largest_size()};
  const auto fill = [](Index row, Index column, const RawBlock& block) {
    for (Index j = 0; j < block.columns; ++j) {
      for (Index i = 0; i < block.rows; ++i) block.as<T>()(i, j) = row + i == column + j ? 1 : 0;
    }
  };
  return Internals::make<TileMatrix<T>>(Tiles<T>::from(context,
                                                       dense_geometry(*context, n, n, layout, sizeof(T)),
                                                       Structure::general, {.function = by_blocks(fill)}));
}

}  // namespace

template <Scalar T>
std::vector<T> SelectedInverse<T>::diagonal() const {
  std::vector<Index> rows(known_.rows());
  std::iota(rows.begin(), rows.end(), 0);
  return entries({SparseFormat::coordinate, known_.rows(), known_.rows(), rows, rows});
}

template <Scalar T>
SelectedInverse<T> selected_inverse(Cholesky<T>&& factor) {
  TileMatrix<T> known = invert_in_place(std::move(factor));
  input(known).storage().set_partial();
  return Internals::make<SelectedInverse<T>>(std::move(known));
}

template <Scalar T>
TileMatrix<T> inverse(const Factorization<T>& factor) {
  const Tiles<T> tiles = input(factor.factor());
  require_square(tiles.rows().entries(), tiles.columns().entries());
  TileMatrix<T> x = identity<T>(tiles.context(), tiles.rows());
  factor.solve(x);
  return x;
}

template <Scalar T>
TileMatrix<T> inverse(Cholesky<T>&& factor) {
  const Tiles<T> l = input(factor.factor());
  const Index tiles = l.rows().count();
  if (!l.rows().reordered() && l.storage().geometry().pattern.count() >= tiles * (tiles + 1) / 2)
    return invert_in_place(std::move(factor));
  const TileMatrix<T> x = inverse(static_cast<const Factorization<T>&>(factor));
  const Cholesky<T> consumed = std::move(factor);
  return as_hermitian(input(x), l.structure());
}

#define TEGULA_INSTANTIATE(T)                                  \
  template class SelectedInverse<T>;                           \
  template SelectedInverse<T> selected_inverse(Cholesky<T>&&); \
  template TileMatrix<T> inverse(const Factorization<T>&);     \
  template TileMatrix<T> inverse(Cholesky<T>&&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
