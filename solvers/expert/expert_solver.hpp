#pragma once

#include "solvers/expert/held_matrix.hpp"
#include "solvers/expert/inverse_entries.hpp"

namespace tegula::detail {

/// What stands behind `solve` and a Solver: a matrix, and the first attempt that has served for it. It does
/// no more than it is asked to.
template <class T>
class ExpertSolver {
 public:
  /// `sides` is the number of right-hand sides if they are all that it will be asked for, and otherwise 0.
  ExpertSolver(const Matrix<T>& a, const SolveOptions& options, Index sides);
  /// It loads the factor, and checks it with its first result.
  ExpertSolver(const std::shared_ptr<const SavedSolver>& saved, const SolveOptions& options);

  [[nodiscard]] Index order() const { return n_; }
  [[nodiscard]] const SolveOptions& options() const { return problem_.options; }
  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] bool may_factor_again() const { return a_ && may_factor_again_; }
  [[nodiscard]] std::optional<Fingerprint> fingerprint() const {
    return a_ ? a_->fingerprint() : std::nullopt;
  }

  /// Whether a solve is by ULV.
  [[nodiscard]] bool would_compress() const;
  [[nodiscard]] const Problem& problem() const { return problem_; }

  /// From here on it fails where fronts would give way to a band.
  void stay_in_fronts() { problem_.stays_in_fronts = true; }

  /// By the attempt that has served so far, if it suits the goal.
  void reach(Goal goal, const std::function<void(Approach<T>&)>& work);
  void prepare();
  /// Columns that follow each other. Without b it solves for A times ones.
  std::vector<T> solve(std::optional<Vectors<const T>> b, Vectors<const T> guess, Op op);
  void write(const std::vector<T>& answers, Vectors<T> x);
  /// Afterwards the report has it.
  void find_determinant(bool with_sign);
  Inertia find_inertia();
  std::vector<T> invert(const SparsePattern* places, typename InverseEntries<T>::Taker take);
  std::vector<T> sample(Vectors<const T> noise, Covariance covariance);
  void refactor(const T* values);
  void release_matrix();
  void save(const std::string& path);
  [[nodiscard]] std::pair<std::vector<Index>, std::vector<Index>> places();
  /// Adds time that was spent before the constructor.
  void add_reading(double seconds) { report_.stage_seconds.reading += seconds; }

 private:
  [[nodiscard]] std::vector<T> read(Vectors<const T> vectors, const char* what);
  void begin(const Attempt& attempt, std::optional<Ordering> ordering,
             const std::shared_ptr<const SavedSolver>& saved = nullptr);
  [[nodiscard]] HeldMatrix<T>& held();
  [[nodiscard]] std::optional<Inertia> inertia_by_ldl(const Matrix<T>& a, bool in_fronts);
  /// Of A plus this multiple of its rows' sums on the diagonal, in fronts.
  [[nodiscard]] std::optional<Inertia> inertia_of_list(double shift);
  void require_tolerance() const;
  void require_unchanged(bool was_factored_again);
  void together(const std::function<void()>& work) const;

  Index n_;
  Report report_;
  StageClock clock_{report_.stage_seconds};
  Cpu cpu_;
  /// Null once it has been released.
  std::unique_ptr<HeldMatrix<T>> a_;
  std::shared_ptr<Context> context_;
  Problem problem_;
  /// Why it has no matrix until the next refactor, or null.
  const char* unloaded_since_ = nullptr;
  /// Whether an inverse may have taken the factor's place.
  bool may_factor_again_ = false;
  bool is_from_file_ = false;
  /// Whether its factor is from there too, and has yet to be checked.
  bool is_unchecked_ = false;
  Precision chosen_precision_;
  Goal first_goal_;
  /// How many of the report's warnings are about the factor.
  std::size_t lasting_warnings_ = 0;
  std::unique_ptr<Approach<T>> approach_;
};

}  // namespace tegula::detail
