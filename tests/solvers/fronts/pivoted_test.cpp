// LDL and LU in fronts, through the checked solver.

#include "tests/support/pivoted.hpp"

#include "core/base/patterns.hpp"
#include "tests/support/drawn.hpp"
#include "tests/support/fronts.hpp"
#include "tests/support/solving.hpp"

namespace tegula::test {
namespace {

enum class Kind { saddle, triangular, skew, zero_diagonal, scattered, count };

// Each is nonsingular but for chance. The first and the fourth have as many negative eigenvalues as this
// says.
std::pair<Dense, std::optional<Index>> drawn_matrix(Kind kind, bool complex, std::mt19937& random) {
  const auto half = static_cast<Index>(10 + random() % 40);
  const Index n = 2 * half;
  const Index constraints = kind == Kind::saddle ? half / 2 : half;
  const Dense values = random_matrix(n, n, complex, random());
  std::vector<Index> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::shuffle(rows, random);
  std::vector<Index> columns = rows;
  if (kind == Kind::triangular || kind == Kind::scattered) std::ranges::shuffle(columns, random);
  Dense a(n, n);
  const auto set_both = [&](Index i, Index j, Exact value) {
    a(rows[j], columns[i]) = kind == Kind::skew ? -value : std::conj(value);
    a(rows[i], columns[j]) = value;
  };
  for (Index i = 0; i < n; ++i) {
    for (Index j = 0; j < n; ++j) {
      const bool is_drawn = random() % n < 3;
      if (kind == Kind::triangular || kind == Kind::scattered) {
        if (i == j || (is_drawn && (i > j || kind == Kind::scattered)))
          a(rows[i], columns[j]) = values(i, j) + Exact(i == j ? 1.5 : 0);
      } else if (i >= n - constraints) {
        if (j == i - (n - constraints))
          set_both(i, j, values(i, j) + Exact(2));
        else if (is_drawn && j < (kind == Kind::skew ? i : n - constraints))
          set_both(i, j, values(i, j));
      } else if (kind == Kind::saddle && i >= j && (is_drawn || i == j)) {
        set_both(i, j, i == j ? Exact(0.25) : values(i, j) / 64.0L);
      }
    }
  }
  return {a, kind == Kind::saddle || kind == Kind::zero_diagonal ? std::optional(constraints) : std::nullopt};
}

template <class T>
void check_against_dense(Solver<T>& solver, const Dense& a) {
  const Index n = a.rows();
  const Eliminated right(a);
  const Dense inverse = right.inverse();
  const double tolerance = 100 * error_bound<T> * condition_of(a);
  CHECK(std::abs(solver.log_determinant() - right.log_determinant()) <= tolerance);
  CHECK(std::abs(Exact(solver.sign()) - right.sign()) <= tolerance);
  CHECK(solver.report().in_fronts);
  for (const Op op : {Op::none, Op::transpose, Op::adjoint}) {
    const Dense b = random_matrix(n, 2, complex_type<T>, 3);
    std::vector<T> x;
    solver.solve(array_of<T>(b, n), x, op);
    CHECK(backward_error_of(applied(op, a), dense_of(x, n, 2, n), b) <= 10 * error_bound<T>);
  }
  Listed<T> places(a);
  for (Index i = 0; i < n; ++i) places.append(i, i, 0);
  const std::vector<T> entries = solver.inverse_entries(places.pattern());
  double error = 0;
  for (std::size_t k = 0; k < entries.size(); ++k)
    error = std::max<double>(error, std::abs(Exact(entries[k]) - inverse(places.rows[k], places.columns[k])));
  CHECK(error <= tolerance * norm_of(inverse, Norm::max));
}

}  // namespace

TEMPLATE_TEST_CASE("random indefinite and unsymmetric matrices agree with dense elimination", "[long]",
                   double, ComplexDouble) {
  using T = TestType;
  for (const unsigned seed : seeds(shared_runtime().ranks() > 1 ? 5 : 40)) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto [a, negative] =
        drawn_matrix(static_cast<Kind>(seed % static_cast<unsigned>(Kind::count)), complex_type<T>, random);
    const Listed<T> list = Listed<T>(a).scrambled(seed);
    Solver<T> solver(matrix_of(list), {.tile = std::array{0, 3, 8}.at(random() % 3)});
    CHECK(solver.report().method == (negative ? Method::ldl : Method::lu));
    if (negative) CHECK(solver.report().inertia == Inertia{a.rows() - *negative, *negative});
    check_against_dense(solver, a);
  }
}

