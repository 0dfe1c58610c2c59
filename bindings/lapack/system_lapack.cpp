#include "bindings/lapack/system_lapack.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

namespace tegula::detail {
namespace {

Dl_info object_at(const void* address) {
  Dl_info object{};
  dladdr(address, &object);
  return object;
}

// In a library that is loaded, or in those that it needs. The handle stays open, so the routine stays too.
void* found_from(const char* library, const char* symbol) {
  void* handle = library != nullptr && *library != 0 ? dlopen(library, RTLD_LAZY | RTLD_NOLOAD) : nullptr;
  if (handle == nullptr) return nullptr;
  void* found = dlsym(handle, symbol);
  if (found != nullptr &&
      object_at(found).dli_fbase != object_at(reinterpret_cast<void*>(object_at)).dli_fbase)
    return found;
  dlclose(handle);
  return nullptr;
}

void* found_in_any_loaded(const char* symbol) {
  struct Search {
    int to_skip;
    std::array<char, PATH_MAX> name;
  };
  // No library may be opened while the list is walked.
  const auto copy_name = [](dl_phdr_info* object, std::size_t /*size*/, void* state) {
    auto& search = *static_cast<Search*>(state);
    if (search.to_skip-- > 0) return 0;
    std::snprintf(search.name.data(), search.name.size(), "%s", object->dlpi_name);
    return 1;
  };
  for (int place = 0;; ++place) {
    Search search{place, {}};
    if (dl_iterate_phdr(copy_name, &search) == 0) return nullptr;
    if (void* found = found_from(search.name.data(), symbol)) return found;
  }
}

// An empty factorization sets `info` to zero: all of it, or half.
bool has_wide_integers(const void* routine) {
  using Wide = std::int64_t;
  const auto potrf =
      reinterpret_cast<void (*)(const char*, const Wide*, double*, const Wide*, Wide*, std::size_t)>(
          found_from(object_at(routine).dli_fname, "dpotrf_"));
  const Wide n = 0;
  const Wide ld = 1;
  double a = 1;
  Wide info = -1;
  if (potrf != nullptr) potrf("L", &n, &a, &ld, &info, 1);
  return info == 0;
}

}  // namespace

SystemRoutine find_in_system(const char* symbol, const void* caller) {
  void* found = dlsym(RTLD_NEXT, symbol);
  // A plug-in has a LAPACK of its own, as in Python.
  if (found == nullptr) found = found_from(object_at(caller).dli_fname, symbol);
  // A wrapper that ends in the call leaves no trace of itself.
  if (found == nullptr) found = found_in_any_loaded(symbol);
  // A linker that has seen the drop-in may have dropped LAPACK.
  if (found == nullptr && dlopen("liblapack.so.3", RTLD_LAZY) != nullptr)
    found = found_from("liblapack.so.3", symbol);
  return {found, found != nullptr && has_wide_integers(found)};
}

const SystemRoutine* KnownRoutines::find(const void* caller) const {
  for (const Link* link = first_; link != nullptr; link = link->next) {
    if (link->caller == caller) return &link->routine;
  }
  return nullptr;
}

void KnownRoutines::add(const void* caller, SystemRoutine routine) {
  // `new` would load the C++ library into a program that may have none.
  auto* link = static_cast<Link*>(std::malloc(sizeof(Link)));
  if (link == nullptr) return;
  *link = {caller, routine, first_};
  while (!first_.compare_exchange_weak(link->next, link)) {
  }
}

}  // namespace tegula::detail
