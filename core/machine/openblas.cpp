#include "core/machine/openblas.hpp"

#include <cblas.h>
#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdio>

namespace tegula::detail {

BlasLimit blas_limit_of(const std::string& configuration, bool is_parallel) {
  if (!is_parallel)
    return {1, "this OpenBLAS is a serial one, which has no locks", "install one with pthreads or OpenMP"};
  // Later ones add buffers when they run out. Earlier ones try to, and then free the wrong ones.
  constexpr std::array first_to_grow{0, 3, 25};
  constexpr int fewest_buffers = 50;
  constexpr std::string_view label = "MAX_THREADS=";
  std::array<int, 3> version{};
  std::sscanf(configuration.c_str(), "OpenBLAS %d.%d.%d", &version[0], &version[1], &version[2]);
  const std::size_t place = configuration.find(label);
  if (version >= first_to_grow || place == std::string::npos) return {};
  // Each thread of its own pool holds one for good.
  const int pool = std::stoi(configuration.substr(place + label.size()));
  const int spare = std::max(fewest_buffers, 2 * pool) - pool;
  return {spare, fmt::format("this OpenBLAS has buffers for {} callers", spare), "install 0.3.25 or later"};
}

BlasLimit blas_limit() {
  // It writes its answer into one array each time.
  static const BlasLimit limit =
      blas_limit_of(openblas_get_config(), openblas_get_parallel() != OPENBLAS_SEQUENTIAL);
  return limit;
}

void* routine_in_openblas(void* routine) {
  Dl_info named{};
  Dl_info library{};
  if (dladdr(routine, &named) == 0 || named.dli_sname == nullptr ||
      dladdr(reinterpret_cast<void*>(openblas_get_config), &library) == 0)
    return routine;
  void* own = dlsym(dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD), named.dli_sname);
  return own != nullptr ? own : routine;
}

}  // namespace tegula::detail
