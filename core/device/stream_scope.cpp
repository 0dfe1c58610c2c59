#include "tegula/stream_scope.hpp"

#include <utility>

#include "core/device/cuda.hpp"

namespace tegula {
namespace {

thread_local CUstream_st* stream_in_scope = nullptr;

}  // namespace

StreamScope::StreamScope(CUstream_st* stream) : earlier_(std::exchange(stream_in_scope, stream)) {}
StreamScope::~StreamScope() { stream_in_scope = earlier_; }

CUstream_st* detail::callers_stream() { return stream_in_scope; }

}  // namespace tegula
