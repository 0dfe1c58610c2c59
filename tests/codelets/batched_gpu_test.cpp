// The batched CUDA routines, against those of a core.

#include <deque>

#include "codelets/blas/blas.hpp"
#include "codelets/hierarchical/batched.hpp"
#include "codelets/hierarchical/clustering.hpp"
#include "core/base/bytes.hpp"
#include "solvers/hierarchical/kernel_source.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/kernels.hpp"
#include "tests/support/twin.hpp"

namespace tegula::test {
namespace {

template <class T>
struct TwinStack {
  TwinStack(const Dense& side_by_side, int blocks)
      : rows(static_cast<int>(side_by_side.rows())),
        columns(static_cast<int>(side_by_side.columns() / blocks)),
        count(blocks),
        array(array_of<T>(side_by_side, rows)) {}

  Stack<T> on(auto& device) { return {array.template on<Out>(device).data, rows, columns, count}; }
  /// In each block's columns from this one on.
  [[nodiscard]] double difference(int first_column = 0) const {
    const std::vector<T> of_gpu = array.device.values();
    double worst = 0;
    for (Index k = 0; k < std::ssize(of_gpu); ++k) {
      const double own = std::abs(of_gpu[k] - array.host[k]) / (1 + std::abs(array.host[k]));
      if (k / rows % columns >= first_column) worst = joined(Join::maximum, worst, own);
    }
    return worst;
  }

