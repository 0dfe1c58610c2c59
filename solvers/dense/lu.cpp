#include "tegula/lu.hpp"

#include <numeric>

#include "core/tasks/pending.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/dense/lu_elimination.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula {

using namespace detail;

namespace {

// Whether LU needs no tiles but a's own.
template <class T>
bool suits_lu(const TileMatrix<T>& a, Pivoting pivoting) {
  if (pivoting == Pivoting::none) require_square(a.rows(), a.columns());
  const Tiles<T> tiles = input(a);
  return tiles.orientation().as_stored() &&
         (tiles.is_full() || (a.structure() == Structure::general && pivoting == Pivoting::none));
}

// A matrix that is not square may have tiles that are not.
template <class T>
std::pair<Partition, Partition> square_cuts(const Tiles<T>& a) {
  if (a.rows().entries() == a.columns().entries()) return {a.rows(), a.columns()};
  const Index tile = a.diagonal().count() > 1 ? a.diagonal().largest_size()
                                              : std::max(a.rows().largest_size(), a.columns().largest_size());
  return {Partition::uniform(a.rows().entries(), std::max<Index>(tile, 1)),
          Partition::uniform(a.columns().entries(), std::max<Index>(tile, 1))};
}

long double sum_of_logarithms(const std::vector<double>& weights) {
  return std::transform_reduce(weights.begin(), weights.end(), 0.0L, std::plus{},
                               [](long double weight) { return std::log(weight); });
}

}  // namespace

template <class T>
Lu<T> detail::lu_of_tiles(const Tiles<T>& a, Pivoting pivoting, Updates updates) {
  std::optional<Exchanged> result;
  const auto [rows, columns] = square_cuts(a);
  update_as_cut(a, rows, columns,
                [&](const Tiles<T>& cut) { result = eliminate_general(cut, pivoting, updates); });
  const auto substitution = [exchanged = *result](const Tiles<T>& factor, Orientation op, const Tiles<T>& b) {
    substitute_general(factor, exchanged, op, b);
  };
  return Internals::make<Lu<T>>(a, result->determinant, substitution, result->swaps);
}

template <Scalar T>
Lu<T> lu(TileMatrix<T>&& a, Pivoting pivoting) {
  const Tiles<T> tiles = suits_lu(a, pivoting) ? input(a) : copy_for_lu<T>(input(a), pivoting, nullptr);
  return factor_in_place(std::move(a), tiles,
                         [&](const Tiles<T>& own) { return lu_of_tiles(own, pivoting); });
}

template <Scalar T>
Lu<T> lu(const TileMatrix<T>& a, Pivoting pivoting) {
  if (!suits_lu(a, pivoting)) return lu_of_tiles(copy_for_lu<T>(input(a), pivoting, nullptr), pivoting);
  return factor_a_copy(input(a), [&](const Tiles<T>& own) { return lu_of_tiles(own, pivoting); });
}

template <Scalar T>
Lu<T> lu(const TileMatrix<T>& a, const Equilibration& weights, Pivoting pivoting) {
  require_square(a.rows(), a.columns());
  const WeightTiles<T> scaling(input(a), weights);
  const Tiles<T> tiles = copy_for_lu<T>(input(a), pivoting, &scaling);
  const Exchanged exchanged = eliminate_general(tiles, pivoting, Updates::native);
  const long double gain = sum_of_logarithms(weights.rows) + sum_of_logarithms(weights.columns);
  const Future<Determinant> determinant = mapped(exchanged.determinant, [gain](Determinant scaled) {
    scaled.logarithm = static_cast<double>(scaled.logarithm - gain);
    return scaled;
  });
  const auto substitution = [exchanged, scaling](const Tiles<T>& factor, Orientation op, const Tiles<T>& b) {
    weigh_rows(scaling.seen(op).rows, b);
    substitute_general(factor, exchanged, op, b);
    weigh_rows(scaling.seen(op).columns, b);
  };
  return Internals::make<Lu<T>>(tiles, determinant, substitution, exchanged.swaps);
}

template <Scalar T>
Lu<T>::Lu(const Tiles<T>& factor, Future<Determinant> determinant,
          typename Factorization<T>::Substitution substitution, std::shared_ptr<const Figures> swaps)
    : Factorization<T>(as_matrix(factor), std::move(determinant), std::move(substitution)),
      swaps_(std::move(swaps)) {}

template <Scalar T>
std::vector<Index> Lu<T>::pivots() const {
  const Tiles<T> a = input(this->factor());
  if (a.rows().reordered())
    throw InvalidInput(
        "the pivots of a reordered matrix are not in your numbering; factor with Ordering::natural");
  this->factor().wait();
  std::vector<Index> rows(a.diagonal().entries());
  std::iota(rows.begin(), rows.end(), 1);
  if (!swaps_) return rows;
  const std::vector<double> places = swaps_->gather();
  for (const TileIndex k : swaps_->cuts().tiles()) {
    for (Index step = swaps_->cuts().start(k); step < swaps_->cuts().end(k); ++step) {
      // A place counts only the rows of the tiles that the panel has.
      Index row = swaps_->cuts().start(k) + static_cast<Index>(places[step]);
      for (TileIndex last = k; const TileIndex i : a.is_full() ? std::span<const TileIndex>() : a.below(k)) {
        if (row >= a.rows().end(last)) row += a.rows().start(i) - a.rows().end(last);
        last = i;
      }
      rows[step] = row + 1;
    }
  }
  return rows;
}

#define TEGULA_INSTANTIATE(T)                                             \
  template class Lu<T>;                                                   \
  template Lu<T> detail::lu_of_tiles(const Tiles<T>&, Pivoting, Updates); \
  template Lu<T> lu(TileMatrix<T>&&, Pivoting);                           \
  template Lu<T> lu(const TileMatrix<T>&, Pivoting);                      \
  template Lu<T> lu(const TileMatrix<T>&, const Equilibration&, Pivoting);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
