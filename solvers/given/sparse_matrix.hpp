#pragma once

#include <cstdint>

#include "core/base/threads.hpp"
#include "core/mpi/routing.hpp"
#include "solvers/fronts/matched_analysis.hpp"
#include "solvers/given/given_matrix.hpp"

namespace tegula::detail {

/// The one form of a sparse matrix for direct and iterative methods, and for their checks: compressed
/// columns, with both triangles, rising rows and each place once. A rank has a share of the entries, each
/// with the transposed one.
template <class T>
class SparseMatrix final : public TiledMatrix<T> {
 public:
  /// It keeps nothing of the arrays. Throws InvalidInput if they are malformed.
  SparseMatrix(const std::shared_ptr<Context>& context, const Matrix<T>& a, Cpu& cpu);
  /// A value for each entry of the list that it was made from. Throws InvalidInput for one that is not
  /// finite.
  void load(const T* values, Cpu& cpu);
  /// Takes over the other's analysis, if the patterns are the same.
  void keep_analysis_of(SparseMatrix& other);

  /// Calls `visit(row, column, value)` for this rank's share.
  void for_each_entry(const auto& visit) const {
    for (Index j = 0; j < this->n_; ++j) {
      for (Index k = starts_[j]; k < starts_[j + 1]; ++k) visit(Index{rows_[k]}, j, values_[k]);
    }
  }
  /// The same places, and their entries of R A C in any precision.
  [[nodiscard]] SparsePattern share() const {
    return {SparseFormat::compressed_columns, this->n_, this->n_, rows_, starts_, 0, true};
  }
  template <class F>
  [[nodiscard]] auto weighted_values(const Equilibration& weights) const {
    // A vector would have one thread touch all its pages first.
    // NOLINTBEGIN(modernize-avoid-c-arrays)
    std::unique_ptr<F[]> weighted;
    ranks().together([&] { weighted = std::make_unique_for_overwrite<F[]>(values_.size()); });
    for_each_in_parallel(threads(), this->n_, [&](Index j) {
      for (Index k = starts_[j]; k < starts_[j + 1]; ++k)
        weighted[k] = static_cast<F>(weighted_entry(weights, rows_[k], j, values_[k]));
    });
    // NOLINTEND(modernize-avoid-c-arrays)
    return weighted;
  }
  /// Of all ranks' shares.
  [[nodiscard]] Magnitudes magnitudes() const;
  /// Whether its entries fill a good part of a band that is not narrow.
  [[nodiscard]] bool is_wide_band() const;
  /// The last one for LDL or LU in fronts, if any.
  [[nodiscard]] std::unique_ptr<MatchedAnalysis>& matched_analysis() { return matched_; }
  /// Read-only tiles, of which none is left out.
  [[nodiscard]] TileMatrix<T> dense(const Layout& layout) const;
  /// The tiles of the last request that had an ordering, with the diagonal multiplied by this.
  [[nodiscard]] TileMatrix<T> with_diagonal_times(double factor) const;
  /// Those of R A C, in single precision.
  [[nodiscard]] TileMatrix<Single<T>> in_single_precision(const Equilibration& weights) const;

  [[nodiscard]] Tiled<T> tiled(const TileRequest& request) override;
  [[nodiscard]] std::vector<T> wide_residual(const std::vector<T>& x, std::vector<T> b, Op op) const override;
  [[nodiscard]] T entry(Position place) const override;

 private:
  struct Analysed {
    TileRequest request;
    SparseAnalysis analysis;
  };

  [[nodiscard]] std::vector<double> measure(Join join, Op op, const Equilibration* weights) const override;
  [[nodiscard]] std::vector<T> residual(const std::vector<T>& x, std::vector<T> b, Op op) const override {
    return wide_residual(x, std::move(b), op);
  }
  static T weighted_entry(const Equilibration& weights, Index i, Index j, T value) {
    return static_cast<Real<T>>(weights.rows[i]) * value * static_cast<Real<T>>(weights.columns[j]);
  }
  [[nodiscard]] const Communicator& ranks() const;
  [[nodiscard]] int threads() const;
  /// As for_each_entry, on many threads, of which each has whole columns.
  void visit_by_columns(const auto& visit) const;
  /// The same for whole rows of op(A).
  void visit_by_rows_of(Op op, const auto& visit) const;
  /// Where the entry is in this rank's share, or -1.
  [[nodiscard]] Index find(Index row, Index column) const;
  void compress(const SparsePattern& listed, bool takes_all);
  void add_up(const T* values);
  void take_survey();
  /// Calls `visit(row, column, value)` for this rank's part of those that a method with this symmetry reads.
  void for_each_stored(Op symmetry, const auto& visit) const;
  [[nodiscard]] SparseAnalysis analyse(Op symmetry,
                                       const std::function<SparseAnalysis(const SparsePattern&)>& of) const;
  /// With `change(row, column, value)` for each.
  template <class F>
  [[nodiscard]] TileMatrix<F> loaded(const SparseAnalysis& analysis, Op symmetry, const auto& change) const;

  std::string name_;
  std::optional<Triangle> triangle_;
  Index listed_ = 0;
  /// From the ranks' parts of a distributed list.
  std::optional<Routing> routing_;
  /// That of each entry that arrives here, or -1 if it is ignored or another rank's.
  std::vector<Index> places_;
  std::vector<Index> starts_;
  std::vector<std::int32_t> rows_;
  std::vector<T> values_;
  /// Of this rank's share, exactly.
  bool has_symmetric_pattern_ = false;
  bool equals_adjoint_ = false;
  std::optional<Analysed> analysed_;
  std::unique_ptr<MatchedAnalysis> matched_;
};

/// "row 2", if a list has too few entries for its size, so that a line is empty. It takes no memory for the
/// other lines. Collective.
template <class T>
std::optional<std::string> line_left_empty(const Communicator& ranks, const Matrix<T>& a, Cpu& cpu);

}  // namespace tegula::detail
