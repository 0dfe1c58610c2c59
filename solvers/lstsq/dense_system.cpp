#include "solvers/lstsq/dense_system.hpp"

#include <fmt/format.h>

#include "solvers/checked/host_vectors.hpp"
#include "solvers/lstsq/passes.hpp"
#include "solvers/operations/matrix_product.hpp"

namespace tegula::detail {
namespace {

// Those of a Gram matrix.
template <class T>
double flops_of_pass(const TallLayout& layout) {
  return multiply_add_flops<T> * static_cast<double>(layout.rows().entries()) *
         std::pow(layout.columns().entries(), 2) / 2;
}

// The relative error of a sum over a block's rows. Like terms, as in a constant column, all round one way.
template <class T>
double noise_of_sums(const TallLayout& layout) {
  return std::min(1e-3,
                  epsilon<T> * static_cast<double>(layout.rows().largest_size() + layout.rows().count()) / 8);
}

// The least shift that usually covers the rounding of a Gram matrix, or else a larger one.
template <class T>
std::optional<Tiles<T>> factor_with_shift(const Gram<T>& gram, double& shift) {
  constexpr double largest_shift = 1e-3;
  if (std::ranges::count(gram.norms, 0) > 0) return std::nullopt;
  for (shift = 4 * epsilon<T> * std::sqrt(gram.norms.size()); shift < largest_shift; shift *= 16) {
    if (std::optional<Tiles<T>> l = shifted_factor(gram.tiles, shift)) return l;
  }
  return std::nullopt;
}

template <class T>
Tiles<T> product_of_triangles(const Tiles<T>& a, const Tiles<T>& b) {
  Tiles<T> c = a.alike();
  submit_multiply<T>(1, a, b, 0, c);
  return c;
}

}  // namespace

template <class T>
std::pair<Householder<T>, std::vector<double>> reflected(TallMatrix<T>& a, bool keeps_q,
                                                         const TallMatrix<T>* sides,
                                                         const LstsqOptions& options) {
  const TallLayout& layout = a.layout();
  const auto [k, longer] = std::minmax({layout.rows().entries(), layout.columns().entries()});
  for (;;) {
    announce_work(options.progress, layout.context(), "factoring",
                  multiply_add_flops<T> * std::pow(k, 2) * static_cast<double>(3 * longer - k) / 3);
    Householder<T> qr(a, keeps_q, sides);
    std::vector<double> norms = norms_of_columns(Join::hypotenuse, qr.r());
    if (!a.has_been_rescaled(norms)) return {std::move(qr), std::move(norms)};
  }
}

template <class T>
DenseSystem<T>::DenseSystem(std::shared_ptr<TallMatrix<T>> b, bool is_conjugated, LstsqOptions options,
                            std::string reason)
    : b_(std::move(b)),
      is_conjugated_(is_conjugated),
      options_(std::move(options)),
      reason_(std::move(reason)) {}

template <class T>
ScaledSides DenseSystem<T>::take_sides(Vectors<const T> c) {
  const TallLayout& layout = b_->layout();
  TallMatrix<T>& sides = c_.emplace(
      layout, TallLayout::sides(c.count),
      sourced_vectors(layout.context()->communicator(), c, layout.rows().entries(), "the right-hand side")
          .seen_as({.conjugated = is_conjugated_}));
  std::vector<double> norms = norms_of_sides(sides);
  if (sides.has_been_rescaled(norms)) norms = norms_of_sides(sides);
  return {sides.exponents(), norms};
}

template <class T>
void DenseSystem<T>::drop_sides() {
  c_.reset();
  residual_.reset();
}

template <class T>
void DenseSystem<T>::estimate(bool with_largest) {
  const std::vector both{&quality_.spectrum.scaled, &quality_.spectrum.judged};
  if (with_largest) estimate_largest<T>(std::bind_front(&SquareRoot<T>::multiply_twice, &r()), both);
  estimate_smallest<T>(std::bind_front(&DenseSystem::solve_normal_equations, this), both);
}

// Each pass factors the Gram matrix of B over the triangle so far. The shift lets the first succeed at any
// condition, and the second then sees a matrix that is far better conditioned.
template <class T>
std::optional<std::vector<T>> DenseSystem<T>::factor_by_cholesky(int fewest_passes) {
  constexpr int most_passes = 3;
  Spectrum& spectrum = quality_.spectrum;
  std::optional<Tiles<T>> l;
  for (int pass = 1; pass <= most_passes; ++pass) {
    announce_work(options_.progress, b_->layout().context(), "factoring",
                  (l ? 2 : 1) * flops_of_pass<T>(b_->layout()));
    Gram<T> gram = gram_of(*b_, l ? &*l : nullptr, sides());
    if (!l && b_->has_been_rescaled(gram.norms)) gram = gram_of<T>(*b_, nullptr, sides());
    double shift = 0;
    const std::optional<Tiles<T>> next = factor_with_shift(gram, shift);
    if (!next) break;
    if (!l) spectrum = weights_for<T>(gram.norms, exponents(), options_);
    l = l ? product_of_triangles(*l, *next) : next;
    r_.emplace(l->adjoint());
    const SquareRoot<T> of_next = pass == 1 ? r() : SquareRoot<T>(next->adjoint());
    estimate(pass == 1);
    // The shift hides singular values that are smaller.
    if (!spectrum.has_full_rank(relative_threshold<T>(options_)) ||
        Spectrum::doubt * relative_threshold<T>({}) * spectrum.scaled.condition() >= 1)
      break;

    SingularValues of_pass =
        pass == 1 ? spectrum.scaled : weights_for<T>(gram.norms, exponents(), options_).scaled;
    if (pass > 1) estimate_smallest<T>(std::bind_front(&SquareRoot<T>::solve_twice, &of_next), {&of_pass});
    quality_.contraction = 2 * shift / std::pow(of_pass.smallest, 2);
    const bool may_be_zero =
        std::pow(of_pass.smallest / std::max(2.0, of_pass.largest), 2) < noise_of_sums<T>(b_->layout());
    if (pass < fewest_passes || may_be_zero || quality_.contraction > slowest_contraction<T>(options_))
      continue;
    quality_.contraction += 4 * epsilon<T> * spectrum.scaled.condition();
    quality_.method = pass == 1 ? LstsqMethod::normal_equations : LstsqMethod::cholesky_qr;
    quality_.rank = b_->layout().columns().entries();
    if (pass > fewest_passes) quality_.reason = "as A is too ill-conditioned for the normal equations";
    if (gram.projected.empty()) return gram.projected;
    of_next.solve(gram.projected, as_adjoint<T>);
    r().solve(gram.projected);
    return gram.projected;
  }
  return std::nullopt;
}

template <class T>
void DenseSystem<T>::find_rank(const Tiles<T>& r, const std::vector<double>& norms) {
  Spectrum& spectrum = quality_.spectrum;
  const double threshold = relative_threshold<T>(options_);
  quality_.rank = std::ssize(norms);
  projector_.reset();
  spectrum = weights_for<T>(norms, exponents(), options_);
  r_.emplace(r);
  estimate(true);
  if (!spectrum.has_full_rank(threshold)) {
    if (const auto truncated = truncate(r, spectrum.judged, threshold, options_.tile)) {
      const Projector<T>& projector = projector_.emplace(truncated->without_null_space);
      r_.emplace(truncated->lifted);
      quality_.rank -= projector.count();
      estimate(false);
    }
  }
  // Weights that are alike commute with the projection, and no others do.
  if (projector_) spectrum.scaled = spectrum.judged;
}

// B over R has only sums along rows, which are short. A pass of CholeskyQR on that shows B's own small
// singular values, where R may have the noise of its long sums.
template <class T>
std::optional<Tiles<T>> DenseSystem<T>::polished(const Tiles<T>& r, const std::vector<double>& norms) const {
  const TallLayout& layout = b_->layout();
  std::vector<double> ridge = norms;
  for (double& entry : ridge) entry = noise_of_sums<T>(layout) * (entry > 0 ? entry : 1);
  const Tiles<T> l =
      with_ridge(layout.context(), whole_of(r), ridge, layout.columns().largest_size()).adjoint();
  Gram<T> gram = gram_of<T>(*b_, &l, nullptr);
  // A column of zeros would have no pivot.
  add_ridge(gram, epsilon<T>);
  double shift = 0;
  const std::optional<Tiles<T>> next = factor_with_shift(gram, shift);
  return next ? std::optional(product_of_triangles(l, *next).adjoint()) : std::nullopt;
}

template <class T>
bool DenseSystem<T>::adopt(const Tiles<T>& r, const std::vector<double>& norms) {
  Spectrum& spectrum = quality_.spectrum;
  quality_.method = LstsqMethod::householder;
  if (quality_.reason.empty()) quality_.reason = reason_;
  find_rank(r, norms);
  const double noise = noise_of_sums<T>(b_->layout());
  const double threshold = relative_threshold<T>(options_);
  std::optional<Tiles<T>> closer;
  if (threshold >= epsilon<T> && threshold < noise &&
      Spectrum::doubt * noise * spectrum.scaled.condition() >= 1)
    closer = polished(r, norms);
  if (closer) find_rank(*closer, norms);
  quality_.contraction = 4 * epsilon<T> * spectrum.scaled.condition();
  if (!projector_ || !spectrum.is_scaled) return !closer && !projector_;
  const auto in_users_units = [&](std::size_t j) {
    return norms[j] > 0 ? std::ldexp(static_cast<long double>(spectrum.judged.weights[j]), exponents()[j])
                        : 0;
  };
  long double largest = 0;
  for (std::size_t j = 0; j < norms.size(); ++j) largest = std::max(largest, in_users_units(j));
  std::vector<double> weights;
  for (std::size_t j = 0; j < norms.size(); ++j)
    weights.push_back(static_cast<double>(in_users_units(j) / largest));
  // A column that takes no part in a dependence must not seem to, by its weight times the rounding.
  in_users_units_ = projector_->weighted(weights, std::min(16 * quality_.contraction, std::sqrt(epsilon<T>)));
  return false;
}

template <class T>
std::optional<std::vector<T>> DenseSystem<T>::factor() {
  const LstsqMethod last = std::exchange(quality_.method, LstsqMethod::automatic);
  if (last == LstsqMethod::householder) {
    quality_.method = last;
    return std::nullopt;
  }
  LstsqMethod method = options_.method;
  quality_.reason = reason_.empty() ? "as asked" : reason_;
  if (last != LstsqMethod::automatic) {
    method = last == LstsqMethod::normal_equations ? LstsqMethod::cholesky_qr : LstsqMethod::householder;
    quality_.reason = "as a faster method failed the checks";
  } else if (method == LstsqMethod::automatic) {
    // The normal equations then save few flops, and those are lost if they do not serve.
    const bool is_nearly_square = b_->layout().rows().entries() < 2 * b_->layout().columns().entries();
    method = is_nearly_square ? LstsqMethod::householder : LstsqMethod::normal_equations;
    quality_.reason = is_nearly_square ? "as A is nearly square" : "as A is well enough conditioned";
  }
  if (method != LstsqMethod::householder) {
    if (std::optional<std::vector<T>> y = factor_by_cholesky(method == LstsqMethod::cholesky_qr ? 2 : 1))
      return y;
    quality_.reason = "as A is rank-deficient, or nearly so";
  }
  r_.reset();
  const auto [qr, norms] = reflected(*b_, false, sides(), options_);
  if (!adopt(qr.r(), norms) || !c_) return std::vector<T>();
  std::vector<T> y = whole_of(qr.projected_sides());
  r().solve(y);
  return y;
}

template <class T>
std::unique_ptr<TallSystem<T>> DenseSystem<T>::successor() const {
  throw NumericalFailure(
      fmt::format("no answer passes the checks, at a condition of {:.1e}; a larger threshold would cut the "
                  "smallest singular values off",
                  quality_.spectrum.judged.condition()));
}

template <class T>
Defect<T> DenseSystem<T>::defect(std::vector<T>& y, const std::vector<T>& d) {
  const TallLayout& layout = b_->layout();
  const Partition pairs = TallLayout::sides(std::ssize(y) / layout.columns().entries() / 2, 2);
  if (!residual_) residual_ = c_ ? layout.passing<T>(pairs) : layout.in_blocks<T>(pairs, {});
  return defect_of(*b_, sides(), d, y, *residual_);
}

template <class T>
void DenseSystem<T>::write_residual(const std::vector<int>& exponents, Vectors<T> out) {
  if (residual_)
    detail::write_residual(b_->layout(), *residual_, exponents, {.conjugated = is_conjugated_}, out);
}

template <class T>
void DenseSystem<T>::solve_normal_equations(std::vector<T>& vectors) {
  if (!projector_) return r().solve_twice(vectors);
  weigh_rows<T>(vectors, quality_.spectrum.judged.weights);
  (*projector_)(vectors);
  r().solve_twice(vectors);
  (*projector_)(vectors);
  weigh_rows<T>(vectors, quality_.spectrum.judged.weights);
}

template <class T>
void DenseSystem<T>::project(std::vector<T>& vectors) const {
  if (in_users_units_) (*in_users_units_)(vectors);
}

template <class T>
std::vector<double> DenseSystem<T>::variances() {
  constexpr Index at_once = 512;
  const Index n = std::ssize(exponents());
  std::vector<double> found(n);
  for (Index first = 0; first < n; first += at_once) {
    std::vector<T> units(n * std::min(at_once, n - first));
    for (Index j = 0; j * n < std::ssize(units); ++j) units[first + j + j * n] = 1;
    project(units);
    for (Index k = 0; k < std::ssize(units); ++k) {
      if (units[k] != T{})
        units[k] *= std::ldexp(Real<T>{1}, exponents()[k % n] - exponents()[first + k / n]);
    }
    std::vector<T> solved = units;
    solve_normal_equations(solved);
    for (Index k = 0; k < std::ssize(units); ++k)
      found[first + k / n] += std::real(conjugate(units[k]) * solved[k]);
  }
  return found;
}

#define TEGULA_INSTANTIATE(T)                                        \
  template class DenseSystem<T>;                                     \
  template std::pair<Householder<T>, std::vector<double>> reflected( \
      TallMatrix<T>&, bool, const TallMatrix<T>*, const LstsqOptions&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
