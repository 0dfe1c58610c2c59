// Integer products on a GPU's tensor cores.

#include <cusolverDn.h>
#include <fmt/format.h>

#include "codelets/integer/byte_products.hpp"
#include "core/base/optional_library.hpp"
#include "tests/support/trying.hpp"
#include "tests/support/twin.hpp"

namespace tegula::test {
namespace {

template <class T>
std::vector<T> by_cusolver(const std::vector<T>& a) {
  static const OptionalLibrary library(fmt::format("libcusolver.so.{}", CUSOLVER_VER_MAJOR).c_str());
  REQUIRE(library.is_open());
  const Index n = std::lround(std::sqrt(a.size()));
  const cudaDataType type = complex_type<T> ? CUDA_C_64F : CUDA_R_64F;
  const DeviceArray<T> l(a);
  const DeviceArray<int> info({0});
  const Owned<cusolverDnHandle_t> solver =
      own(TEGULA_FROM(library, cusolverDnCreate), TEGULA_FROM(library, cusolverDnDestroy));
  std::size_t on_gpu = 0;
  std::size_t on_host = 0;
  check(TEGULA_FROM(library, cusolverDnXpotrf_bufferSize)(solver.get(), nullptr, CUBLAS_FILL_MODE_LOWER, n,
                                                          type, l.data(), n, type, &on_gpu, &on_host));
  std::vector<std::byte> host(on_host);
  const Owned<void*> device = allocate_on_gpu(on_gpu + 1);
  check(TEGULA_FROM(library, cusolverDnXpotrf)(solver.get(), nullptr, CUBLAS_FILL_MODE_LOWER, n, type,
                                               l.data(), n, type, device.get(), on_gpu, host.data(), on_host,
                                               info.data()));
  CHECK(info.values()[0] == 0);
  return l.values();
}

}  // namespace

TEMPLATE_TEST_CASE("residues and their products on the GPU", "[.bodies]", double, ComplexDouble) {
  using T = TestType;
  const Op op = GENERATE(Op::none, Op::adjoint);
  const bool is_diagonal = GENERATE(false, true);
  constexpr int rows = 290;
  const int columns = is_diagonal ? rows : 37;
  const std::vector<int> depths{450, 9};
  Dense lengths(rows, rows);
  for (int i = 0; i < rows; ++i) lengths(i, i) = 400 + 30 * i;
  Twin<T> diagonal(lengths);
  TwinArray<double> units(Index{rows});
  std::vector<Twin<T>> l;
  std::vector<TwinArray<std::int8_t>> down;
  std::vector<TwinArray<std::int8_t>> across;
  for (const int depth : depths) {
    for (const auto& [list, height] : {std::pair{&down, rows}, {&across, columns}}) {
      l.emplace_back(combined(1.0L / 3, random<T>(height, depth, l.size()), 0, Dense(height, depth)), op);
      list->emplace_back(ResidueTile{nullptr, height, depth, planes<T>}.size());
    }
  }
  Twin<T> c(random<T>(rows, columns, 9), op);
  on_both([&](auto& device) {
    FindUnits<T>::run(device, diagonal.template on<In<T>>(device), units.on<Out>(device));
    std::array<std::vector<In<std::int8_t>>, 2> lists;
    for (std::size_t k = 0; k < l.size(); ++k) {
      TwinArray<std::int8_t>& residues = (k % 2 == 0 ? down : across)[k / 2];
      SplitIntoResidues<T>::run(device, l[k].template on<In<T>>(device), units.on<In>(device),
                                residues.on<Out>(device));
      if (k % 2 == 0 || !is_diagonal) lists.at(k % 2).push_back(residues.on<In>(device));
    }
    IntegerUpdate<T>::run(device, depths, lists[0], lists[1], c.template on<InOut<T>>(device));
  });
  CHECK(units.agrees());
  CHECK(c.difference() <= (is_diagonal ? 4 * epsilon<T> : 0));
}

TEST_CASE("both ways to a GPU's products of bytes agree, up to the longest sums", "[.gpu]") {
  const int depth = GENERATE(300, ResidueSum::most_columns / ResidueSum::most_terms / 128 * 128);
  ResidueSum sum;
  sum.terms = ResidueSum::most_terms;
  ResidueTile tile{nullptr, 40, depth, planes<double>};
  std::vector<std::int8_t> bytes(tile.size());
  tile.bytes = bytes.data();
  std::mt19937 random(1);
  std::vector<Index> totals;
  for (int plane = 0; plane < tile.planes; ++plane) {
    std::generate_n(tile.row(plane, 0), tile.height() * tile.pitch(),
                    [&] { return static_cast<std::int8_t>(random()); });
    std::fill_n(tile.row(plane, 0), tile.pitch(), -128);
    std::fill_n(tile.row(plane, 1), tile.pitch(), 127);
    for (int k = 0; k < tile.rows * tile.rows; ++k)
      totals.push_back(sum.terms * std::inner_product(tile.row(plane, k % tile.rows),
                                                      tile.row(plane, k % tile.rows + 1),
                                                      tile.row(plane, k / tile.rows), Index{0}));
  }
  const DeviceArray<std::int8_t> on_gpu(bytes);
  tile.bytes = on_gpu.data();
  std::ranges::fill(sum.down, tile);
  std::ranges::fill(sum.across, tile);
  Gpu gpu(cudaStreamLegacy);
  ByteProducts products = ByteProducts::shaped_for<double>(sum);
  for (const bool by_cublas : {true, false}) {
    const DeviceArray<std::uint8_t> found(std::vector<std::uint8_t>(products.place(products.planes, 0, 0)));
    products.bytes = found.data();
    if (by_cublas) {
      multiply_by_cublas(gpu, sum, products);
    } else if (!multiply_on_hopper(gpu, sum, products)) {
      int major = 0;
      check(cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0));
      CHECK(major != 9);
      continue;
    }
    const std::vector<std::uint8_t> remainders = found.values();
    Index wrong = 0;
    for (int k = 0; k < std::ssize(totals); ++k) {
      const int plane = k / tile.rows / tile.rows;
      const int p = moduli<double>.at(plane);
      wrong += remainders[products.place(plane, k % tile.rows, k / tile.rows % tile.rows)] ==
                       (totals[k] % p + p) % p
                   ? 0
                   : 1;
    }
    CHECK(wrong == 0);
  }
}

TEMPLATE_TEST_CASE("integer products on a GPU leave a factor as accurate as cuSOLVER's", "[.gpu]", double,
                   ComplexDouble) {
  shared_runtime();
  for (int kind = 0; kind < static_cast<int>(Trying::count); ++kind)
    check_integer_factor<TestType>(static_cast<Trying>(kind), 1100 + 11 * kind,
                                   {kind % 2 == 0 ? Structure::hermitian_lower : Structure::hermitian_upper,
                                    kind % 3 == 2 ? 1024 : 260 + 40 * kind},
                                   by_cusolver<TestType>, 41);
  check_integer_failures<TestType>(900, {Structure::hermitian_lower, 260}, 801, 70);
}

}  // namespace tegula::test
