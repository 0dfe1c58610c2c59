#include <atomic>
#include <thread>

#include "tests/support/catch.hpp"
#include "tests/support/device_array.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/structured.hpp"

namespace tegula::test {

TEST_CASE("an array is used after the caller's stream has filled it, and the caller does not wait",
          "[.gpu]") {
  using detail::check;
  Runtime& runtime = shared_runtime();
  constexpr Index n = 600;
  const Dense a = positive_definite(n, false, 1);
  const Dense b = random_matrix(n, 1, false, 2);
  const bool in_scope = GENERATE(true, false);
  const bool on_host = GENERATE(true, false) && in_scope;
  const DeviceArray<double> filled(array_of<double>(a, n));
  const DeviceArray<double> on_device{std::vector<double>(n * n)};
  const auto pinned =
      detail::own<void*, cudaError_t, std::size_t>(cudaMallocHost, cudaFreeHost, sizeof(double) * n * n);
  double* array =
      on_host ? std::fill_n(static_cast<double*>(pinned.get()), n * n, 0) - n * n : on_device.data();
  const auto created = detail::own(cudaStreamCreateWithFlags, cudaStreamDestroy, cudaStreamNonBlocking);
  cudaStream_t stream = in_scope ? created.get() : cudaStreamLegacy;
  auto x = tiled<double>(runtime, b, {.tile = 260});
  x.wait();

  // It gives up in the end, so that a call that waits fails the test and does not hang it.
  std::atomic<bool> opened = false;
  const auto hold = [](void* flag) {
    for (int k = 0; k < 10000 && !*static_cast<std::atomic<bool>*>(flag); ++k)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  check(cudaLaunchHostFunc(stream, hold, &opened));
  check(cudaMemcpyAsync(array, filled.data(), sizeof(double) * n * n, cudaMemcpyDefault, stream));
  const StreamScope scope(in_scope ? stream : nullptr);
  auto view = TileMatrix<double>::view(runtime, array, n, n, n, {Structure::hermitian_lower, 260});
  const auto factor = GENERATE(true, false) ? cholesky(view) : cholesky(std::move(view));
  factor.solve(x);
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  CHECK(!x.completion().ready());
  opened = true;
  CHECK(backward_error_of(a, dense_of(x), b) <= 1e-14);
}

}  // namespace tegula::test
