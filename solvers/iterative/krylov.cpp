#include "solvers/iterative/krylov.hpp"

#include <deque>

#include "codelets/iterative/givens.hpp"
#include "solvers/iterative/vectors.hpp"

namespace tegula::detail {
namespace {

template <class T>
const Tiles<T>* weights_of(const Iteration<T>& iteration) {
  return iteration.weights ? &*iteration.weights : nullptr;
}

// M x, which is in `room` unless M is the identity.
template <class T>
const Tiles<T>& preconditioned(const Iteration<T>& iteration, const Tiles<T>& x, const Tiles<T>& room) {
  if (!iteration.precondition) return x;
  iteration.precondition(x, room);
  return room;
}

// y = M x
template <class T>
void precondition_into(const Iteration<T>& iteration, const Tiles<T>& x, const Tiles<T>& y) {
  iteration.precondition ? iteration.precondition(x, y) : iteration.sweep->combine({1}, x, {0}, y);
}

template <class T>
class ConjugateGradients {
 public:
  explicit ConjugateGradients(Iteration<T> iteration) : iteration_(std::move(iteration)) {}

  Step<T> operator()() {
    const auto& [multiply, precondition, x, r, sweep, weights] = iteration_;
    // The last step's update of x may still be held, and reads the old one.
    std::swap(rz_, old_rz_);
    if (std::exchange(started_, true)) {
      const Tiles<T>& z = preconditioned(iteration_, r, z_);
      sweep->dot(z, r, rz_);
      sweep->dot(q_, z, qz_);
      sweep->combine({1}, z, {-1, &qz_, &pq_}, p_);
    } else {
      precondition_into(iteration_, r, p_);
      sweep->dot(p_, r, rz_);
    }
    multiply(p_, q_);
    pq_ = scalars_for(x);
    sweep->dot(p_, q_, pq_);
    sweep->combine({-1, &rz_, &pq_}, q_, {1}, r);
    return {[this] { iteration_.sweep->combine({1, &rz_, &pq_}, p_, {1}, iteration_.x); }, pq_};
  }

 private:
  Iteration<T> iteration_;
  Tiles<T> z_ = iteration_.x.alike();
  Tiles<T> p_ = iteration_.x.alike();
  Tiles<T> q_ = iteration_.x.alike();
  Tiles<T> qz_ = scalars_for(iteration_.x);
  Tiles<T> rz_ = scalars_for(iteration_.x);
  Tiles<T> old_rz_ = scalars_for(iteration_.x);
  Tiles<T> pq_ = scalars_for(iteration_.x);
  bool started_ = false;
};

/// Arnoldi's process, with the Hessenberg matrix turned into a triangle R by Givens rotations. The directions
/// are D = Z R⁻¹, for the preconditioned basis Z, so each step can move x along the latest.
template <class T>
class Gmres {
 public:
  Gmres(Iteration<T> iteration, int length) : iteration_(std::move(iteration)), length_(length) {}

  Step<T> operator()() {
    const auto& [multiply, precondition, x, r, sweep, weights] = iteration_;
    if (j_ == 0) normalize(r, g_, column(0).basis);
    const Column& now = column(j_);
    const Column& next = column(j_ + 1);
    precondition_into(iteration_, now.basis, now.direction);
    multiply(now.direction, w_);
    for (int i = 0; i <= j_; ++i) {
      sweep->dot(column(i).basis, w_, column(i).h, weights_of(iteration_));
      sweep->combine({-1, &column(i).h}, column(i).basis, {1}, w_);
    }
    normalize(w_, next.h, next.basis);
    triangulate(now, next);

    for (int i = 0; i < j_; ++i) sweep->combine({-1, &column(i).h}, column(i).direction, {1}, now.direction);
    sweep->combine({1, nullptr, &pivot_}, now.direction, {0}, w_);
    std::swap(column(j_).direction, w_);
    sweep->combine({1, &spare_}, next.basis, {1, &squared_sine_}, r);
    j_ = (j_ + 1) % length_;
    return {[this, &now] { iteration_.sweep->combine({1, &step_}, now.direction, {1}, iteration_.x); }};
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

  void normalize(const Tiles<T>& vector, const Tiles<T>& length, const Tiles<T>& unit) const {
    iteration_.sweep->length(vector, length, weights_of(iteration_));
    iteration_.sweep->combine({1, nullptr, &length}, vector, {0}, unit);
  }

  // The work on scalars. It leaves R's new column in h and the pivot, and the next basis vector's share of
  // the residual in the spare.
  void triangulate(const Column& now, const Column& next) {
    iteration_.sweep->submit();
    Flow flow(*g_.context(), "vectors");
    for (const TileIndex k : g_.tile_columns()) {
      for (int i = 0; i < j_;) {
        std::vector<TileRef<T>> cosines;
        std::vector<TileRef<T>> sines;
        std::vector entries{column(i).h({}, k)};
        for (; i < j_ && cosines.size() < longest_run; ++i) {
          cosines.push_back(column(i).cosine({}, k));
          sines.push_back(column(i).sine({}, k));
          entries.push_back(column(i + 1).h({}, k));
        }
        flow.submit(Rotate<T>{}, cosines, sines, entries);
      }
      // g is the last entry of the rotated right-hand side.
      flow.submit(ClearByRotation<T>{}, now.h({}, k), next.h({}, k), g_({}, k),
                  std::vector{now.cosine({}, k), now.sine({}, k), pivot_({}, k), step_({}, k), spare_({}, k),
                              squared_sine_({}, k)});
    }
  }

  Iteration<T> iteration_;
  int length_;
  int j_ = 0;
  std::deque<Column> columns_;
  Tiles<T> w_ = iteration_.x.alike();
  Tiles<T> g_ = scalars_for(iteration_.x);
  Tiles<T> pivot_ = scalars_for(iteration_.x);
  Tiles<T> step_ = scalars_for(iteration_.x);
  Tiles<T> squared_sine_ = scalars_for(iteration_.x);
  Tiles<T> spare_ = scalars_for(iteration_.x);
};

/// With α = ρ / σ and ω = tᴴ r / tᴴ t, the usual β (p − ω v) is (ρ / σ) (p / ω − v) for the new ρ. A zero σ
/// then starts the directions afresh, and does not divide.
template <class T>
class StabilizedBiconjugateGradients {
 public:
  // The usual shadow is the first residual. If only rows of the identity had one, all later ones would be
  // orthogonal to it. A random one does as well elsewhere.
  explicit StabilizedBiconjugateGradients(Iteration<T> iteration) : iteration_(std::move(iteration)) {
    if (iteration_.weights) iteration_.sweep->combine({1}, shadow_, {0}, shadow_, weights_of(iteration_));
  }

