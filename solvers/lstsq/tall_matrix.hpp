#pragma once

#include <string>

#include "codelets/blas/blas.hpp"
#include "tegula/matrix.hpp"
#include "tiles/lstsq/tall_layout.hpp"

namespace tegula::detail {

/// A read-only array or function, and the matrix that is seen in it.
struct SourcedMatrix {
  Source source;
  Index rows = 0;
  Index columns = 0;
  Orientation seen = {};
  /// For messages: its name, and whether the user's rows are the stored columns.
  std::string name = {};
  bool is_by_rows = false;

  [[nodiscard]] bool is_on_device() const { return source.array && source.array->on_device(); }
  [[nodiscard]] SourcedMatrix seen_as(Orientation change) const {
    const auto [down, across] = change(rows, columns);
    return {source, down, across, seen.then(change), name, is_by_rows};
  }
};

/// A dense or generated matrix. BLAS has no code for a conjugate, so one by rows is seen as its array's
/// adjoint, which is conj(A).
template <class T>
SourcedMatrix sourced_matrix(const Matrix<T>& a);
template <class T>
SourcedMatrix sourced_vectors(const Communicator& ranks, Vectors<const T> vectors, Index rows,
                              const char* name);

/// Such a matrix in blocks of rows. It is read once if it fits where the tasks run, and otherwise in each
/// pass.
template <class T>
class TallMatrix {
 public:
  TallMatrix(TallLayout layout, Partition columns, SourcedMatrix stored);
  TallMatrix(const std::shared_ptr<Context>& context, const SourcedMatrix& stored, Index tile);

  [[nodiscard]] const TallLayout& layout() const { return layout_; }
  [[nodiscard]] const Tiles<T>& tiles() const { return tiles_; }
  /// The tiles hold each column multiplied by 2 to the power of its exponent.
  [[nodiscard]] const std::vector<int>& exponents() const { return exponents_; }

  /// Given the columns' norms as they came out: whether their squares left T's range. It has then scaled the
  /// columns, and the work must be done again. Throws InvalidInput for an entry that is not finite.
  bool has_been_rescaled(const std::vector<double>& norms);

 private:
  TallMatrix(const TallLayout& layout, const SourcedMatrix& stored)
      : TallMatrix(layout, layout.columns(), stored) {}
  [[nodiscard]] Tiles<T> read(Source source) const;
  [[nodiscard]] std::vector<T> entries(Index row, Index column, Index rows, Index columns) const;
  [[noreturn]] void refuse_column(Index j) const;

  TallLayout layout_;
  Partition columns_;
  SourcedMatrix stored_;
  std::vector<int> exponents_;
  bool is_surveyed_ = false;
  Tiles<T> tiles_;
  /// It reads the stored matrix, unscaled.
  TileSource load_;
};

/// It waits. A NaN stays.
template <class T>
std::vector<double> norms_of_columns(Join join, const Tiles<T>& a);

}  // namespace tegula::detail