  int rows;
  int columns;
  int count;
  TwinArray<T> array;
};

template <class Entry>
TwinArray<Entry> twins_of(Index count) {
  return TwinArray<Entry>(std::vector<Entry>(count));
}

bool have_the_same_rows(const TwinArray<Site>& sites) {
  return std::ranges::equal(sites.host, sites.device.values(), {}, &Site::row, &Site::row);
}

}  // namespace

TEST_CASE("the GPU splits cells, finds outliers and draws samples as a core does", "[.bodies]") {
  constexpr Index points = 1001;
  constexpr int depth = 5;
  std::vector<Site> given = sites_of(random_cloud(points, 2, 1));
  for (Site& site : given)
    site = {std::round(50 * site.x) - 25, 30 * site.y, site.row == 7 ? 0.1 : 0, site.row};
  std::deque<TwinArray<Site>> levels;
  levels.emplace_back(given);
  std::vector<Box> all_boxes;
  for (int level = 0; level <= depth; ++level) {
    const CellRun cells{points, level, 0, 1 << level};
    TwinArray<Site>& split = levels.emplace_back(std::vector<Site>(cells.count * cells.room()));
    auto boxes = twins_of<Box>(cells.count);
    auto oddest = twins_of<Oddest>(cells.count);
    on_both([&]<class Device>(Device& device) {
      Clustering<Device>::split(device, cells, levels[level].on<In>(device).data, split.on<Out>(device).data,
                                boxes.on<Out>(device).data);
      Clustering<Device>::find_oddest(device, cells, split.on<In>(device).data, boxes.on<In>(device).data,
                                      oddest.on<Out>(device).data);
    });
    CHECK(have_the_same_rows(split));
    CHECK(bytes_of(boxes.host) == bytes_of(boxes.device.values()));
    if (level == 0)
      CHECK((oddest.host[0].entries[0].row == 7 && oddest.device.values()[0].entries[0].row == 7));
    for (int k = 0; const Oddest& found : oddest.device.values())
      CHECK(std::abs(found.entries[0].oddity / oddest.host[k++].entries[0].oddity - 1) < 1e-2);
    std::ranges::copy(boxes.host, std::back_inserter(all_boxes));
  }

  std::vector<Site> in_order = levels.back().host;
  std::erase_if(in_order, [](const Site& site) { return site.row < 0; });
  const auto tree = std::make_shared<const ClusterTree>(in_order, all_boxes);
  const Sampler sampler(tree, Partners(*tree, 3), false, depth, levels.back().host, {5, 900});
  TwinArray<Site> pool(sampler.pool());
  for (const int each : {100, 1100}) {
    auto samples = twins_of<Site>(3 * each);
    on_both([&]<class Device>(Device& device) {
      Clustering<Device>::draw(device, sampler.plan({0, 13, 31}), pool.on<In>(device).data, each,
                               samples.on<Out>(device).data);
    });
    CHECK(samples.host[99].row >= 0);
    CHECK(have_the_same_rows(samples));
  }
}

TEMPLATE_TEST_CASE("batched QR on the GPU", "[.bodies]", double, ComplexDouble) {
  using T = TestType;
  const int count = GENERATE(1, 3);
  // Panels fit in shared memory, or narrower ones do, or none.
  const Index rows = GENERATE(300, 1024, 2048, 3000);
  // Each block has rank 14, but the last has none.
  Dense samples = random<T>(rows, 14, 1) * random<T>(14, 20 * count, 2);
  for (Index k = 0; k < rows * 20 && count > 1; ++k) samples(k % rows, 40 + k / rows) = 0;
  TwinStack<T> a(samples, count);
  TwinStack<T> z(Dense(20, 16 * count), count);
  TwinArray<int> chosen(16 * count);
  const int width = count == 1 ? 92 : 520;
  TwinStack<T> system(random<T>(70, width * count, 3), count);
  TwinStack<double> logarithms(Dense(1, count), count);
  on_both([&]<class Device>(Device& device) {
    if (rows > 300) BatchedQr<Device, T>::triangularize(device, a.on(device), 20);
    BatchedQr<Device, T>::interpolate(device, a.on(device), {0, 1e-10}, z.on(device),
                                      chosen.on<Out>(device).data);
    BatchedQr<Device, T>::solve(device, system.on(device), logarithms.on(device).data);
  });
  CHECK((chosen.host[13] >= 0 && chosen.host[14] == -1));
  CHECK(chosen.agrees());
  CHECK(z.difference() < 1e-10);
  CHECK(system.difference(70) < 1e-9);
  CHECK(logarithms.difference() < 1e-12);
}

TEMPLATE_TEST_CASE("batched LDL on the GPU", "[.bodies]", double, ComplexDouble) {
  using T = TestType;
  const int count = GENERATE(1, 9);
  constexpr int n = 70;
  Dense blocks = random<T>(n, n * count, 1);
  for (Index j = 0; j < blocks.columns(); ++j) blocks(j % n, j) += j % 3 == 0 ? -n : n;
  TwinStack<T> a(blocks, count);
  TwinStack<T> noise(Dense(n, 32 * count), count);
  on_both([&]<class Device>(Device& device) {
    BatchedLdl<Device, T>::factor_and_draw(device, a.on(device), {7, 4}, noise.on(device));
  });
  CHECK(a.difference() < 1e-13);
  CHECK(noise.difference() < 1e-13);
}

TEMPLATE_TEST_CASE("batched products, copies and kernels on the GPU", "[.bodies]", double, ComplexDouble) {
  using T = TestType;
  const int width = GENERATE(1, 6, 18);
  std::vector<Site> sites = sites_of(random_cloud(4 * 130, 3, 1));
  sites[129].row = -2;
  const DeviceArray<Site> on_gpu(sites);
  const auto kernel =
      KernelFunction<T>{Formula({complex_type<T> ? Kernel::helmholtz : Kernel::matern52, 0.4, 3, 2, 1.5})}
          .derivative_along(width == 6 && !complex_type<T> ? Axes{1, 3} : Axes{});
  TwinStack<T> blocks(Dense(130, 130 * 4), 4);
  TwinStack<T> x(random<T>(130, width * 4, 2), 4);
  TwinStack<T> y(random<T>(130, width * 4, 3), 4);
  TwinStack<T> padded(random<T>(132, 8 * 4, 4), 4);
  on_both([&]<class Device>(Device& device) {
    const auto cell = [&](int k) {
      return sites_at((std::is_same_v<Device, Cpu> ? sites.data() : on_gpu.data()) + 130 * (k % 4), 130);
    };
    std::vector<KernelBlock<T>> evaluations;
    std::vector<BlockProduct<T>> products;
    std::vector<Interaction<T>> interactions;
    std::vector<BlockCopy<T>> copies;
    for (int k = 0; k < 4; ++k) {
      evaluations.push_back({cell(k), cell(2 * k), blocks.on(device)[k]});
      copies.push_back({y.on(device)[k], padded.on(device)[k], 1});
      for (int term = 0; term <= k; ++term) {
        products.push_back({blocks.on(device)[term].seen(as_transpose), x.on(device)[term], y.on(device)[k]});
        if (k > 0) interactions.push_back({cell(k), cell(term), x.on(device)[term], y.on(device)[k]});
      }
    }
    BatchedEntries<Device, T>::evaluate(device, kernel, evaluations);
    BatchedBlas<Device, T>::gemm(device, -1, products, 2);
    BatchedEntries<Device, T>::interact(device, kernel, interactions);
    BatchedEntries<Device, T>::copy(device, copies);
  });
  CHECK(blocks.difference() < 1e-13);
  CHECK(y.difference() < 1e-12);
  CHECK(padded.difference() < 1e-12);
}

}  // namespace tegula::test
