// The checked solver on arrays in device memory.

#include "tests/support/catch.hpp"
#include "tests/support/device_array.hpp"
#include "tests/support/general.hpp"
#include "tests/support/hardware.hpp"

namespace tegula::test {

TEMPLATE_TEST_CASE("the checked solver takes a matrix and vectors in device memory", "[.gpu]", double,
                   ComplexFloat) {
  using T = TestType;
  constexpr Index n = 150;
  shared_runtime();
  const bool is_definite = GENERATE(true, false);
  const MemoryOrder order = GENERATE(MemoryOrder::by_columns, MemoryOrder::by_rows);
  const Precision precision = GENERATE(Precision::full, Precision::mixed);
  if (precision == Precision::mixed && !DoubleScalar<T>) return;
  CAPTURE(is_definite, static_cast<int>(order), static_cast<int>(precision));
  const Dense a = is_definite ? shaped(n, band_shape(n), complex_type<T>, 1)
                              : unsymmetric(n, band_shape(n), complex_type<T>, 2);
  const Dense b = random_matrix(n, 2, complex_type<T>, 3);
  std::vector<T> entries = array_of<T>(order == MemoryOrder::by_rows ? applied(Op::transpose, a) : a, n);
  const DeviceArray<T> matrix(entries);
  const DeviceArray<T> x(array_of<T>(b, n));
  const Report report = solve(tegula::Matrix<T>::dense(matrix.data(), n, order), {x.data(), 2}, {x.data(), 2},
                              {.precision = precision, .tile = 64});
  CHECK(report.method == (is_definite ? Method::cholesky : Method::lu));
  CHECK(backward_error_of(a, dense_of(x.values(), n, 2, n), b) <= error_bound<T>);
  CHECK(matrix.values() == entries);

  entries[100 * n + 100] = NAN;
  const DeviceArray<T> spoiled(entries);
  CHECK_FAILS(InvalidInput, Solver<T>(tegula::Matrix<T>::dense(spoiled.data(), n, order)),
              "row 101, column 101");
}

TEST_CASE("one rank may have its array in device memory, and another in the host's", "[.gpu]") {
  constexpr Index n = 700;
  const bool is_on_device = shared_runtime().rank() == 0;
  const Dense a = shaped(n, band_shape(n), false, 1);
  const std::vector<double> entries = array_of<double>(a, n);
  const DeviceArray<double> matrix(entries);
  const Dense b = random_matrix(n, 1, false, 2);
  std::vector<double> x;
  solve(tegula::Matrix<double>::dense(is_on_device ? matrix.data() : entries.data(), n),
        array_of<double>(b, n), x, {.tile = 350});
  CHECK(backward_error_of(a, dense_of(x, n, 1, n), b) <= error_bound<double>);

  std::vector<double> band(2 * n, -1);
  for (Index j = 0; j < n; ++j) band[2 * j] = 4;
  const DeviceArray<double> device_band(band);
  std::vector<double> sums(n, 2);
  sums.front() = sums.back() = 3;
  solve(tegula::Matrix<double>::band(is_on_device ? device_band.data() : band.data(), n, 1, 0, 2,
                                     Structure::hermitian_lower),
        sums, x);
  CHECK(distance(x, std::vector(n, 1.0)) < 1e-13);
}

TEST_CASE("the checked solver takes a band and a list in device memory", "[.gpu]") {
  constexpr Index n = 300;
  shared_runtime();
  std::vector<double> values;
  std::vector<std::int32_t> starts;
  std::vector<std::int32_t> rows;
  for (std::int32_t j = 0; j < n; ++j) {
    starts.push_back(2 * j);
    rows.insert(rows.end(), {j, j + 1});
    values.insert(values.end(), {4, -1});
  }
  starts.push_back(2 * n - 1);
  const DeviceArray<double> on_device(values);
  const DeviceArray<std::int32_t> device_starts(starts);
  const DeviceArray<std::int32_t> device_rows(rows);
  const SparsePattern pattern{
      SparseFormat::compressed_columns, n, n, {device_rows.data(), 2 * n - 1}, {device_starts.data(), n + 1}};
  std::vector<double> b(n, 2);
  b.front() = b.back() = 3;
  for (const auto& a :
       {tegula::Matrix<double>::band(on_device.data(), n, 1, 0, 2, Structure::hermitian_lower),
        tegula::Matrix<double>::sparse(pattern, on_device.data(), Structure::hermitian_lower)}) {
    for (const Method method : {Method::automatic, Method::gmres}) {
      std::vector<double> x;
      solve(a, b, x, {.method = method});
      CHECK(distance(x, std::vector(n, 1.0)) < 1e-7);
    }
  }
}

}  // namespace tegula::test
