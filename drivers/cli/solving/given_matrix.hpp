#pragma once

#include <optional>
#include <vector>

#include "drivers/cli/solving/attempt.hpp"
#include "io/matrix/file_matrix.hpp"
#include "solvers/checked/host_matrix.hpp"
#include "tegula/tile_matrix.hpp"

namespace tegula::detail {

/// How a matrix's factor is laid out or, for an iterative method, the matrix itself.
struct Choice {
  /// None if it is dense.
  std::optional<Ordering> ordering = std::nullopt;
  Index tile = 0;
  double entries = 0;
  double bytes = 0;
  double flops = 0;
  double analysis_seconds = 0;
};

/// A file's matrix, as one attempt's solver takes it and as their answers are judged against it. Vectors are
/// column-major, and whole on every rank.
template <class T>
class GivenMatrix {
 public:
  /// Without an ordering it is dense. Refuses a factor whose entries, of this size, cannot fit.
  GivenMatrix(Runtime& runtime, const Problem& problem, const Attempt& attempt, Index tile, Grid wanted,
              std::optional<Ordering> ordering, Index entry_bytes);

  [[nodiscard]] Index order() const { return file_.rows; }
  [[nodiscard]] const Choice& choice() const { return choice_; }
  /// Read-only, so that no tile of it is kept. It is a lower triangle if the attempt is for a Hermitian
  /// matrix.
  [[nodiscard]] const TileMatrix<T>& matrix() const { return *matrix_; }
  [[nodiscard]] TileMatrix<T> view_of(std::vector<T>& vectors) const;

  /// Throws unless a few arrays of this many vectors fit, and perhaps the factor too, with an answer that the
  /// ranks share.
  void require_room_for(Index count, bool and_factor, double answer_bytes = 0) const;
  /// Zeros.
  [[nodiscard]] std::vector<T> vectors(Index count) const;

  /// Its residuals are from both triangles. It refers to this.
  [[nodiscard]] HostMatrix<T> judge() const;
  /// b − A x, summed in long double.
  [[nodiscard]] std::vector<T> wide_residual(const std::vector<T>& x, std::vector<T> b) const;
  /// For a sparse matrix: has `matrix()` give the file's with its diagonal multiplied by this.
  void load_with_diagonal_times(double factor);

 private:
  /// Calls `visit(row, column, value)` for this rank's part of those that the layout stores.
  void for_each_stored(const auto& visit) const;
  [[nodiscard]] std::vector<T> dense_residual(const std::vector<T>& x, std::vector<T> b) const;
  void make_sparse(const Layout& layout, Ordering ordering, Pivoting pivoting);
  /// For a dense matrix, the one that needs no cutting anew.
  [[nodiscard]] Index vector_tile() const { return choice_.ordering ? tile_ : choice_.tile; }
  [[nodiscard]] TileMatrix<T> dense(const Layout& layout) const;
  [[nodiscard]] const FileMatrix& listed() const { return file_.sparse ? file_ : nonzeros_; }
  /// A, or what this operation turns into A.
  [[nodiscard]] std::pair<TileMatrix<T>, Op> both_triangles() const;

  Runtime& runtime_;
  const FileMatrix& file_;
  const std::optional<KernelProblem>& kernel_;
  /// Of an array that is taken as sparse: this rank's part, in no order.
  FileMatrix nonzeros_{
      .rows = file_.rows, .columns = file_.columns, .complex = file_.complex, .sparse = true};
  Index tile_;
  bool hermitian_;
  Choice choice_;
  std::optional<SparseAnalysis> analysis_;
  std::optional<TileMatrix<T>> matrix_;
};

}  // namespace tegula::detail
