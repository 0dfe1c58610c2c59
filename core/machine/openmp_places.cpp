#include "core/machine/openmp_places.hpp"

#include <dlfcn.h>

#include <vector>

namespace tegula::detail {

InAllOpenMpPlaces::InAllOpenMpPlaces() {
  // A plug-in may have opened GCC's privately. Otherwise this is null, which stands for the whole program.
  void* openmp = dlopen("libgomp.so.1", RTLD_LAZY | RTLD_NOLOAD);
  const auto places = reinterpret_cast<int (*)()>(dlsym(openmp, "omp_get_num_places"));
  const auto size_of = reinterpret_cast<int (*)(int)>(dlsym(openmp, "omp_get_place_num_procs"));
  const auto list = reinterpret_cast<void (*)(int, int*)>(dlsym(openmp, "omp_get_place_proc_ids"));
  cpu_set_t now{};
  if (places == nullptr || size_of == nullptr || list == nullptr ||
      sched_getaffinity(0, sizeof now, &now) != 0)
    return;
  cpu_set_t all = now;
  for (int place = 0; place < places(); ++place) {
    std::vector<int> threads(size_of(place));
    list(place, threads.data());
    for (const int thread : threads) CPU_SET(thread, &all);
  }
  if (!CPU_EQUAL(&all, &now) && sched_setaffinity(0, sizeof all, &all) == 0) before_ = now;
}

InAllOpenMpPlaces::~InAllOpenMpPlaces() {
  if (before_) sched_setaffinity(0, sizeof *before_, &*before_);
}

}  // namespace tegula::detail
