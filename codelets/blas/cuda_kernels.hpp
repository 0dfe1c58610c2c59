#pragma once

// Our own CUDA kernels behind Blas<Gpu>. Blocks may be seen in any way.

#include <optional>

#include "codelets/precision/half_blas.hpp"

namespace tegula::detail {

/// Overwrites a lower triangle with its Cholesky factor. A bad pivot becomes NaN.
template <class T>
void factor_tile(Gpu& gpu, Block<T> lower);

/// Entrywise::check_pivots for potrf.
template <class T>
void check_positive_pivots(Gpu& gpu, Block<const T> a, Pivots* pivots);

/// b = b a⁻¹, for the triangle of a that is `seen`.
template <class T>
void divide_by_tile(Gpu& gpu, Triangular seen, Block<const T> a, Block<T> b);

/// Blas::trsv, for a few columns that may be seen in any way.
template <class T>
void substitute_in_tiles(Gpu& gpu, const TiledTriangle<T>& a, const std::vector<Block<T>>& b);

/// The inverse has zeros above its diagonal, and its product with `lower`, in that order, is accurate.
template <class T>
void invert_tile(Gpu& gpu, Block<const T> lower, Block<T> inverse);

/// Blas::two_sided_product, with y first multiplied by beta. Given a triangle, a is Hermitian, and y = alpha
/// a x
/// + beta y for vectors that are the same both ways.
template <class T>
void multiply_both_ways(Gpu& gpu, std::optional<Triangle> triangle, T alpha, Block<const T> a,
                        BothWays<Block<const T>> x, T beta, BothWays<Block<T>> y);

/// Entrywise::row_and_column_sums, for a tile as it is stored.
template <class T>
void add_magnitudes_both_ways(Gpu& gpu, Block<const T> a, BothWays<Block<double>> sums);

template <class T>
void round_tile(Gpu& gpu, Block<const T> a, Block<Half<T>> b, Bits bits);

}  // namespace tegula::detail
