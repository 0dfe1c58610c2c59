#pragma once

// The LAPACK that a call would have reached without the drop-in.

#include <atomic>

namespace tegula::detail {

struct SystemRoutine {
  /// Null if the system has none.
  void* address = nullptr;
  /// Its integers have 64 bits, and so have its caller's.
  bool is_wide = false;
};

/// For a call from this place in the code.
SystemRoutine find_in_system(const char* symbol, const void* caller);

/// What has been found for one symbol. It takes no lock, which a fork could leave held.
class KnownRoutines {
 public:
  [[nodiscard]] const SystemRoutine* find(const void* caller) const;
  void add(const void* caller, SystemRoutine routine);

 private:
  struct Link {
    const void* caller;
    SystemRoutine routine;
    Link* next;
  };

  std::atomic<Link*> first_ = nullptr;
};

}  // namespace tegula::detail