TEMPLATE_TEST_CASE("saddle points of known determinant are factored with pairs of pivots", "", float, double,
                   ComplexFloat, ComplexDouble) {
  shared_runtime();
  check_saddles<TestType>({7, 8, 9});
  check_saddles<TestType>({5, 7, 7}, 32);
}

TEST_CASE("a dense or band matrix has an inertia too") {
  shared_runtime();
  // The last has no pivot on its diagonal.
  const double shift = GENERATE(-1.0, 2.3, 4.0);
  const Index tile = GENERATE(0, 16);
  const auto [list, eigenvalues] = shifted_laplacian(6, 10, shift);
  std::vector<double> dense(list.n * list.n);
  std::vector<double> band(7 * list.n);
  for (std::size_t k = 0; k < list.values.size(); ++k) {
    dense[list.rows[k] + list.columns[k] * list.n] = list.values[k];
    if (list.rows[k] >= list.columns[k]) band[list.rows[k] + 6 * list.columns[k]] = list.values[k];
  }
  for (const Matrix<double>& a :
       {Matrix<double>::dense(dense.data(), list.n),
        Matrix<double>::band(band.data(), list.n, 6, 0, 7, Structure::hermitian_lower)}) {
    Solver<double> solver(a, {.sparse = std::holds_alternative<Matrix<double>::Band>(a.form), .tile = tile});
    check_spectrum(solver, eigenvalues);
  }
  CHECK_FAILS(InvalidInput, static_cast<void>(Solver<double>(matrix_of(grid_matrix(4, 0.5))).inertia()),
              "only a symmetric matrix");
}

TEST_CASE("rows and columns that are scaled over 1e±100 change only the determinant") {
  shared_runtime();
  const bool is_symmetric = GENERATE(false, true);
  Listed<double> a =
      is_symmetric ? saddle_of(GridLaplacian<double>({30, 30, 1}), Op::adjoint) : grid_matrix(45, 1.5);
  Solver<double> plain(matrix_of(a));
  std::vector<double> x;
  plain.solve(std::vector<double>(a.n, 1), x);
  std::mt19937 random(1);
  std::vector<int> exponents(2 * a.n);
  for (int& exponent : exponents) exponent = static_cast<int>(random() % 665) - 332;
  const auto of_column = [&](Index j) { return exponents[is_symmetric ? j : a.n + j]; };
  for (std::size_t k = 0; k < a.values.size(); ++k)
    a.values[k] = std::ldexp(a.values[k], exponents[a.rows[k]] + of_column(a.columns[k]));
  double gain = 0;
  std::vector<double> b(a.n);
  for (Index i = 0; i < a.n; ++i) {
    gain += exponents[i] + of_column(i);
    b[i] = std::ldexp(1, exponents[i]);
  }
  Solver<double> scaled(matrix_of(a));
  CHECK((scaled.report().in_fronts && scaled.report().inertia == plain.report().inertia));
  CHECK(std::abs(scaled.log_determinant() - gain * std::numbers::ln2 - plain.log_determinant()) <= 1e-8);
  std::vector<double> y;
  scaled.solve(b, y);
  for (Index i = 0; i < a.n; ++i) y[i] = std::ldexp(y[i], of_column(i));
  CHECK(distance(y, x) <= 1e-9 * std::ranges::max(x));
}

TEST_CASE("a singular matrix does not pass for a replaced pivot") {
  shared_runtime();
  // A mode of the grid has the eigenvalue 4 for each of its rows.
  const Listed<double> symmetric = shifted_laplacian(9, 9, 4).first;
  Listed<double> unsymmetric = grid_matrix(12, 0.3);
  for (std::size_t k = 0, count = unsymmetric.values.size(); k < count; ++k)
    unsymmetric.append(unsymmetric.rows[k], unsymmetric.rows[k], -unsymmetric.values[k]);
  for (const Listed<double>& a : {symmetric, shifted_laplacian(11, 11, 2).first, unsymmetric})
    CHECK_FAILS(NumericalFailure, Solver<double>(matrix_of(a)), "singular");

  const auto [nearly, eigenvalues] = shifted_laplacian(8, 8, 0);
  Solver<double> allowed(matrix_of(shifted_laplacian(8, 8, eigenvalues[9]).first), {.allow_singular = true});
  CHECK(allowed.inertia() == Inertia{60, 3, 1});
}

