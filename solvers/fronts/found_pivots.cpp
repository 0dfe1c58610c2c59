#include "solvers/fronts/found_pivots.hpp"

#include <numbers>

#include "core/runtime/context.hpp"
#include "solvers/dense/pivots.hpp"

namespace tegula::detail {
namespace {

/// A product that keeps its exponent apart, so that it takes one logarithm.
template <class Wide>
class LongProduct {
 public:
  void multiply(Wide factor) { rest_ = near_one(rest_ * near_one(factor)); }
  [[nodiscard]] double logarithm() const {
    return std::log(std::abs(rest_)) + static_cast<double>(exponent_) * std::numbers::ln2;
  }
  [[nodiscard]] double half_turns() const { return std::arg(rest_) / std::numbers::pi; }

 private:
  Wide near_one(Wide value) {
    const double size = std::abs(std::real(value)) + std::abs(std::imag(value));
    if (size > 1e-100 && size < 1e100) return value;
    const int gained = std::ilogb(size);
    exponent_ += gained;
    return value * std::ldexp(1.0, -gained / 2) * std::ldexp(1.0, gained / 2 - gained);
  }

  Wide rest_ = 1;
  Index exponent_ = 0;
};

// Of one tile. It adds to the count of positive eigenvalues.
template <class T>
Pivots pivots_in(const Block<T>& d, Index& positive) {
  using Wide = std::conditional_t<is_complex<T>, std::complex<double>, double>;
  LongProduct<Wide> of_inverses;
  for (int k = 0; k < d.rows(); ++k) {
    const bool is_pair = d(k, PivotColumn::rows) == T{2};
    Wide inverse = d(k, PivotColumn::own);
    const int if_definite = std::real(inverse) > 0 ? 1 : 0;
    if (is_pair) {
      inverse = inverse * Wide(d(k + 1, PivotColumn::own)) -
                Wide(d(k, PivotColumn::beside)) * Wide(d(k + 1, PivotColumn::beside));
      ++k;
    }
    if (inverse == Wide{} || !std::isfinite(std::real(inverse) + std::imag(inverse))) return {k + 1.0, NAN};
    positive += !is_pair ? if_definite : std::real(inverse) < 0 ? 1 : 2 * if_definite;
    of_inverses.multiply(inverse);
  }
  return {0, -of_inverses.logarithm(), -of_inverses.half_turns()};
}

}  // namespace

template <class T>
FoundPivots<T>::FoundPivots(const Tiles<T>& d, const FrontPlan& plan, Pivoting pivoting) {
  const Communicator& ranks = d.context()->communicator();
  const Numbering row_of = [&](Index tile, Index k) {
    return plan.pivot_rows().users(d.rows().start(TileIndex{tile}) + k);
  };
  std::vector<Pivots> tiles(d.rows().count());
  std::vector<Replaced> own;
  d.storage().inspect([&](TilePosition tile, const RawBlock& block) {
    const Block<T> entries = block.as<T>();
    tiles[number(tile.row)] = pivots_in(entries, positive);
    for (int k = 0; pivoting == Pivoting::partial && k < entries.rows(); ++k) {
      if (const T change = entries(k, PivotColumn::change); change != T{})
        own.push_back({row_of(number(tile.row), k), entries(k, PivotColumn::beside), change});
    }
  });
  ranks.merge(tiles);
  determinant =
      determinant_from(tiles, row_of, pivoting == Pivoting::none ? Demand::nonzero : Demand::finite);
  positive = ranks.total(positive);
  ranks.for_each_of_all(own, [&](int /*rank*/, const Replaced& pivot) { replaced.push_back(pivot); });
  std::ranges::sort(replaced, {}, &Replaced::row);
}

template <class T>
std::vector<PivotRow<T>> pivot_rows_in(const Tiles<T>& d, const FrontPlan& plan) {
  std::vector<PivotRow<T>> rows;
  d.context()->communicator().together([&] { rows.resize(plan.order()); });
  d.storage().inspect([&](TilePosition tile, const RawBlock& block) {
    const Block<T> entries = block.as<T>();
    for (int i = 0; i < entries.rows(); ++i) {
      PivotRow<T>& row = rows[plan.pivot_rows().users(d.rows().start(tile.row) + i)];
      for (int j = 0; j < PivotColumn::count; ++j) row.at(j) = entries(i, j);
    }
  });
  d.context()->communicator().merge(rows);
  return rows;
}

#define TEGULA_INSTANTIATE(T)     \
  template struct FoundPivots<T>; \
  template std::vector<PivotRow<T>> pivot_rows_in(const Tiles<T>&, const FrontPlan&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
