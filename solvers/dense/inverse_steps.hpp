#pragma once

#include "codelets/dense/inversion.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

inline std::vector<TileIndex> backwards(std::span<const TileIndex> tiles) {
  return {tiles.rbegin(), tiles.rend()};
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

/// Overwrites column k of l, in x, with that of (l lᴴ)⁻¹, whose later columns are there. g has w = l_kk⁻¹,
/// and takes g_i = l_ik w.
template <class T>
void invert_column(Flow& flow, const Tiles<T>& x, const Tiles<T>& g, TileIndex k, bool keeps_copies) {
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
}

}  // namespace tegula::detail
