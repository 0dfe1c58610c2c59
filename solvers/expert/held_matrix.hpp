#pragma once

#include "solvers/expert/approach.hpp"
#include "solvers/given/array_matrix.hpp"
#include "solvers/given/small_matrix.hpp"
#include "solvers/saved/saved_solver.hpp"

namespace tegula::detail {

/// The user's matrix, in the form that suits it and the options. A kernel that may be compressed gets its
/// tiles only if they are asked for.
template <class T>
class HeldMatrix {
 public:
  /// Throws InvalidInput for a malformed matrix or one that does not suit the method, and NumericalFailure if
  /// a line is empty.
  HeldMatrix(Matrix<T> a, SolveOptions options, StageClock& clock, Cpu& cpu);
  /// Throws InvalidInput unless it can take new values.
  void require_arrays() const;
  /// The same as the constructor for these values, in the first ones' places.
  void load(const T* values);
  /// From now on `has_changed` tells whether the user has written to an array that is still read. A
  /// factorization may read it even if the checks have a copy.
  void take_fingerprint();
  [[nodiscard]] bool has_changed(bool was_factored_again);
  [[nodiscard]] const std::optional<Fingerprint>& fingerprint() const { return fingerprint_; }

  [[nodiscard]] const Matrix<T>& description() const { return a_; }
  /// Null if no task is needed.
  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  [[nodiscard]] GivenMatrix<T>& given();
  /// For an iterative method, or a sparse factor.
  [[nodiscard]] const SparseMatrix<T>& list() const { return *list_; }
  /// None for a dense factor.
  [[nodiscard]] std::optional<Ordering> ordering() const { return ordering_; }
  [[nodiscard]] std::vector<double> real_diagonal();
  /// Calls `visit(row, column, value)` for this rank's part of a list's entries, or of an array's nonzeros.
  void for_each_entry(const std::function<void(Index, Index, T)>& visit);
  /// For saving. It refers to this.
  [[nodiscard]] MatrixContents contents();
  /// With the precision chosen for so many right-hand sides, or for any number if that is 0.
  [[nodiscard]] Problem problem(Index sides);

 private:
  [[nodiscard]] bool is_small() const;
  void start_runtime();
  void read();
  void read_array();
  void list_array();
  void choose_for_list();
  void require_solvable();
  [[nodiscard]] TileRequest likely_request(bool is_definite) const;

  Matrix<T> a_;
  SolveOptions options_;
  StageClock& clock_;
  Cpu& cpu_;
  std::shared_ptr<Context> context_;
  std::optional<Ordering> ordering_;
  /// An array may refer to a list. Otherwise there is one of the three.
  std::unique_ptr<SmallMatrix<T>> small_;
  std::unique_ptr<SparseMatrix<T>> list_;
  std::unique_ptr<ArrayMatrix<T>> array_;
  std::optional<Fingerprint> fingerprint_;
};

}  // namespace tegula::detail
