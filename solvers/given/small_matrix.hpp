#pragma once

#include "solvers/given/given_matrix.hpp"

namespace tegula::detail {

/// A copy of a dense matrix that is one tile. Codelets work on it on the calling thread, with no runtime.
template <class T>
class SmallMatrix final : public GivenMatrix<T> {
 public:
  SmallMatrix(const Matrix<T>& a, Cpu& cpu);

  /// By columns, with both triangles.
  [[nodiscard]] const std::vector<T>& entries() const { return entries_; }
  [[nodiscard]] std::vector<T> wide_residual(const std::vector<T>& x, std::vector<T> b, Op op) const override;
  [[nodiscard]] T entry(Position place) const override {
    return entries_[place.first + place.second * this->n_];
  }

 private:
  [[nodiscard]] std::vector<double> measure(Join join, Op op, const Equilibration* weights) const override;
  [[nodiscard]] std::vector<T> residual(const std::vector<T>& x, std::vector<T> b, Op op) const override;
  void find_symmetry(Cpu& cpu);

  std::vector<T> entries_;
};

}  // namespace tegula::detail
