#pragma once

#include "solvers/given/sparse_matrix.hpp"
#include "tiles/sources/pieces.hpp"

namespace tegula::detail {

/// A dense or band array, a function, a kernel, or a list that is nearly full. Its tiles are read from there
/// once if they fit where the tasks run, beside a factor, and otherwise for each use.
template <class T>
class ArrayMatrix final : public TiledMatrix<T> {
 public:
  /// Waits until the tiles that stay have been read. They are cut for the factorization that A is likely to
  /// get. `list` is null unless a is sparse.
  ArrayMatrix(const std::shared_ptr<Context>& context, const Matrix<T>& a, const TileRequest& likely,
              const SparseMatrix<T>* list);
  /// Throws InvalidInput for an entry that is not finite.
  void take_survey();

  /// Whether a pass over it moves no tile, on any rank.
  [[nodiscard]] bool stays() const { return stays_; }
  /// Whether the checks go over a copy of the array.
  [[nodiscard]] bool is_copied() const { return !whole_.storage().read_only(); }
  /// A as the array has it now, though a copy of it or of some tiles may be older. It refers to this.
  [[nodiscard]] HostMatrix<T> read_anew() const;
  /// Its tiles as the array has them, and how that is to be seen for A.
  [[nodiscard]] std::pair<Tiles<T>, Orientation> stored() const { return {whole_, stored_}; }
  /// Waits, and calls `visit(row, column, value)` for this rank's part of the nonzeros, one at a time.
  void for_each_entry(const std::function<void(Index, Index, T)>& visit) const;

  [[nodiscard]] Tiled<T> tiled(const TileRequest& request) override;
  [[nodiscard]] std::vector<T> wide_residual(const std::vector<T>& x, std::vector<T> b, Op op) const override;
  [[nodiscard]] T entry(Position place) const override;

 private:
  [[nodiscard]] std::vector<double> measure(Join join, Op op, const Equilibration* weights) const override;
  [[nodiscard]] std::vector<T> residual(const std::vector<T>& x, std::vector<T> b, Op op) const override;
  /// Read-only tiles of the array as it is stored.
  [[nodiscard]] Tiles<T> source(const Layout& layout, Ordering ordering) const;
  /// The structure of the array, or of the part that a method with this symmetry reads.
  [[nodiscard]] Structure stored_structure(Op symmetry) const;
  /// The request's grid is for A, and an array by rows holds its transpose.
  [[nodiscard]] Layout stored_layout(const TileRequest& request) const;
  [[nodiscard]] Tiles<T> view_whole() const;
  [[nodiscard]] Tiles<T> read_whole() const;
  [[nodiscard]] std::vector<T> residual_in(const Tiles<T>& a, const std::vector<T>& x, std::vector<T> b,
                                           Op op) const;
  void require_finite() const;
  /// Both are for host memory, and visit what A has there.
  void visit_block(const Piece& piece, const auto& visit) const;
  void visit_narrow_band(const auto& visit) const;

  Matrix<T> a_;
  const SparseMatrix<T>* list_;
  /// The array holds A so seen.
  Orientation stored_;
  TileRequest likely_;
  /// None unless it is a band whose tiles are mostly zeros, in host memory on all ranks. Checks then go over
  /// its entries.
  std::vector<Piece> narrow_band_;
  /// As stored.
  Tiles<T> whole_;
  bool stays_;
};

/// Whether its first few rows and columns look Hermitian and positive. It is true if they are not at hand.
template <class T>
bool looks_definite(const Matrix<T>& a);

/// Whether it is a band that Cholesky would factor in fronts.
template <class T>
bool is_narrow_band(const Matrix<T>& a, const Layout& layout);

/// A dense or band array as it is stored. Throws InvalidInput for sizes that do not agree.
template <class T>
std::vector<Piece> stored_pieces(const Matrix<T>& a);

}  // namespace tegula::detail
