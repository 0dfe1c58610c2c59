#include "solvers/iterative/krylov.hpp"

#include <deque>

#include "codelets/iterative/givens.hpp"
#include "solvers/iterative/vectors.hpp"
#include "tiles/matrix/recut.hpp"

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
    return {[this] { iteration_.sweep->combine({1, &rz_, &pq_}, p_, {1}, iteration_.x); }, pq_, rz_};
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

/// Arnoldi's process, with the Hessenberg matrix turned into a triangle by Givens rotations.
template <class T>
class Gmres {
 public:
  Gmres(Iteration<T> iteration, int length)
      : iteration_(std::move(iteration)),
        at_{static_cast<int>(std::clamp<Index>(iteration_.x.rows().entries(), 1, length))} {}

  Step<T> operator()() {
    const auto& [multiply, precondition, x, r, sweep, weights] = iteration_;
    if (j_ == 0) {
      normalize(r, start_, column(0).basis);
      steps_in_x_ = 0;
    }
    const Column& now = column(j_);
    const Column& next = column(j_ + 1);
    multiply(preconditioned(iteration_, now.basis, now.direction), w_);
    for (int i = 0; i <= j_; ++i) {
      sweep->dot(column(i).basis, w_, column(i).h, weights_of(iteration_));
      sweep->combine({-1, &column(i).h}, column(i).basis, {1}, w_);
    }
    normalize(w_, next.h, next.basis);
    append_column();
    sweep->combine({1, &gained_}, next.basis, {1, &kept_}, r);
    const int steps = j_ + 1;
    j_ = steps % at_.length;
    return {.move_x = [this, steps] { move_x(steps); }, .can_wait = j_ > 0};
  }

 private:
  struct Column {
    Tiles<T> basis;
    /// The same vector after the preconditioner.
    Tiles<T> direction;
    /// This row's entry in the latest column of the Hessenberg matrix, or the direction's share in x.
    Tiles<T> h;
  };

  Column& column(int i) {
    if (i == std::ssize(columns_)) {
      const Tiles<T> basis = w_.alike();
      columns_.push_back({basis, iteration_.precondition ? w_.alike() : basis, scalars_for(w_)});
    }
    return columns_[i];
  }

  void normalize(const Tiles<T>& vector, const Tiles<T>& length, const Tiles<T>& unit) const {
    iteration_.sweep->length(vector, length, weights_of(iteration_));
    iteration_.sweep->combine({1, nullptr, &length}, vector, {0}, unit);
  }

  std::vector<TileRef<T>> run_of_h(int first, int end, TileIndex k) {
    std::vector<TileRef<T>> tiles;
    for (int i = first; i < std::min(end, first + run); ++i) tiles.push_back(column(i).h({}, k));
    return tiles;
  }

  void append_column() {
    iteration_.sweep->submit();
    Flow flow(*w_.context(), "vectors");
    for (const TileIndex k : w_.tile_columns()) {
      for (int first = 0; first < j_ + 2; first += run)
        flow.submit(AppendColumn<T>{}, at_, j_, first, run_of_h(first, j_ + 2, k), start_({}, k),
                    problem_({}, k), kept_({}, k), gained_({}, k));
    }
  }

  void move_x(int steps) {
    iteration_.sweep->submit();
    {
      Flow flow(*w_.context(), "vectors");
      for (const TileIndex k : w_.tile_columns()) {
        for (int first = (steps - 1) / run * run; first >= 0; first -= run)
          flow.submit(SolveLeastSquares<T>{}, at_, steps_in_x_, steps, first, problem_({}, k),
                      run_of_h(first, steps, k));
      }
    }
    for (int i = 0; i < steps; ++i)
      iteration_.sweep->combine({1, &column(i).h}, column(i).direction, {1}, iteration_.x);
    steps_in_x_ = steps;
  }

  static constexpr int run = longest_run;

  Iteration<T> iteration_;
  LeastSquares at_;
  int j_ = 0;
  int steps_in_x_ = 0;
  std::deque<Column> columns_;
  Tiles<T> w_ = iteration_.x.alike();
  Tiles<T> start_ = scalars_for(w_);
  Tiles<T> kept_ = scalars_for(w_);
  Tiles<T> gained_ = scalars_for(w_);
  Tiles<T> problem_ = zeros_cut_as(start_, Partition::uniform(at_.size(), at_.size()), w_.columns());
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
