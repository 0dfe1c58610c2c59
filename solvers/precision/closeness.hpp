#pragma once

#include <utility>
#include <vector>

namespace tegula::detail {

/// Whether the steps of CG show that its preconditioner M is near to A⁻¹. Their scalars make up the Lanczos
/// matrix of M A, whose eigenvalues these bounds keep within a factor of 2 from 1. That speaks for all of M A
/// once the steps have solved for a random right-hand side.
class Closeness {
 public:
  /// Takes each column's rᴴ M r and pᴴ A p.
  void take(std::vector<double> descents, const std::vector<double>& curvatures) {
    constexpr double longest_step = 1.2;
    constexpr double least_gain = 25;
    for (std::size_t j = 0; j < descents.size(); ++j) {
      const double length = descents[j] / curvatures[j];
      const bool has_gained = last_.empty() || least_gain * descents[j] <= last_[j];
      if (descents[j] != 0 && !(has_gained && length <= longest_step && length * longest_step >= 1))
        holds_ = false;
    }
    last_ = std::move(descents);
  }
  /// CG starts again from the true residual, which may be larger.
  void restart() { last_.clear(); }
  void deny() { holds_ = false; }

  [[nodiscard]] bool holds() const { return holds_; }

 private:
  std::vector<double> last_;
  bool holds_ = true;
};

}  // namespace tegula::detail
