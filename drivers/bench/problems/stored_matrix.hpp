#pragma once

#include <span>
#include <vector>

#include "drivers/bench/peers/cusolver_peer.hpp"

namespace tegula::detail {

/// A symmetric matrix in the peer's array, with a right-hand side. Its upper triangle and a copy of its
/// diagonal stay, so it can be restored after a factorization with no second array.
class StoredMatrix {
 public:
  /// G Gᵀ / n + 0.04 I, for a Gaussian n × n G.
  static StoredMatrix gram(Index n);
  /// exp(−r / 0.1) + 0.01 I, for random points in the unit square.
  static StoredMatrix covariance(Index n);
  /// A circulant matrix whose eigenvalues have random logarithms, evenly spread from 1 / condition to 1.
  static StoredMatrix with_condition(Index n, double condition);

  CusolverPeer& peer() { return peer_; }
  /// Puts A in the array and b in the vector.
  void reset();
  /// Of the answer in the vector, by cuBLAS.
  double backward_error();

 private:
  explicit StoredMatrix(Index n) : peer_(n), diagonal_(allocate_on_gpu(n * sizeof(double))) {}
  void keep_upper();

  CusolverPeer peer_;
  Owned<void*> diagonal_;
  double norm_ = 0;
};

// On the default stream. They wait.
void fill_gaussian(double* array, Index count, Index first_draw);
void fill_halves(std::uint16_t* array, Index count);
void fill_covariance(double* array, Index n, double length, double nugget);
void fill_circulant(double* array, Index n, double condition);
void symmetrize_from_upper(double* array, Index n, const double* diagonal);
/// The sums of magnitudes in the columns.
void sum_columns(const double* array, Index n, double* sums);

}  // namespace tegula::detail
