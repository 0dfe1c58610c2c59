#pragma once

// The thin typed layer under the codelets: each routine once for a core and once for a GPU stream.
// Inputs may be seen transposed or as adjoints; outputs are as stored, and so are the triangles named.

#include <cmath>
#include <vector>

#include "core/base/block.hpp"

namespace tegula::detail {

class Cpu;
class Gpu;

/// How a norm joins the magnitudes of two entries.
enum class Join { sum, maximum, hypotenuse };

TEGULA_ANYWHERE inline double joined(Join join, double x, double y) {
  if (join == Join::sum) return x + y;
  if (join == Join::hypotenuse) return std::hypot(x, y);
  return y > x || std::isnan(y) ? y : x;
}

/// Which entries of a block are stored, and what stands for the others.
struct Unfolding {
  bool whole = true;
  Triangle stored = Triangle::lower;
  /// Otherwise they are zero.
  bool hermitian = false;
};

/// The triangle of a block that a solve reads. A unit one has ones in place of the stored diagonal.
struct Triangular {
  constexpr Triangular(Triangle which, bool has_ones = false) : triangle(which), unit(has_ones) {}

  [[nodiscard]] constexpr Triangular seen(Orientation change) const { return {change(triangle), unit}; }

  Triangle triangle;
  bool unit;
};

inline constexpr Triangular unit_lower{Triangle::lower, true};
inline constexpr Triangular unit_upper{Triangle::upper, true};

/// What a factorization leaves besides a diagonal tile's factor. It is a tile of doubles.
struct Pivots {
  /// The first row, from 1, whose pivot is zero, not finite or, for potrf, negative; or 0.
  double first_bad = 0;
  /// Of the pivots' magnitudes.
  double sum_of_logarithms = 0;
  /// The angle of their product over π, and one more for each exchange of rows.
  double half_turns = 0;

  static constexpr Index doubles = 3;
};

/// So many columns, as a condition estimate has, take about as long as one, since the time goes into reading
/// the matrix.
inline constexpr int few_columns = 4;

/// The two vectors on one side of a product with a tile and its adjoint: the one as long as the tile's
/// columns, and the one as long as its rows.
template <class Vector>
struct BothWays {
  Vector down;
  Vector across;
};

/// The tiles of a triangle, all seen alike. Their rows and columns are numbered in the order in which they
/// are solved for, so from the end for an upper triangle. They are listed by columns, each from the diagonal
/// on.
template <class T>
struct TiledTriangle {
  struct Placed {
    int row = 0;
    int column = 0;
    Block<const T> tile;
  };

  Triangular seen;
  std::vector<Placed> tiles;

  [[nodiscard]] TiledTriangle adjoint() const {
    const int last = tiles.back().row;
    TiledTriangle other{seen.seen(as_transpose), {}};
    for (const auto& [i, j, tile] : tiles)
      other.tiles.push_back({last - j, last - i, tile.seen(as_adjoint<T>)});
    std::ranges::sort(other.tiles, {}, [](const Placed& one) { return std::pair{one.column, one.row}; });
    return other;
  }
};

template <class Device, class T>
struct Blas {
  using Input = Block<const T>;

  /// A bad pivot becomes NaN, so that nothing computed from the factor looks right.
  static void potrf(Device& device, Triangle triangle, Block<T> a, Pivots* pivots);
  /// b = a⁻¹, with zeros in its other triangle. a is as stored.
  static void trtri(Device& device, Triangle triangle, Input a, Block<T> b);
  /// c = a b or c = b a, for a triangle of a. Both are as stored, as they are in hemm.
  static void trmm(Device& device, Side side, Triangle triangle, Input a, Input b, Block<T> c);
  /// c = alpha a b + beta c or c = alpha b a + beta c, for a Hermitian a.
  static void hemm(Device& device, Side side, Triangle triangle, T alpha, Input a, Input b, T beta,
                   Block<T> c);
  /// c += alpha (a bᴴ + b aᴴ). a and b are seen alike.
  static void her2k(Device& device, Triangle triangle, Real<T> alpha, Input a, Input b, Block<T> c);
  /// The same with transposes.
  static void syr2k(Device& device, Triangle triangle, T alpha, Input a, Input b, Block<T> c);
  static void trsm(Device& device, Side side, Triangular shape, Input a, Block<T> b);
  /// b = a⁻¹ b, for a few columns whose tiles are in the same order.
  static void trsv(Device& device, const TiledTriangle<T>& a, const std::vector<Block<T>>& b);
  /// c = alpha a aᴴ + beta c
  static void herk(Device& device, Triangle triangle, Real<T> alpha, Input a, Real<T> beta, Block<T> c);
  static void gemm(Device& device, T alpha, Input a, Input b, T beta, Block<T> c);
  /// x and y are single columns, and either may be seen transposed.
  static void gemv(Device& device, T alpha, Input a, Input x, T beta, Block<T> y);
  /// y.down += alpha a x.across and y.across += alpha aᴴ x.down, for a few columns. All are as stored.
  static void two_sided_product(Device& device, T alpha, Input a, BothWays<Input> x, BothWays<Block<T>> y);
};

/// What BLAS lacks. All blocks may be seen in any way.
template <class Device, class T>
struct Entrywise {
  using Input = Block<const T>;

  /// b = alpha a + beta b, and b is not read if beta is 0.
  static void add(Device& device, T alpha, Input a, Unfolding unfolding, T beta, Block<T> b);
  /// b = d⁻¹ b, for the diagonal of d.
  static void divide(Device& device, Input d, Block<T> b);
  /// Goes over the diagonal of a factored tile. `swaps` are those of Eliminator::getrf, or null.
  static void check_pivots(Device& device, Input a, const double* swaps, Pivots* pivots);
  /// Joins the magnitudes in each row of diag(weights.down) a diag(weights.across) into its entry of `norms`.
  /// The weights are real columns, or both empty. A NaN stays.
  static void row_norms(Device& device, Join join, Input a, BothWays<Input> weights, double* norms);
  /// Adds the magnitudes in each row to `sums.down`, and those in each column to `sums.across`.
  static void row_and_column_sums(Device& device, Input a, BothWays<Block<double>> sums);
};

// Each device's source defines these members in its own way. Without this, code that is compiled along with
// the cores' source would take their bodies for a GPU too.
#define TEGULA_BODIES(Name, T)         \
  extern template struct Name<Cpu, T>; \
  extern template struct Name<Gpu, T>;
#define TEGULA_BODIES_FOR_EACH_DOUBLE(Name) \
  TEGULA_BODIES(Name, double) TEGULA_BODIES(Name, std::complex<double>)
#define TEGULA_BODIES_FOR_EACH_SCALAR(Name) \
  TEGULA_BODIES(Name, float) TEGULA_BODIES(Name, std::complex<float>) TEGULA_BODIES_FOR_EACH_DOUBLE(Name)

TEGULA_BODIES_FOR_EACH_SCALAR(Blas)
TEGULA_BODIES_FOR_EACH_SCALAR(Entrywise)

/// The distance between the entries of a block that is one column as it is seen.
template <class T>
int stride(const Block<T>& vector) {
  return vector.orientation.transposed ? vector.ld : 1;
}

}  // namespace tegula::detail
