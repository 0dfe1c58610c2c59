// Cholesky with integer products.

#include "codelets/integer/residues.hpp"
#include "core/base/internals.hpp"
#include "solvers/dense/integer_plan.hpp"
#include "solvers/operations/arguments.hpp"
#include "tests/support/trying.hpp"

namespace tegula::test {
namespace {

__extension__ using Wide = __int128;

template <class T>
std::vector<T> by_lapack(std::vector<T> a) {
  const auto n = static_cast<int>(std::lround(std::sqrt(a.size())));
  detail::Cpu cpu;
  detail::Pivots pivots;
  detail::Blas<detail::Cpu, T>::potrf(cpu, detail::Triangle::lower, {a.data(), n, n, n, {}}, &pivots);
  return a;
}

// Through residues, in units of 1.
template <class T>
T less_product(T entry, const std::vector<T>& x, const std::vector<T>& y) {
  using namespace detail;
  Cpu cpu;
  const auto count = static_cast<int>(x.size());
  const double unit = 1;
  ResidueSum sum;
  sum.terms = 1;
  std::vector<std::vector<std::int8_t>> bytes;
  for (const auto& [row, tile] : {std::pair{&x, &sum.down[0]}, {&y, &sum.across[0]}}) {
    *tile = {nullptr, 1, count, planes<T>};
    tile->bytes = bytes.emplace_back(tile->size()).data();
    IntegerBlas<Cpu, T>::split(cpu, {row->data(), 1, count, 1, {}}, &unit, *tile);
  }
  IntegerBlas<Cpu, T>::subtract(cpu, sum, {&entry, 1, 1, 1, {}});
  return entry;
}

}  // namespace

TEMPLATE_TEST_CASE("a product through residues is that of the integers, up to the bound on the rows", "",
                   double, ComplexDouble) {
  using T = TestType;
  std::mt19937_64 random(1);
  const double longest = 1 / detail::unit_of_row<T>(1);
  CHECK(longest >= 0x1p54);
  for (int run = 0; run < 300; ++run) {
    const int count = std::array{1, 2, 127, 129, 1000}.at(run % 5);
    // The rows are as long as any unit allows, and in some runs alike or opposite.
    const double most = std::sqrt(0.4999 * detail::product_of_moduli<T> / count / detail::parts_in<T>);
    const auto draw = [&] {
      return std::trunc(most * (run % 2 == 0 ? 1 : std::uniform_real_distribution(-1.0, 1.0)(random)));
    };
    std::vector<T> x(count);
    std::vector<T> y(count);
    Wide re = 0;
    Wide im = 0;
    for (int k = 0; k < count; ++k) {
      x[k] = rounded<T>({draw(), draw()});
      y[k] = run % 3 == 0 ? -x[k] : rounded<T>({draw(), -draw()});
      const auto product = [](double one, double other) {
        return static_cast<Wide>(one) * static_cast<Wide>(other);
      };
      re += product(std::real(x[k]), std::real(y[k])) + product(std::imag(x[k]), std::imag(y[k]));
      im += product(std::imag(x[k]), std::real(y[k])) - product(std::real(x[k]), std::imag(y[k]));
    }
    const Exact exact{static_cast<long double>(re), static_cast<long double>(im)};
    CHECK(std::abs(Exact(less_product(T{}, x, y)) + exact) <= 1.5 * epsilon<T> * std::abs(exact) + 0x1p48);
  }
}

TEST_CASE("the roundings of a long constant row do not add up") {
  constexpr int count = 32768;
  const double entry = 0x1p46 + 0.4375;
  const long double exact = static_cast<long double>(entry) * entry * count;
  const std::vector<double> row(count, entry);
  CHECK(std::abs(less_product(0.0, row, row) + exact) / exact <= 1.5 * epsilon<double>);
}

TEMPLATE_TEST_CASE("integer products leave a factor as accurate as LAPACK's", "", double, ComplexDouble) {
  for (int kind = 0; kind < static_cast<int>(Trying::count); ++kind) {
    for (const auto& [n, tile] : {std::pair{131, 8}, {150, 37}, {141, 130}})
      check_integer_factor<TestType>(
          static_cast<Trying>(kind), n,
          {(kind + n) % 2 == 0 ? Structure::hermitian_lower : Structure::hermitian_upper, tile},
          by_lapack<TestType>);
  }
}

TEMPLATE_TEST_CASE("with integer products a bad matrix fails at the same row, in every panel", "", double,
                   ComplexDouble) {
  for (Index row = 3; row < 45; row += 5)
    check_integer_failures<TestType>(
        45, {row % 3 == 0 ? Structure::hermitian_upper : Structure::hermitian_lower, 8}, row,
        row * 7 % (row - 1));
}

TEST_CASE("integer products serve bands, arrowheads, a determinant alone and the checked solver") {
  constexpr Index n = 120;
  const bool has_arrow = GENERATE(false, true);
  Dense a = positive_definite(n, false, 3);
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<double> values;
  for (Index k = 0; k < n * n; ++k) {
    const auto [j, i] = std::minmax({k % n, k / n});
    if (i - j > 25 && !(has_arrow && i >= n - 9)) {
      a(k % n, k / n) = 0;
      continue;
    }
    rows.push_back(k % n);
    columns.push_back(k / n);
    values.push_back(rounded<double>(a(i, j)));
  }
  const Dense l = cholesky_of(a);
  double logarithm = 0;
  for (Index i = 0; i < n; ++i) logarithm += 2 * std::log(rounded<double>(l(i, i)));
  const SparsePattern pattern{SparseFormat::coordinate, n, n, rows, columns};
  const auto tiles = TileMatrix<double>::sparse(
      SparseAnalysis(shared_runtime(), pattern, {Structure::hermitian_lower, 8}, Ordering::natural), values);
  const Cholesky<double> factor = cholesky(tiles, Arithmetic::integer);
  CHECK(factor.arithmetic().get() == Arithmetic::integer);
  CHECK(distance(dense_of(factor.factor()), l) <= 1e-14);
  CHECK(std::abs(log_determinant(tiles, Arithmetic::integer).get() - logarithm) <= 1e-12);

  const std::vector<double> array = array_of<double>(a, n);
  for (const Goal goal : {Goal::solve, Goal::log_determinant}) {
    Solver<double> solver(Matrix<double>::dense(array.data(), n),
                          {.arithmetic = Arithmetic::integer, .sparse = false, .tile = 16, .goal = goal});
    CHECK(std::abs(solver.log_determinant() - logarithm) <= 1e-12);
    CHECK(solver.report().arithmetic == Arithmetic::integer);
  }
}

TEST_CASE("the arithmetic is native where integers do not serve, or do not pay") {
  const auto taken = [](auto a, Arithmetic wanted) {
    return cholesky(std::move(a), wanted).arithmetic().get();
  };
  const Dense a = positive_definite(40, false, 1);
  CHECK(taken(tiled<float>(shared_runtime(), a, {.tile = 8}), Arithmetic::integer) == Arithmetic::native);
  CHECK(taken(tiled<double>(shared_runtime(), a, {.tile = 40}), Arithmetic::integer) == Arithmetic::native);
  CHECK(taken(tiled<double>(shared_runtime(), a, {.tile = 8}), Arithmetic::automatic) == Arithmetic::native);
}

TEST_CASE("residues fit beside the factor, and with less room take shorter panels, and then none") {
  const auto large = TileMatrix<double>::generate(
      shared_runtime(), 4096, 4096, [](Index, Index) { return 0.0; }, {Structure::hermitian_lower, 128});
  const detail::Tiles<double> tiles = detail::input(large);
  const double factor_bytes = 8 * tiles.storage().entries();
  Index before = tiles.columns().count() + 1;
  for (const double part : {1.1, 0.45, 0.27}) {
    const detail::IntegerPlan plan = plan_integers(tiles, Arithmetic::integer, [&] {
                                       return part * factor_bytes;
                                     }).value_or(detail::IntegerPlan{});
    CHECK(static_cast<double>(plan.slots * plan.slot_bytes) <= part * factor_bytes);
    CHECK((plan.width > 0 && (plan.width < std::exchange(before, plan.width) || shared_runtime().gpus() > 1 ||
                              shared_runtime().ranks() > 1)));
  }
  CHECK(!plan_integers(tiles, Arithmetic::integer, [&] { return 0.1 * factor_bytes; }));
}

TEST_CASE("under any cap that a native factor fits in, one is found with integers asked for", "[long]") {
  stop_shared_runtime();
  constexpr Index n = 200;
  const std::vector<double> a = trying_matrix<double>(Trying::plain, n, 1);
  std::set<Arithmetic> taken;
  for (Index bytes = 1'700'000; bytes < 9'000'000; bytes += bytes / 3) {
    CAPTURE(bytes);
    RuntimeOptions options = test_options();
    options.cpus = std::min(options.cpus.value_or(1), 1);
    options.workers_per_gpu = 1;
    options.host_memory = options.gpu_memory = bytes;
    Runtime runtime(options);
    const auto factored = [&](Arithmetic wanted) {
      return cholesky(TileMatrix<double>::view(runtime, a.data(), n, n, n, {.tile = 32}), wanted);
    };
    try {
      factored(Arithmetic::native).factor().wait();
    } catch (const OutOfResources&) {
      continue;
    }
    const Cholesky<double> factor = factored(Arithmetic::integer);
    CHECK(scaled_error_of_factor(a, lower_factor(factor), n, 7) <= 10 * epsilon<double>);
    taken.insert(factor.arithmetic().get());
  }
  CHECK(taken.size() == 2);
}

}  // namespace tegula::test
