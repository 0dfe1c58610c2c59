#include "solvers/iterative/krylov.hpp"

#include "solvers/iterative/vectors.hpp"
#include "solvers/operations/arguments.hpp"
#include "solvers/operations/matrix_product.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reference.hpp"

namespace tegula::test {
namespace {

/// A system, and the true residual of each step, which is also checked against the recurrence's.
template <class T>
class Stepping {
 public:
  Stepping(const Dense& a, const Dense& preconditioner, const Dense& b)
      : given_a_(a),
        given_b_(b),
        a_(cut(a)),
        preconditioner_(cut(preconditioner)),
        x_(cut(Dense(b.rows(), b.columns()))),
        r_(cut(b)) {}

  [[nodiscard]] detail::Iteration<T> iteration() const {
    const auto product_with = [](const TileMatrix<T>& matrix) {
      return [&matrix](const auto& x, const auto& y) {
        detail::submit_multiply<T>(1, detail::input(matrix), x, 0, y);
      };
    };
    return {product_with(a_), product_with(preconditioner_), detail::input(x_), detail::input(r_)};
  }

  Dense residual_after(const detail::Stepper<T>& step, int steps) {
    for (int k = 1; k <= steps; ++k) {
      if (const detail::Step<T> taken = step(); k == steps || !taken.can_wait) taken.move_x();
    }
    Dense r = combined(1, given_b_, -1, given_a_ * dense_of(x_));
    CHECK(distance(r, dense_of(r_)) < 1e-12);
    return r;
  }

 private:
  static TileMatrix<T> cut(const Dense& a) { return tiled<T>(shared_runtime(), a, {.tile = 9}); }

  Dense given_a_;
  Dense given_b_;
  TileMatrix<T> a_;
  TileMatrix<T> preconditioner_;
  TileMatrix<T> x_;
  TileMatrix<T> r_;
};

Dense diagonal_matrix(Index n, const std::function<Exact(Index)>& entry) {
  Dense a(n, n);
  for (Index i = 0; i < n; ++i) a(i, i) = entry(i);
  return a;
}

}  // namespace

TEMPLATE_TEST_CASE("CG and GMRES end in as many steps as the preconditioned matrix has eigenvalues", "",
                   double, ComplexDouble) {
  using T = TestType;
  constexpr Index n = 25;
  const bool with_gmres = GENERATE(false, true);
  const Dense three = with_spectrum(
      n, [](long double t) { return 1 + 2 * std::floor(2.9L * t); }, complex_type<T>, 1);
  const Dense roots = diagonal_matrix(n, [](Index i) { return std::ldexp(1.0L, i % 4); });
  Dense b = random_matrix(n, 11, complex_type<T>, 2);
  for (Index i = 0; i < n; ++i) b(i, 4) = 0;
  Stepping<T> system(roots * three * roots,
                     diagonal_matrix(n, [](Index i) { return std::ldexp(1.0L, i % 4 * -2); }), b);
  const auto step =
      with_gmres ? detail::gmres(system.iteration(), 5) : detail::conjugate_gradients(system.iteration());
  CHECK(norm_of(system.residual_after(step, 2), Norm::max) > 1e-2);
  CHECK(norm_of(system.residual_after(step, 1), Norm::max) < 1e-13);
  CHECK(norm_of(system.residual_after(step, 1), Norm::max) < 1e-13);
}

TEMPLATE_TEST_CASE("GMRES leaves the least residual, also across restarts", "", double, ComplexDouble) {
  using T = TestType;
  constexpr Index n = 20;
  constexpr int length = 3;
  const Dense identity = diagonal_matrix(n, [](Index /*i*/) { return 1; });
  const Dense a = combined(1, random_matrix(n, n, complex_type<T>, 1), 3, identity);
  Dense r = random_matrix(n, 1, complex_type<T>, 2);
  Stepping<T> system(a, identity, r);
  const auto step = detail::gmres(system.iteration(), length);
  for (int cycle = 0; cycle < 2; ++cycle) {
    Dense power = r;
    r = system.residual_after(step, length);
    // That is so if it is orthogonal to A r, A² r, and so on, for the r that the cycle began with.
    for (int k = 0; k < length; ++k) {
      power = a * power;
      CHECK(norm_of(applied(Op::adjoint, power) * r, Norm::max) < 1e-13 * norm_of(power, Norm::frobenius));
    }
    CHECK(norm_of(r, Norm::max) > 1e-4);
  }
}

TEST_CASE("GMRES goes on through steps that gain nothing") {
  constexpr Index n = 6;
  Dense cyclic_shift(n, n);
  for (Index i = 0; i < n; ++i) cyclic_shift((i + 1) % n, i) = 1;
  Dense b(n, 1);
  b(0, 0) = 1;
  Stepping<double> system(cyclic_shift, diagonal_matrix(n, [](Index /*i*/) { return 1; }), b);
  const auto step = detail::gmres(system.iteration(), n);
  CHECK(distance(system.residual_after(step, n - 1), b) == 0);
  CHECK(norm_of(system.residual_after(step, 1), Norm::max) < 1e-15);
}

TEST_CASE("inner products and norms go over more tiles than one task takes") {
  constexpr Index n = 300;
  const auto x = TileMatrix<double>::generate(shared_runtime(), n, 3,
                                              [](Index i, Index j) { return (i + 1) * j; }, {.tile = 2});
  const auto result = detail::scalars_for(detail::input(x));
  constexpr double squares = n * (n + 1) * (2 * n + 1) / 6.0;
  detail::dot(detail::input(x), detail::input(x), result);
  CHECK(detail::values_of(result) == std::vector{0.0, squares, 4 * squares});
  detail::measure(detail::Join::maximum, nullptr, detail::input(x), result);
  CHECK(detail::values_of(result) == std::vector<double>{0, n, 2 * n});
}

}  // namespace tegula::test
