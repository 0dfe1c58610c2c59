// The CUDA bodies of sparse matrices and of sweeps, against their CPU bodies.

#include <deque>

#include "codelets/checked/probes.hpp"
#include "codelets/ell/assembly.hpp"
#include "codelets/ell/ell.hpp"
#include "codelets/iterative/sweep.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/listed.hpp"
#include "tests/support/twin.hpp"

namespace tegula::test {

namespace {

/// The one block of a matrix, built on both devices. Its columns from `local` on are remote.
template <class T>
struct TwinBlock {
  TwinBlock(const Listed<T>& listed, Index tile_rows, int local)
      : block{0, static_cast<int>(listed.m), static_cast<int>(listed.values.size())},
        keys(block.listed),
        sums(block.listed),
        outline(block.outline_words()) {
    sort(listed);
    TwinArray<double> figures(Surveyed::count);
    on_both([&]<class Device>(Device& device) {
      Assembly<Device, T>::survey(device, block, {0, local}, keys.template on<In>(device),
                                  outline.template on<Out>(device), figures.on<Out>(device));
    });
    REQUIRE((figures.agrees() && outline.agrees()));
    shape = Surveyed::shape(figures.host.data(), block.rows, {0, local});

    TwinArray<int> remote(shape.remote);
    on_both([&]<class Device>(Device& device) {
      Assembly<Device, T>::list_remote(device, shape.entries(), {0, local}, keys.template on<In>(device),
                                       remote.on<Out>(device));
    });
    REQUIRE(remote.agrees());
    const ColumnCodes codes({tile_rows, 2}, listed.n, 0, {0, local / tile_rows}, remote.host);
    shape.local_coding = codes.local_coding();
    halo.emplace(codes.halo());
    table = {
        {0, local}, static_cast<int>(tile_rows), shape.local_coding, static_cast<int>(halo->host.size() / 2)};
    words.emplace(shape.words());
    values.emplace(shape.values());
    on_both([&]<class Device>(Device& device) {
      Assembly<Device, T>::pack(device, 0, shape, table, halo->template on<In>(device),
                                outline.template on<In>(device), keys.template on<In>(device),
                                sums.template on<In>(device), words->template on<Out>(device),
                                values->template on<Out>(device));
    });
    REQUIRE((words->agrees() && values->agrees()));
  }

  void sort(const Listed<T>& listed) {
    const int count = block.listed;
    TwinArray<int> rows(std::vector<int>(listed.rows.begin(), listed.rows.end()));
    TwinArray<int> columns(std::vector<int>(listed.columns.begin(), listed.columns.end()));
    TwinArray<T> given(listed.values);
    TwinArray<Key> places(count);
    TwinArray<T> terms(count);
    TwinArray<double> starts(2);
    on_both([&]<class Device>(Device& device) {
      Assembly<Device, T>::list(
          device, {.rows = listed.m, .columns = listed.n, .values = count, .lines = count}, listed.m,
          rows.on<In>(device), columns.on<In>(device), given.template on<In>(device), places.on<Out>(device),
          terms.template on<Out>(device), starts.on<Out>(device));
      Assembly<Device, T>::merge(device, {{100, count - 100}, {0, 100}}, Run<Key>(2, places.on<In>(device)),
                                 Run<T>(2, terms.template on<In>(device)), keys.template on<Out>(device),
                                 sums.template on<Out>(device), {});
    });
    REQUIRE((starts.agrees() && keys.agrees() && sums.agrees()));
  }

