#pragma once

#include "solvers/lstsq/householder.hpp"
#include "solvers/lstsq/null_space.hpp"
#include "solvers/lstsq/tall_system.hpp"

namespace tegula::detail {

/// Householder's QR of a matrix whose columns have been brought into range, and their norms.
template <class T>
std::pair<Householder<T>, std::vector<double>> reflected(TallMatrix<T>& a, bool keeps_q,
                                                         const TallMatrix<T>* sides,
                                                         const LstsqOptions& options);

/// Its factor is a triangle R with Rᴴ R = Bᴴ B.
template <class T>
class DenseSystem final : public TallSystem<T> {
 public:
  /// Any `reason` is that for the options' method.
  DenseSystem(std::shared_ptr<TallMatrix<T>> b, bool is_conjugated, LstsqOptions options,
              std::string reason = {});

  /// Takes this triangle from Householder's QR for its factor, with its columns' norms. Gives whether it
  /// serves as it is.
  bool adopt(const Tiles<T>& r, const std::vector<double>& norms);

  [[nodiscard]] bool is_conjugated() const override { return is_conjugated_; }
  [[nodiscard]] const std::vector<int>& exponents() const override { return b_->exponents(); }
  ScaledSides take_sides(Vectors<const T> c) override;
  void drop_sides() override;
  std::optional<std::vector<T>> factor() override;
  [[nodiscard]] std::unique_ptr<TallSystem<T>> successor() const override;
  Defect<T> defect(std::vector<T>& y, const std::vector<T>& d) override;
  void write_residual(const std::vector<int>& exponents, Vectors<T> out) override;
  void solve_normal_equations(std::vector<T>& vectors) override;
  void project(std::vector<T>& vectors) const override;
  [[nodiscard]] std::vector<double> variances() override;

 private:
  [[nodiscard]] const TallMatrix<T>* sides() const { return c_ ? &*c_ : nullptr; }
  [[nodiscard]] const SquareRoot<T>& r() const {
    return r_.value();
  }  // NOLINT(bugprone-unchecked-optional-access): it throws
  std::optional<std::vector<T>> factor_by_cholesky(int fewest_passes);
  void estimate(bool with_largest);
  void find_rank(const Tiles<T>& r, const std::vector<double>& norms);
  [[nodiscard]] std::optional<Tiles<T>> polished(const Tiles<T>& r, const std::vector<double>& norms) const;

  std::shared_ptr<TallMatrix<T>> b_;
  bool is_conjugated_;
  LstsqOptions options_;
  std::string reason_;
  std::optional<TallMatrix<T>> c_;
  std::optional<Tiles<T>> residual_;
  std::optional<SquareRoot<T>> r_;
  /// Set if B is rank-deficient. The triangle is then that of its judged weights.
  std::optional<Projector<T>> projector_;
  std::optional<Projector<T>> in_users_units_;
  using TallSystem<T>::quality_;
};

}  // namespace tegula::detail
