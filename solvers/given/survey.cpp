#include "solvers/given/survey.hpp"

#include "solvers/operations/weight_tiles.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {

Survey survey_from(const Findings& findings, Index n, double entries) {
  if (findings.first_unlike_adjoint == 0) return {.entries = entries - findings.zeros};
  const Index place = n * n - static_cast<Index>(findings.first_unlike_adjoint);
  return {findings.first_unlike_transpose == 0 ? Op::transpose : Op::none, Position{place % n, place / n},
          entries - findings.zeros};
}

template <class T>
Survey survey_of(const Tiles<T>& a, const std::vector<T>& diagonal) {
  const Index n = a.rows().entries();
  const Tiles<double> roots = column_beside_diagonal<double>(a, roots_of(diagonal));
  const Figures findings = Figures::beside_diagonal(a, Findings::doubles);
  double entries = 0;
  {
    Flow flow(*a.context(), "survey");
    for (const TileIndex j : a.tile_columns()) {
      flow.next_step();
      entries += a.entries_in(j);
      const Tiles<T> lower = a.as(Structure::lower_triangular);
      for (const TileIndex i : lower.column(j)) {
        flow.submit(CompareAcross<T>{}, Corner{a.rows().start(i), a.columns().start(j), n}, a(i, j),
                    i == j ? std::vector<TileRef<T>>{} : std::vector{a(j, i)}, roots(i, {}), roots(j, {}),
                    findings(i));
        flow.release(a(i, j));
        flow.release(a(j, i));
      }
    }
  }
  const std::vector<double> figures = findings.gather();
  Findings all;
  for (std::size_t k = 0; k < figures.size(); k += Findings::doubles) {
    all = {all.zeros + figures[k], std::max(all.first_unlike_adjoint, figures[k + 1]),
           std::max(all.first_unlike_transpose, figures[k + 2])};
  }
  return survey_from(all, n, entries);
}

#define TEGULA_INSTANTIATE(T) template Survey survey_of(const Tiles<T>&, const std::vector<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
