#pragma once

#include <cmath>
#include <deque>
#include <optional>
#include <string>

#include "tegula/equilibration.hpp"
#include "tegula/error.hpp"
#include "tegula/solve_options.hpp"

namespace tegula::detail {

constexpr bool is_iterative(Method method) { return method >= Method::cg; }

constexpr Krylov krylov_of(Method method) {
  return method == Method::cg ? Krylov::cg : method == Method::gmres ? Krylov::gmres : Krylov::bicgstab;
}

struct Attempt;

/// What the choice of a method goes by.
struct Problem {
  /// Their precision is not automatic.
  SolveOptions options;
  Op symmetry = Op::none;
  bool is_complex = false;
  bool is_double = true;
  /// Whether it is held as a list, and enough of it is zero for an analysis to pay.
  bool is_sparse = false;
  /// Whether a factor is sparse, in an ordering that allows fronts; and whether LU is faster in a band's
  /// tiles even so.
  bool may_have_fronts = false;
  bool is_wide_band = false;
  /// Whether the caller has a better last resort than a band.
  bool stays_in_fronts = false;
  bool is_kernel = false;
  /// Whether a kernel's points are too many for a dense factor to be the faster.
  bool has_many_points = false;
  /// What that factor would take, or infinity if it does not fit.
  double dense_seconds = HUGE_VAL;
  /// Whether mixed precision is our choice, and not the user's.
  bool is_mixed_for_speed = false;
  /// The real parts.
  std::vector<double> diagonal = {};

  /// Whether a dense factor takes over if this attempt by ULV falls short.
  [[nodiscard]] bool has_dense_after(const Attempt& by_ulv) const;
  /// For a message.
  [[nodiscard]] const char* spelled(const char* flag, const char* option) const {
    return options.names_flags ? flag : option;
  }
  [[nodiscard]] const char* mixed_precision() const {
    return spelled("--precision mixed", "mixed precision");
  }
  [[nodiscard]] IterativeOptions iteration() const {
    return {options.tolerance.value_or(IterativeOptions{}.tolerance), options.max_iterations,
            options.restart};
  }
};

/// One way to solve with a matrix.
struct Attempt {
  Method method = Method::lu;
  Pivoting pivoting = Pivoting::partial;
  /// The symmetry that it relies on.
  Op symmetry = Op::none;
  Precision precision = Precision::full;
  /// Why this one, as a clause for the report.
  std::string reason = {};
  /// Whether the rows get random weights, which change the pivots.
  bool randomly_scaled = false;
  /// For LU and for fronts, in place of the equilibration.
  std::optional<Equilibration> weights = std::nullopt;
  /// Where the last one met a zero pivot. Growth can cause that too, so it stands unless this one shows A to
  /// be nonsingular.
  std::optional<Index> zero_pivot = std::nullopt;
  /// Whether it stands in for one that did not fit.
  bool saves_memory = false;
  /// For LDL and LU. The pivots are then found as pivot_blocks.hpp says, and must be larger if it is strict.
  bool in_fronts = false;
  bool is_strict = false;
  /// Whether LU in fronts puts the matched entries on the diagonal, even where it could pair them as LDL
  /// does.
  bool moves_rows = false;
  /// How many factors before it have led to other weights.
  int rescalings = 0;

  [[nodiscard]] bool may_rescale() const { return rescalings < 4 && !saves_memory; }
  [[nodiscard]] bool may_rescale_fronts() const {
    return in_fronts && pivoting == Pivoting::partial && precision == Precision::full && rescalings == 0;
  }
  /// Whether no other choice of pivots is left to try, in a factor of its kind.
  [[nodiscard]] bool is_second_try() const { return randomly_scaled || is_strict; }
};

/// A failure that lies in the system, so that no other method would do better.
class Unsolvable : public NumericalFailure {
 public:
  using NumericalFailure::NumericalFailure;
};

/// One of the fronts themselves, which have too few pivots.
class OutOfPivots : public NumericalFailure {
 public:
  using NumericalFailure::NumericalFailure;
};

/// A failure that may lie in the equilibration.
class BadlyScaled : public NumericalFailure {
 public:
  explicit BadlyScaled(const std::string& message, const std::optional<Equilibration>& better = std::nullopt,
                       bool are_for_fronts = false)
      : NumericalFailure(message),
        better_(std::make_shared<const std::optional<Equilibration>>(better)),
        are_for_fronts_(are_for_fronts) {}

  [[nodiscard]] const std::optional<Equilibration>& better_weights() const { return *better_; }
  /// Whether fronts are to try again: with those weights, or as LU if there are none. Otherwise a band is.
  [[nodiscard]] bool are_for_fronts() const { return are_for_fronts_; }

 private:
  std::shared_ptr<const std::optional<Equilibration>> better_;
  bool are_for_fronts_;
};

std::string name_of(const Attempt& attempt);
/// For a factor in single precision.
[[noreturn]] void refuse_lost_pivot(const Problem& problem);

Attempt first_attempt(const Problem& problem);
/// What takes over, if anything does, from one that failed for this cause.
std::optional<Attempt> next_attempt(const Attempt& failed, const Problem& problem,
                                    const NumericalFailure& cause);

/// What to try, one after the other, in place of one that did not fit.
std::deque<Attempt> attempts_in_less_memory(const Attempt& failed, const Problem& problem,
                                            const OutOfResources& cause);

}  // namespace tegula::detail
