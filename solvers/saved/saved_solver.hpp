#pragma once

// A matrix and its factor in a file, as docs/reference/factor-format.md defines them.

#include <variant>

#include "solvers/expert/attempt.hpp"
#include "solvers/fronts/matched_analysis.hpp"
#include "solvers/saved/saved_fronts.hpp"
#include "solvers/saved/saved_tiles.hpp"
#include "tegula/factorization.hpp"
#include "tegula/solver.hpp"

namespace tegula::detail {

/// What a factor consists of.
struct FactorContents {
  /// L with any D, or L and U.
  std::variant<TilesToSave, FrontsToSave> entries;
  /// As in Exchanged; none without pivoting.
  std::vector<double> swaps = {};
  /// If set, it is the factor of R A C.
  std::optional<Equilibration> scaling = std::nullopt;
  /// Those that its checks use.
  std::optional<Equilibration> weights = std::nullopt;
  std::optional<Determinant> determinant = std::nullopt;
};

/// A dense matrix's tiles, or else this rank's share of a list.
struct MatrixContents {
  std::optional<TilesToSave> tiles = std::nullopt;
  bool is_transposed = false;
  std::vector<std::int32_t> rows = {};
  std::vector<std::int32_t> columns = {};
  std::string values = {};
};

/// Collective, unless there is no context. `scalar` is A's type, by its place in BLAS's order.
void save_solver(const std::string& path, const Context* context, int scalar, const MatrixContents& a,
                 const Attempt& attempt, std::optional<Ordering> ordering, const FactorContents& factor);

/// A file whose checksums, sizes and indices have been checked.
class SavedSolver {
 public:
  /// Collective. It starts a runtime if there is none.
  SavedSolver(const std::string& path, int scalar);

  [[nodiscard]] const Attempt& attempt() const { return attempt_; }
  [[nodiscard]] std::optional<Ordering> ordering() const { return ordering_; }
  [[nodiscard]] const std::optional<Equilibration>& scaling() const { return scaling_; }
  /// The user's, with those that lead to this matrix and this factor.
  [[nodiscard]] SolveOptions options(const SolveOptions& users) const;
  template <class T>
  [[nodiscard]] Matrix<T> matrix() const;
  /// Null unless the factor is in fronts.
  [[nodiscard]] const FrontPlan* fronts() const { return fronts_ ? fronts_->plan().get() : nullptr; }
  /// Otherwise the factor's tiles, distributed over this grid or the best one.
  [[nodiscard]] Geometry geometry(Grid grid) const;
  /// Submits their loading. In A's own type it solves with A, and otherwise with R A C.
  template <class T>
  [[nodiscard]] Factorization<T> factor(Grid grid) const;
  /// In place of that, if the attempt is `in_fronts`.
  template <class T>
  [[nodiscard]] std::pair<PivotedFronts<T>, Matched> pivoted_factor() const;

 private:
  template <class T>
  [[nodiscard]] Fronts<T> side(int number) const;
  void read_factor();
  void read_swaps();

  std::shared_ptr<const FactorFile> file_;
  SavedFactor facts_;
  std::shared_ptr<Context> context_;
  Attempt attempt_;
  std::optional<Ordering> ordering_;
  /// One of these two has the factor.
  std::shared_ptr<const SavedTiles> tiles_;
  std::shared_ptr<const SavedFronts> fronts_;
  std::shared_ptr<const SavedTiles> dense_;
  std::vector<double> swaps_;
  std::optional<Equilibration> scaling_;
  Determinant determinant_;
};

template <class T>
inline constexpr int scalar_number = pick<T>(0, 1, 2, 3);

}  // namespace tegula::detail
