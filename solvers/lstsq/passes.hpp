#pragma once

// The passes over a tall matrix B that leave it as it is. Each waits. Vectors as long as a row of B are whole
// on every rank.

#include "solvers/lstsq/tall_matrix.hpp"
#include "solvers/lstsq/tall_system.hpp"

namespace tegula::detail {

/// Bᴴ B or, given a lower triangle l, Yᴴ Y for Y = B l⁻ᴴ.
template <class T>
struct Gram {
  /// In the lower triangle.
  Tiles<T> tiles;
  /// The roots of its diagonal.
  std::vector<double> norms;
  /// Bᴴ c or Yᴴ c, if there are right-hand sides.
  std::vector<T> projected;
};

template <class T>
Gram<T> gram_of(const TallMatrix<T>& b, const Tiles<T>* l, const TallMatrix<T>* c);

/// As if that matrix had this multiple of the identity under it.
template <class T>
void add_ridge(Gram<T>& gram, double ridge);

/// The Cholesky factor of a Gram matrix, with its diagonal times 1 + shift, if it has one.
template <class T>
std::optional<Tiles<T>> shifted_factor(const Tiles<T>& gram, double shift);

template <class T>
std::vector<double> norms_of_sides(const TallMatrix<T>& c);

/// r = c − B y and the defect of that, for pairs y and r. An empty d, or a null c, is zero.
template <class T>
Defect<T> defect_of(const TallMatrix<T>& b, const TallMatrix<T>* c, const std::vector<T>& d,
                    std::vector<T>& y, const Tiles<T>& r);

/// Every rank gets such an r, rounded, seen so, and with each vector times 2 to the power of its exponent.
template <class T>
void write_residual(const TallLayout& layout, const Tiles<T>& r, const std::vector<int>& exponents,
                    Orientation seen, Vectors<T> out);

/// A view of the user's vectors, seen so, that tasks may write to.
template <class T>
Tiles<T> view_in_blocks(const TallLayout& layout, const Partition& columns, Vectors<T> vectors,
                        Orientation seen);

}  // namespace tegula::detail
