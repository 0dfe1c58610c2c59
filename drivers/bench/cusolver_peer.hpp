#pragma once

#include <span>

#include "tegula/core/gpu.hpp"

namespace tegula::detail {

void cusolver_potrf(Gpu& gpu, double* lower, Index n, Index ld);

/// cuSOLVER on an n × n device array, with its handles and workspaces made beforehand. All calls are
/// asynchronous.
class CusolverPeer {
 public:
  explicit CusolverPeer(Index n);

  [[nodiscard]] double* array() const { return static_cast<double*>(array_.get()); }
  void copy_triangle_in(const double* host) const { copy_triangle(array(), host); }
  void copy_triangle_out(double* host) const { copy_triangle(host, array()); }
  void factor() { cusolver_potrf(gpu_, array(), n_, n_); }
  void invert();
  /// Overwrites a right-hand side on the host with the answer.
  void solve(std::span<double> x) const;
  /// Overwrites it with its product with the array, whose lower triangle is that of a symmetric matrix.
  void multiply(std::span<double> x) const;
  void wait() const { check(cudaStreamSynchronize(stream_.get())); }

 private:
  void copy_triangle(double* to, const double* from) const;

  Index n_;
  Owned<cudaStream_t> stream_;
  Gpu gpu_;
  Owned<void*> array_;
  Owned<void*> vector_;
};

}  // namespace tegula::detail
