#pragma once

#include "solvers/expert/approach.hpp"

namespace tegula::detail {

template <class T>
class UlvSolver;

/// The approach by ULV and GMRES. It checks its own answers, since a pass over all of A would take too long.
template <class T>
class Compressed final : public Approach<T> {
 public:
  Compressed(Setting setting, const KernelMatrix<T>& a);
  ~Compressed() override;

  void prepare() override;
  std::vector<T> answer_to(const Sides<T>& sides) override;
  /// It factors if it has not yet.
  UlvSolver<T>& solver();

 private:
  void counted(StageClock::Stage stage, const std::function<void()>& work);
  /// If the options ask for it.
  void find_determinant();
  /// Lets a dense factor take over, if one can.
  void give_way(const std::string& finding) const;

  using Approach<T>::setting_;
  using Approach<T>::report_;
  KernelMatrix<T> a_;
  std::shared_ptr<Context> context_;
  std::unique_ptr<UlvSolver<T>> solver_;
};

}  // namespace tegula::detail
