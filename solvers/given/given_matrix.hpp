#pragma once

#include <array>
#include <complex>
#include <optional>
#include <vector>

#include "solvers/checked/host_matrix.hpp"
#include "tegula/matrix.hpp"

namespace tegula::detail {

using Position = std::pair<Index, Index>;

/// What is known of a matrix before a method is chosen.
struct Survey {
  Op symmetry = Op::adjoint;
  /// The first place, by columns and on or below the diagonal, at which A differs from its adjoint.
  std::optional<Position> asymmetry = std::nullopt;
  /// Those that a list has, or that are not zero.
  double entries = 0;
  /// "row 2", if that is the first line with only zeros.
  std::optional<std::string> empty_line = std::nullopt;
};

/// The tiles that a factorization is to read.
struct TileRequest {
  /// What leaves A as it is, if the method relies on that.
  Op symmetry = Op::none;
  Pivoting pivoting = Pivoting::none;
  Index tile = 0;
  Grid grid = {};
  /// None for a dense factor.
  std::optional<Ordering> ordering = std::nullopt;
  /// Whether the tiles also serve for the many products of mixed precision.
  bool is_multiplied = false;
  /// As in AnalysisRequest.
  bool may_have_fronts = false;

  [[nodiscard]] Layout layout(int ranks) const {
    // A column of tiles is then on one rank, and its exchanges need no messages.
    return {symmetry == Op::adjoint ? Structure::hermitian_lower : Structure::general, tile,
            pivoting == Pivoting::partial && grid.rows == 0 ? Grid{1, ranks} : grid};
  }
};

template <class T>
struct Tiled {
  /// A factorization must leave it as it is.
  TileMatrix<T> matrix;
  /// Whether it is the conjugate of A, as a Hermitian array by rows is.
  bool is_conjugated = false;
  /// The one that was chosen.
  std::optional<Ordering> ordering = std::nullopt;
};

/// The user's matrix, as solvers take it and as their answers are judged against it. Vectors are
/// column-major, and whole on every rank. All that is not an accessor is collective.
template <class T>
class GivenMatrix {
 public:
  GivenMatrix(const GivenMatrix&) = delete;
  GivenMatrix& operator=(const GivenMatrix&) = delete;
  virtual ~GivenMatrix() = default;

  [[nodiscard]] Index order() const { return n_; }
  /// Null if no task is needed.
  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  [[nodiscard]] const Survey& survey() const { return survey_; }
  [[nodiscard]] const std::vector<T>& diagonal() const { return diagonal_; }
  /// For a Hermitian matrix with no zero there.
  [[nodiscard]] Equilibration unit_diagonal_weights() const;

  /// op(A), for Op::none or Op::adjoint. It refers to this.
  [[nodiscard]] HostMatrix<T> judge(bool hermitian, Op op = Op::none) const;
  /// b − op(A) x, summed in long double.
  [[nodiscard]] virtual std::vector<T> wide_residual(const std::vector<T>& x, std::vector<T> b,
                                                     Op op) const = 0;
  [[nodiscard]] virtual T entry(Position place) const = 0;

 protected:
  GivenMatrix(std::shared_ptr<Context> context, Index n) : context_(std::move(context)), n_(n) {}

  /// As a RowMeasure. It keeps the plain sums, from which even weights give theirs.
  [[nodiscard]] std::vector<double> row_norms(Join join, Op op, const Equilibration* weights) const;
  [[nodiscard]] virtual std::vector<double> measure(Join join, Op op, const Equilibration* weights) const = 0;
  [[nodiscard]] virtual std::vector<T> residual(const std::vector<T>& x, std::vector<T> b, Op op) const = 0;
  /// Once the symmetry is known.
  void find_empty_line();

  std::shared_ptr<Context> context_;
  Index n_;
  Survey survey_;
  std::vector<T> diagonal_;
  /// Of the rows, and of the columns.
  mutable std::array<std::optional<std::vector<double>>, 2> sums_;
};

/// One that has tiles.
template <class T>
class TiledMatrix : public GivenMatrix<T> {
 public:
  [[nodiscard]] virtual Tiled<T> tiled(const TileRequest& request) = 0;

 protected:
  using GivenMatrix<T>::GivenMatrix;
};

template <class T>
bool is_finite_number(T value) {
  return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
}

/// Throws InvalidInput.
[[noreturn]] void refuse_entry(const std::string& name, Position place);
/// The message, after the matrix's name if it has one.
std::string about(const std::string& name, const std::string& message);

}  // namespace tegula::detail
