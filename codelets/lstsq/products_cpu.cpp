#include <array>

#include "codelets/lstsq/products.hpp"

namespace tegula::detail {
namespace {

/// Sums whose parts lie apart, so that loops over them are vectorized.
template <class T, int count>
class PairSums {
 public:
  [[nodiscard]] Pair<T> operator[](int k) const {
    return {{parts_[0][k], parts_[1][k]},
            {is_complex<T> ? parts_[last - 1][k] : 0, is_complex<T> ? parts_[last][k] : 0}};
  }
  void subtract_product(int k, Number<T> a, Pair<T> x) {
    Pair<T> sum = (*this)[k];
    sum.subtract_product(a, x);
    parts_[last - 1][k] = sum.im.high;
    parts_[last][k] = sum.im.low;
    parts_[0][k] = sum.re.high;
    parts_[1][k] = sum.re.low;
  }

 private:
  static constexpr int last = 2 * parts_in<T> - 1;
  std::array<std::array<Real<T>, count>, last + 1> parts_{};
};

template <class T>
TEGULA_FUSED_VECTORS void subtract_columns(Block<const T> a, Block<const T> x, Block<T> y) {
  constexpr int rows_at_once = 512;
  for (int top = 0; top < a.rows(); top += rows_at_once) {
    const int rows = std::min(rows_at_once, a.rows() - top);
    for (int side = 0; side < x.columns() / 2; ++side) {
      PairSums<T, rows_at_once> sums;
      for (int j = 0; j < a.columns(); ++j) {
        const Pair<T> factor = Pair<T>::at(DeviceBlock<T>(x), j, side);
        const T* column = &a(top, j);
        for (int i = 0; i < rows; ++i) sums.subtract_product(i, Number<T>::from(column[i]), factor);
      }
      for (int i = 0; i < rows; ++i) sums[i].add_to(DeviceBlock<T>(y), top + i, side);
    }
  }
}

template <class T>
TEGULA_FUSED_VECTORS void subtract_inner_products(Block<const T> stored, Block<const T> x, Block<T> y) {
  constexpr int lanes = 32;
  const int rows = stored.rows();
  for (int j = 0; j < stored.columns(); ++j) {
    const T* column = &stored(0, j);
    for (int side = 0; side < x.columns() / 2; ++side) {
      const T* high = &x(0, 2 * side);
      const T* low = &x(0, 2 * side + 1);
      PairSums<T, lanes> sums;
      const auto take = [&](int top, int count) {
#pragma GCC unroll 1
        for (int k = 0; k < count; ++k)
          sums.subtract_product(k, Number<T>::from(column[top + k]).conjugated(),
                                Pair<T>::of(Number<T>::from(high[top + k]), Number<T>::from(low[top + k])));
      };
      for (int top = 0; top + lanes <= rows; top += lanes) take(top, lanes);
      take(rows / lanes * lanes, rows % lanes);
      Pair<T> total;
      for (int k = 0; k < std::min(lanes, rows); ++k) total.add(sums[k]);
      total.add_to(DeviceBlock<T>(y), j, side);
    }
  }
}

}  // namespace

template <class Device, class T>
void PairBlas<Device, T>::subtract_product(Device& /*device*/, Block<const T> a, Block<const T> x,
                                           Block<T> y) {
  a.orientation.transposed ? subtract_inner_products(a.seen(a.orientation), x, y) : subtract_columns(a, x, y);
}

#define TEGULA_INSTANTIATE(T) template struct PairBlas<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
