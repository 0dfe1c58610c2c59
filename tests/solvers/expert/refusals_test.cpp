// What the checked solver refuses, and that it serves again afterwards.

#include <thread>

#include "tests/support/hardware.hpp"
#include "tests/support/held.hpp"

namespace tegula::test {

TEST_CASE("what cannot be vouched for is refused with its cause, and leaves x and the solver as they were") {
  constexpr Index n = 20;
  shared_runtime();
  const Form form = GENERATE(from_range(all_forms));
  const SolveOptions options{.tile = GENERATE(0, 6)};
  const Dense a = unsymmetric(n, band_shape(4), false, 5);
  std::vector<double> b(n, 1);
  std::vector<double> x(n, 5);
  const auto solve_changed = [&](const std::function<void(Dense&)>& change,
                                 Method method = Method::automatic) {
    Dense changed = a;
    change(changed);
    solve(Held<double>(changed, form).matrix(), b, x, {.method = method, .tile = options.tile});
  };
  CHECK_FAILS(InvalidInput, solve_changed([](Dense& to) { to(9, 7) = NAN; }),
              "row 10, column 8 is not a finite");
  CHECK_FAILS(InvalidInput, solve_changed([](Dense& to) { to(7, 9) = INFINITY; }),
              "row 8, column 10 is not a finite");
  CHECK_FAILS(InvalidInput,
              solve_changed(
                  [](Dense& to) {
                    std::tie(to(1, 0), to(0, 1)) = std::pair{3, 4};
                  },
                  Method::cholesky),
              "entry (2, 1) is 3, but entry (1, 2) is 4");
  CHECK_FAILS(NumericalFailure, solve_changed([](Dense& to) {
                for (Index i = 0; i < n; ++i) to(i, 11) = 0;
              }),
              "column 12 is empty");
  CHECK_FAILS(NumericalFailure, solve_changed([](Dense& to) {
                for (Index j = 0; j < n; ++j) to(6, j) = to(5, j) = j > 1 && j < 10 ? to(5, j) : 0;
              }),
              "singular");
  const Held<double> held(a, form);
  Solver<double> solver(held.matrix(), options);
  b[3] = NAN;
  CHECK_FAILS(InvalidInput, solver.solve(b, x), "the right-hand side: the entry in row 4");
  CHECK_FAILS(InvalidInput, solver.solve(std::vector<double>(n + 1), x), "not columns of 20");
  CHECK(x == std::vector<double>(n, 5));
  b[3] = 1;
  solver.solve(b, x);
  CHECK(backward_error_of(a, dense_of(x, n, 1, n), dense_of(b, n, 1, n)) <= 1e-14);
  if (form == Form::generated) return;
  const std::vector<double> zeros(held.values.size());
  CHECK_FAILS(NumericalFailure, solver.refactor(zeros.data()), "is empty");
  CHECK_FAILS(InvalidInput, solver.solve(b, x), "last refactor failed");
  solver.refactor(held.values.data());
  CHECK(solver.solve(b, x).digits > 8);
}

TEST_CASE("a solver gives no answer for an array that was changed behind it") {
  constexpr Index n = 29;
  shared_runtime();
  const Dense a = rounded_to<double>(shaped(n, band_shape(4), false, 1));
  const Dense b = random_matrix(n, 1, false, 3);
  const Dense right = inverse_of(a) * b;
  const Form form = GENERATE(Form::by_rows, Form::band);
  const double change = GENERATE(1e-9, 0.1, -1e6);
  const bool inverts_first = GENERATE(false, true);
  CAPTURE(static_cast<int>(form), change, inverts_first);
  Held<double> held(a, form);
  Solver<double> solver(held.matrix(), {.tile = 8});
  if (inverts_first) static_cast<void>(solver.inverse_diagonal());
  Dense changed = a;
  changed(7, 7) += change;
  held.fill(changed);
  std::vector<double> x;
  try {
    // It may have a copy of its own.
    const Report report = solver.solve(array_of<double>(b, n), x);
    check_digits(report, x, right);
  } catch (const InvalidInput& refusal) {
    CHECK_THAT(refusal.what(), Catch::Matchers::EndsWith("refactor it, or factor a copy"));
    CHECK_FAILS(InvalidInput, static_cast<void>(solver.log_determinant()), "was changed");
  }
  solver.refactor(held.values.data());
  const Report report = solver.solve(array_of<double>(b, n), x);
  check_digits(report, x, inverse_of(rounded_to<double>(changed)) * b);
}

TEST_CASE("a solver watches its array unless it is told not to, and says when it may factor again") {
  shared_runtime();
  const Held<double> held(shaped(29, band_shape(4), false, 1), Form::by_rows);
  const bool watches = GENERATE(true, false);
  Solver<double> solver(held.matrix(), {.tile = 8, .watches_array = watches});
  CHECK(solver.fingerprint().has_value() == watches);
  CHECK_FALSE(solver.may_factor_again());
  static_cast<void>(solver.inverse_diagonal());
  CHECK(solver.may_factor_again());
  std::vector<double> x;
  CHECK(solver.solve_for_ones(x).digits > 8);
  CHECK_FALSE(solver.may_factor_again());
}

TEST_CASE("a solver that was stopped, at any moment and on any rank, serves again") {
  constexpr Index n = 29;
  const bool stops_here = shared_runtime().rank() == shared_runtime().ranks() - 1;
  const auto [form, method, precision] =
      GENERATE(table<Form, Method, Precision>({{Form::by_columns, Method::cholesky, Precision::full},
                                               {Form::generated, Method::lu, Precision::full},
                                               {Form::by_columns, Method::lu, Precision::mixed},
                                               {Form::coordinate, Method::lu, Precision::full},
                                               {Form::coordinate, Method::cg, Precision::full}}));
  const Dense a = rounded_to<double>(shaped(n, band_shape(4), false, 1));
  const Dense b = random_matrix(n, 1, false, 3);
  const Held<double> held(a, form);
  Solver<double> solver(held.matrix(),
                        {.method = method, .precision = precision, .tile = 8, .tolerance = 1e-13});
  for (const int microseconds : {0, 100, 700, 3000}) {
    CAPTURE(static_cast<int>(form), static_cast<int>(method), microseconds);
    std::vector<double> x;
    std::stop_source stop;
    const std::jthread stopper([&] {
      std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
      if (stops_here) stop.request_stop();
    });
    const auto work_for_ever = [&, is_direct = method != Method::cg] {
      const StopScope scope(stop.get_token());
      for (;;) {
        solver.solve(array_of<double>(b, n), x);
        if (is_direct && microseconds > 100) static_cast<void>(solver.inverse_diagonal());
      }
    };
    CHECK_THROWS_AS(work_for_ever(), Stopped);
    solver.solve(array_of<double>(b, n), x);
    CHECK(backward_error_of(a, dense_of(x, n, 1, n), b) <= 1e-12);
  }
}

TEST_CASE("ranks that pass different arrays are refused") {
  const int rank = shared_runtime().rank();
  if (shared_runtime().ranks() == 1) return;
  constexpr Index n = 16;
  Dense a = shaped(n, band_shape(4), false, 1);
  std::vector<double> b(n, 1);
  std::vector<double> x;
  const Form form = GENERATE(Form::by_rows, Form::band, Form::coordinate);
  b[n - 1] += rank;
  CHECK_FAILS(InvalidInput, solve(Held<double>(a, form).matrix(), b, x), "TEGULA_LOCAL");
  b[n - 1] = 1;
  a(9, 7) += rank * 1e-15L;
  CHECK_FAILS(InvalidInput, solve(Held<double>(a, form).matrix(), b, x), "TEGULA_LOCAL");
}

}  // namespace tegula::test
