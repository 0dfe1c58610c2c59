#pragma once

#include "core/base/patterns.hpp"
#include "solvers/checked/factor_checks.hpp"
#include "solvers/dense/given_factor.hpp"
#include "solvers/expert/factor.hpp"
#include "solvers/fronts/multifrontal.hpp"

namespace tegula::detail {

/// A Cholesky factor in fronts.
template <class T>
class FrontFactor final : public Factor<T> {
 public:
  /// `held` is Op::transpose if it is the factor of Aᵀ, which is A's conjugate.
  FrontFactor(Factorization<T> factor, Op held)
      : factor_(std::move(factor)), l_(*fronts_of(factor_.factor())), held_(held) {}

  void solve(std::vector<T>& columns, Op op) override { host_solve_of(factor_, held_)(columns, op); }

  void solve_adjoint_factor(std::vector<T>& columns) override {
    const auto solve = [&](TileMatrix<T>& b, Op /*op*/) { solve_in_fronts(l_, std::nullopt, output(b)); };
    host_solve_by<T>(solve, l_.context(), form_of(factor_.factor()).shape(), held_)(
        columns, held_ == Op::transpose ? Op::adjoint : Op::none);
  }

  [[nodiscard]] std::optional<Determinant> determinant() const override {
    return Determinant{factor_.log_determinant().get()};
  }

  [[nodiscard]] FactorContents contents() override {
    return {FrontsToSave{&l_.plan(), &l_.tiles().storage(), seen()}};
  }

  [[nodiscard]] bool has_selected_inverse(const SparsePattern* places) const override {
    if (places == nullptr) return false;
    bool has_all = true;
    for_each_entry(*places, [&](Index /*k*/, Index i, Index j) {
      has_all = has_all && (i == j || l_.plan().locate(i, j));
    });
    return l_.context()->communicator().all(has_all);
  }

  std::pair<SelectedInverse<T>, Orientation> selected_inverse(bool stays) override {
    return {tegula::selected_inverse(
                cholesky_with(matrix_in(stays ? copy_of(l_) : l_, factor_.factor().structure()))),
            seen()};
  }

 private:
  [[nodiscard]] Orientation seen() const { return {.conjugated = held_ == Op::transpose}; }

  Factorization<T> factor_;
  const Fronts<T>& l_;
  Op held_;
};

}  // namespace tegula::detail
