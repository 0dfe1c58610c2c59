#pragma once

/// \file
/// Matrices that are given by points and a kernel.

#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "tegula/kernel_formula.hpp"
#include "tegula/tile_matrix.hpp"

namespace tegula {

namespace detail {
template <class T>
struct KernelSource;
}  // namespace detail

/// A matrix whose entry (i, j) is a function of the points i and j. It equals its transpose. It stores only
/// the points, and every rank has all of them. Copies share the points.
///
/// Solve with it through Matrix::kernel(), GaussianProcess or ulv().
template <DoubleScalar T>
class TEGULA_EXPORT KernelMatrix {
 public:
  /// Your own kernel: it fills a column-major block in host memory with the entries in these rows and
  /// columns. Many threads call it at once, including those that drive a GPU.
  using Function =
      std::function<void(std::span<const Index> rows, std::span<const Index> columns, T* block, Index ld)>;

  /// Makes the matrix of a built-in kernel, and copies the points. `coordinates` is in host memory, and holds
  /// `dimensions` numbers for one point after another. A covariance takes any number of dimensions, but only
  /// up to 3 can be compressed. The other kernels take 1 to 3.
  ///
  /// Throws InvalidInput if a coordinate is not finite, if two points coincide where the kernel is infinite,
  /// or if the formula lacks its length or wavenumber.
  KernelMatrix(Runtime& runtime, std::span<const double> coordinates, int dimensions,
               const KernelFormula& formula);
  /// Makes the matrix of your own kernel, and copies the points. The kernel must equal its transpose, without
  /// conjugation, and be smooth between points that are far apart. This tests 32 rows, and throws
  /// InvalidInput unless they are finite and symmetric.
  ///
  /// A compressed product with your own kernel keeps its blocks, which take about 20 kB for each point of a
  /// surface.
  KernelMatrix(Runtime& runtime, std::span<const double> coordinates, int dimensions, Function function);

  /// The number of rows, which is that of the points.
  [[nodiscard]] Index rows() const;
  /// Gives the matrix as a read-only TileMatrix, for cholesky(), lu(), mixed_cholesky() or multiply(). It
  /// does not wait: tiles are generated where they are used. Throws InvalidInput for a Hermitian layout of
  /// Helmholtz's kernel.
  [[nodiscard]] TileMatrix<T> dense(const Layout& layout = {}) const;
  /// Waits, and gives every rank K x, where K is the kernel between other points and the matrix's own. K has
  /// a row for each point in `coordinates`, and nothing is added to its diagonal. `x` and the result are
  /// column-major, without gaps.
  ///
  /// The product is exact unless both sets of points are large and K compresses. The error in a
  /// column is then at most `tolerance` times that column's norm, or what rounding causes. Throws
  /// InvalidInput for your own kernel.
  [[nodiscard]] std::vector<T> product_at(std::span<const double> coordinates, const std::vector<T>& x,
                                          double tolerance = 1e-8) const;

 private:
  friend struct detail::Internals;
  [[nodiscard]] const std::shared_ptr<const detail::KernelSource<T>>& storage() const;

  std::shared_ptr<const detail::KernelSource<T>> source_;
};

}  // namespace tegula
