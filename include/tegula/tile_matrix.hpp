#pragma once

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

/// A column-major array, in host or device memory, that stands in a matrix from (row, column) on.
template <class T>
struct BlockArray {
  Index row = 0;
  Index column = 0;
  T* data = nullptr;
  Index rows = 0;
  Index columns = 0;
  Index ld = 0;

  /// The blocks that take a result can also give a matrix.
  operator BlockArray<const T>() const requires(!std::is_const_v<T>) {
    return {row, column, data, rows, columns, ld};
  }
};

/// A handle of StarPU's matrix interface, whose nx counts rows, that stands in a matrix from (row, column)
/// on.
struct TileHandle {
  Index row = 0;
  Index column = 0;
  _starpu_data_state* handle = nullptr;
};

/// A matrix cut into tiles, which are distributed over the ranks. The functions that make one do not wait.
/// They throw InvalidInput for a layout or an `ld` that does not suit the size.
template <Scalar T>
class TEGULA_EXPORT TileMatrix {
 public:
  /// A tile takes no memory until a task uses it.
  static TileMatrix zeros(Runtime& runtime, Index rows, Index columns, const Layout& layout = {});

  /// Tasks fill the matrix with `entry(i, j)`, which many threads call at once, for stored entries only. If
  /// it throws, a wait throws TaskFailed. The destructor waits until the last such call has returned.
  template <class Entry>
  requires std::is_invocable_r_v<T, const Entry&, Index, Index>
  static TileMatrix generate(Runtime& runtime, Index rows, Index columns, Entry entry,
                             const Layout& layout = {}) {
    return from_columns(runtime, rows, columns, layout,
                        [entry = std::move(entry)](Index first, Index end, Index j, T* out) {
                          for (Index i = first; i < end; ++i) *out++ = static_cast<T>(entry(i, j));
                        });
  }

  /// The matrix in a column-major array in host or device memory; on several ranks, each has the whole array.
  /// Results reach the array by wait() or the destructor. Do not change the array while the view exists.
  static TileMatrix view(Runtime& runtime, T* data, Index rows, Index columns, Index ld,
                         const Layout& layout = {});
  /// A view that never writes to the array.
  static TileMatrix view(Runtime& runtime, const T* data, Index rows, Index columns, Index ld,
                         const Layout& layout = {});

  /// A view of a matrix of which each rank has only ScaLAPACK's local array, with leading dimension `ld`.
  /// Each block is a tile.
  static TileMatrix local_view(Runtime& runtime, T* data, Index rows, Index columns, Index ld,
                               const BlockCyclic& cyclic, Structure structure = Structure::general);
  /// The matrix in your handles, which stay yours. Each rank gives those that it owns. They are of one size,
  /// but for the last in each direction. Throws InvalidInput unless the runtime is attached.
  static TileMatrix from_handles(Runtime& runtime, Index rows, Index columns,
                                 const std::vector<TileHandle>& tiles,
                                 Structure structure = Structure::general);

  /// The next four are Hermitian or general, are read-only, and hold no tiles: whatever uses one loads them
  /// from its source. So arrays must stay as they are while the matrix, or a factor that it was moved into,
  /// exists.
  ///
  /// `data` is LAPACK's band storage of the layout's triangle, or of both, in host or device memory.
  static TileMatrix band(Runtime& runtime, const T* data, Index n, Index half_bandwidth, Index ld,
                         const Layout& layout = {Structure::hermitian_lower},
                         Ordering ordering = Ordering::natural);
  /// Blocks that do not overlap, with zeros between them. Only the entries that the layout stores are read.
  static TileMatrix blocks(Runtime& runtime, Index n, const std::vector<BlockArray<const T>>& blocks,
                           const Layout& layout = {Structure::hermitian_lower},
                           Ordering ordering = Ordering::natural);
  /// A value for each entry of the pattern that was analysed. Those of one place are added up.
  static TileMatrix sparse(const SparseAnalysis& analysis, std::vector<T> values);
  /// The same from your array, in host or device memory, which is not copied.
  static TileMatrix sparse(const SparseAnalysis& analysis, const T* values, Index count);

  TileMatrix(TileMatrix&& other) noexcept;
  TileMatrix& operator=(TileMatrix&& other) noexcept;
  /// Waits for the tasks that use your array or function, and cannot report their failure.
  ~TileMatrix();

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index columns() const;
  [[nodiscard]] Structure structure() const;

  /// The tiles that this rank owns, for your tasks. They last as long as the matrix. Throws InvalidInput
  /// unless the runtime is attached, and the matrix is writable and in natural order.
  [[nodiscard]] std::vector<TileHandle> handles() const;

  /// The end of the calls that have written to the matrix, or the first failure among them and their inputs.
  [[nodiscard]] Future<void> completion() const;
  /// Waits for that. A view's array then holds the results.
  void wait() const { completion().get(); }
  /// Waits likewise, and writes the stored entries to a column-major array in host or device memory, on every
  /// rank. Throws InvalidInput for the factor of a reordered matrix, which `entries` reads.
  void copy_to(T* data, Index ld) const;
  /// The same for the stored entries within a band, in LAPACK's band storage, or within blocks.
  void copy_to_band(T* data, Index half_bandwidth, Index ld) const;
  void copy_to_blocks(const std::vector<BlockArray<T>>& blocks) const;
  /// Waits likewise, and gives each rank the entries at its places, which may be in either triangle.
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
