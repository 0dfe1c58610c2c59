#pragma once

#include "solvers/lstsq/tall_system.hpp"
#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

/// A matrix for least squares, with the first factor that has served for it.
template <class T>
class Fit {
 public:
  /// Checks the matrix's form and the options, and finds a runtime.
  Fit(Matrix<T> a, LstsqOptions options);

  [[nodiscard]] const Matrix<T>& matrix() const { return a_; }
  [[nodiscard]] const LstsqOptions& options() const { return options_; }
  [[nodiscard]] const std::shared_ptr<Context>& context() const { return context_; }
  [[nodiscard]] bool is_empty() const { return std::min(a_.n, a_.columns) == 0; }
  [[nodiscard]] bool is_wide() const { return a_.n < a_.columns; }
  [[nodiscard]] bool has_system() const { return system_ != nullptr; }
  /// In place of the one that it would make.
  void take(std::unique_ptr<TallSystem<T>> system) { system_ = std::move(system); }

  LstsqReport solve(Vectors<const T> b, Vectors<T> x);

 private:
  [[nodiscard]] std::unique_ptr<TallSystem<T>> first_system() const;
  void solve_empty(Vectors<const T> b, Vectors<T> x, LstsqReport& report) const;

  Matrix<T> a_;
  LstsqOptions options_;
  std::shared_ptr<Context> context_;
  double start_seconds_ = 0;
  std::unique_ptr<TallSystem<T>> system_;
};

}  // namespace tegula::detail
