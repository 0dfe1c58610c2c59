#include "tegula/lu.hpp"

#include <numeric>

#include "core/tasks/pending.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/dense/lu_elimination.hpp"
#include "solvers/fronts/unpivoted_form.hpp"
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

// The weights, if any, come also as tiles.
template <class T>
Lu<T> lu_from(const Tiles<T>& tiles, const Exchanged& exchanged,
              const std::optional<Equilibration>& weights = std::nullopt,
              const std::type_identity_t<std::optional<WeightTiles<T>>>& scaling = std::nullopt) {
  const auto substitution = [exchanged, scaling](const Tiles<T>& factor, Orientation op, const Tiles<T>& b) {
    if (scaling) weigh_rows(scaling->seen(op).rows, b);
    substitute_general(factor, exchanged, op, b);
    if (scaling) weigh_rows(scaling->seen(op).columns, b);
  };
  return Internals::make<Lu<T>>(as_matrix(tiles), exchanged.determinant, substitution,
                                std::make_shared<const LuParts>(LuParts{exchanged.swaps, weights}));
}

}  // namespace

template <class T>
Lu<T> detail::lu_with(const Tiles<T>& factor, const Future<Determinant>& determinant,
                      std::vector<double> swaps, const std::optional<Equilibration>& weights) {
  Exchanged exchanged{determinant, nullptr, nullptr};
  if (!swaps.empty()) {
    exchanged.swaps =
        std::make_shared<const Figures>(column_beside_diagonal<double>(factor, std::move(swaps)));
    exchanged.swaps->storage().fill();
  }
  return lu_from(factor, exchanged, weights,
                 weights ? std::optional(WeightTiles<T>(factor, *weights)) : std::nullopt);
}

template <class T>
Lu<T> detail::lu_of_tiles(const Tiles<T>& a, Pivoting pivoting, Updates updates) {
  std::optional<Exchanged> result;
  const auto [rows, columns] = square_cuts(a);
  update_as_cut(a, rows, columns,
                [&](const Tiles<T>& cut) { result = eliminate_general(cut, pivoting, updates); });
  return lu_from(a, result.value());  // NOLINT(bugprone-unchecked-optional-access): it throws
}

template <Scalar T>
Lu<T> lu(TileMatrix<T>&& a, Pivoting pivoting) {
  if (pivoting == Pivoting::none && for_fronts(a) != nullptr) {
    Lu<T> factor = lu(std::as_const(a), pivoting);
    const TileMatrix<T> consumed = std::move(a);
    return factor;
  }
  const Tiles<T> tiles = suits_lu(a, pivoting) ? input(a) : copy_for_lu<T>(input(a), pivoting, nullptr);
  return factor_in_place(std::move(a), tiles,
                         [&](const Tiles<T>& own) { return lu_of_tiles(own, pivoting); });
}

template <Scalar T>
Lu<T> lu(const TileMatrix<T>& a, Pivoting pivoting) {
  if (const ForFronts<T>* source = for_fronts(a); source != nullptr && pivoting == Pivoting::none) {
    auto [factor, determinant] = UnpivotedFronts<T>::of(*source, as_adjoint<T>, 2);
    return Internals::make<Lu<T>>(std::move(factor), std::move(determinant), nullptr,
                                  std::make_shared<const LuParts>());
  }
  if (!suits_lu(a, pivoting)) return lu_of_tiles(copy_for_lu<T>(input(a), pivoting, nullptr), pivoting);
  return factor_a_copy(input(a), [&](const Tiles<T>& own) { return lu_of_tiles(own, pivoting); });
}

template <Scalar T>
Lu<T> lu(const TileMatrix<T>& a, const Equilibration& weights, Pivoting pivoting) {
  require_square(a.rows(), a.columns());
  const WeightTiles<T> scaling(input(a), weights);
  const Tiles<T> tiles = copy_for_lu<T>(input(a), pivoting, &scaling);
  Exchanged exchanged = eliminate_general(tiles, pivoting, Updates::native);
  const long double gain = sum_of_logarithms(weights.rows) + sum_of_logarithms(weights.columns);
  exchanged.determinant = mapped(exchanged.determinant, [gain](Determinant scaled) {
    scaled.logarithm = static_cast<double>(scaled.logarithm - gain);
    return scaled;
  });
  return lu_from(tiles, exchanged, weights, scaling);
}

template <Scalar T>
Lu<T>::Lu(TileMatrix<T> factor, Future<Determinant> determinant,
          typename Factorization<T>::Substitution substitution, std::shared_ptr<const LuParts> parts)
    : Factorization<T>(std::move(factor), std::move(determinant), std::move(substitution), std::move(parts)) {
}

template <Scalar T>
std::vector<Index> Lu<T>::pivots() const {
  const Tiles<T> a = input(this->factor());
  if (a.rows().reordered())
    throw InvalidInput(
        "the pivots of a reordered matrix are not in your numbering; factor with Ordering::natural");
  this->factor().wait();
  std::vector<Index> rows(a.diagonal().entries());
  std::iota(rows.begin(), rows.end(), 1);
  const std::shared_ptr<const Figures>& swaps = this->storage()->swaps;
  if (!swaps) return rows;
  const std::vector<double> places = swaps->gather();
  for (const TileIndex k : swaps->cuts().tiles()) {
    for (Index step = swaps->cuts().start(k); step < swaps->cuts().end(k); ++step) {
      // A place counts only the rows of the tiles that the panel has.
      Index row = swaps->cuts().start(k) + static_cast<Index>(places[step]);
      for (TileIndex last = k; const TileIndex i : a.is_full() ? std::span<const TileIndex>() : a.below(k)) {
        if (row >= a.rows().end(last)) row += a.rows().start(i) - a.rows().end(last);
        last = i;
      }
      rows[step] = row + 1;
    }
  }
  return rows;
}

#define TEGULA_INSTANTIATE(T)                                                                      \
  template Lu<T> detail::lu_with(const Tiles<T>&, const Future<Determinant>&, std::vector<double>, \
                                 const std::optional<Equilibration>&);                             \
  template class Lu<T>;                                                                            \
  template Lu<T> detail::lu_of_tiles(const Tiles<T>&, Pivoting, Updates);                          \
  template Lu<T> lu(TileMatrix<T>&&, Pivoting);                                                    \
  template Lu<T> lu(const TileMatrix<T>&, Pivoting);                                               \
  template Lu<T> lu(const TileMatrix<T>&, const Equilibration&, Pivoting);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
