#pragma once

#include <limits>
#include <string>

namespace tegula::detail {

/// How many threads may be in OpenBLAS at once.
struct BlasLimit {
  int callers = std::numeric_limits<int>::max();
  std::string cause = {};
  std::string remedy = {};
};

/// From what openblas_get_config and openblas_get_parallel give.
BlasLimit blas_limit_of(const std::string& configuration, bool is_parallel);
BlasLimit blas_limit();

/// OpenBLAS's own routine of this one's name.
void* routine_in_openblas(void* routine);

/// The linker binds a name to the host program's CBLAS if it has one, which may be slow, start threads in
/// each task, or have other integers.
template <auto routine>
auto openblas(auto... arguments) {
  static const auto own =
      reinterpret_cast<decltype(routine)>(routine_in_openblas(reinterpret_cast<void*>(routine)));
  return own(arguments...);
}

}  // namespace tegula::detail
