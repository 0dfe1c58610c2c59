#include <random>

#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reference.hpp"

namespace tegula::test {
namespace {

constexpr std::array ops{Op::none, Op::transpose, Op::adjoint};
constexpr std::array structures{Structure::general, Structure::hermitian_lower, Structure::hermitian_upper,
                                Structure::lower_triangular, Structure::upper_triangular};

}  // namespace

TEGULA_SCALAR_TEST("products for every structure and orientation of both factors") {
  using T = TestType;
  std::mt19937 random(1);
  const T alpha = rounded<T>({-2, 1});
  const T beta = rounded<T>({0.5, -3});
  for (unsigned round = 0; round < 45; ++round) {
    const Structure of_a = structures.at(round % 5);
    const Structure of_b = round % 2 == 0 ? Structure::general : structures.at(random() % 5);
    const Op op_a = ops.at(round / 5 % 3);
    const Op op_b = ops.at(round / 15);
    const Index k = random() % 12;
    const Index m = of_a == Structure::general ? random() % 12 : k;
    const Index n = of_b == Structure::general ? 1 + random() % 2 * 8 : k;
    CAPTURE(round, m, n, k);
    const Dense a = applied(op_a, random_matrix(m, k, complex_type<T>, round));
    const Dense b = applied(op_b, random_matrix(k, n, complex_type<T>, round + 100));
    const Dense c = random_matrix(m, n, complex_type<T>, round + 200);
    auto result = tiled<T>(shared_runtime(), c, {.tile = 4});
    multiply(alpha, tiled<T>(shared_runtime(), a, {of_a, 4}), tiled<T>(shared_runtime(), b, {of_b, 4}), beta,
             result, op_a, op_b);
    const Dense product = applied(op_a, with_structure(of_a, a)) * applied(op_b, with_structure(of_b, b));
    CHECK(distance(dense_of(result), combined(alpha, product, beta, c)) <= 100 * epsilon<T>);
  }
}

TEST_CASE("with beta = 0 the old result is not read") {
  for (const auto& [k, n] : {std::pair<Index, Index>{6, 1}, {6, 5}, {0, 5}}) {
    const Dense a = random_matrix(7, k, false, 1);
    const Dense b = random_matrix(k, n, false, 2);
    auto c =
        TileMatrix<double>::generate(shared_runtime(), 7, n, [](Index, Index) { return NAN; }, {.tile = 3});
    multiply(1, tiled<double>(shared_runtime(), a, {.tile = 3}),
             tiled<double>(shared_runtime(), b, {.tile = 3}), 0, c);
    CHECK(distance(dense_of(c), a * b) == 0);
  }
}

TEST_CASE("a matrix multiplies itself, but not into itself") {
  const Dense a = random_matrix(10, 10, false, 3);
  auto matrix = tiled<double>(shared_runtime(), a, {.tile = 3});
  auto square = TileMatrix<double>::zeros(shared_runtime(), 10, 10, {.tile = 3});
  multiply(1, matrix, matrix, 0, square, Op::transpose);
  CHECK(distance(dense_of(square), applied(Op::transpose, a) * a) == 0);
  CHECK_FAILS(InvalidInput, multiply(1, matrix, square, 0, matrix), "cannot overwrite an input");
  auto narrow = TileMatrix<double>::zeros(shared_runtime(), 10, 2, {.tile = 3});
  CHECK_FAILS(InvalidInput, multiply(1, narrow, matrix, 0, square), "columns of the left factor number 2");
  const auto hermitian = [](Index tile) {
    return TileMatrix<double>::zeros(shared_runtime(), 10, 10, {Structure::hermitian_lower, tile});
  };
  CHECK_FAILS(InvalidInput, multiply(1, hermitian(3), hermitian(4), 0, square), "neither matrix is general");
}

TEST_CASE("general matrices are cut anew to meet their partners") {
  using T = ComplexDouble;
  const Dense a = positive_definite(11, true, 1);
  const Dense b = random_matrix(7, 11, true, 2);
  const Dense c = random_matrix(11, 7, true, 3);
  auto result = tiled<T>(shared_runtime(), c, {.tile = 5});
  const auto right = tiled<T>(shared_runtime(), b, {.tile = 4});
  multiply(2, tiled<T>(shared_runtime(), a, {Structure::hermitian_upper, 3}), right, -1, result, Op::none,
           Op::adjoint);
  add(tiled<T>(shared_runtime(), c, {.tile = 2}), result);
  CHECK(distance(dense_of(result), combined(2, a * applied(Op::adjoint, b), 0, c)) <= 1e-13);
}

TEGULA_SCALAR_TEST("triangular solves on either side and triangle, transposed or not") {
  using T = TestType;
  const Side side = GENERATE(Side::left, Side::right);
  const auto structure = GENERATE(Structure::lower_triangular, Structure::upper_triangular);
  // The larger tile is one that a core halves.
  const Index tile = GENERATE(4, 101);
  const Index n = tile + 9;
  const Dense a =
      combined(1, positive_definite(n, complex_type<T>, 1), 1, random_matrix(n, n, complex_type<T>, 2));
  for (const Op op : ops) {
    for (const Index others : {1, 7}) {
      CAPTURE(side, structure, tile, op, others);
      const Dense b = applied(side == Side::left ? Op::none : Op::transpose,
                              random_matrix(n, others, complex_type<T>, 3));
      auto x = tiled<T>(shared_runtime(), b, {.tile = tile});
      triangular_solve(side, op, tiled<T>(shared_runtime(), a, {structure, tile}), x);
      const Dense triangle = applied(op, with_structure(structure, a));
      CHECK(distance(side == Side::left ? triangle * dense_of(x) : dense_of(x) * triangle, b) <=
            20 * epsilon<T>);
    }
  }
}

TEGULA_SCALAR_TEST("norms of every structure") {
  for (const Structure structure : structures) {
    const Dense a = random_matrix(14, structure == Structure::general ? 9 : 14, complex_type<TestType>, 4);
    const auto matrix = tiled<TestType>(shared_runtime(), a, {structure, 4});
    for (const Norm kind : {Norm::max, Norm::one, Norm::infinity, Norm::frobenius}) {
      CAPTURE(structure, kind);
      CHECK(std::abs(norm(matrix, kind).get() / norm_of(with_structure(structure, a), kind) - 1) <=
            20 * epsilon<TestType>);
    }
  }
}

TEST_CASE("norms neither overflow early nor lose a NaN") {
  const auto constant = [](double value, Index n) {
    return TileMatrix<double>::generate(shared_runtime(), n, n, [value](Index, Index) { return value; },
                                        {.tile = 2});
  };
  CHECK(std::abs(norm(constant(1e200, 5), Norm::frobenius).get() / 5e200 - 1) < 1e-15);
  CHECK(std::abs(norm(constant(1e-200, 5), Norm::frobenius).get() / 5e-200 - 1) < 1e-15);
  CHECK(norm(constant(1, 0), Norm::one).get() == 0);
  Dense a = random_matrix(5, 5, false, 5);
  a(2, 1) = NAN;
  for (const Norm kind : {Norm::max, Norm::one, Norm::infinity, Norm::frobenius}) {
    CHECK(std::isnan(norm(tiled<double>(shared_runtime(), a, {.tile = 2}), kind).get()));
  }
}

TEGULA_SCALAR_TEST("the residual and the backward error of a wrong answer") {
  using T = TestType;
  const Dense a = positive_definite(11, complex_type<T>, 6);
  const Dense b = random_matrix(11, 6, complex_type<T>, 7);
  Dense x = random_matrix(11, 6, complex_type<T>, 8);
  const auto matrix = tiled<T>(shared_runtime(), a, {Structure::hermitian_upper, 4});
  const auto sides = tiled<T>(shared_runtime(), b, {.tile = 4});
  const auto answer = tiled<T>(shared_runtime(), x, {.tile = 4});
  CHECK(distance(dense_of(residual(matrix, answer, sides)), combined(1, b, -1, a * x)) <= 100 * epsilon<T>);
  CHECK(std::abs(backward_error(matrix, answer, sides).get() - backward_error_of(a, x, b)) <=
        10 * epsilon<T>);
  x(3, 5) = INFINITY;
  CHECK(std::isnan(backward_error(matrix, tiled<T>(shared_runtime(), x, {.tile = 4}), sides).get()));
}

}  // namespace tegula::test
