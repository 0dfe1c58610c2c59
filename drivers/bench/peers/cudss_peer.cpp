#include "drivers/bench/peers/direct_peers.hpp"

#ifdef TEGULA_LIBCUDSS
#include <cudss.h>

#include <filesystem>

#include "core/base/optional_library.hpp"
#include "core/base/stopwatch.hpp"
#include "drivers/bench/problems/device_vector.hpp"

namespace tegula::detail {
namespace {

void check_cudss(cudssStatus_t status) {
  if (status == CUDSS_STATUS_ALLOC_FAILED) throw OutOfResources("cuDSS: out of memory");
  if (status != CUDSS_STATUS_SUCCESS) throw TaskFailed("cuDSS: status " + std::to_string(status));
}

template <class Handle>
Owned<Handle> made_by(const std::function<cudssStatus_t(Handle*)>& create, const auto& destroy) {
  Handle handle{};
  check_cudss(create(&handle));
  return {handle, destroy};
}

}  // namespace

std::optional<DirectRun> by_cudss(const Trial& trial, Method method, const CsrMatrix& a,
                                  const std::vector<double>& b) {
  const OptionalLibrary library(TEGULA_LIBCUDSS);
  if (!library.is_open()) return std::nullopt;
  const DeviceVector starts(a.starts);
  const DeviceVector columns(a.columns);
  const DeviceVector values(a.values);
  const DeviceVector sides(b);
  const DeviceVector x(b);
  const auto handle =
      made_by<cudssHandle_t>(TEGULA_FROM(library, cudssCreate), TEGULA_FROM(library, cudssDestroy));
  const auto threads = std::filesystem::path(TEGULA_LIBCUDSS).replace_filename("libcudss_mtlayer_gomp.so.1");
  check_cudss(TEGULA_FROM(library, cudssSetThreadingLayer)(handle.get(), threads.c_str()));
  const auto settings = made_by<cudssConfig_t>(TEGULA_FROM(library, cudssConfigCreate),
                                               TEGULA_FROM(library, cudssConfigDestroy));
  const auto data =
      made_by<cudssData_t>(std::bind_front(TEGULA_FROM(library, cudssDataCreate), handle.get()),
                           std::bind_front(TEGULA_FROM(library, cudssDataDestroy), handle.get()));
  const Index n = a.order();
  const auto matrix = made_by<cudssMatrix_t>(
      [&](cudssMatrix_t* made) {
        return TEGULA_FROM(library, cudssMatrixCreateCsr)(
            made, n, n, std::ssize(a.values), starts.data(), nullptr, columns.data(), values.data(),
            CUDA_R_32I, CUDA_R_32I, CUDA_R_64F,
            method == Method::cholesky ? CUDSS_MTYPE_SPD
            : method == Method::ldl    ? CUDSS_MTYPE_SYMMETRIC
                                       : CUDSS_MTYPE_GENERAL,
            method == Method::lu ? CUDSS_MVIEW_FULL : CUDSS_MVIEW_LOWER, CUDSS_BASE_ZERO);
      },
      TEGULA_FROM(library, cudssMatrixDestroy));
  const auto column_at = [&](double* entries) {
    return made_by<cudssMatrix_t>(
        [&](cudssMatrix_t* made) {
          return TEGULA_FROM(library, cudssMatrixCreateDn)(made, n, 1, n, entries, CUDA_R_64F,
                                                           CUDSS_LAYOUT_COL_MAJOR);
        },
        TEGULA_FROM(library, cudssMatrixDestroy));
  };
  const auto given = column_at(sides.data());
  const auto answer = column_at(x.data());
  const auto execute = [&](int phase) {
    check_cudss(TEGULA_FROM(library, cudssExecute)(handle.get(), phase, settings.get(), data.get(),
                                                   matrix.get(), answer.get(), given.get()));
    check(cudaDeviceSynchronize());
  };

  const Stopwatch watch;
  execute(CUDSS_PHASE_ANALYSIS);
  DirectRun run{"cuDSS", watch.seconds()};
  run.factor_seconds = median_seconds(
      trial, [] {}, [&] { execute(CUDSS_PHASE_FACTORIZATION); });
  run.solve_seconds = median_seconds(
      trial, [] {}, [&] { execute(CUDSS_PHASE_SOLVE); });
  Index entries = 0;
  std::size_t written = 0;
  check_cudss(TEGULA_FROM(library, cudssDataGet)(handle.get(), data.get(), CUDSS_DATA_LU_NNZ, &entries,
                                                 sizeof entries, &written));
  run.entries = static_cast<double>(entries);
  run.x = x.downloaded();
  return run;
}

}  // namespace tegula::detail
#else
std::optional<tegula::detail::DirectRun> tegula::detail::by_cudss(const Trial& /*trial*/, Method /*method*/,
                                                                  const CsrMatrix& /*a*/,
                                                                  const std::vector<double>& /*b*/) {
  return std::nullopt;
}
#endif
