// The CUDA bodies of mixed precision and of iterative methods, against their CPU bodies.

#include "codelets/dense/dense.hpp"
#include "codelets/iterative/vectors.hpp"
#include "codelets/precision/conversion.hpp"
#include "codelets/precision/half_panel.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/twin.hpp"

namespace tegula::test {

TEMPLATE_TEST_CASE("roots and convert on the GPU", "[.bodies]", double, ComplexDouble) {
  using T = TestType;
  const Op op = GENERATE(Op::none, Op::adjoint);
  const auto shift = GENERATE(std::optional<double>(), std::optional(0.25));
  constexpr Index n = 301;
  Twin<T> a(combined(1e120L, positive_definite(n, complex_type<T>, 1), 0, Dense(n, n)), op);
  Twin<T> roots(Dense(n, 1));
  Twin<T> weights(Dense(n, 1));
  Twin<Single<T>> b(random<T>(n, n, 2));
  on_both([&](auto& device) {
    const auto in = [&](Twin<T>& tile) { return tile.template on<In<T>>(device); };
    Roots<T>::run(device, in(a), roots.template on<Out<T>>(device), weights.template on<Out<T>>(device));
    Convert<T>::run(device, in(weights), in(a), in(weights), shift, b.template on<Out<Single<T>>>(device));
  });
  CHECK(roots.difference() < tolerance<T>);
  CHECK(b.difference() < 2 * epsilon<float>);
  CHECK(b.first_entries().second == Single<T>(shift ? 1.25 : 1));
}

TEMPLATE_TEST_CASE("a half-precision panel and its updates on the GPU", "[.bodies]", float, ComplexFloat) {
  using T = TestType;
  const Index n = GENERATE(1, 150, 256);
  const Index m = 72;
  Twin<T> l(cholesky_of(combined(1.0L / n, positive_definite(n, complex_type<T>, 1), 0, Dense(n, n))));
  Twin<T> a(random<T>(m, n, 2));
  Twin<T> c(random<T>(m, m, 3));
  std::vector<Half<T>> on_host(n * (n + m));
  const DeviceArray<Half<T>> on_gpu(on_host);
  on_both([&]<class Device>(Device& device) {
    Half<T>* room = std::is_same_v<Device, Cpu> ? on_host.data() : on_gpu.data();
    const auto side = static_cast<int>(n);
    const Block<Half<T>> w{room, side, side, side, {}};
    const Block<Half<T>> copy{room + n * n, m, side, m, {}};
    const In<Half<T>> factor{copy.read_only()};
    InvertAndRound<T>::run(device, l.template on<In<T>>(device), {w});
    DivideAndRound<T>::run(device, {w.read_only()}, a.template on<InOut<T>>(device), {copy});
    Gemm<T, Half<T>>::run(device, -1, factor, factor.seen(as_adjoint<T>), 1, c.template on<InOut<T>>(device));
  });
  // The last bit of single precision can change the way in which a factor is rounded.
  CHECK(a.difference() < 2 * half_roundoff);
  CHECK(c.difference() < 2 * half_roundoff);
}

TEMPLATE_TEST_CASE("a split update on the GPU is as accurate as one in single precision", "[.bodies]", float,
                   ComplexFloat) {
  using T = TestType;
  constexpr int m = 72;
  constexpr int n = 300;
  Twin<T> a(combined(1 / 7.0L, random_matrix(m, n, complex_type<T>, 2), 0, Dense(m, n)));
  Twin<T> c(random<T>(m, m, 3));
  std::vector<Half<T>> on_host(2 * n * m);
  const DeviceArray<Half<T>> on_gpu(on_host);
  on_both([&]<class Device>(Device& device) {
    const auto input = a.template on<In<T>>(device);
    const auto result = c.template on<InOut<T>>(device);
    if constexpr (std::is_same_v<Device, Cpu>) {
      Gemm<T>::run(device, -1, input, {input.seen(as_adjoint<T>)}, 1, result);
    } else {
      const Block<Half<T>> high{on_gpu.data(), m, n, m, {}};
      const Block<Half<T>> low{on_gpu.data() + m * n, m, n, m, {}};
      Split<T>::run(device, input, {high}, {low});
      SplitUpdate<T>::run(device, {high.read_only()}, {low.read_only()}, {high.read_only()},
                          {low.read_only()}, result);
    }
  });
  CHECK(c.difference() < half_roundoff / 100);
}

TEMPLATE_TEST_CASE("reduce and axpby on the GPU", "[.bodies]", double, ComplexDouble) {
  using T = TestType;
  const auto join =
      GENERATE(std::optional<Join>(), std::optional(Join::maximum), std::optional(Join::hypotenuse));
  constexpr Index columns = 3;
  std::array x{Twin<T>(random<T>(700, columns, 1)), Twin<T>(random<T>(5, columns, 2))};
  std::array y{Twin<T>(random<T>(700, columns, 3)), Twin<T>(random<T>(5, columns, 4))};
  std::array low{Twin<Single<T>>(Dense(700, columns)), Twin<Single<T>>(Dense(5, columns))};
  Dense divisors = random<T>(1, columns, 5);
  divisors(0, 1) = 0;
  std::array scalars{Twin<T>(Dense(1, columns)), Twin<T>(divisors)};
  on_both([&](auto& device) {
    const Run<T> of_x = blocks_on<In<T>>(device, x);
    const Run<T> of_y = blocks_on<In<T>>(device, y);
    Reduce<T, Access::write>::run(device, join, of_x, of_y, scalars[0].template on<Out<T>>(device));
    Reduce<T, Access::read_write>::run(device, join, of_y, of_x, scalars[0].template on<InOut<T>>(device));
    Combine<T, T, Single<T>, Access::write>::run(device, {}, {2}, of_y, of_x, {0},
                                                 blocks_on<Out<Single<T>>>(device, low));
    Combine<T, Single<T>, T, Access::read_write>::run(device, blocks_on<In<T>>(device, scalars), {-1, 0, 1},
                                                      {}, blocks_on<In<Single<T>>>(device, low), {3, 1},
                                                      blocks_on<InOut<T>>(device, y));
  });
  CHECK(scalars[0].difference() < tolerance<T>);
  for (const Twin<T>& result : y) CHECK(result.difference() < tolerance<T>);
}

}  // namespace tegula::test
