#include <atomic>
#include <latch>
#include <thread>

#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/structured.hpp"

namespace tegula::test {
namespace {

/// A positive definite matrix whose last tile is not filled until `opened` is.
TileMatrix<double> held_back(const Dense& a, const std::atomic<bool>& opened) {
  const auto entry = [&, last = a.rows() - 1](Index i, Index j) {
    while (i == last && j == last && !opened) std::this_thread::yield();
    return rounded<double>(a(i, j));
  };
  return TileMatrix<double>::generate(shared_runtime(), a.rows(), a.rows(), entry,
                                      {Structure::hermitian_lower, 8});
}

}  // namespace

TEST_CASE("results can be polled, and all ranks get one answer") {
  const Dense a = positive_definite(30, false, 1);
  const Dense b = random_matrix(30, 2, false, 2);
  std::vector<double> array = array_of<double>(b, 30);
  std::atomic<bool> opened = false;
  const auto factor = cholesky(held_back(a, opened));
  auto x = TileMatrix<double>::view(shared_runtime(), array.data(), 30, 2, 30, {.tile = 8});
  factor.solve(x);
  Future<double> logarithm = factor.log_determinant();
  const Future<double> size = norm(x, Norm::max);
  const Future<void> solved = x.completion();
  CHECK(!logarithm.ready());
  CHECK(!size.ready());
  CHECK(!solved.ready());
  opened = true;
  while (!solved.ready()) std::this_thread::yield();
  CHECK(backward_error_of(a, dense_of(array, 30, 2, 30), b) <= 1e-14);
  CHECK(logarithm.ready());
  CHECK(std::abs(logarithm.get() - log_determinant_of(a)) < 1e-12);
  CHECK(logarithm.ready());
}

TEST_CASE("a view's array is whole after any wait, whatever was asked before") {
  const Dense a = positive_definite(600, false, 1);
  const auto factor = cholesky(tiled<double>(shared_runtime(), a, {.tile = 300}));
  const Dense b = random_matrix(600, 3, false, 2);
  for (const bool polls : {false, true}) {
    std::vector<double> array = array_of<double>(b, 600);
    // It is cut anew, so that no solver's flow stores it.
    auto x = TileMatrix<double>::view(shared_runtime(), array.data(), 600, 3, 600, {.tile = 280});
    factor.solve(x);
    static_cast<void>(x.completion());
    while (polls && !x.completion().ready()) std::this_thread::yield();
    if (!polls) x.wait();
    const std::vector<double> seen = array;
    CHECK(backward_error_of(a, dense_of(seen, 600, 3, 600), b) <= 1e-14);
  }
}

TEST_CASE("a callback gets the value or the failure, may submit more, and passes on its own") {
  Runtime& runtime = shared_runtime();
  const Dense a = positive_definite(30, false, 3);
  std::atomic<bool> opened = false;
  std::atomic<int> calls = 0;
  const auto factor = cholesky(held_back(a, opened));
  Future<double> twice = factor.log_determinant().then([&](Future<double> first) {
    ++calls;
    return first.get() + log_determinant(tiled<double>(runtime, a, {.tile = 7})).get();
  });
  Future<std::string> text =
      twice.then([](Future<double> sum) { return sum.get() > 0 ? "positive" : std::string(); });
  CHECK(!text.ready());
  CHECK(calls == 0);
  opened = true;
  while (!text.ready()) std::this_thread::yield();
  CHECK(calls == 1);
  CHECK(text.get() == "positive");
  CHECK(std::abs(twice.get() - 2 * log_determinant_of(a)) < 1e-12);
  CHECK(twice.then([](Future<double> known) { return known.ready(); }).get());
  CHECK(calls == 1);

  const Future<double> failed = log_determinant(tiled<double>(runtime, combined(-1, a, 0, a), {.tile = 8}));
  CHECK_FAILS(NotPositiveDefinite, failed.then([](Future<double> value) { value.get(); }).get(), "row 1 ");
  CHECK(failed.then([](Future<double> /*value*/) { return 7; }).get() == 7);
  CHECK_FAILS(std::logic_error, twice.then([](auto /*value*/) { throw std::logic_error("mine"); }).get(),
              "mine");
}

TEST_CASE("callbacks run with nobody waiting, and at the latest when the runtime ends") {
  const Dense a = positive_definite(30, false, 4);
  std::atomic<int> calls = 0;
  const auto count = [&](Future<double> value) { calls += value.get() > 0 ? 1 : 0; };
  const Future<double> outliving = log_determinant(tiled<double>(shared_runtime(), a, {.tile = 8}));
  static_cast<void>(outliving.then(count));
  while (shared_runtime().ranks() == 1 && calls == 0) std::this_thread::yield();
  static_cast<void>(log_determinant(tiled<double>(shared_runtime(), a, {.tile = 8})).then(count));
  stop_shared_runtime();
  CHECK(calls == 2);
  static_cast<void>(outliving.then(count));
  CHECK(calls == 3);
}

TEST_CASE("threads call one runtime, with problems of their own and inputs that they share") {
  Runtime& runtime = shared_runtime();
  if (runtime.ranks() > 1) return;
  constexpr int threads = 4;
  constexpr Index n = 60;
  const Dense a = shaped(n, band_shape(9), false, 5);
  const Coordinates places(a, Structure::general);
  const std::vector<double> array = array_of<double>(a, n);
  const auto matrix = TileMatrix<double>::view(runtime, array.data(), n, n, n, {.tile = 8});
  const Lu<double> factor = lu(matrix);
  const EllMatrix<double> sparse(runtime, places.pattern(), places.values_in<double>(a).data(), 16);
  const LinearOperator<double> preconditioner = chebyshev(sparse);
  const double logarithm = log_determinant_of(a);

  std::latch start(threads);
  const auto worst_error = [&](unsigned seed) {
    double worst = 0;
    start.arrive_and_wait();
    for (unsigned round = 0; round < 12; ++round) {
      const Dense b = random_matrix(n, 1 + (seed + round) % 3, false, 100 * seed + round);
      const auto sides = tiled<double>(runtime, b, {.tile = 8});
      auto x = copy(sides);
      if (round % 3 == 0) factor.solve(x);
      if (round % 3 == 1) cholesky(matrix).solve(x);
      if (round % 3 == 2) iterate(Krylov::cg, sparse, x, sides, preconditioner, {.tolerance = 1e-14});
      worst = std::max({worst, backward_error_of(a, dense_of(x), b), backward_error(matrix, x, sides).get(),
                        std::abs(factor.log_determinant().get() / logarithm - 1)});
    }
    return worst;
  };
  std::vector<std::future<double>> errors;
  errors.reserve(threads);
  for (unsigned seed = 0; seed < threads; ++seed)
    errors.push_back(std::async(std::launch::async, worst_error, seed));
  for (std::future<double>& error : errors) CHECK(error.get() <= 1e-13);
}

}  // namespace tegula::test
