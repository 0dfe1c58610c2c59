// K = [α I, B; Bᴴ, −δ I], for columns of about norm 1. The last rows of K⁻¹ [0; g] are −α (Bᴴ B + α δ I)⁻¹ g.
// The tiny δ keeps K nonsingular at any rank, and refinement takes it out again. α = 1 needs next to no
// pivoting, and an α near B's smallest singular value gives K its least condition.

#include "solvers/lstsq/sparse_system.hpp"

#include <fmt/format.h>

#include <numeric>

#include "codelets/lstsq/pairs.hpp"
#include "core/base/patterns.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/expert/expert_solver.hpp"
#include "solvers/given/sameness.hpp"
#include "solvers/given/users_vectors.hpp"
#include "solvers/lstsq/dense_system.hpp"

namespace tegula::detail {
namespace {

template <class T>
T times_power_of_two(T value, int exponent) {
  if constexpr (is_complex<T>) {
    return {std::ldexp(value.real(), exponent), std::ldexp(value.imag(), exponent)};
  } else {
    return std::ldexp(value, exponent);
  }
}

template <class T>
class SparseSystem final : public TallSystem<T> {
 public:
  SparseSystem(std::shared_ptr<Context> context, std::shared_ptr<const ListedMatrix<T>> given,
               LstsqOptions options)
      : context_(std::move(context)),
        given_(std::move(given)),
        options_(std::move(options)),
        b_(*given_),
        norms_(b_.columns) {
    std::vector<long double> squares(b_.columns);
    for (const auto& [j, value] : b_.entries)
      squares[j] += std::norm(static_cast<std::complex<long double>>(value));
    for (Index j = 0; j < b_.columns; ++j) {
      exponents_.push_back(squares[j] > 0 ? -std::ilogb(std::sqrt(squares[j])) : 0);
      norms_[j] = static_cast<double>(std::ldexp(std::sqrt(squares[j]), exponents_[j]));
    }
    for (auto& [j, value] : b_.entries) value = times_power_of_two(value, exponents_[j]);
  }

  [[nodiscard]] const std::vector<int>& exponents() const override { return exponents_; }

  ScaledSides take_sides(Vectors<const T> c) override {
    Cpu cpu;
    context_->communicator().together([&] { c_ = read_columns(cpu, c, b_.rows, "right-hand side"); });
    require_same_values<T>(context_->communicator(), c_, "vectors");
    ScaledSides sides;
    for (const double largest : column_norms(Join::maximum, c_, b_.rows))
      sides.exponents.push_back(largest > 0 ? -std::ilogb(largest) : 0);
    scale_columns(c_, sides.exponents);
    sides.norms = column_norms(Join::hypotenuse, c_, b_.rows);
    return sides;
  }

  void drop_sides() override { c_ = r_ = std::vector<T>(); }

  std::optional<std::vector<T>> factor() override {
    constexpr std::array powers_of_epsilon{0.0, 0.5, 0.75};
    Spectrum& spectrum = this->quality_.spectrum;
    while (tries_ < powers_of_epsilon.size() && std::ranges::count(norms_, 0) == 0) {
      if (tries_ > 0 && options_.method == LstsqMethod::automatic && is_dense_faster()) break;
      const std::vector both{&spectrum.scaled, &spectrum.judged};
      if (tries_ == 0) {
        spectrum = weights_for<T>(norms_, exponents_, options_);
        estimate_largest<T>(std::bind_front(&SparseSystem::multiply_twice, this), both);
      }
      alpha_ = static_cast<Real<T>>(std::pow(epsilon<T>, powers_of_epsilon.at(tries_++)));
      try {
        factor_augmented();
        estimate_smallest<T>(std::bind_front(&SparseSystem::solve_augmented, this), both);
      } catch (const NumericalFailure&) {
        continue;
      }
      if (!spectrum.has_full_rank(relative_threshold<T>(options_))) break;
      this->quality_.contraction = 2 * alpha_ * delta / std::pow(spectrum.scaled.smallest, 2);
      if (this->quality_.contraction > 16 * slowest_contraction<T>(options_)) {
        if (has_null_vector()) break;
        continue;
      }
      this->quality_.contraction += 4 * epsilon<T> * spectrum.scaled.condition();
      this->quality_.method = LstsqMethod::augmented;
      this->quality_.reason = "as A is sparse";
      this->quality_.rank = b_.columns;
      return std::vector<T>();
    }
    solver_.reset();
    return std::nullopt;
  }

