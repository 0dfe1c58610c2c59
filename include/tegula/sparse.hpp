#pragma once

#include <memory>
#include <span>
#include <type_traits>
#include <vector>

#include "tegula/layout.hpp"
#include "tegula/runtime.hpp"

namespace tegula {

namespace detail {
struct Internals;
struct SparsePlan;
}  // namespace detail

/// Your array of 32-bit or 64-bit indices. It is not copied. Only an EllMatrix and a Matrix take one in
/// device memory.
class Indices {
 public:
  Indices() = default;
  Indices(const std::int32_t* data, Index size) : narrow_(data), size_(size) {}
  Indices(const std::int64_t* data, Index size) : wide_(data), size_(size) {}
  template <class Integer>
  Indices(const std::vector<Integer>& indices) : Indices(indices.data(), std::ssize(indices)) {}

  [[nodiscard]] Index size() const { return size_; }
  Index operator[](Index k) const { return narrow_ != nullptr ? narrow_[k] : wide_[k]; }

 private:
  friend struct detail::Internals;

  const std::int32_t* narrow_ = nullptr;
  const std::int64_t* wide_ = nullptr;
  Index size_ = 0;
};

enum class SparseFormat { coordinate, compressed_rows, compressed_columns };

/// A list of places in a matrix, in any order and with any repeats.
struct SparsePattern {
  SparseFormat format = SparseFormat::coordinate;
  Index rows = 0;
  Index columns = 0;
  /// An index for each entry; or, in the compressed direction, a pointer for each row or column, and one
  /// more.
  Indices row_indices;
  Indices column_indices;
  /// What indices and pointers count from: 0 or 1.
  int base = 0;
  /// If false, every rank has the whole list. If true, each has any part of it, in host memory, and gives or
  /// gets the values of that part.
  bool dealt = false;
};

/// Plain ELL arrays, each in host or device memory. Entry k of row i is at i + k × pitch.
template <class T>
struct PitchedEll {
  using Integer = std::conditional_t<std::is_const_v<T>, const std::int32_t, std::int32_t>;

  Index rows = 0;
  Index columns = 0;
  /// The most entries that a row has room for.
  Index width = 0;
  Index pitch = 0;
  T* values = nullptr;
  Integer* column_indices = nullptr;
  Integer* row_lengths = nullptr;
  /// What column indices count from: 0 or 1.
  int base = 0;

  /// The arrays that take a matrix can also give one.
  operator PitchedEll<const T>() const requires(!std::is_const_v<T>) {
    return {rows, columns, width, pitch, values, column_indices, row_lengths, base};
  }
};

/// The order, the fronts or tiles, and the fill of a sparse square matrix, for any values of any type. Copies
/// share them.
class TEGULA_EXPORT SparseAnalysis {
 public:
  /// Waits until it is done, and keeps nothing that `pattern` points to. A Hermitian structure names the
  /// triangle that counts: an entry of the other is ignored, and must have the transposed entry in the list.
  /// A general matrix is ordered as A + Aᵀ, and, unless it is to be factored without pivoting, has no fronts,
  /// and is ordered automatically only as a band.
  ///
  /// Throws InvalidInput, with the place, for a malformed pointer or index, and OutOfResources if the factor
  /// would have too many tiles.
  SparseAnalysis(Runtime& runtime, const SparsePattern& pattern,
                 const Layout& layout = {Structure::hermitian_lower}, Ordering ordering = Ordering::automatic,
                 Pivoting pivoting = Pivoting::partial);

  /// The one chosen.
  [[nodiscard]] Ordering ordering() const;
  /// The rows in the largest tile, or in the tallest front if none is cut into tiles.
  [[nodiscard]] Index tile() const;
  /// The entries in the fronts or tiles of a Cholesky or LDL factor, and the operations that make them.
  /// Complex ones count as one.
  [[nodiscard]] Index factor_entries() const;
  [[nodiscard]] double flops() const;

 private:
  friend struct detail::Internals;
  SparseAnalysis(std::shared_ptr<detail::Context> context, std::shared_ptr<const detail::SparsePlan> plan)
      : context_(std::move(context)), plan_(std::move(plan)) {}

  std::shared_ptr<detail::Context> context_;
  std::shared_ptr<const detail::SparsePlan> plan_;
};

}  // namespace tegula
