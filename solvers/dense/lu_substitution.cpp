#include "codelets/dense/pivoting.hpp"
#include "solvers/dense/lu_elimination.hpp"
#include "solvers/operations/substitution.hpp"
#include "solvers/operations/update.hpp"

namespace tegula::detail {
namespace {

/// The steps of a solve with P and L.
template <class T>
class Exchanger {
 public:
  Exchanger(const Tiles<T>& l, const Exchanged& exchanged, const Tiles<T>& b)
      : l_(l), swaps_(*exchanged.swaps), b_(b), flow_(*l.context(), "solve") {
    flow_.lineage()->add_parent(exchanged.nonsingular);
  }

  void exchange(TileIndex k, Direction direction) {
    flow_.next_step();
    for (const TileIndex j : b_.tile_columns())
      flow_.submit(laswp<T>, swaps_(k), direction, beside_panel(l_, k, b_, j));
  }

  /// With column k of l alone.
  void solve(TileIndex k, Orientation op) {
    for (const TileIndex j : b_.tile_columns()) {
      if (op.transposed) {
        for (const TileIndex i : l_.below(k))
          submit_product<T>(flow_, -1, l_(i, k).seen(op), b_(i, j), 1, b_(k, j));
        flow_.submit(trsm<T>, Side::left, unit_upper, l_(k, k).seen(op), b_(k, j));
      } else {
        flow_.submit(trsm<T>, Side::left, unit_lower, l_(k, k), b_(k, j));
        for (const TileIndex i : l_.below(k)) submit_product<T>(flow_, -1, l_(i, k), b_(k, j), 1, b_(i, j));
      }
      for (const TileIndex i : l_.column(k)) flow_.set_aside(b_(i, j));
    }
    for (const TileIndex i : l_.column(k)) flow_.release(l_(i, k));
  }

 private:
  const Tiles<T>& l_;
  const Figures& swaps_;
  const Tiles<T>& b_;
  Flow flow_;
};

// b = P b, or, if the exchanges were not made in l, b = l⁻¹ P b. Or b = the transpose or adjoint of that.
template <class T>
void exchange_rows(const Tiles<T>& l, const Exchanged& exchanged, bool solves, Orientation op,
                   const Tiles<T>& b) {
  Exchanger<T> steps(l, exchanged, b);
  for (Index step = 0, count = l.columns().count(); step < count; ++step) {
    const TileIndex k{op.transposed ? count - 1 - step : step};
    if (!op.transposed) steps.exchange(k, Direction::forwards);
    if (solves) steps.solve(k, op);
    if (op.transposed) steps.exchange(k, Direction::backwards);
  }
}

}  // namespace

template <class T>
void substitute_general(const Tiles<T>& factor, const Exchanged& exchanged, Orientation op,
                        const Tiles<T>& b) {
  const Tiles<T> l = factor.as(Structure::lower_triangular);
  const Tiles<T> u = factor.as(Structure::upper_triangular);
  const bool interleaved = exchanged.swaps && !factor.is_full();
  if (op.transposed) substitute(u.seen(op), b);
  if (exchanged.swaps && !op.transposed) exchange_rows(l, exchanged, interleaved, op, b);
  if (!interleaved) substitute(l.seen(op), b, DiagonalOf::ones);
  if (exchanged.swaps && op.transposed) exchange_rows(l, exchanged, interleaved, op, b);
  if (!op.transposed) substitute(u, b);
}

#define TEGULA_INSTANTIATE(T) \
  template void substitute_general(const Tiles<T>&, const Exchanged&, Orientation, const Tiles<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
