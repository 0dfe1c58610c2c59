// Tiles large enough to stay on the GPU, and arrays in each kind of memory.

#include "core/base/internals.hpp"
#include "core/machine/environment.hpp"
#include "core/runtime/context.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/device_array.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reference.hpp"

namespace tegula::test {

using detail::Internals;

namespace {

// The covariance of a first-order autoregression. Its inverse is tridiagonal, so answers have a closed form.
constexpr double correlation = 0.5;
double covariance(Index i, Index j) {
  return std::abs(i - j) > 900 ? 0 : std::ldexp(1, -static_cast<int>(std::abs(i - j)));
}

void check_autoregression(Runtime& runtime, Index n, Index tile) {
  const Layout lower{Structure::hermitian_lower, tile};
  const auto factor = cholesky(TileMatrix<double>::generate(runtime, n, n, covariance, lower));
  std::vector<double> x(n, 1);
  auto view = TileMatrix<double>::view(runtime, x.data(), n, 1, n, {.tile = tile});
  factor.solve(view);
  view.wait();
  double error = 0;
  for (Index i = 0; i < n; ++i) {
    error = std::fmax(error, std::isnan(x[i]) ? 1
                                              : std::abs(x[i] - (i == 0 || i == n - 1 ? 1 : 1 - correlation) /
                                                                    (1 + correlation)));
  }
  CHECK(error < 1e-14);
  CHECK(std::abs(factor.log_determinant().get() /
                     (static_cast<double>(n - 1) * std::log(1 - correlation * correlation)) -
                 1) < 1e-12);
}

}  // namespace

TEMPLATE_TEST_CASE("views of pageable, pinned and device arrays", "[.gpu]", float, ComplexDouble) {
  using T = TestType;
  constexpr Index n = 1250;
  constexpr Index ld = n + 5;
  const auto structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const Dense a = positive_definite(n, complex_type<T>, 1);
  const Dense b = random_matrix(n, 2, complex_type<T>, 2);
  const std::vector<T> original = array_of<T>(a, ld, structure, -7);
  const Layout layout{structure, 600};

  const auto check_solves = [&](auto* array) {
    const auto factor = cholesky(TileMatrix<T>::view(shared_runtime(), array, n, n, ld, layout));
    const DeviceArray<T> x(array_of<T>(b, n));
    auto view = TileMatrix<T>::view(shared_runtime(), x.data(), n, 2, n, {.tile = layout.tile});
    factor.solve(view);
    view.wait();
    CHECK(backward_error_of(a, dense_of(x.values(), n, 2, n), b) <= error_bound<T>);
    std::vector<T> copied(original.size(), -7);
    const DeviceArray<T> copied_on_device(copied);
    factor.factor().copy_to(copied.data(), ld);
    factor.factor().copy_to(copied_on_device.data(), ld);
    CHECK((copied == copied_on_device.values()));
    return copied;
  };
  std::vector<T> pageable = original;
  check_solves(std::as_const(pageable).data());
  CHECK((pageable == original));
  CHECK((check_solves(pageable.data()) == pageable));

  std::vector<T> pinned = original;
  detail::check(cudaHostRegister(pinned.data(), pinned.size() * sizeof(T), cudaHostRegisterDefault));
  CHECK((check_solves(pinned.data()) == pinned));
  detail::check(cudaHostUnregister(pinned.data()));

  const DeviceArray<T> on_device(original);
  check_solves(static_cast<const T*>(on_device.data()));
  const std::vector<T> expected = check_solves(on_device.data());
  CHECK((on_device.values() == expected));
}

TEST_CASE("a bad pivot and a throwing function in tiles on the GPU", "[.gpu]") {
  constexpr Index n = 1500;
  const auto indefinite = [](Index i, Index j) { return i == 1234 && j == 1234 ? -1 : covariance(i, j); };
  const auto throwing = [](Index i, Index j) {
    return i == 1400 && j == 590 ? throw std::range_error("too far") : covariance(i, j);
  };
  CHECK_FAILS(NotPositiveDefinite,
              cholesky(TileMatrix<double>::generate(shared_runtime(), n, n, indefinite, {.tile = 600}))
                  .factor()
                  .wait(),
              "row 1235 ");
  CHECK_FAILS(
      TaskFailed,
      cholesky(TileMatrix<double>::generate(shared_runtime(), n, n, throwing, {.tile = 600})).factor().wait(),
      "too far");
  check_autoregression(shared_runtime(), n, 600);
}

TEST_CASE("a device array made before the runtime starts is still there, and the cores alone can use it",
          "[.gpu]") {
  stop_shared_runtime();
  const DeviceArray<double> array({4, 2, 99, 10});
  Runtime runtime({.cpus = 1, .gpus = 0});
  cholesky(TileMatrix<double>::view(runtime, array.data(), 2, 2, 2));
  CHECK(array.values() == std::vector<double>{2, 1, 99, 3});
}

TEST_CASE("cores and GPU both execute tasks of one factorization", "[.gpu]") {
  stop_shared_runtime();
  Runtime runtime({.cpus = 2, .gpus = 1});
  auto a = TileMatrix<double>::generate(runtime, 3000, 3000, covariance, {Structure::hermitian_lower, 128});
  a.wait();
  const auto& executed = Internals::context(runtime)->workers().executed();
  const Index filling = executed.cpu;
  const double log_determinant = cholesky(std::move(a)).log_determinant().get();
  CHECK(std::abs(log_determinant - 2999 * std::log(0.75)) < 1e-9);
  CHECK(executed.cpu > filling + 24);
  CHECK(executed.cuda > 24);
}

TEST_CASE("every scheduler copes with a GPU that holds a third of the matrix", "[.gpu]") {
  stop_shared_runtime();
  detail::ScopedEnvironment environment;
  environment.set("STARPU_LIMIT_CUDA_MEM", "160");
  for (const std::string_view scheduler : schedulers) {
    Runtime runtime({.gpus = 1, .scheduler = std::string(scheduler)});
    check_autoregression(runtime, 10'000, 1000);
  }
}

TEST_CASE("n = 50,000, past 32-bit offsets, in tiles and in a device array", "[.large]") {
  stop_shared_runtime();
  constexpr Index n = 50'000;
  Runtime runtime({.gpus = 1});
  check_autoregression(runtime, n, 0);
  const auto array = detail::allocate_on_gpu(n * n * sizeof(double));
  auto* data = static_cast<double*>(array.get());

  detail::check(cudaMemset(data, 0, n * n * sizeof(double)));
  auto view = TileMatrix<double>::view(runtime, data, n, n, n);
  add(TileMatrix<double>::generate(runtime, n, n, covariance, {Structure::lower_triangular}), view);
  cholesky(std::move(view));
  double last = 0;
  detail::check(cudaMemcpy(&last, data + n * n - 1, sizeof last, cudaMemcpyDefault));
  CHECK(std::abs(last - std::sqrt(1 - correlation * correlation)) < 1e-14);
}

}  // namespace tegula::test
