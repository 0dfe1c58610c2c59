// The CUDA bodies of sparse products and of sweeps, against their CPU bodies.

#include <deque>

#include "tegula/codelets/ell.hpp"
#include "tegula/codelets/sweep.hpp"
#include "tegula/tests/support/catch.hpp"
#include "tegula/tests/support/twin.hpp"
#include "tegula/tiles/ell_packing.hpp"

namespace tegula::test {

TEMPLATE_TEST_CASE("spmv and gather on the GPU", "[.bodies]", float, double, ComplexFloat, ComplexDouble) {
  using T = TestType;
  constexpr int n = 300;
  const Index sides = GENERATE(1, 3, 4);
  const Index tile = GENERATE(300, 100);
  const Dense numbers = random<T>(n, n, 1);
  std::vector<ListedEntry<T>> entries;
  for (int k = 0; k < n * n; ++k) {
    const int i = k / n;
    if (i % 70 == 40 || (i % 17 != 3 && (std::abs(i - k % n) < 4 || k % 97 == 0)))
      entries.push_back({i, k % n, rounded<T>(numbers(i, k % n))});
  }
  const ColumnCodes codes({tile, 1}, n, 0, [&](const auto& visit) {
    for (const auto& entry : entries) visit(entry.column);
  });
  const PackedBlock<T> block = pack_block(entries, 0, n, codes);
  REQUIRE((block.shape.sliced > 0 && block.shape.excess > n));
  const DeviceArray<int> words(block.words);
  const DeviceArray<T> values(block.values);
  std::deque<Twin<T>> x;
  for (unsigned k = 0; k < n / tile; ++k) x.emplace_back(random<T>(tile, sides, 2 + k));
  Twin<T> y(random<T>(n, sides, 5));
  Twin<T> picked(random<T>(n, sides, 6));

  on_both([&]<class Device>(Device& device) {
    constexpr bool on_host = std::is_same_v<Device, Cpu>;
    const In<int> indices{{on_host ? block.words.data() : words.data(), block.shape.words(), 1, 1, {}}};
    const In<T> a{{on_host ? block.values.data() : values.data(), block.shape.values(), 1, 1, {}}};
    const Run<T> tiles = blocks_on<In<T>>(device, x);
    Spmv<T, Access::write>::run(device, 2, block.shape, indices, a, tiles, 0, y.template on<Out<T>>(device));
    Spmv<T, Access::read_write>::run(device, rounded<T>({1, 2}), block.shape, indices, a, tiles,
                                     rounded<T>({3, -1}), y.template on<InOut<T>>(device));
    Pick<T>::run(device, indices, 0, codes.local_coding(), tiles, picked.template on<Out<T>>(device));
  });
  CHECK(y.difference() < tolerance<T>);
  CHECK(picked.difference() == 0);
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
                              {.result = 0, .x = 2, .y = 0},
                              {.result = 1, .x = 2, .y = 2},
                              {.result = 2, .x = 3, .y = 3}},
                             {Reducing::inner_product, Reducing::length, Reducing::largest},
                             {Access::read, Access::read, Access::read_write, Access::write}};
  on_both([&](auto& device) {
    const auto sweep = [&](const SweepProgram& operations, const std::vector<Out<T>>& parts) {
      SweepTile<T>::run(device, operations, blocks_on<In<T>>(device, scalars), blocks_on<In<T>>(device, read),
                        blocks_on<InOut<T>>(device, updated), blocks_on<Out<T>>(device, overwritten), parts);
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
