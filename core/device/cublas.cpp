#include "core/device/cublas.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

namespace tegula::detail {
namespace {

struct OpenedCublas {
  void* handle = RTLD_DEFAULT;
  std::optional<std::string> obstacle = std::nullopt;
};

// A program that has linked one keeps to that. The choice is made once, since two must not share a handle.
const OpenedCublas& opened_cublas() {
  static const auto& only = *new OpenedCublas([] {
    if (dlsym(RTLD_DEFAULT, "cublasCreate_v2") != nullptr) return OpenedCublas{};
    void* handle = dlopen(fmt::format("libcublas.so.{}", CUBLAS_VER_MAJOR).c_str(), RTLD_LAZY);
    return OpenedCublas{handle, handle == nullptr ? std::optional(dlerror()) : std::nullopt};
  }());
  return only;
}

}  // namespace

std::optional<std::string> obstacle_to_cublas() { return opened_cublas().obstacle; }

void* find_in_cublas(const char* name) { return dlsym(opened_cublas().handle, name); }

}  // namespace tegula::detail
