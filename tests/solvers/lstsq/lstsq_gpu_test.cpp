// The CUDA bodies of least squares, and whole fits that are large enough for a GPU.

#include "codelets/lstsq/products.hpp"
#include "codelets/lstsq/reflectors.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/fits.hpp"
#include "tests/support/general.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/twin.hpp"

namespace tegula::test {

TEMPLATE_TEST_CASE("reflections on the GPU", "[.bodies]", float, double, ComplexFloat, ComplexDouble) {
  using T = TestType;
  // The last has more rows than a GPU's registers hold.
  using Sizes = std::pair<Index, Index>;
  const auto [m, n] = GENERATE(Sizes{5, 1}, Sizes{33, 32}, Sizes{1300, 75}, Sizes{140'000, 3});
  CAPTURE(m, n);
  Twin<T> head(random<T>(m, n, 1));
  Twin<T> next(random<T>(m / 2, n, 2));
  Twin<T> r(random<T>(n, n, 3));
  Twin<T> t(random<T>(n, n, 4));
  on_both([&](auto& device) {
    Geqrt<T>::run(device, 0, head.template on<InOut<T>>(device), r.template on<Out<T>>(device),
                  t.template on<Out<T>>(device));
  });
  CHECK(std::max({head.difference(), r.difference(), t.difference()}) <= 5 * tolerance<T>);
  on_both([&](auto& device) {
    Tpqrt<T>::run(device, next.template on<InOut<T>>(device), r.template on<InOut<T>>(device),
                  t.template on<Out<T>>(device));
  });
  CHECK(std::max({next.difference(), r.difference(), t.difference()}) <= 5 * tolerance<T>);
}

TEMPLATE_TEST_CASE("products in twice the precision on the GPU", "[.bodies]", float, double, ComplexFloat,
                   ComplexDouble) {
  using T = TestType;
  using Sizes = std::pair<Index, Index>;
  const auto [m, n] = GENERATE(Sizes{1, 1}, Sizes{3001, 37}, Sizes{37, 9001});
  const Op op = GENERATE(Op::none, Op::adjoint);
  CAPTURE(m, n, op);
  // The products are inexact, and so are their sums, but both devices must round the results alike.
  Twin<T> a(combined(1 / 3.0L, random<T>(m, n, 1), 0, Dense(m, n)), op);
  Twin<T> x(weighted(std::vector<double>(n, 1), random<T>(n, 4, 2), {1 / 7.0, epsilon<T> / 9, 1, 0}));
  Twin<T> y(weighted(std::vector<double>(m, 1), random<T>(m, 4, 3), {1, 0, 1, 0}));
  on_both([&](auto& device) {
    SubtractProduct<T>::run(device, a.template on<In<T>>(device), x.template on<In<T>>(device),
                            y.template on<InOut<T>>(device));
  });
  CHECK(y.difference() <= (DoubleScalar<T> ? 1e-26 : epsilon<T>));
}

TEMPLATE_TEST_CASE("each method fits arrays in device memory, in either order", "[.gpu]", double,
                   ComplexFloat) {
  using T = TestType;
  shared_runtime();
  constexpr Index m = 5000;
  constexpr Index n = 600;
  const Dense tall = random_matrix(m, n, complex_type<T>, 1);
  const bool is_wide = GENERATE(false, true);
  const Dense a = applied(is_wide ? Op::adjoint : Op::none, tall);
  const Dense right =
      is_wide ? tall * random_matrix(n, 2, complex_type<T>, 2) : random_matrix(n, 2, complex_type<T>, 2);
  const DeviceArray<T> b(array_of<T>(a * right, a.rows()));
  for (const MemoryOrder order : {MemoryOrder::by_columns, MemoryOrder::by_rows}) {
    const Dense stored = applied(order == MemoryOrder::by_rows ? Op::transpose : Op::none, a);
    const std::vector<T> entries = array_of<T>(stored, stored.rows());
    const DeviceArray<T> resident(entries);
    for (const auto method :
         {LstsqMethod::normal_equations, LstsqMethod::cholesky_qr, LstsqMethod::householder}) {
      for (const T* data : {static_cast<const T*>(resident.data()), entries.data()}) {
        CAPTURE(is_wide, order, method, data == entries.data());
        const DeviceArray<T> x(std::vector<T>(2 * a.columns()));
        const LstsqReport report =
            lstsq(tegula::Matrix<T>::rectangular(data, a.rows(), a.columns(), order), {b.data(), 2},
                  {x.data(), 2}, {.method = method, .tile = data == entries.data() ? 300 : 0});
        CHECK((report.method == method && report.rank == n && report.refinement_steps <= 4));
        CHECK(relative_error(dense_of(x.values(), a.columns(), 2, a.columns()), right) <= 4 * epsilon<T>);
      }
    }
    CHECK(resident.values() == entries);
  }
}

}  // namespace tegula::test
