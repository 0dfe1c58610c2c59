#pragma once

#include "tegula/export.h"

/// What cudaStream_t points to.
struct CUstream_st;

namespace tegula {

/// While it exists, Tegula uses an array that this thread gives it only after the work that the stream then
/// holds. Otherwise that is so for device arrays and CUDA's default stream.
class TEGULA_EXPORT StreamScope {
 public:
  /// Takes a cudaStream_t, which must outlive the scope. Scopes may be nested.
  explicit StreamScope(CUstream_st* stream);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  CUstream_st* earlier_;
};

}  // namespace tegula