TEST_CASE("a graph's generator with no ground is singular, whatever its rates are") {
  const bool has_ranks = shared_runtime().ranks() > 1;
  Listed<double> chain(5, 5);
  for (const auto& [i, j, value] : {std::tuple{0, 0, 1},
                                    {2, 0, 1},
                                    {0, 2, 1},
                                    {1, 1, 64},
                                    {1, 2, -64},
                                    {2, 1, -64},
                                    {2, 2, 65},
                                    {3, 4, 1},
                                    {4, 3, 1}})
    chain.append(i, j, value);
  CHECK_FAILS(NumericalFailure, Solver<double>(matrix_of(chain)), "singular");
  for (const unsigned seed : seeds(has_ranks ? 4 : 300)) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    const auto n = static_cast<Index>(8 + random() % 32);
    Listed<double> a(n, n);
    const auto connect = [&](Index from, Index to, double rate) {
      a.append(from, to, rate);
      a.append(from, from, -rate);
    };
    for (Index k = 1; k < n + n / 4; ++k) {
      const auto other = static_cast<Index>(k < n ? k - 1 : random() % n);
      const double rate = std::pow(10, random() % 4);
      connect(k % n, other, rate);
      connect(other, k % n, seed % 4 == 0 ? rate : std::pow(10, random() % 4));
    }
    CHECK_FAILS(NumericalFailure, Solver<double>(matrix_of(a)), "singular");
  }
}

TEST_CASE("a diagonal that only seems large enough gives way to the best matching") {
  shared_runtime();
  Listed<double> a(500, 500);
  for (Index i = 0; i < a.n; ++i) {
    a.append(i, i, 0.5);
    a.append(i, (i + 1) % a.n, 1);
  }
  Solver<double> solver(matrix_of(a));
  CHECK((solver.report().in_fronts && std::abs(solver.log_determinant()) < 1e-12 && solver.sign() == -1));
}

TEST_CASE(
    "the inverse's diagonal of a shuffled bidiagonal matrix is selected, though its factor then fills") {
  shared_runtime();
  constexpr Index n = 2000;
  std::vector<Index> rows(n);
  std::iota(rows.begin(), rows.end(), 0);
  std::ranges::shuffle(rows, std::mt19937(1));
  Listed<double> a(n, n);
  for (Index i = 0; i < n; ++i) {
    a.append(rows[i], i, 1);
    if (i > 0) a.append(rows[i], i - 1, -0.999);
  }
  Solver<double> solver(matrix_of(a));
  const std::vector<double> diagonal = solver.inverse_diagonal();
  // Solved entries are compared with no others.
  CHECK(solver.report().diagonal_difference.has_value());
  double error = 0;
  for (Index i = 0; i < n; ++i)
    error = std::max(error, std::abs(diagonal[rows[i]] - (rows[i] >= i ? std::pow(0.999, rows[i] - i) : 0)));
  CHECK(error <= 1e-11);
}

TEST_CASE("a structurally singular matrix is named") {
  shared_runtime();
  Listed<double> a(6, 6);
  for (const auto& [i, j] : {std::pair{0, 1}, {0, 3}, {2, 3}, {2, 4}, {1, 0}, {3, 2}, {4, 5}, {5, 0}, {5, 5}})
    a.append(i, j, 1 + i + j);
  a.append(1, 1, 0);
  CHECK_FAILS(NumericalFailure, Solver<double>(matrix_of(a)),
              "structurally singular: columns 2, 4 and 5 have entries in only 2 rows");
}

TEST_CASE("new values keep their matching and their order while those serve") {
  shared_runtime();
  // Each row has its diagonal and the next entry, so either can be matched.
  constexpr Index n = 40;
  const auto with_next = [](double next) {
    Listed<double> a(n, n);
    for (Index i = 0; i < n; ++i) {
      a.append(i, i, 1);
      a.append(i, (i + 1) % n, next);
      a.append(i, (i + 7) % n, 0.01);
    }
    return a;
  };
  Solver<double> solver(matrix_of(with_next(0.1)));
  for (const double next : {0.5, 1e6, 1e5, 1e-3}) {
    CAPTURE(next);
    const Listed<double> a = with_next(next);
    solver.refactor(a.values.data());
    CHECK(solver.report().replaced_pivots == 0);
    CHECK(solver.report().reason.find("failed") == std::string::npos);
    check_against_dense(solver,
                        a * dense_of(TileMatrix<double>::generate(
                                shared_runtime(), n, n, [](Index i, Index j) { return i == j ? 1.0 : 0; })));
  }
}

