#include "drivers/bench/peers/block_loop.hpp"

#include <algorithm>

#include "core/base/anywhere.hpp"

namespace tegula::detail {
namespace {

constexpr double plus_one = 1;
constexpr double minus_one = -1;
constexpr double no_term = 0;
constexpr cublasFillMode_t lower = CUBLAS_FILL_MODE_LOWER;
constexpr cublasOperation_t plain = CUBLAS_OP_N;
constexpr cublasOperation_t transposed = CUBLAS_OP_T;
constexpr int aligned_entries = 16;

}  // namespace

BlockLoop::BlockLoop(const Shape& shape)
    : shape_(shape),
      order_(shape.band_rows + shape.arrow),
      ld_(divided_up(shape.block + shape.half_bandwidth + shape.arrow, aligned_entries) * aligned_entries),
      array_(allocate_on_gpu(bytes())),
      scratch_(allocate_on_gpu(sizeof(double) * ld_ * shape.block)),
      ones_(allocate_on_gpu(sizeof(double) * shape.block)) {
  const std::vector<double> ones(shape.block, 1);
  check(cudaMemcpy(ones_.get(), ones.data(), sizeof(double) * shape.block, cudaMemcpyDefault));
}

BlockLoop::Column BlockLoop::column_at(Index j) const {
  if (j >= shape_.band_rows) return {shape_.band_rows, shape_.arrow, 0, 0};
  const Index start = j / shape_.block * shape_.block;
  const auto size = static_cast<int>(std::min<Index>(shape_.block, shape_.band_rows - start));
  const auto below =
      static_cast<int>(std::min<Index>(shape_.half_bandwidth, shape_.band_rows - start - size));
  return {start, size, below, below + shape_.arrow};
}

Index BlockLoop::offset(Index i, Index j) const {
  const auto [start, size, below, height] = column_at(j);
  const bool in_arrow = i >= shape_.band_rows && j < shape_.band_rows;
  return (in_arrow ? start + size + below + i - shape_.band_rows : i) + j * ld_;
}

void BlockLoop::clear() const {
  check(cudaMemsetAsync(array(), 0, bytes(), vendor_.stream()));
  wait();
}

void BlockLoop::factor() {
  const Index tip = shape_.band_rows;
  for (Index j = 0; j < order_; j += column_at(j).size) {
    const auto [start, size, below, height] = column_at(j);
    const Index next = start + size;
    vendor_.potrf(at(j, j), size, ld_);
    if (height == 0) continue;
    check(cublasDtrsm(vendor_.blas(), CUBLAS_SIDE_RIGHT, lower, transposed, CUBLAS_DIAG_NON_UNIT, height,
                      size, &plus_one, at(j, j), ld_, at(next, j), ld_));
    check(cublasDsyrk(vendor_.blas(), lower, plain, below, size, &minus_one, at(next, j), ld_, &plus_one,
                      at(next, next), ld_));
    if (shape_.arrow == 0) continue;
    check(cublasDgemm(vendor_.blas(), plain, transposed, shape_.arrow, below, size, &minus_one, at(tip, j),
                      ld_, at(next, j), ld_, &plus_one, at(tip, next), ld_));
    check(cublasDsyrk(vendor_.blas(), lower, plain, shape_.arrow, size, &minus_one, at(tip, j), ld_,
                      &plus_one, at(tip, tip), ld_));
  }
}

void BlockLoop::invert() {
  for (Index j = order_ - 1; j >= 0; j -= column_at(j).size) invert_column(column_at(j));
}

void BlockLoop::invert_column(const Column& column) {
  const auto [j, size, below, height] = column;
  const Index next = j + size;
  const Index tip = shape_.band_rows;
  const int arrow = height - below;
  cublasHandle_t blas = vendor_.blas();
  auto* w = static_cast<double*>(scratch_.get());
  double* g = w + size;
  // A solve with the identity takes a quarter of the time of trtri.
  check(cudaMemsetAsync(w, 0, sizeof(double) * ld_ * size, vendor_.stream()));
  check(cublasDcopy(blas, size, static_cast<const double*>(ones_.get()), 1, w, ld_ + 1));
  check(cublasDtrsm(blas, CUBLAS_SIDE_LEFT, lower, plain, CUBLAS_DIAG_NON_UNIT, size, size, &plus_one,
                    at(j, j), ld_, w, ld_));
  check(cublasDsyrk(blas, lower, transposed, size, size, &plus_one, w, ld_, &no_term, at(j, j), ld_));
  if (height == 0) return;
  check(cublasDtrmm(blas, CUBLAS_SIDE_RIGHT, lower, plain, CUBLAS_DIAG_NON_UNIT, height, size, &plus_one, w,
                    ld_, at(next, j), ld_, g, ld_));
  check(cublasDsymm(blas, CUBLAS_SIDE_LEFT, lower, below, size, &minus_one, at(next, next), ld_, g, ld_,
                    &no_term, at(next, j), ld_));
  check(cublasDgemm(blas, transposed, plain, below, size, arrow, &minus_one, at(tip, next), ld_, g + below,
                    ld_, &plus_one, at(next, j), ld_));
  check(cublasDsymm(blas, CUBLAS_SIDE_LEFT, lower, arrow, size, &minus_one, at(tip, tip), ld_, g + below, ld_,
                    &no_term, at(tip, j), ld_));
  check(cublasDgemm(blas, plain, plain, arrow, size, below, &minus_one, at(tip, next), ld_, g, ld_, &plus_one,
                    at(tip, j), ld_));
  check(cublasDsyrkx(blas, lower, transposed, size, height, &minus_one, at(next, j), ld_, g, ld_, &plus_one,
                     at(j, j), ld_));
}

std::vector<double> BlockLoop::diagonal() const {
  std::vector<double> entries(order_);
  check(cudaMemcpy2DAsync(entries.data(), sizeof(double), array(), (ld_ + 1) * sizeof(double), sizeof(double),
                          order_, cudaMemcpyDefault, vendor_.stream()));
  wait();
  return entries;
}

}  // namespace tegula::detail
