#pragma once

/// \file
/// Ordering Tegula's work after that of a CUDA stream.

#include "tegula/export.h"

/// What cudaStream_t points to.
struct CUstream_st;

namespace tegula {

/// While it exists, Tegula uses an array from this thread only after the work that a CUDA stream holds at the
/// time of the call. That applies to host and device arrays. Without a scope, Tegula waits for CUDA's default
/// stream, and only for device arrays.
///
/// For a view, the workers wait for the stream, and your thread does not. Other calls that take an array,
/// such as TileMatrix::band() and TileMatrix::copy_to(), wait for it themselves.
class TEGULA_EXPORT StreamScope {
 public:
  /// Takes a `cudaStream_t`, which must outlive the scope. Scopes may be nested.
  explicit StreamScope(CUstream_st* stream);
  StreamScope(const StreamScope&) = delete;
  StreamScope& operator=(const StreamScope&) = delete;
  ~StreamScope();

 private:
  CUstream_st* earlier_;
};

}  // namespace tegula
