#pragma once

// cuBLAS takes half a gigabyte, which a machine without a GPU need not have. So it is opened when a GPU
// starts.

#include <cublas_v2.h>

#include <optional>
#include <string>

namespace tegula::detail {

/// Why it cannot be opened, or nothing.
std::optional<std::string> obstacle_to_cublas();

void* find_in_cublas(const char* name);

/// C++ has an overload of cublasGemmEx, so its type must be spelled out.
using GemmEx = cublasStatus_t(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int, int,
                              const void*, const void*, cudaDataType, int, const void*, cudaDataType, int,
                              const void*, void*, cudaDataType, int, cublasComputeType_t, cublasGemmAlgo_t);

}  // namespace tegula::detail

#define TEGULA_TEXT_OF(name) #name
/// The function of this type and name. The header renames some.
#define TEGULA_CUBLAS_AS(Type, name)                                                                      \
  [] {                                                                                                    \
    static const auto found =                                                                             \
        reinterpret_cast<std::add_pointer_t<Type>>(tegula::detail::find_in_cublas(TEGULA_TEXT_OF(name))); \
    return found;                                                                                         \
  }()
#define TEGULA_CUBLAS(name) TEGULA_CUBLAS_AS(decltype(cublas##name), cublas##name)
#define TEGULA_CUBLAS_FOR(T, s, d, c, z) \
  pick<T>(TEGULA_CUBLAS(s), TEGULA_CUBLAS(d), TEGULA_CUBLAS(c), TEGULA_CUBLAS(z))
