#pragma once

#include "core/base/patterns.hpp"
#include "core/tasks/pending.hpp"
#include "solvers/fronts/pivoted_fronts.hpp"

namespace tegula::detail {

/// The factor of `ldl`, or of `lu` without pivoting, in fronts. Its entries are seen as those in tiles are: L
/// below D, or below D Uᴴ.
template <class T>
class UnpivotedFronts final : public InFronts<T> {
 public:
  UnpivotedFronts(const PivotedFronts<T>& fronts, Structure structure)
      : InFronts<T>(fronts.sides()[0], structure), all_(fronts), pivots_(fronts.factor()) {}

  /// Submits the factorization, and gives its factor and determinant.
  static std::pair<TileMatrix<T>, Future<Determinant>> of(const ForFronts<T>& a, Orientation symmetry,
                                                          int sides) {
    const Structure structure = sides == 2
                                    ? Structure::general
                                    : triangular(stored_triangle(a.structure()).value_or(Triangle::lower));
    auto form = std::make_unique<UnpivotedFronts>(PivotedFronts<T>(a, {symmetry, sides}), structure);
    a.outlast(form->fronts().tiles().storage().lineage());
    Future<Determinant> determinant =
        mapped(form->pivots_, [](const FoundPivots<T>& d) { return d.determinant; });
    return {Internals::make<TileMatrix<T>>(std::unique_ptr<Form<T>>(std::move(form))),
            std::move(determinant)};
  }

  void solve(Orientation op, const Tiles<T>& b) const { all_.solve(op, b); }

  [[nodiscard]] std::vector<T> entries(const SparsePattern& places) const override {
    const bool is_lu = all_.rule().sides == 2;
    std::vector<T> found = is_lu ? all_.entries(places) : InFronts<T>::entries(places);
    const std::vector<PivotRow<T>> d = all_.pivot_rows();
    for_each_entry(places, [&](Index k, Index i, Index j) {
      if (i == j || (is_lu && all_.plan().place_of(i) < all_.plan().place_of(j)))
        found[k] *= d[i][PivotColumn::beside];
    });
    return found;
  }

 private:
  PivotedFronts<T> all_;
  Future<FoundPivots<T>> pivots_;
};

}  // namespace tegula::detail