  [[nodiscard]] std::unique_ptr<TallSystem<T>> successor() const override {
    const char* finding = "the sparse matrix is rank-deficient or ill-conditioned";
    try {
      context_->budget().require_room(bytes_of_dense_method());
    } catch (const OutOfResources& refusal) {
      throw OutOfResources(
          fmt::format("{}, which needs a dense method; {}; or leave out the columns that depend on others",
                      finding, refusal.what()));
    }
    LstsqOptions options = options_;
    options.method = LstsqMethod::householder;
    return std::make_unique<DenseSystem<T>>(
        std::make_shared<TallMatrix<T>>(context_, as_dense(given_), options.tile), false, options,
        fmt::format("as {}", finding));
  }

  Defect<T> defect(std::vector<T>& y, const std::vector<T>& d) override {
    const Index n = b_.columns;
    const auto count = static_cast<int>(std::ssize(y) / n / 2);
    const auto pairs = DeviceBlock<T>::dense(y.data(), static_cast<int>(n), 2 * count);
    Defect<T> found;
    r_.resize(b_.rows * count);
    for (int side = 0; side < count; ++side) {
      std::vector<Pair<T>> sums(n);
      for (Index j = 0; j < n && !d.empty(); ++j) sums[j] = Pair<T>::of(Number<T>::from(d[j + side * n]));
      for (Index i = 0; i < b_.rows; ++i) {
        const auto row = std::span(b_.entries).subspan(b_.starts[i], b_.starts[i + 1] - b_.starts[i]);
        Pair<T> r = Pair<T>::of(Number<T>::from(c_.empty() ? T{} : c_[i + side * b_.rows]));
        for (const auto& [j, value] : row)
          r.subtract_product(Number<T>::from(value), Pair<T>::at(pairs, j, side));
        r = r.normalized();
        for (const auto& [j, value] : row) sums[j].subtract_product(Number<T>::from(conjugate(value)), r);
        r_[i + side * b_.rows] = r.rounded();
      }
      for (const Pair<T>& sum : sums) found.vectors.push_back(sum.rounded());
    }
    found.residual_norms = column_norms(Join::hypotenuse, r_, b_.rows);
    return found;
  }

  void write_residual(const std::vector<int>& exponents, Vectors<T> out) override {
    scale_columns(r_, exponents);
    Cpu cpu;
    context_->communicator().together([&] { write_columns(cpu, r_, b_.rows, out); });
  }

  void solve_normal_equations(std::vector<T>& vectors) override {
    try {
      solve_augmented(vectors);
    } catch (const NumericalFailure&) {
      // The answer then fails its checks, and a stronger method takes over.
      std::ranges::fill(vectors, std::numeric_limits<Real<T>>::quiet_NaN());
    }
  }

  [[nodiscard]] std::vector<double> variances() override {
    ListedPlaces diagonal;
    for (Index j = b_.rows; j < b_.rows + b_.columns; ++j) diagonal.add(j, j);
    std::vector<double> found;
    const SparsePattern places = diagonal.pattern(b_.rows + b_.columns);
    for (const T entry : solver_->invert(&places, nullptr)) found.push_back(-std::real(entry) / alpha_);
    return found;
  }

 private:
  static constexpr auto delta = static_cast<Real<T>>(64 * epsilon<T>);

  [[nodiscard]] double bytes_of_dense_method() const {
    const Index rows = b_.rows / context_->communicator().size() + 6 * b_.columns;
    return static_cast<double>(rows) * static_cast<double>(b_.columns) * sizeof(T);
  }

  // A small α needs pivoting and long refinement, and is in vain for a design with all its dummy variables.
  [[nodiscard]] bool is_dense_faster() const {
    constexpr double flops_per_entry = 1e5;
    return static_cast<double>(b_.rows) * std::pow(b_.columns, 2) <
               flops_per_entry * static_cast<double>(b_.entries.size()) &&
           context_->communicator().all(context_->budget().has_room(bytes_of_dense_method()));
  }

