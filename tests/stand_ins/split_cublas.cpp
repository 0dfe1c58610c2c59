// The calls of cuBLAS that the library makes, for the preload that shows GPU 0 as several.

#include <cublas_v2.h>

#include <boost/preprocessor/repetition/enum.hpp>
#include <boost/preprocessor/repetition/enum_params.hpp>
#include <tuple>

#include "tests/stand_ins/split_gpu.hpp"

using namespace tegula::test::split;

namespace {

template <std::size_t place, class... Parameters>
std::tuple_element_t<place, std::tuple<Parameters...>> parameter_of(cublasStatus_t (*)(Parameters...));

template <class... Arguments>
void require_all_current(const char* call, Arguments... arguments) {
  const auto require_one = [&]<class Argument>(Argument argument) {
    if constexpr (std::is_pointer_v<Argument>) require_current(call, argument);
  };
  (require_one(arguments), ...);
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses): CUDA's
extern "C" {

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  start_cuda(__func__);
  const cublasStatus_t status = TEGULA_REAL(cublasCreate)(handle);
  if (status == CUBLAS_STATUS_SUCCESS) owners().add(*handle, current);
  return status;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  require_current(__func__, handle);
  owners().remove(handle);
  return TEGULA_REAL(cublasDestroy)(handle);
}

#define TEGULA_PARAMETER(unused, place, call) decltype(parameter_of<place>(call)) argument##place
#define TEGULA_CHECKED(call, count)                                       \
  cublasStatus_t call(BOOST_PP_ENUM(count, TEGULA_PARAMETER, call)) {     \
    require_all_current(__func__, BOOST_PP_ENUM_PARAMS(count, argument)); \
    return TEGULA_REAL(call)(BOOST_PP_ENUM_PARAMS(count, argument));      \
  }
#define TEGULA_CHECKED_IN_ALL_TYPES(real, complex, count) \
  TEGULA_CHECKED(cublasS##real, count)                    \
  TEGULA_CHECKED(cublasD##real, count)                    \
  TEGULA_CHECKED(cublasC##complex, count)                 \
  TEGULA_CHECKED(cublasZ##complex, count)

TEGULA_CHECKED(cublasSetStream, 2)
TEGULA_CHECKED_IN_ALL_TYPES(gemm, gemm, 14)
TEGULA_CHECKED_IN_ALL_TYPES(gemv, gemv, 12)
TEGULA_CHECKED_IN_ALL_TYPES(syrk, herk, 11)
TEGULA_CHECKED_IN_ALL_TYPES(syr2k, her2k, 13)
TEGULA_CHECKED_IN_ALL_TYPES(trmm, trmm, 14)
TEGULA_CHECKED(cublasCsyr2k, 13)
TEGULA_CHECKED(cublasZsyr2k, 13)
TEGULA_CHECKED(cublasDgemmBatched, 15)
TEGULA_CHECKED(cublasZgemmBatched, 15)
TEGULA_CHECKED(cublasDtrsmBatched, 13)
TEGULA_CHECKED(cublasZtrsmBatched, 13)

// C++ has an overload of this one.
cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m,
                            int n, int k, const void* alpha, const void* a, cudaDataType type_a, int lda,
                            const void* b, cudaDataType type_b, int ldb, const void* beta, void* c,
                            cudaDataType type_c, int ldc, cublasComputeType_t arithmetic,
                            cublasGemmAlgo_t algorithm) {
  require_all_current(__func__, handle, a, b, c);
  static auto* const real = next_definition<cublasStatus_t(
      cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int, const void*, const void*,
      cudaDataType, int, const void*, cudaDataType, int, const void*, void*, cudaDataType, int,
      cublasComputeType_t, cublasGemmAlgo_t)>(nullptr, __func__);
  return real(handle, op_a, op_b, m, n, k, alpha, a, type_a, lda, b, type_b, ldb, beta, c, type_c, ldc,
              arithmetic, algorithm);
}
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-macro-parentheses)
