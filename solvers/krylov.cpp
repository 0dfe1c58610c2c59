#include "tegula/solvers/krylov.hpp"

#include <deque>

#include "tegula/solvers/vectors.hpp"

namespace tegula::detail {
namespace {

template <class T>
class ConjugateGradients {
 public:
  explicit ConjugateGradients(Iteration<T> iteration) : iteration_(std::move(iteration)) {}

  std::optional<Tiles<T>> operator()() {
    const auto& [multiply, precondition, x, r] = iteration_;
    if (std::exchange(started_, true)) {
      precondition(r, z_);
      dot(q_, z_, qz_);
      combine<T>({1}, z_, {-1, &qz_, &pq_}, p_);
    } else {
      precondition(r, p_);
    }
    multiply(p_, q_);
    dot(p_, r, pr_);
    pq_ = scalars_for(x);
    dot(p_, q_, pq_);
    combine<T>({1, &pr_, &pq_}, p_, {1}, x);
    combine<T>({-1, &pr_, &pq_}, q_, {1}, r);
    return pq_;
  }

 private:
  Iteration<T> iteration_;
  Tiles<T> z_ = iteration_.x.alike();
  Tiles<T> p_ = iteration_.x.alike();
  Tiles<T> q_ = iteration_.x.alike();
  Tiles<T> qz_ = scalars_for(iteration_.x);
  Tiles<T> pr_ = scalars_for(iteration_.x);
  Tiles<T> pq_ = scalars_for(iteration_.x);
  bool started_ = false;
};

/// Arnoldi's process, with the Hessenberg matrix turned into a triangle R by Givens rotations. The directions
/// are D = Z R⁻¹, for the preconditioned basis Z, so each step can move x along the latest.
template <class T>
class Gmres {
 public:
  Gmres(Iteration<T> iteration, int length) : iteration_(std::move(iteration)), length_(length) {}

  std::optional<Tiles<T>> operator()() {
    const auto& [multiply, precondition, x, r] = iteration_;
    if (j_ == 0) normalize(r, g_, column(0).basis);
    const Column& now = column(j_);
    const Column& next = column(j_ + 1);
    precondition(now.basis, now.direction);
    multiply(now.direction, w_);
    for (int i = 0; i <= j_; ++i) {
      dot(column(i).basis, w_, column(i).h);
      combine<T>({-1, &column(i).h}, column(i).basis, {1}, w_);
    }
    normalize(w_, next.h, next.basis);

    for (int i = 0; i < j_; ++i) {
      rotate(column(i), column(i).h, column(i + 1).h);
      combine<T>({-1, &column(i).h}, column(i).direction, {1}, now.direction);
    }
    measure(Join::hypotenuse, nullptr, now.h, pivot_);
    measure(Join::hypotenuse, nullptr, next.h, pivot_, Result::added_to);
    combine<T>({1, nullptr, &pivot_}, now.h, {0}, now.cosine);
    combine<T>({1, nullptr, &pivot_}, next.h, {0}, now.sine);
    combine<T>({1, nullptr, &pivot_}, now.direction, {0}, w_);
    std::swap(column(j_).direction, w_);

    // g is the last entry of the rotated right-hand side. The rotation leaves the step's length in its place.
    dot(now.cosine, g_, step_);
    combine<T>({1, &step_}, now.direction, {1}, x);
    combine<T>({-1, &now.sine}, g_, {0}, spare_);
    std::swap(g_, spare_);
    combine<T>({-1, &now.sine}, step_, {0}, spare_);
    dot(now.sine, now.sine, pivot_);
    combine<T>({1, &spare_}, next.basis, {1, &pivot_}, r);
    j_ = (j_ + 1) % length_;
    return std::nullopt;
  }

 private:
  struct Column {
    Tiles<T> basis;
    Tiles<T> direction;
    /// This row's entry in the latest column of the Hessenberg matrix.
    Tiles<T> h;
    Tiles<T> cosine;
    Tiles<T> sine;
  };

  Column& column(int i) {
    const Tiles<T>& like = iteration_.x;
    if (i == std::ssize(columns_))
      columns_.push_back(
          {like.alike(), like.alike(), scalars_for(like), scalars_for(like), scalars_for(like)});
    return columns_[i];
  }

  static void normalize(const Tiles<T>& vector, const Tiles<T>& length, const Tiles<T>& unit) {
    measure(Join::hypotenuse, nullptr, vector, length);
    combine<T>({1, nullptr, &length}, vector, {0}, unit);
  }

  // (upper, lower) = (conj(c) upper + conj(s) lower, c lower − s upper)
  void rotate(const Column& by, Tiles<T>& upper, const Tiles<T>& lower) {
    dot(by.cosine, upper, spare_);
    dot(by.sine, lower, spare_, Result::added_to);
    combine<T>({-1, &by.sine}, upper, {1, &by.cosine}, lower);
    std::swap(upper, spare_);
  }

  Iteration<T> iteration_;
  int length_;
  int j_ = 0;
  std::deque<Column> columns_;
  Tiles<T> w_ = iteration_.x.alike();
  Tiles<T> g_ = scalars_for(iteration_.x);
  Tiles<T> pivot_ = scalars_for(iteration_.x);
  Tiles<T> step_ = scalars_for(iteration_.x);
  Tiles<T> spare_ = scalars_for(iteration_.x);
};

}  // namespace

template <class T>
Stepper<T> conjugate_gradients(Iteration<T> iteration) {
  return ConjugateGradients<T>(std::move(iteration));
}

template <class T>
Stepper<T> gmres(Iteration<T> iteration, int steps_between_restarts) {
  return Gmres<T>(std::move(iteration), steps_between_restarts);
}

#define TEGULA_INSTANTIATE(T)                            \
  template Stepper<T> conjugate_gradients(Iteration<T>); \
  template Stepper<T> gmres(Iteration<T>, int);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
