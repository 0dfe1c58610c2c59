#include "solvers/operations/substitution.hpp"

#include "codelets/operations/entrywise.hpp"
#include "core/runtime/context.hpp"
#include "solvers/operations/update.hpp"

namespace tegula::detail {
namespace {

template <class T>
Index columns_in_a_task(const Tiles<T>& a, const Tiles<T>& b) {
  if (b.columns().count() != 1 || b.columns().entries() > few_columns || !b.orientation().as_stored() ||
      a.orientation().conjugates_only())
    return 1;
  return a.context()->tuning().columns_in_substitution(a.rows().largest_size(), a.storage().entries(),
                                                       sizeof(T));
}

template <class T>
std::span<const TileIndex> solved_later(const Tiles<T>& a, TileIndex k) {
  return a.structure() == Structure::lower_triangular ? a.below(k) : a.above(k);
}

// Where a row stands among neighbouring columns; beyond them if it is not one of them.
int place_in(std::span<const TileIndex> columns, TileIndex row) {
  return static_cast<int>(std::abs(number(row) - number(columns.front())));
}

template <class T>
void solve_for(Flow& flow, const Tiles<T>& a, const Tiles<T>& b, std::span<const TileIndex> columns,
               Sweeps sweeps, DiagonalOf diagonal) {
  const Triangular triangle{*stored_triangle(a.structure()), diagonal == DiagonalOf::ones};
  if (const TileIndex k = columns.front(); columns.size() == 1) {
    for (const TileIndex j : b.tile_columns()) flow.submit(trsm<T>, Side::left, triangle, a(k, k), b(k, j));
    return;
  }
  Places places;
  std::vector<TileRef<T>> tiles;
  std::vector<TileRef<T>> sides;
  for (const TileIndex k : columns) {
    const auto add = [&](TileIndex i) {
      if (place_in(columns, i) >= std::ssize(columns)) return;
      places.emplace_back(place_in(columns, i), place_in(columns, k));
      tiles.push_back(a(i, k));
    };
    add(k);
    std::ranges::for_each(solved_later(a, k), add);
    sides.push_back(b(k, {}));
  }
  flow.submit(trsv<T>, sweeps, triangle, places, tiles, sides);
}

}  // namespace

template <class T>
void substitute(const Tiles<T>& a, const Tiles<T>& b, DiagonalOf diagonal) {
  const bool forwards = a.structure() == Structure::lower_triangular;
  std::vector<TileIndex> order(a.tile_columns().begin(), a.tile_columns().end());
  if (!forwards) std::ranges::reverse(order);
  const Index width = columns_in_a_task(a, b);

  // The sooner a tile of b is solved for, the sooner it needs its updates.
  Flow flow(*a.context(), forwards ? "forward solve" : "backward solve", [&](Index step, TilePosition tile) {
    const Index distance = number(tile.row) + number(tile.column);
    const TileIndex row = b.orientation()(tile.row, tile.column).first;
    return Priority{-step + (forwards ? -distance : distance), place_in(order, row) <= (step + 1) * width};
  });
  for (Index first = 0; first < std::ssize(order); first += width) {
    flow.next_step();
    const auto columns = std::span(order).subspan(first, std::min(width, std::ssize(order) - first));
    solve_for(flow, a, b, columns, Sweeps::one, diagonal);
    for (const TileIndex k : columns) {
      for (const TileIndex i : solved_later(a, k)) {
        if (place_in(columns, i) < std::ssize(columns)) continue;
        for (const TileIndex j : b.tile_columns()) submit_product<T>(flow, -1, a(i, k), b(k, j), 1, b(i, j));
      }
      for (const TileIndex i : a.column(k)) flow.release(a(i, k));
      for (const TileIndex j : b.tile_columns()) flow.set_aside(b(k, j));
    }
  }
}

template <class T>
void substitute_twice(const Tiles<T>& l, const Tiles<T>& b) {
  if (const Index count = l.columns().count(); count < 2 || count > columns_in_a_task(l, b)) {
    substitute(l, b);
    return substitute(l.adjoint(), b);
  }
  // Handing the tiles to a second task would take a tenth as long as its work.
  Flow flow(*l.context(), "solve");
  solve_for(flow, l, b, l.tile_columns(), Sweeps::there_and_back, DiagonalOf::stored);
}

template <class T>
void conjugate_all(const Tiles<T>& b) {
  Flow flow(*b.context(), "solve");
  for (const TileIndex j : b.tile_columns()) {
    for (const TileIndex i : b.tile_rows()) flow.submit(conjugate_tile<T>, b(i, j));
  }
}

template <class T>
void solve_symmetric(Orientation symmetry, Orientation op, const Tiles<T>& b,
                     const std::function<void()>& solve) {
  if (op.as_stored() || op.then(symmetry).as_stored()) return solve();
  // op(A) is the conjugate of A, for which BLAS has no code.
  conjugate_all(b);
  solve();
  conjugate_all(b);
}

#define TEGULA_INSTANTIATE(T)                                                                             \
  template void solve_symmetric(Orientation, Orientation, const Tiles<T>&, const std::function<void()>&); \
  template void conjugate_all(const Tiles<T>&);                                                           \
  template void substitute(const Tiles<T>&, const Tiles<T>&, DiagonalOf);                                 \
  template void substitute_twice(const Tiles<T>&, const Tiles<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
