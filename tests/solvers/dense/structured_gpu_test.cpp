// Band and sparse matrices whose tiles stay on the GPU, from arrays in each kind of memory.

#include "core/base/internals.hpp"
#include "core/runtime/context.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/device_array.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/structured.hpp"

namespace tegula::test {
namespace {

constexpr Index order = 810;
constexpr Index tile = 260;
constexpr Index width = 270;

template <class T>
struct Example {
  Dense a = shaped(order, band_shape(width), complex_type<T>, 1);
  Dense inverse = inverse_of(a);

  static const Example& once() {
    static const Example example;
    return example;
  }
};

}  // namespace

TEMPLATE_TEST_CASE("a band in pageable, pinned and device memory", "[.gpu]", float, ComplexDouble) {
  using T = TestType;
  const auto& [a, inverse] = Example<T>::once();
  const Structure structure = GENERATE(Structure::hermitian_lower, Structure::hermitian_upper);
  const Ordering ordering = GENERATE(Ordering::natural, Ordering::dissection);
  constexpr Index ld = width + 2;
  const std::vector<T> original = band_of<T>(a, width, ld, structure, -7);
  const std::vector<T> expected = band_of<T>(inverse, width, ld, structure, -7);
  const auto invert = [&](T* band) {
    selected_inverse(
        cholesky(TileMatrix<T>::band(shared_runtime(), band, order, width, ld, {structure, tile}, ordering)))
        .copy_to_band(band, width, ld);
  };
  std::vector<T> pageable = original;
  invert(pageable.data());
  CHECK(distance(pageable, expected) <= epsilon<T>);

  std::vector<T> pinned = original;
  detail::check(cudaHostRegister(pinned.data(), pinned.size() * sizeof(T), cudaHostRegisterDefault));
  invert(pinned.data());
  detail::check(cudaHostUnregister(pinned.data()));
  CHECK(distance(pinned, expected) <= epsilon<T>);

  const DeviceArray<T> on_device(original);
  invert(on_device.data());
  CHECK(distance(on_device.values(), expected) <= epsilon<T>);
}

TEMPLATE_TEST_CASE("sparse values go into tiles on the GPU, and come back from them", "[.gpu]", float,
                   ComplexDouble) {
  using T = TestType;
  const Dense a = shuffled(Example<T>::once().a, 2);
  const Coordinates places(a, Structure::general);
  const SparseAnalysis analysis(shared_runtime(), places.pattern(), {Structure::hermitian_lower, tile},
                                GENERATE(Ordering::both_ends, Ordering::amd));
  const Index before = detail::Internals::context(shared_runtime())->workers().executed().cuda;
  Cholesky<T> factor = cholesky(TileMatrix<T>::sparse(analysis, places.values_in<T>(a)));
  const Dense b = random_matrix(order, 300, complex_type<T>, 3);
  TileMatrix<T> x = tiled<T>(shared_runtime(), b, {.tile = 400});
  factor.solve(x);
  const std::vector<T> found = selected_inverse(std::move(factor)).entries(places.pattern());
  CHECK(distance(found, places.values_in<T>(shuffled(Example<T>::once().inverse, 2))) <= epsilon<T>);
  CHECK(backward_error_of(a, dense_of(x), b) <= error_bound<T>);
  CHECK(detail::Internals::context(shared_runtime())->workers().executed().cuda > before);
}

TEST_CASE("a long band's log-determinant and inverse reuse tiles on the GPU", "[.gpu]") {
  constexpr Index n = 100'000;
  std::vector<double> band;
  for (Index j = 0; j < n; ++j) band.insert(band.end(), {2.5, -1});
  const auto a = TileMatrix<double>::band(shared_runtime(), band.data(), n, 1, 2,
                                          {Structure::hermitian_lower, 1000}, Ordering::both_ends);
  // The pivots are (2ᵏ⁺¹ − 2⁻ᵏ⁻¹) / (2ᵏ − 2⁻ᵏ).
  CHECK(std::abs(log_determinant(a).get() - (n + 1) * std::log(2) + std::log(1.5)) < 1e-9);
  const std::vector<double> diagonal = selected_inverse(cholesky(a)).diagonal();
  CHECK(std::abs(diagonal.front() - 0.5) < 1e-15);
  CHECK(distance(std::vector(diagonal.begin() + 50, diagonal.end() - 50), std::vector(n - 100, 2.0 / 3)) <
        1e-15);
}

}  // namespace tegula::test
