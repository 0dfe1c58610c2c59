#pragma once

#include "solvers/expert/attempt.hpp"
#include "solvers/expert/stages.hpp"
#include "solvers/given/given_matrix.hpp"
#include "tegula/solver.hpp"

namespace tegula::detail {

template <class T>
class InverseEntries;

/// What one attempt works with. All that it refers to outlives it.
struct Setting {
  const Problem& problem;
  Attempt attempt;
  Report& report;
  StageClock& clock;

  [[nodiscard]] const SolveOptions& options() const { return problem.options; }

  /// Runs a part of the method itself, and not of its checks.
  // NOLINTNEXTLINE(modernize-use-nodiscard): it may give nothing
  decltype(auto) timed(StageClock::Stage stage, const auto& work) const {
    const double before = report.stage_seconds.*stage;
    const std::shared_ptr<void> at_end(
        nullptr, [&](void* /*none*/) { report.seconds += report.stage_seconds.*stage - before; });
    return clock.during(stage, work);
  }

  /// As announce_work, and the report counts the flops.
  void announce(const std::shared_ptr<Context>& context, const char* work, double flops) const;
  /// The same for an iteration, which is to have these options.
  [[nodiscard]] IterativeOptions announce_steps(const char* work) const;

  /// For the finding that a matrix is singular to working precision, or that x has no right digit. It throws
  /// Unsolvable, or gives a warning if the options allow that.
  void report_singular(const std::string& finding) const;
};

template <class T>
[[noreturn]] void throw_for_range() {
  throw Unsolvable(std::string("the answer overflows or underflows ") +
                   (DoubleScalar<T> ? "double" : "single") + " precision; scale the system");
}

/// The right-hand sides of op(A) x = b, for Op::none or Op::adjoint.
template <class T>
struct Sides {
  /// If it is null, b is A times a vector of ones.
  const std::vector<T>* b = nullptr;
  Index count = 1;
  Op op = Op::none;
  const std::vector<T>* guess = nullptr;

  [[nodiscard]] std::vector<T> for_matrix(const HostMatrix<T>& a) const {
    return b != nullptr ? *b
                        : checked_row_sums(a.residual(std::vector<T>(a.order, -1), std::vector<T>(a.order)));
  }
  static std::vector<T> checked_row_sums(std::vector<T> sums) {
    if (!std::ranges::all_of(sums, is_finite_number<T>))
      throw NumericalFailure("A times a vector of ones overflows; scale the matrix");
    return sums;
  }
};

/// An attempt at work: a method, and the checks of what it gives against A. Its findings go to the report.
template <class T>
class Approach {
 public:
  explicit Approach(Setting setting) : setting_(std::move(setting)) {}
  Approach(const Approach&) = delete;
  Approach& operator=(const Approach&) = delete;
  virtual ~Approach() = default;

  [[nodiscard]] const Attempt& attempt() const { return setting_.attempt; }

  /// Does what it can before there is a right-hand side.
  virtual void prepare() = 0;
  virtual std::vector<T> answer_to(const Sides<T>& sides) = 0;
  /// Only a factor in full precision can do this.
  virtual void invert(InverseEntries<T>& /*entries*/) {
    throw InvalidInput(name_of(attempt()) + " only solves");
  }
  /// Only a Cholesky factor in full precision can do this.
  virtual std::vector<T> sample(const std::vector<T>& /*noise*/, Covariance /*covariance*/) {
    throw InvalidInput(name_of(attempt()) + " gives no samples");
  }

 protected:
  Setting setting_;
  Report& report_ = setting_.report;
};

/// Throws unless a few arrays of so many vectors fit, beside these bytes on each rank.
template <class T>
void require_room_for_vectors(const GivenMatrix<T>& a, Index count, double other_bytes = 0);

}  // namespace tegula::detail
