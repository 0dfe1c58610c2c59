#pragma once

#include <map>

#include "codelets/checked/probes.hpp"
#include "codelets/dense/dense.hpp"
#include "core/runtime/context.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {

/// With so many, the estimate is under a quarter of the truth once in a thousand times.
inline constexpr int probe_count = 16;

/// From square arrays whose lower triangles add up to that of Zᵀ S⁻¹ Z, as below. Its diagonal estimates tr
/// S⁻¹, and the squares of the rest tr S⁻². Their ratio is at most ‖S⁻¹‖₂, and near it whether S has one
/// small eigenvalue or many.
inline double inverse_norm_from(const std::vector<double>& parts) {
  constexpr Index count = probe_count;
  double trace = 0;
  double squares = 0;
  for (Index k = 0; k < count * count; ++k) {
    double entry = 0;
    for (Index place = k; place < std::ssize(parts); place += count * count) entry += parts[place];
    k % count == k / count ? trace += entry / count : squares += entry * entry / (count * (count - 1) / 2.0);
  }
  return trace == 0 ? 0 : squares / trace;
}

/// Random vectors Z that go through a Cholesky factorization as forward solves, and are dropped with its
/// columns. For A scaled to the unit diagonal S, they leave Zᵀ S⁻¹ Z, which shows ‖S⁻¹‖₂ with no factor kept.
template <class T>
class InverseProbes {
 public:
  explicit InverseProbes(const Tiles<T>& a)
      : grams_(a.context(),
               Partition::uniform(a.context()->communicator().size() * count * count, count * count),
               [](TileIndex rank) { return static_cast<int>(rank); }) {}

  /// While the diagonal tile is still A's.
  void draw(Flow& flow, const Tiles<T>& a, TileIndex j) {
    const Index rows = a.rows().size(j);
    y_.emplace(j,
               Tiles<T>::zeros(a.context(), {Partition::uniform(rows, rows), Partition::uniform(count, count),
                                             Pattern::dense(1, 1), all_on(a(j, j).owner())}));
    flow.submit(DrawRandom<T>{}, Draw{a.rows().start(j)}, std::vector{a(j, j)}, y(j));
  }
  void solve(Flow& flow, const Tiles<T>& l, TileIndex k) const {
    flow.submit(SolveProbes<T>{}, l(k, k), y(k), grams_(TileIndex{y(k).owner()}));
  }
  void update(Flow& flow, const Tiles<T>& l, TileIndex j, TileIndex k) const {
    flow.submit(gemm<T>, T{-1}, l(j, k), y(k), T{1}, y(j));
  }
  void release(Flow& flow, TileIndex k) {
    flow.release(y(k));
    y_.erase(k);
  }

  /// Waits.
  [[nodiscard]] double inverse_norm() const { return inverse_norm_from(grams_.gather()); }

 private:
  static constexpr Index count = probe_count;

  [[nodiscard]] TileRef<T> y(TileIndex k) const { return y_.at(k)({}, {}); }

  /// Each tile is a matrix of its own, so that its handle goes with it.
  std::map<TileIndex, Tiles<T>> y_;
  Figures grams_;
};

}  // namespace tegula::detail