  void solve_augmented(std::vector<T>& vectors) {
    const Index n = b_.columns;
    const auto place = [&](Index k) { return k + (k / n + 1) * b_.rows; };
    std::vector<T> long_vectors(vectors.size() / n * (b_.rows + n));
    for (Index k = 0; k < std::ssize(vectors); ++k) long_vectors[place(k)] = vectors[k];
    long_vectors = solver_->solve(columns_in(long_vectors, b_.rows + n, "b"), {}, Op::none);
    for (Index k = 0; k < std::ssize(vectors); ++k) vectors[k] = -long_vectors[place(k)] / alpha_;
  }

  [[nodiscard]] std::vector<T> image_of(const T* column) const {
    std::vector<T> image(b_.rows);
    b_.for_each_entry([&](Index i, Index j, T value) { image[i] += value * column[j]; });
    return image;
  }

  void multiply_twice(std::vector<T>& vectors) const {
    for (T* column = vectors.data(); column != vectors.data() + vectors.size(); column += b_.columns) {
      const std::vector<T> image = image_of(column);
      std::fill_n(column, b_.columns, T{});
      b_.for_each_entry([&](Index i, Index j, T value) { column[j] += conjugate(value) * image[i]; });
    }
  }

  // Refinement towards the answer 0 leaves a start's part in the null space. B itself is the judge of that.
  bool has_null_vector() {
    constexpr int steps = 6;
    const SingularValues& values = this->quality_.spectrum.judged;
    std::vector<T> y = random_vectors<T>(values.weights, 1);
    for (int step = 0; step < steps; ++step) {
      std::vector<T> correction = y;
      multiply_twice(correction);
      solve_normal_equations(correction);
      std::ranges::transform(y, correction, y.begin(), std::minus{});
    }
    return context_->communicator().all(column_norms(Join::hypotenuse, image_of(y.data()), b_.rows)[0] <
                                        relative_threshold<T>(options_) * values.largest *
                                            weighted_norm(y.data(), values.weights, -1));
  }

  void factor_augmented() {
    const Index order = b_.rows + b_.columns;
    ListedPlaces places;
    std::vector<T> values;
    for (Index i = 0; i < order; ++i) {
      places.add(i, i);
      values.push_back(i < b_.rows ? alpha_ : -delta);
    }
    b_.for_each_entry([&](Index i, Index j, T value) {
      places.add(i, b_.rows + j);
      places.add(b_.rows + j, i);
      values.insert(values.end(), {value, conjugate(value)});
    });
    solver_.reset();
    // Its answers are judged by the refinement around it.
    solver_ = std::make_unique<ExpertSolver<T>>(Matrix<T>::sparse(places.pattern(order), values.data()),
                                                SolveOptions{.method = Method::ldl,
                                                             .sparse = true,
                                                             .tile = options_.tile,
                                                             .allow_singular = true,
                                                             .progress = options_.progress},
                                                0);
    // A dense column of B would fill a band, which is then far larger than B as a dense matrix.
    solver_->stay_in_fronts();
    solver_->prepare();
  }

  std::shared_ptr<Context> context_;
  std::shared_ptr<const ListedMatrix<T>> given_;
  LstsqOptions options_;
  ListedMatrix<T> b_;
  std::vector<double> norms_;
  std::vector<int> exponents_;
  std::vector<T> c_;
  std::vector<T> r_;
  std::size_t tries_ = 0;
  Real<T> alpha_ = 1;
  std::unique_ptr<ExpertSolver<T>> solver_;
};

}  // namespace

template <class T>
std::unique_ptr<TallSystem<T>> sparse_system(std::shared_ptr<Context> context,
                                             std::shared_ptr<const ListedMatrix<T>> b,
                                             const LstsqOptions& options) {
  return std::make_unique<SparseSystem<T>>(std::move(context), std::move(b), options);
}

#define TEGULA_INSTANTIATE(T)                            \
  template std::unique_ptr<TallSystem<T>> sparse_system( \
      std::shared_ptr<Context>, std::shared_ptr<const ListedMatrix<T>>, const LstsqOptions&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
