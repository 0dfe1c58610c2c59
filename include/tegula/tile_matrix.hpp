#pragma once

/// \file
/// The matrices that tasks work on.

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "tegula/future.hpp"
#include "tegula/layout.hpp"
#include "tegula/runtime.hpp"
#include "tegula/sparse.hpp"
#include "tegula/types.hpp"

/// What starpu_data_handle_t points to.
struct _starpu_data_state;

namespace tegula {

namespace detail {
template <class T>
class Tiles;
template <class T>
class Form;
}  // namespace detail

/// A column-major array, in host or device memory, that holds one block of a matrix.
template <class T>
struct BlockArray {
  /// The matrix's row at which the block starts, counted from 0.
  Index row = 0;
  /// The matrix's column at which the block starts, counted from 0.
  Index column = 0;
  /// The block's first entry.
  T* data = nullptr;
  /// The number of rows in the block.
  Index rows = 0;
  /// The number of columns in the block.
  Index columns = 0;
  /// The distance between two columns in the array.
  Index ld = 0;

  /// Converts to a read-only block.
  operator BlockArray<const T>() const requires(!std::is_const_v<T>) {
    return {row, column, data, rows, columns, ld};
  }
};

/// A tile of a matrix, as a StarPU data handle.
struct TileHandle {
  /// The matrix's row of the tile's first entry, counted from 0.
  Index row = 0;
  /// The matrix's column of the tile's first entry, counted from 0.
  Index column = 0;
  /// A `starpu_data_handle_t` with StarPU's matrix interface, whose `nx` counts rows.
  _starpu_data_state* handle = nullptr;
};

/// A matrix that is cut into tiles, which are distributed over the ranks. It can be moved, and copy() copies
/// it.
///
/// The static functions that make one submit their work, and do not wait for tasks. They throw InvalidInput
/// for a layout or an `ld` that does not suit the size.
template <Scalar T>
class TEGULA_EXPORT TileMatrix {
 public:
  /// Makes a matrix of zeros. A tile takes no memory until a task uses it.
  static TileMatrix zeros(Runtime& runtime, Index rows, Index columns, const Layout& layout = {});

  /// Submits tasks that fill a matrix with `entry(i, j)`, counted from 0. Many threads call that at once, for
  /// stored entries only. If it throws, a wait throws TaskFailed. The destructor waits until the last such
  /// call has returned.
  template <class Entry>
  requires std::is_invocable_r_v<T, const Entry&, Index, Index>
  static TileMatrix generate(Runtime& runtime, Index rows, Index columns, Entry entry,
                             const Layout& layout = {}) {
    return from_columns(runtime, rows, columns, layout,
                        [entry = std::move(entry)](Index first, Index end, Index j, T* out) {
                          for (Index i = first; i < end; ++i) *out++ = static_cast<T>(entry(i, j));
                        });
  }

  /// Makes a view of your column-major array, in host or device memory. On several ranks each rank passes the
  /// whole array. A device array is worked on in place, after the work that CUDA's default stream holds now:
  /// see StreamScope.
  ///
  /// Results reach the array by wait() or the destructor. Only wait() can report a failure, so call it before
  /// you trust the array. While the view exists, do not touch the array, except to read it after wait().
  static TileMatrix view(Runtime& runtime, T* data, Index rows, Index columns, Index ld,
                         const Layout& layout = {});
  /// Makes a read-only view of your column-major array, in host or device memory. Its tiles stream through a
  /// GPU, and are never written back. Do not change the array while the view exists.
  static TileMatrix view(Runtime& runtime, const T* data, Index rows, Index columns, Index ld,
                         const Layout& layout = {});

  /// Makes a view of a matrix in ScaLAPACK's layout. Each rank passes only its local array, with the leading
  /// dimension `ld`. Each block is a tile, so blocks of a few hundred rows suit cores, and 1024 or 2048 a
  /// GPU.
  static TileMatrix local_view(Runtime& runtime, T* data, Index rows, Index columns, Index ld,
                               const BlockCyclic& cyclic, Structure structure = Structure::general);
  /// Makes a matrix from your StarPU handles, which stay yours. Each rank passes the tiles that it owns. The
  /// handles must have StarPU's matrix interface and sequential consistency. All tiles have one size, except
  /// the last in each direction, and are square if the matrix is. Throws InvalidInput unless
  /// RuntimeOptions::attach was set.
  static TileMatrix from_handles(Runtime& runtime, Index rows, Index columns,
                                 const std::vector<TileHandle>& tiles,
                                 Structure structure = Structure::general);

