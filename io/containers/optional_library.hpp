#pragma once

#include <dlfcn.h>
#include <fmt/format.h>

#include "core/files/input_file.hpp"

namespace tegula::detail {

/// A library that only some files need. Each brings dozens of others, HDF5 among them, which would slow every
/// start and might clash with a host program's. So it is opened when it is needed.
class OptionalLibrary {
 public:
  OptionalLibrary(const char* path, const InputFile& file)
      : handle_(dlopen(path, RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE)) {
    if (handle_ == nullptr)
      file.fail(fmt::format("this kind of file needs a library that cannot be opened: {}", dlerror()));
  }
  OptionalLibrary(const OptionalLibrary&) = delete;
  OptionalLibrary& operator=(const OptionalLibrary&) = delete;
  ~OptionalLibrary() { dlclose(handle_); }

  [[nodiscard]] void* find(const char* name) const { return dlsym(handle_, name); }

 private:
  void* handle_;
};

}  // namespace tegula::detail

/// The function that the library's header declares under this name.
#define TEGULA_FROM(library, function) reinterpret_cast<decltype(&function)>((library).find(#function))
