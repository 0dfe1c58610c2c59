#pragma once

#include <sched.h>

#include <optional>

namespace tegula::detail {

/// Under OMP_PROC_BIND or OMP_PLACES, OpenMP binds a program's first thread to one place, and every thread
/// that it starts inherits that. While this lives, the calling thread may run in all the places.
class InAllOpenMpPlaces {
 public:
  InAllOpenMpPlaces();
  InAllOpenMpPlaces(const InAllOpenMpPlaces&) = delete;
  InAllOpenMpPlaces& operator=(const InAllOpenMpPlaces&) = delete;
  ~InAllOpenMpPlaces();

 private:
  std::optional<cpu_set_t> before_;
};

}  // namespace tegula::detail
