// Each CUDA body against its CPU body.

#include "codelets/dense/dense.hpp"
#include "codelets/dense/inversion.hpp"
#include "codelets/operations/entrywise.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/twin.hpp"

namespace tegula::test {

TEMPLATE_TEST_CASE("potrf on the GPU", "[.bodies]", float, double, ComplexFloat, ComplexDouble) {
  using T = TestType;
  const Op op = GENERATE(Op::none, Op::adjoint);
  const Index n = GENERATE(1, 37, 600);
  for (const double bad : {1.0, -1.0, double{NAN}, double{INFINITY}}) {
    CAPTURE(op, n, bad);
    Dense matrix = positive_definite(n, complex_type<T>, 1);
    matrix(n * 9 / 10, n * 9 / 10) = matrix(0, 0).real() * bad;
    Twin<T> a(matrix, op);
    Twin<double> failed(random<double>(Pivots::doubles, 1, 2));
    on_both([&](auto& device) {
      Potrf<T>::run(device, a.template on<InOut<T>>(device), failed.on<Out<double>>(device));
    });
    const auto row = static_cast<double>(bad == 1 ? 0 : n * 9 / 10 + 1);
    CHECK(failed.first_entries() == std::pair{row, row});
    if (bad == 1) CHECK(std::max(a.difference(), failed.difference()) < tolerance<T>);
  }
}

TEMPLATE_TEST_CASE("trsm on the GPU", "[.bodies]", float, double, ComplexFloat, ComplexDouble) {
  using T = TestType;
  const Side side = GENERATE(Side::left, Side::right);
  const Triangle triangle = GENERATE(Triangle::lower, Triangle::upper);
  const Op op = GENERATE(Op::none, Op::transpose, Op::adjoint);
  using Sizes = std::pair<Index, Index>;
  const Sizes sizes = GENERATE(Sizes{70, 1}, Sizes{1, 2}, Sizes{531, 3}, Sizes{1, 9}, Sizes{70, 19},
                               Sizes{256, 32}, Sizes{531, 70}, Sizes{140, 130});
  const auto [n, columns] = sizes;
  CAPTURE(side, triangle, op, sizes);
  // Its diagonal is complex, and large enough for the triangles to be well conditioned.
  Dense matrix = random<T>(n, n, 1);
  for (Index i = 0; i < n; ++i) matrix(i, i) += 2 + 0.25 * static_cast<double>(n);
  Twin<T> a(matrix, op);
  Twin<T> b(side == Side::left ? random<T>(n, columns, 2) : random<T>(columns, n, 2));
  on_both([&](auto& device) {
    Trsm<T>::run(device, side, triangle, a.template on<In<T>>(device), b.template on<InOut<T>>(device));
  });
  CHECK(b.difference() < tolerance<T>);
}

TEMPLATE_TEST_CASE("trsv over ragged tiles, one of them absent, on the GPU", "[.bodies]", float, double,
                   ComplexFloat, ComplexDouble) {
  using T = TestType;
  const Triangle triangle = GENERATE(Triangle::lower, Triangle::upper);
  const Op op = GENERATE(Op::none, Op::adjoint);
  const Index sides = GENERATE(1, 2, 3);
  const std::array<Index, 4> sizes{150, 1, 256, 37};
  const Places places{{0, 0}, {1, 0}, {3, 0}, {1, 1}, {2, 1}, {3, 1}, {2, 2}, {3, 2}, {3, 3}};
  std::vector<Twin<T>> a;
  std::vector<Twin<T>> b;
  for (const auto& [i, j] : places) {
    Dense tile = random<T>(sizes.at(i), sizes.at(j), a.size());
    for (Index k = 0; i == j && k < tile.rows(); ++k) tile(k, k) += 40;
    a.emplace_back(tile, op);
    if (i == j) b.emplace_back(random<T>(sizes.at(i), sides, 9 + i));
  }
  on_both([&](auto& device) {
    Trsv<T>::run(device, Sweeps::there_and_back, triangle, places, blocks_on<In<T>>(device, a),
                 blocks_on<InOut<T>>(device, b));
  });
  for (const Twin<T>& part : b) CHECK(part.difference() < tolerance<T>);
}

TEMPLATE_TEST_CASE("herk, gemm and gemv on the GPU", "[.bodies]", float, double, ComplexFloat,
                   ComplexDouble) {
  using T = TestType;
  const Op op = GENERATE(Op::none, Op::adjoint);
  const T alpha = rounded<T>({-2, 1});
  Twin<T> a(random<T>(45, 33, 1), op);
  Twin<T> b(random<T>(33, 21, 2), Op::adjoint);
  Twin<T> x(random<T>(33, 1, 3), Op::transpose);
  Twin<T> square(positive_definite(45, complex_type<T>, 4), op);
  Twin<T> c(random<T>(45, 21, 5), op);
  Twin<T> y(random<T>(45, 1, 6), Op::transpose);
  on_both([&](auto& device) {
    const auto left = a.template on<In<T>>(device);
    Herk<T>::run(device, -1, left, 2, square.template on<InOut<T>>(device));
    Gemm<T>::run(device, alpha, left, b.template on<In<T>>(device), 3, c.template on<InOut<T>>(device));
    Gemv<T>::run(device, alpha, left, x.template on<In<T>>(device), 3, y.template on<InOut<T>>(device));
  });
  CHECK(square.difference() < tolerance<T>);
  CHECK(c.difference() < tolerance<T>);
  CHECK(y.difference() < tolerance<T>);
}

TEMPLATE_TEST_CASE("products of a Hermitian matrix's tiles with a few columns on the GPU", "[.bodies]", float,
                   double, ComplexFloat, ComplexDouble) {
  using T = TestType;
  const Op op = GENERATE(Op::none, Op::adjoint);
  const Index n = GENERATE(1, 300);
  const Index sides = GENERATE(1, 3, 4);
  const T alpha = rounded<T>({-2, 1});
  Twin<T> diagonal(random<T>(n, n, 1), op);
  Twin<T> beside(random<T>(n, 131, 2));
  Twin<T> x_i(random<T>(n, sides, 3));
  Twin<T> x_j(random<T>(131, sides, 4));
  Twin<T> y_i(random<T>(n, sides, 5));
  Twin<T> y_j(random<T>(131, sides, 6));
  on_both([&](auto& device) {
    const auto in = [&](Twin<T>& tile) { return tile.template on<In<T>>(device); };
    const auto out = [&](Twin<T>& tile) { return tile.template on<InOut<T>>(device); };
    Hemm<T>::run(device, alpha, in(diagonal), in(x_i), 3, out(y_i));
    HermitianProduct<T>::run(device, alpha, in(beside), in(x_i), in(x_j), out(y_i), out(y_j));
  });
  CHECK(y_i.difference() < tolerance<T>);
  CHECK(y_j.difference() < tolerance<T>);
}

TEMPLATE_TEST_CASE("copy, add, scale and norm on the GPU", "[.bodies]", float, double, ComplexFloat,
                   ComplexDouble) {
  using T = TestType;
  const Op op = GENERATE(Op::none, Op::adjoint);
  const auto [unfolding, join] = GENERATE(
      std::pair{Unfolding{}, Join::sum}, std::pair{Unfolding{false, Triangle::lower, true}, Join::maximum},
      std::pair{Unfolding{false, Triangle::upper, false}, Join::hypotenuse});
  constexpr Index n = 531;
  Twin<T> a(combined(1, random<T>(n, n, 1), 1, positive_definite(n, complex_type<T>, 2)), op);
  Twin<T> b(random<T>(n, n, 3), Op::transpose);
  Twin<double> norms(Dense(n, 1));
  Twin<double> of_columns(Dense(n - 9, 1));
  on_both([&, unfolding = unfolding, join = join](auto& device) {
    const auto input = a.template on<In<T>>(device);
    Unfold<T>::run(device, input, unfolding, b.template on<Out<T>>(device));
    Scale<T>::run(device, rounded<T>({2, -1}), b.template on<InOut<T>>(device));
    Add<T>::run(device, input, b.template on<InOut<T>>(device));
    RowNorms<T>::run(device, join, input, norms.on<InOut<double>>(device));
    HermitianNorms<T>::run(device, join, {input.part(0, 2, n, n - 9)}, norms.on<InOut<double>>(device),
                           of_columns.on<InOut<double>>(device));
  });
  CHECK(b.difference() < tolerance<T>);
  CHECK(norms.difference() < tolerance<T>);
  CHECK(of_columns.difference() < tolerance<T>);
}

TEMPLATE_TEST_CASE("trtri, trmm, hemm and her2k on the GPU", "[.bodies]", float, double, ComplexFloat,
                   ComplexDouble) {
  using T = TestType;
  const Op op = GENERATE(Op::none, Op::adjoint);
  const Index n = GENERATE(1, 150);
  Twin<T> l(positive_definite(n, complex_type<T>, 1), op);
  Twin<T> a(random<T>(21, n, 2), op);
  Twin<T> x(positive_definite(21, complex_type<T>, 3), op);
  Twin<T> w(random<T>(n, n, 4), op);
  Twin<T> g(random<T>(21, n, 5), op);
  Twin<T> c(random<T>(21, n, 6), op);
  Twin<T> square(positive_definite(n, complex_type<T>, 7), op);
  on_both([&](auto& device) {
    const auto in = [&](Twin<T>& tile) { return tile.template on<In<T>>(device); };
    Trtri<T>::run(device, in(l), w.template on<Out<T>>(device));
    Trmm<T>::run(device, in(a), in(l), g.template on<Out<T>>(device));
    Hemm<T>::run(device, -1, in(x), in(a), 2, c.template on<InOut<T>>(device));
    Her2k<T>::run(device, -1, in(c).seen(as_adjoint<T>), in(g).seen(as_adjoint<T>),
                  square.template on<InOut<T>>(device));
  });
  for (const Twin<T>* result : {&w, &g, &c, &square}) CHECK(result->difference() < tolerance<T>);
}

}  // namespace tegula::test
