#pragma once

#include <optional>
#include <vector>

#include "tegula/drivers/attempt.hpp"
#include "tegula/io/file_matrix.hpp"
#include "tegula/tiles/tile_matrix.hpp"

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
  /// The largest magnitude in each of the vectors, or in diag(weights) times each.
  [[nodiscard]] std::vector<double> largest_in(const std::vector<T>& vectors,
                                               const std::vector<double>& weights = {}) const;

  /// b − A x and ‖A‖∞, from both triangles.
  [[nodiscard]] std::vector<T> residual(const std::vector<T>& x, std::vector<T> b) const;
  [[nodiscard]] double norm() const;

 private:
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
  FileMatrix nonzeros_{.rows = file_.rows, .columns = file_.columns, .sparse = true};
  Index tile_;
  Choice choice_;
  std::optional<TileMatrix<T>> matrix_;
  mutable std::optional<double> norm_;
};

}  // namespace tegula::detail
