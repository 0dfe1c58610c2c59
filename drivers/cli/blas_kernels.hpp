#pragma once

#include <dlfcn.h>

#include <cstdlib>
#include <string_view>

namespace tegula::cli {

/// Before 0.3.25, OpenBLAS may take a processor that is newer than itself for a Pentium 4, and then runs at a
/// fifth of its rate. This has it choose again, which is safe only while no thread is in it.
inline void fit_blas_to_processor() {
#ifdef __x86_64__
  constexpr const char* variable = "OPENBLAS_CORETYPE";
  const auto routine = [](const char* name) {
    return reinterpret_cast<void (*)()>(dlsym(RTLD_DEFAULT, name));
  };
  const auto forget = routine("gotoblas_dynamic_quit");
  const auto choose = routine("gotoblas_dynamic_init");
  const auto name_of_core = reinterpret_cast<const char* (*)()>(dlsym(RTLD_DEFAULT, "openblas_get_corename"));
  if (std::getenv(variable) != nullptr || name_of_core == nullptr || forget == nullptr || choose == nullptr ||
      std::string_view(name_of_core()) != "Prescott" || __builtin_cpu_supports("avx2") == 0)
    return;
  setenv(variable, __builtin_cpu_supports("avx512vl") != 0 ? "SkylakeX" : "Haswell", 1);
  forget();
  choose();
#endif
}

}  // namespace tegula::cli
