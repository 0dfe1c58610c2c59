#pragma once

// Every least-squares problem is r + B y = c and Bᴴ r = d, for a matrix B that is not wide. For a tall A, B
// is A, c is b, d is zero and x is y. For a wide one, B is Aᴴ, c is zero, d is b and x is r.

#include <memory>

#include "solvers/expert/stages.hpp"
#include "solvers/lstsq/spectrum.hpp"

namespace tegula::detail {

/// For r = c − B y, and in twice the working precision: d − Bᴴ r, and the norms of r.
template <class T>
struct Defect {
  std::vector<T> vectors;
  std::vector<double> residual_norms;
};

/// What a factor of Bᴴ B is like.
struct FactorQuality {
  LstsqMethod method = LstsqMethod::automatic;
  std::string reason;
  Spectrum spectrum;
  Index rank = 0;
  /// What a step of refinement is expected to leave of the error.
  double contraction = 0;
};

/// The columns of c, multiplied by 2 to the power of their exponents, and their norms then.
struct ScaledSides {
  std::vector<int> exponents;
  std::vector<double> norms;
};

/// The most that a factor may leave: for refinement to end in a few steps, or for standard errors.
template <class T>
double slowest_contraction(const LstsqOptions& options) {
  return std::pow(epsilon<T>, options.standard_errors ? 0.4 : 0.2);
}

/// B, with each column multiplied by 2 to the power of its exponent, and a factor of its normal equations.
/// Vectors as long as its rows are whole on every rank.
template <class T>
class TallSystem {
 public:
  TallSystem() = default;
  TallSystem(const TallSystem&) = delete;
  TallSystem& operator=(const TallSystem&) = delete;
  virtual ~TallSystem() = default;

  /// Whether it holds the conjugate of B, and so of c and r.
  [[nodiscard]] virtual bool is_conjugated() const { return false; }
  [[nodiscard]] virtual const std::vector<int>& exponents() const = 0;
  [[nodiscard]] const FactorQuality& quality() const { return quality_; }
  [[nodiscard]] bool has_factor() const { return quality_.method != LstsqMethod::automatic; }

  /// c is zero again after `drop_sides`.
  virtual ScaledSides take_sides(Vectors<const T> c) = 0;
  virtual void drop_sides() = 0;
  /// By the first method that suits B, among those that are stronger than the last. Gives a first y if that
  /// comes with it, or an empty one. Gives nothing if there is no such method.
  virtual std::optional<std::vector<T>> factor() = 0;
  /// Then, the system that takes over. It may throw.
  [[nodiscard]] virtual std::unique_ptr<TallSystem> successor() const = 0;

  /// For pairs y. An empty d is zero.
  virtual Defect<T> defect(std::vector<T>& y, const std::vector<T>& d) = 0;
  /// Writes the last r, with each vector times 2 to the power of its exponent.
  virtual void write_residual(const std::vector<int>& exponents, Vectors<T> out) = 0;
  /// By the inverse of Bᴴ B, within B's rank.
  virtual void solve_normal_equations(std::vector<T>& vectors) = 0;
  /// Takes out what lies in the null space, where weights keep those solves from doing so. The vectors are in
  /// the user's units.
  virtual void project(std::vector<T>& /*vectors*/) const {}
  /// The diagonal of that inverse, with the projection on both sides.
  [[nodiscard]] virtual std::vector<double> variances() = 0;

 protected:
  FactorQuality quality_;
};

}  // namespace tegula::detail
