#pragma once

#include <functional>
#include <memory>
#include <type_traits>
#include <utility>

#include "tegula/core/runtime.hpp"
#include "tegula/core/types.hpp"
#include "tegula/tiles/layout.hpp"

namespace tegula {

namespace detail {
template <class T>
class Tiles;
}  // namespace detail

/// A matrix cut into tiles, which are dealt over the ranks. Calls that take one submit tasks and return at
/// once.
template <Scalar T>
class TileMatrix {
 public:
  static TileMatrix zeros(Runtime& runtime, Index rows, Index columns, const Layout& layout = {});

  /// Tasks fill the matrix with `entry(i, j)`, which many threads call at once, for stored entries only.
  /// The destructor waits until the last such call has returned.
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

  TileMatrix(TileMatrix&& other) noexcept;
  TileMatrix& operator=(TileMatrix&& other) noexcept;
  ~TileMatrix();

  [[nodiscard]] Index rows() const;
  [[nodiscard]] Index columns() const;
  [[nodiscard]] Structure structure() const;

  /// Waits for the calls that wrote to the matrix, and throws the first failure among them and their inputs.
  void wait() const;
  /// Waits likewise, and writes the stored entries to a column-major array in host or device memory, on every
  /// rank.
  void copy_to(T* data, Index ld) const;

 private:
  friend struct detail::Internals;
  /// Writes the entries of column j from row `first` to before row `end`.
  using ColumnSource = std::function<void(Index first, Index end, Index j, T* out)>;

  explicit TileMatrix(detail::Tiles<T> tiles);
  static TileMatrix from_columns(Runtime& runtime, Index rows, Index columns, const Layout& layout,
                                 ColumnSource source);
  [[nodiscard]] const detail::Tiles<T>& tiles() const;

  std::unique_ptr<detail::Tiles<T>> tiles_;
};

}  // namespace tegula