  ListedBlock block;
  EllShape shape;
  ColumnTable table;
  TwinArray<Key> keys;
  TwinArray<T> sums;
  TwinArray<int> outline;
  std::optional<TwinArray<int>> halo;
  std::optional<TwinArray<int>> words;
  std::optional<TwinArray<T>> values;
};

}  // namespace

TEMPLATE_TEST_CASE("building, changing and multiplying a block on the GPU", "[.bodies]", float, double,
                   ComplexFloat, ComplexDouble) {
  using T = TestType;
  constexpr int n = 300;
  const auto [sides, tile_rows] =
      GENERATE(std::pair{1, 300}, std::pair{1, 100}, std::pair{3, 300}, std::pair{4, 100});
  const Listed<T> listed(sparse_matrix(n, 2 * n, complex_type<T>, [](Index i, Index j) {
    return i % 70 == 40 ||
           (i < 200 ? i % 17 != 3 && (std::abs(i - j) < 4 || (i * n + j) % 97 == 0) : std::abs(i - j) < 5);
  }));
  TwinBlock<T> a(listed.scrambled(1), tile_rows, n);
  REQUIRE((a.shape.sliced > 0 && a.shape.excess > n && a.shape.remote > n));
  std::deque<Twin<T>> x;
  for (int k = 0; k < n / tile_rows; ++k) x.emplace_back(random<T>(tile_rows, sides, 2 + k));
  Twin<T> y(random<T>(n, sides, 5));
  Twin<T> picked(random<T>(n, sides, 6));
  Twin<T> largest(random<T>(n, 1, 7));
  TwinArray<int> places(a.block.listed);
  TwinArray<double> missing(2);

  on_both([&]<class Device>(Device& device) {
    const In<int> words = a.words->template on<In>(device);
    const In<T> values = a.values->template on<In>(device);
    Assembly<Device, T>::find(device, a.block, a.shape, a.table, a.halo->template on<In>(device), words,
                              a.keys.template on<In>(device), places.on<Out>(device),
                              missing.on<Out>(device));
    Assembly<Device, T>::scatter(device, a.block.listed, true, places.on<In>(device),
                                 a.sums.template on<In>(device), a.values->template on<InOut>(device));
    const Run<T> tiles = blocks_on<In<T>>(device, x);
    Spmv<T, Access::write>::run(device, 2, a.shape, words, values, tiles, 0, y.template on<Out<T>>(device));
    Spmv<T, Access::read_write>::run(device, rounded<T>({1, 2}), a.shape, words, values, tiles,
                                     rounded<T>({3, -1}), y.template on<InOut<T>>(device));
    Pick<T>::run(device, words, 0, a.shape.local_coding, tiles, picked.template on<Out<T>>(device));
    LargestInRows<T>::run(device, a.shape, words, values, largest.template on<Out<T>>(device));
  });
  CHECK(missing.device.values() == std::vector{0.0, 0.0});
  CHECK(a.values->agrees());
  CHECK(y.difference() < tolerance<T>);
  CHECK(picked.difference() == 0);
  CHECK(largest.difference() < tolerance<T>);
}

TEMPLATE_TEST_CASE("random vectors, their sizes and their Gram matrix on the GPU", "[.bodies]", float, double,
                   ComplexFloat, ComplexDouble) {
  using T = TestType;
  constexpr Index n = 300;
  constexpr Index columns = 5;
  Twin<T> l(positive_definite(n, complex_type<T>, 1), GENERATE(Op::none, Op::adjoint));
  Twin<T> y(random<T>(n, columns, 2));
  Twin<T> sizes(random<T>(n, columns, 3));
  Twin<T> reciprocals(random<T>(n, columns, 4));
  Twin<double> gram(Dense(columns * columns, 1));
  on_both([&](auto& device) {
    DrawRandom<T>::run(device, {7, 3, 1}, {l.template on<In<T>>(device)}, y.template on<Out<T>>(device));
    RaiseSizes<T>::run(device, y.template on<In<T>>(device), sizes.template on<InOut<T>>(device),
                       reciprocals.template on<Out<T>>(device));
    SolveProbes<T>::run(device, l.template on<In<T>>(device), y.template on<InOut<T>>(device),
                        gram.on<InOut<double>>(device));
  });
  for (const double difference :
       {y.difference(), sizes.difference(), reciprocals.difference(), gram.difference()})
    CHECK(difference < tolerance<T>);
}

TEMPLATE_TEST_CASE("sweeps and their totals on the GPU", "[.bodies]", double, ComplexDouble) {
  using T = TestType;
  constexpr Index columns = 3;
  constexpr Index lanes = 2;
  const Index n = GENERATE(5, 3333);
  std::array read{Twin<T>(random<T>(n, columns, 1)), Twin<T>(random<T>(n, 1, 2))};
  std::array updated{Twin<T>(random<T>(n, columns, 3))};
  std::array overwritten{Twin<T>(random<T>(n, columns, 4))};
  Dense divisors = random<T>(1, columns, 5);
  divisors(0, 1) = 0;
  std::array scalars{Twin<T>(random<T>(1, columns, 6)), Twin<T>(divisors)};
  std::array first{Twin<T>(random<T>(lanes * most_sweep_results, columns, 7))};
  std::array second{Twin<T>(random<T>(lanes * most_sweep_results, columns, 8))};
  std::array results{Twin<T>(Dense(1, columns)), Twin<T>(Dense(1, columns)), Twin<T>(Dense(1, columns))};
  const SweepProgram program{{{.x = 0, .y = 3, .weights = 1, .alpha = {2, 0}, .beta = {0}},
                              {.x = 3, .y = 2, .alpha = {-1, 0, 1}, .beta = {3, 1}},
                              {.result = 0, .x = 2, .y = 0, .weights = 1},
                              {.result = 1, .x = 2, .y = 2},
                              {.result = 2, .x = 3, .y = 3}},
                             {Reducing::inner_product, Reducing::length, Reducing::largest},
                             {Access::read, Access::read, Access::read_write, Access::write}};
  on_both([&](auto& device) {
    const auto sweep = [&](const SweepProgram& operations, const std::vector<Out<T>>& parts) {
      SweepTile<T>::run(device, operations, blocks_on<In<T>>(device, scalars), blocks_on<In<T>>(device, read),
                        blocks_on<InOut<T>>(device, updated), blocks_on<Out<T>>(device, overwritten), parts,
                        {});
    };
    sweep(program, blocks_on<Out<T>>(device, first));
    sweep(program, blocks_on<Out<T>>(device, second));
    sweep({{program.operations[1]}, {}, program.accesses}, {});
    Total<T>::run(device, program.results,
                  {first[0].template on<In<T>>(device), second[0].template on<In<T>>(device)},
                  blocks_on<Out<T>>(device, results));
  });
  CHECK(updated[0].difference() < tolerance<T>);
  CHECK(overwritten[0].difference() < tolerance<T>);
  for (const Twin<T>& result : results) CHECK(result.difference() < tolerance<T>);
}

}  // namespace tegula::test