  /// Makes a read-only Hermitian or general band matrix from LAPACK's band storage, in host or device memory.
  /// `data` holds the layout's triangle. For Structure::general it holds both, with the diagonal in row
  /// `half_bandwidth`. The rows keep their order unless `ordering` is `both_ends`, `dissection` or
  /// `automatic`.
  ///
  /// The matrix holds no tiles: a call that uses it loads them from `data`. So the array must stay as it is
  /// while the matrix exists, or a factor that it was moved into.
  static TileMatrix band(Runtime& runtime, const T* data, Index n, Index half_bandwidth, Index ld,
                         const Layout& layout = {Structure::hermitian_lower},
                         Ordering ordering = Ordering::natural);
  /// Makes a read-only Hermitian or general matrix from blocks that do not overlap, with zeros between them.
  /// Only the entries that the layout stores are read. `ordering` is as for band().
  ///
  /// The matrix holds no tiles: a call that uses it loads them from the blocks. So their arrays must stay as
  /// they are while the matrix exists, or a factor that it was moved into.
  static TileMatrix blocks(Runtime& runtime, Index n, const std::vector<BlockArray<const T>>& blocks,
                           const Layout& layout = {Structure::hermitian_lower},
                           Ordering ordering = Ordering::natural);
  /// Makes a read-only sparse matrix from a value for each entry of the analysed pattern. Values at the same
  /// place are added up. The layout is that of the analysis.
  static TileMatrix sparse(const SparseAnalysis& analysis, std::vector<T> values);
  /// Makes a read-only sparse matrix from your array of `count` values, one for each entry of the analysed
  /// pattern. The array is in host or device memory, and is not copied. So it must stay as it is while the
  /// matrix exists, or a factor that it was moved into.
  static TileMatrix sparse(const SparseAnalysis& analysis, const T* values, Index count);

  /// Moves from `other`, which can then only be destroyed or assigned to.
  TileMatrix(TileMatrix&& other) noexcept;
  /// Replaces this object by moving from `other`.
  TileMatrix& operator=(TileMatrix&& other) noexcept;
  /// Waits for the tasks that use your array or function. It cannot report their failure.
  ~TileMatrix();

  /// The number of rows.
  [[nodiscard]] Index rows() const;
  /// The number of columns.
  [[nodiscard]] Index columns() const;
  /// Which entries are stored.
  [[nodiscard]] Structure structure() const;

  /// Gives the StarPU handles of this rank's tiles, for your own tasks. They last as long as the matrix. From
  /// now on, wait() also waits for your tasks that write to them. Your tasks run even if Tegula's have
  /// failed, so call wait() before you trust their results.
  ///
  /// Throws InvalidInput unless RuntimeOptions::attach was set, and the matrix is writable and not reordered.
  [[nodiscard]] std::vector<TileHandle> handles() const;

  /// Gives a future that is ready once the calls that have written to the matrix have ended. It throws the
  /// first failure among them and their inputs.
  [[nodiscard]] Future<void> completion() const;
  /// Waits for the calls that have written to the matrix, and throws the first failure among them and their
  /// inputs. A view's array then holds the results, and any CUDA stream may use them.
  void wait() const { completion().get(); }
  /// Waits, and writes the stored entries to a column-major array in host or device memory, on every rank.
  /// Throws InvalidInput for the factor of a reordered matrix, which entries() can read.
  void copy_to(T* data, Index ld) const;
  /// Waits, and writes the stored entries within a band to LAPACK's band storage, on every rank. For a
  /// Cholesky factor in natural order, that is what `pbtrf` leaves. Throws as copy_to() does.
  void copy_to_band(T* data, Index half_bandwidth, Index ld) const;
  /// Waits, and writes the stored entries within these blocks to their arrays, on every rank. Throws as
  /// copy_to() does.
  void copy_to_blocks(const std::vector<BlockArray<T>>& blocks) const;
  /// Waits, and gives each rank the entries at its places, which may be in either triangle.
  [[nodiscard]] std::vector<T> entries(const SparsePattern& places) const;

 private:
  friend struct detail::Internals;
  /// Writes the entries of column j from row `first` to before row `end`.
  using ColumnSource = std::function<void(Index first, Index end, Index j, T* out)>;

  explicit TileMatrix(detail::Tiles<T> tiles);
  explicit TileMatrix(std::unique_ptr<detail::Form<T>> form);
  static TileMatrix from_columns(Runtime& runtime, Index rows, Index columns, const Layout& layout,
                                 ColumnSource source);
  [[nodiscard]] const detail::Form<T>& form() const;
  [[nodiscard]] const detail::Tiles<T>& tiles() const;

  std::unique_ptr<detail::Form<T>> form_;
};

}  // namespace tegula
