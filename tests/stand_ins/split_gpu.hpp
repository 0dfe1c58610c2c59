#pragma once

// The books of the preload that shows GPU 0 as several. Its settings are variables:
//
//   SPLIT_GPUS      the number of devices; 2 by default
//   SPLIT_MB        their memories, as in 4000,1000, where the last stands for the rest; by default equal
//   parts SPLIT_PEERS     0 if they have no peer access SPLIT_POOLS     0 if they have no memory pools
//   SPLIT_PINS      0 if no host memory may be pinned
//   SPLIT_BUSY      a device on which CUDA cannot start
//   SPLIT_OLD       one that has no code for our kernels
//   SPLIT_FOREIGN   one that is another process's, on which CUDA must not start

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <mutex>

namespace tegula::test::split {

inline int setting(const char* name, int otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::atoi(text);
}

inline const int count = setting("SPLIT_GPUS", 2);
inline thread_local int current = 0;

/// Nobody can overlook this, as they could a status.
inline void require(bool holds, const char* call, const char* fault) {
  if (holds) return;
  std::fprintf(stderr, "split GPU: %s, with device %d current: %s\n", call, current, fault);
  std::abort();
}

inline void start_cuda(const char* call) {
  static const int foreign = setting("SPLIT_FOREIGN", -1);
  require(current != foreign, call, "it starts CUDA on another process's device");
}

inline std::size_t memory_of(int device, std::size_t of_card) {
  const char* list = std::getenv("SPLIT_MB");
  if (list == nullptr) return of_card / count;
  for (; device > 0 && std::strchr(list, ',') != nullptr; --device) list = std::strchr(list, ',') + 1;
  return std::strtoull(list, nullptr, 10) * 1'000'000;
}

/// The device of each array, stream, event and handle.
class Owners {
 public:
  static constexpr int host = -1;
  static constexpr int unknown = -2;

  /// All but arrays have no size.
  void add(const void* first, int device, std::size_t bytes = 0) {
    const std::lock_guard lock(mutex_);
    owned_[static_cast<const char*>(first)] = {bytes, device};
    if (device >= 0) used_.at(device) += bytes;
  }

  void remove(const void* first) {
    const std::lock_guard lock(mutex_);
    const auto entry = owned_.extract(static_cast<const char*>(first));
    if (entry && entry.mapped().device >= 0) used_.at(entry.mapped().device) -= entry.mapped().bytes;
  }

  int of(const void* address) {
    const std::lock_guard lock(mutex_);
    auto entry = owned_.upper_bound(static_cast<const char*>(address));
    if (entry == owned_.begin()) return unknown;
    --entry;
    return address == entry->first || address < entry->first + entry->second.bytes ? entry->second.device
                                                                                   : unknown;
  }

  [[nodiscard]] std::size_t used_on(int device) const { return used_.at(device); }

 private:
  struct Owned {
    std::size_t bytes;
    int device;
  };

  std::mutex mutex_;
  std::map<const char*, Owned> owned_;
  std::array<std::atomic<std::size_t>, 16> used_{};
};

/// It outlasts the destructors that free arrays at exit.
inline Owners& owners() {
  static auto* const books = new Owners;
  return *books;
}

/// The default streams are the current device's.
inline int device_of(const void* object) {
  const int owner = owners().of(object);
  return owner < 0 ? current : owner;
}

inline void require_current(const char* call, const void* object) {
  require(device_of(object) == current, call, "an array, stream or handle is another device's");
}

template <class Function>
Function* next_definition(Function* /*ours*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace tegula::test::split

#define TEGULA_QUOTED(name) #name
/// The definition that ours hides. CUDA's headers rename some calls.
#define TEGULA_REAL(call)                                                                      \
  [] {                                                                                         \
    static auto* const real = tegula::test::split::next_definition(call, TEGULA_QUOTED(call)); \
    return real;                                                                               \
  }()
