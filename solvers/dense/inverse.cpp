#include "tegula/inverse.hpp"

#include <numeric>

#include "solvers/dense/inverse_steps.hpp"
#include "solvers/dense/super_panels.hpp"
#include "solvers/fronts/multifrontal.hpp"
#include "solvers/operations/arguments.hpp"

namespace tegula {

using namespace detail;

namespace {

// A diagonal tile is slow to invert, and waits for nothing, so it is started this many columns early.
constexpr Index look_ahead = 4;

// Tiles like those of l, of which only about a column's worth exist at a time.
template <class T>
Tiles<T> scratch_for(const Tiles<T>& l) {
  const double diagonal = l.rows().largest_size();
  return l.alike({.window = (l.largest_column() + look_ahead * diagonal * diagonal) * sizeof(T)});
}

// Overwrites l, in x, with the tiles of (l lᴴ)⁻¹ that its pattern has. As that is closed under fill, the
// recurrence needs no others.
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
    invert_column(flow, x, g, k, keeps_copies);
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
TileMatrix<T> identity(const std::shared_ptr<Context>& context, Index n, Index tile) {
  const Layout layout{.tile = tile};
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
  if (const Fronts<T>* fronts = fronts_of(factor.factor())) {
    invert_fronts(*fronts);
    fronts->tiles().storage().set_partial();
    const Cholesky<T> consumed = std::move(factor);
    return Internals::make<SelectedInverse<T>>(
        matrix_in(*fronts, hermitian(*stored_triangle(consumed.factor().structure()))));
  }
  TileMatrix<T> known = invert_in_place(std::move(factor));
  input(known).storage().set_partial();
  return Internals::make<SelectedInverse<T>>(std::move(known));
}

template <Scalar T>
TileMatrix<T> inverse(const Factorization<T>& factor) {
  const Form<T>& form = form_of(factor.factor());
  const auto [rows, columns, tile] = form.shape();
  require_square(rows, columns);
  TileMatrix<T> x = identity<T>(form.context(), rows, fronts_of(factor.factor()) == nullptr ? tile : 0);
  factor.solve(x);
  return x;
}

template <Scalar T>
TileMatrix<T> inverse(Cholesky<T>&& factor) {
  if (fronts_of(factor.factor()) == nullptr && is_whole_triangle(input(factor.factor())))
    return invert_in_place(std::move(factor));
  const TileMatrix<T> x = inverse(static_cast<const Factorization<T>&>(factor));
  const Cholesky<T> consumed = std::move(factor);
  return as_hermitian(input(x), consumed.factor().structure());
}

#define TEGULA_INSTANTIATE(T)                                  \
  template class SelectedInverse<T>;                           \
  template SelectedInverse<T> selected_inverse(Cholesky<T>&&); \
  template TileMatrix<T> inverse(const Factorization<T>&);     \
  template TileMatrix<T> inverse(Cholesky<T>&&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
