#include "core/tasks/flow.hpp"

#include <atomic>
#include <future>

#include "codelets/dense/dense.hpp"
#include "core/runtime/context.hpp"
#include "solvers/operations/arguments.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reference.hpp"

namespace tegula::test {

using namespace detail;

namespace {

/// c = c + Σ aₖ bₖ
struct MergedUpdate {
  static constexpr const char* name = "merged";
  using Range = std::vector<In<double>>;
  static double flops(const Range& /*a*/, const Range& /*b*/, InOut<double> /*c*/) { return 0; }
  static void run(auto& device, const Range& a, const Range& b, InOut<double> c) {
    for (std::size_t k = 0; k < a.size(); ++k) Gemm<double>::run(device, 1, a[k], b[k], 1, c);
  }
};

struct Call {
  static constexpr const char* name = "call";
  static double flops(const std::function<void()>& /*work*/, InOut<double> /*tile*/) { return 0; }
  static void run(auto& /*device*/, const std::function<void()>& work, InOut<double> /*tile*/) { work(); }
};

template <class... Arguments>
concept Submittable = requires(Flow flow, Arguments... arguments) {
  flow.submit(herk<double>, arguments...);
};

static_assert(Submittable<double, TileRef<double>, double, TileRef<double>>);
static_assert(!Submittable<double, TileRef<float>, double, TileRef<double>>);
static_assert(!Submittable<TileRef<double>, TileRef<double>>);
static_assert(!std::is_convertible_v<Index, TileIndex> && !std::is_convertible_v<TileIndex, Index>);

}  // namespace

TEST_CASE("a task takes ranges of tiles") {
  const Dense a = random_matrix(3, 40, false, 1);
  const Dense b = random_matrix(40, 3, false, 2);
  const Tiles<double> left = input(tiled<double>(shared_runtime(), a, {.tile = 3}));
  const Tiles<double> right = input(tiled<double>(shared_runtime(), b, {.tile = 3}));
  auto c = TileMatrix<double>::zeros(shared_runtime(), 3, 3);
  std::vector<TileRef<double>> row;
  std::vector<TileRef<double>> column;
  for (const TileIndex k : left.tile_columns()) {
    row.push_back(left({}, k));
    column.push_back(right(k, {}));
  }
  Flow(*left.context(), "test").submit(MergedUpdate{}, row, column, output(c)({}, {}));
  CHECK(distance(dense_of(c), a * b) == 0);
}

TEST_CASE("fused codelets run in turn, as one task that others wait for") {
  if (shared_runtime().ranks() > 1) return;
  const Dense a = random_matrix(3, 3, false, 1);
  const Dense b = random_matrix(3, 3, false, 2);
  std::array matrices{tiled<double>(shared_runtime(), a, {}), tiled<double>(shared_runtime(), b, {}),
                      TileMatrix<double>::zeros(shared_runtime(), 3, 3)};
  const auto tile = [&](int k) { return output(matrices.at(k))({}, {}); };
  {
    Flow flow(*input(matrices[0]).context(), "test");
    // The second matrix is read first, and then written.
    flow.fuse("both", [&] {
      flow.submit(Gemm<double>{}, 1, tile(0), tile(1), 0, tile(2));
      flow.submit(Gemm<double>{}, 1, tile(2), tile(0), 0, tile(1));
    });
    flow.submit(Gemm<double>{}, 1, tile(1), tile(1), 0, tile(0));
  }
  CHECK(distance(dense_of(matrices[0]), a * b * a * a * b * a) <= 1e-13);
}

TEST_CASE("calls return before their tasks have run") {
  std::promise<void> go;
  const auto held = [gate = go.get_future().share()](Index i, Index j) {
    gate.wait();
    return i == j ? 2 : 0;
  };
  const auto factor = cholesky(TileMatrix<double>::generate(shared_runtime(), 20, 20, held, {.tile = 5}));
  auto x = TileMatrix<double>::zeros(shared_runtime(), 20, 1, {.tile = 5});
  factor.solve(x);
  Future<double> log_determinant = factor.log_determinant();
  go.set_value();
  CHECK(std::abs(log_determinant.get() - 20 * std::log(2)) < 1e-13);
}

TEST_CASE("a failure reaches what was computed from it, on every rank, and nothing else") {
  const Dense a = positive_definite(12, false, 3);
  const auto broken = [&](Index i, Index j) {
    if (i == 11 && j == 5) throw std::domain_error("no such entry");
    return rounded<double>(a(i, j));
  };
  const auto bad = cholesky(TileMatrix<double>::generate(shared_runtime(), 12, 12, broken, {.tile = 4}));
  const auto good = cholesky(tiled<double>(shared_runtime(), a, {.tile = 4}));
  auto from_bad = tiled<double>(shared_runtime(), a, {.tile = 4});
  auto from_good = tiled<double>(shared_runtime(), a, {.tile = 4});
  bad.solve(from_bad);
  good.solve(from_good);
  CHECK(std::abs(norm(from_good, Norm::one).get() - 1) < 1e-13);
  CHECK_FAILS(TaskFailed, norm(from_bad, Norm::one).get(), "no such entry");
  CHECK_FAILS(TaskFailed, bad.log_determinant().get(), "no such entry");
  multiply(1, from_good, from_good, 0, from_bad);
  CHECK(std::abs(norm(from_bad, Norm::one).get() - 1) < 1e-13);
}

TEST_CASE("the most urgent ready task runs first, unless priorities are off") {
  stop_shared_runtime();
  for (const bool priorities : {true, false}) {
    // Where a scheduler is named, the caller runs no task.
    Runtime runtime({.cpus = 1, .gpus = 0, .scheduler = "prio", .priorities = priorities, .local = true});
    std::array<double, 4> array{};
    auto matrix = TileMatrix<double>::view(runtime, array.data(), 4, 1, 4, {.tile = 1});
    const Tiles<double> tiles = output(matrix);
    std::vector<Index> order;
    std::promise<void> started;
    std::promise<void> go;
    {
      Flow flow(*tiles.context(), "test",
                [](Index, TilePosition tile) { return Priority{number(tile.row)}; });
      flow.submit(
          Call{}, [&] { started.set_value(), go.get_future().wait(); }, tiles({}, {}));
      started.get_future().wait();
      for (const TileIndex i : tiles.below({}))
        flow.submit(
            Call{}, [&, i] { order.push_back(number(i)); }, tiles(i, {}));
    }
    go.set_value();
    matrix.wait();
    CHECK(order == (priorities ? std::vector<Index>{3, 2, 1} : std::vector<Index>{1, 2, 3}));
  }
}

TEST_CASE("a long loop that never waits neither exhausts the stack nor stalls", "[long]") {
  stop_shared_runtime();
  Runtime runtime({.cpus = 1, .gpus = 0, .local = true});
  constexpr int calls = 150'000;
  const auto one = TileMatrix<double>::generate(runtime, 1, 1, [](Index, Index) { return 1; });
  for (const bool waited_for : {true, false}) {
    auto sum = TileMatrix<double>::zeros(runtime, 1, 1);
    for (int call = 0; call < calls; ++call) add(one, sum);
    if (waited_for) CHECK(dense_of(sum)(0, 0) == Exact(calls));
  }
}

}  // namespace tegula::test
