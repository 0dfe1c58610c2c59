#pragma once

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

/// The matrix of a function of pairs of points, which equals its transpose. It holds only the points, of
/// which every rank has all. Copies share them.
template <DoubleScalar T>
class TEGULA_EXPORT KernelMatrix {
 public:
  /// Fills a column-major block in host memory with the entries in these rows and columns. Many threads call
  /// it at once.
  using Function =
      std::function<void(std::span<const Index> rows, std::span<const Index> columns, T* block, Index ld)>;

  /// Copies the points. `coordinates` has those of one point after those of another, in host memory. A
  /// covariance takes any number of dimensions, but only up to 3 can be compressed; other kernels take 1
  /// to 3. Throws InvalidInput if a coordinate is not finite, if two points coincide where the kernel is
  /// infinite, or if the formula lacks its length or wavenumber.
  KernelMatrix(Runtime& runtime, std::span<const double> coordinates, int dimensions,
               const KernelFormula& formula);
  /// The same for your own kernel. It tests a sample of the entries, and throws InvalidInput unless they are
  /// finite and symmetric.
  KernelMatrix(Runtime& runtime, std::span<const double> coordinates, int dimensions, Function function);

  [[nodiscard]] Index rows() const;
  /// For the dense solvers: a read-only matrix whose tiles are generated where they are used. Throws
  /// InvalidInput for a Hermitian layout of Helmholtz's kernel.
  [[nodiscard]] TileMatrix<T> dense(const Layout& layout = {}) const;
  /// Waits, and gives every rank K x, where K has a row for each of these other points and a column for each
  /// of the matrix's. Nothing is added to its diagonal. The columns of x and of the result follow each other.
  /// If both sets are large, K is compressed: a column then errs by at most `tolerance` times the length that
  /// it has over both sets, or by what rounding does. Throws InvalidInput for your own kernel.
  [[nodiscard]] std::vector<T> product_at(std::span<const double> coordinates, const std::vector<T>& x,
                                          double tolerance = 1e-8) const;

 private:
  friend struct detail::Internals;
  [[nodiscard]] const std::shared_ptr<const detail::KernelSource<T>>& storage() const;

  std::shared_ptr<const detail::KernelSource<T>> source_;
};

}  // namespace tegula