TEST_CASE("a dense row or column adds no more than itself to the factor") {
  shared_runtime();
  constexpr Index n = 20000;
  Listed<double> a(n, n);
  const Index dense = GENERATE(0, 19999);
  for (Index i = 0; i < n; ++i) {
    a.append(i, i, 4);
    a.append(i, std::max<Index>(i - 1, 0), -1);
    a.append(i, std::min(i + 1, n - 1), -2);
    a.append(dense, i, 1.0 / n);
  }
  std::vector<double> x;
  const Report report = solve_for_ones(matrix_of(applied(GENERATE(Op::none, Op::transpose), a)), x);
  CHECK((report.digits > 11 && report.entries < 25 * n));
}

TEST_CASE("fronts in low precision give answers of double precision, or give way") {
  shared_runtime();
  const auto [definite, eigenvalues] = shifted_laplacian(20, 21, 0);
  const Listed<double> saddle = saddle_of(GridLaplacian<double>({9, 10, 3}), Op::adjoint);
  for (const Listed<double>& a : {definite, saddle, grid_matrix(20, 1.5)}) {
    std::vector<double> x;
    const Report single = solve_for_ones(matrix_of(a), x, {.precision = Precision::single});
    CHECK((single.in_fronts && single.precision == Precision::single && single.backward_error > 1e-12 &&
           single.digits > 1));
    const Report mixed = solve_for_ones(matrix_of(a), x, {.precision = Precision::mixed});
    const Refinement steps = mixed.mixed.value_or(Refinement{});
    CHECK((mixed.in_fronts && steps.fallback == Fallback::none && steps.iterations > 0 &&
           !mixed.check_fell_back));
    CHECK((mixed.bytes == single.bytes && distance(x, std::vector<double>(a.n, 1)) < 1e-12));
  }
  for (const double gap : {-1e-10, 1e-10}) {
    std::vector<double> x;
    const Report report = solve_for_ones(matrix_of(shifted_laplacian(20, 21, eigenvalues[0] + gap).first), x,
                                         {.precision = Precision::mixed});
    CHECK((report.mixed.value_or(Refinement{}).fallback != Fallback::none || report.check_fell_back));
    CHECK((report.digits > 2 && report.inertia == Inertia{gap < 0 ? 420 : 419, gap < 0 ? 0 : 1}));
  }
}

TEMPLATE_TEST_CASE("ldl and lu without pivoting take fronts too", "", float, ComplexDouble) {
  using T = TestType;
  constexpr Index n = 70;
  const Shape mesh = [](Index i, Index j) { return std::abs(i - j) <= 1 || std::abs(i - j) == 8; };
  const Dense hermitian = indefinite(n, mesh, complex_type<T>, 1);
  const Dense general = combined(1, hermitian, 0.125, unsymmetric(n, mesh, complex_type<T>, 2));
  const Index tile = GENERATE(0, 5);
  const auto listed = [&](const Dense& a, Structure structure) {
    return as_sparse<T>(a, {structure, tile}, Ordering::nested, Pivoting::none);
  };
  const auto check = [&](const Factorization<T>& factor, const Dense& a, std::optional<Op> symmetry) {
    CAPTURE(symmetry.value_or(Op::none), factor.factor().structure());
    CHECK(is_in_fronts(factor));
    check_factorization(factor, a, 2, 16);
    // In the order of elimination, each entry of the factor is below D, or else above it.
    const Coordinates all(dense_of(std::vector<double>(n * n, 1), n, n, n), Structure::general);
    const std::vector<T> entries = factor.factor().entries(all.pattern());
    const detail::FrontPlan& plan = detail::fronts_of(factor.factor())->plan();
    Dense l(n, n);
    Dense u(n, n);
    detail::for_each_entry(all.pattern(), [&](Index k, Index i, Index j) {
      (plan.place_of(i) > plan.place_of(j) ? l : u)(i, j) = entries[k];
      l(i, i) = 1;
    });
    CHECK(distance(symmetry ? l * u * applied(*symmetry, l) : l * u, a) <=
          10 * error_bound<T> * norm_of(a, Norm::max));
  };
  check(ldl(listed(hermitian, Structure::hermitian_lower)), hermitian, Op::adjoint);
  check(ldl(listed(symmetrized(hermitian), Structure::general), Op::transpose), symmetrized(hermitian),
        Op::transpose);
  check(lu(listed(general, Structure::general), Pivoting::none), general, std::nullopt);
  check(lu(listed(hermitian, Structure::hermitian_upper), Pivoting::none), hermitian, std::nullopt);
}

}  // namespace tegula::test