  Step<T> operator()() {
    const auto& [multiply, precondition, x, r, sweep, weights] = iteration_;
    sweep->dot(shadow_, r, rho_);
    if (std::exchange(started_, true)) {
      sweep->combine({-1}, v_, {1, &tt_, &tr_}, p_);
      sweep->combine({1}, r, {1, &rho_, &sigma_}, p_);
    } else {
      sweep->combine({1}, r, {0}, p_);
    }
    const Tiles<T>& y = preconditioned(iteration_, p_, room_);
    multiply(y, v_);
    sweep->dot(shadow_, v_, sigma_);
    sweep->combine({1, &rho_, &sigma_}, y, {0}, move_);
    sweep->combine({-1, &rho_, &sigma_}, v_, {1}, r);

    const Tiles<T>& z = preconditioned(iteration_, r, room_);
    multiply(z, t_);
    sweep->dot(t_, r, tr_, weights_of(iteration_));
    sweep->dot(t_, t_, tt_, weights_of(iteration_));
    sweep->combine({1, &tr_, &tt_}, z, {1}, move_);
    sweep->combine({-1, &tr_, &tt_}, t_, {1}, r);
    return {[this] { iteration_.sweep->combine({1}, move_, {1}, iteration_.x); }};
  }

 private:
  Iteration<T> iteration_;
  Tiles<T> shadow_ = random_like(iteration_.x);
  Tiles<T> move_ = iteration_.x.alike();
  Tiles<T> p_ = iteration_.x.alike();
  Tiles<T> v_ = iteration_.x.alike();
  Tiles<T> t_ = iteration_.x.alike();
  Tiles<T> room_ = iteration_.x.alike();
  Tiles<T> rho_ = scalars_for(iteration_.x);
  Tiles<T> sigma_ = scalars_for(iteration_.x);
  Tiles<T> tr_ = scalars_for(iteration_.x);
  Tiles<T> tt_ = scalars_for(iteration_.x);
  bool started_ = false;
};

}  // namespace

std::size_t steps_in_flight(const std::vector<double>& errors, double tolerance) {
  if (errors.empty()) return 2;
  const double last_gain = errors.back() / (errors.size() > 1 ? errors.rbegin()[1] : 1);
  return last_gain * errors.back() > 10 * tolerance ? 2 : 1;
}

template <class T>
Stepper<T> conjugate_gradients(Iteration<T> iteration) {
  return ConjugateGradients<T>(std::move(iteration));
}

template <class T>
Stepper<T> gmres(Iteration<T> iteration, int steps_between_restarts) {
  return Gmres<T>(std::move(iteration), steps_between_restarts);
}

template <class T>
Stepper<T> stabilized_biconjugate_gradients(Iteration<T> iteration) {
  return StabilizedBiconjugateGradients<T>(std::move(iteration));
}

#define TEGULA_INSTANTIATE(T)                                         \
  template Stepper<T> conjugate_gradients(Iteration<T>);              \
  template Stepper<T> stabilized_biconjugate_gradients(Iteration<T>); \
  template Stepper<T> gmres(Iteration<T>, int);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
