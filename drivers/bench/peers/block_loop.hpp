#pragma once

#include <vector>

#include "drivers/bench/peers/cusolver_peer.hpp"

namespace tegula::detail {

/// The peer for band and arrowhead matrices: a loop of cuSOLVER and cuBLAS calls over blocks that stay on the
/// GPU, with no synchronization inside it.
class BlockLoop {
 public:
  struct Shape {
    Index band_rows = 0;
    int half_bandwidth = 0;
    int block = 0;
    /// With dense last rows, or for the inverse, the band must be one block wide.
    int arrow = 0;
  };

  explicit BlockLoop(const Shape& shape);

  /// Entry (i, j) of the band is at i + j ld. Each block's part of the arrow is right under its panel, so
  /// that one trsm serves both.
  [[nodiscard]] double* array() const { return static_cast<double*>(array_.get()); }
  [[nodiscard]] int ld() const { return ld_; }
  [[nodiscard]] Index offset(Index i, Index j) const;

  void clear() const;
  void factor();
  /// Overwrites the factor with the same blocks of the inverse.
  void invert();
  void wait() const { vendor_.wait(); }
  /// Waits.
  [[nodiscard]] std::vector<double> diagonal() const;

 private:
  struct Column {
    Index start = 0;
    int size = 0;
    /// The rows of its panel in the band, and with the arrow.
    int below = 0;
    int height = 0;
  };

  [[nodiscard]] Column column_at(Index j) const;
  [[nodiscard]] double* at(Index i, Index j) const { return array() + offset(i, j); }
  [[nodiscard]] std::size_t bytes() const { return (order_ + 1) * (ld_ + 1) * sizeof(double); }
  void invert_column(const Column& column);

  Shape shape_;
  Index order_;
  int ld_;
  Vendor vendor_;
  Owned<void*> array_;
  /// For the inverse: a block's inverse above its panel times that, and a block's worth of ones.
  Owned<void*> scratch_;
  Owned<void*> ones_;
};

}  // namespace tegula::detail
