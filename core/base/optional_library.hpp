#pragma once

#include <dlfcn.h>

#include <string>

namespace tegula::detail {

/// A library that only some runs need. Each brings dozens of others, such as HDF5, which would slow every
/// start and might clash with a host program's. So it is opened when it is needed.
class OptionalLibrary {
 public:
  /// Where it looks first for the names that it uses.
  enum class Names { programs_first, own_first };

  explicit OptionalLibrary(const char* path, Names names = Names::programs_first)
      : handle_(dlopen(
            path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE | (names == Names::own_first ? RTLD_DEEPBIND : 0))) {}
  /// For reading this file, which fails without it.
  OptionalLibrary(const char* path, const auto& file) : OptionalLibrary(path) {
    if (!is_open())
      file.fail(std::string("this kind of file needs a library that cannot be opened: ") + dlerror());
  }
  OptionalLibrary(const OptionalLibrary&) = delete;
  OptionalLibrary& operator=(const OptionalLibrary&) = delete;
  ~OptionalLibrary() {
    if (is_open()) dlclose(handle_);
  }

  [[nodiscard]] bool is_open() const { return handle_ != nullptr; }
  [[nodiscard]] void* find(const char* name) const { return dlsym(handle_, name); }

 private:
  void* handle_;
};

}  // namespace tegula::detail

/// The function that the library's header declares under this name.
#define TEGULA_FROM(library, function) reinterpret_cast<decltype(&function)>((library).find(#function))
