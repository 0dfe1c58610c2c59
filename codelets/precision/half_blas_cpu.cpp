// Cores gain nothing by these. They take such tasks only where tiles are too small to be kept for a GPU.

#include <Eigen/Core>
#include <bit>
#include <vector>

#include "codelets/precision/half_blas.hpp"

namespace tegula::detail {
namespace {

Half<float> rounded_to_half(float value) {
  return {std::bit_cast<std::uint16_t>(Eigen::half(value * half_scale))};
}
float widened(Half<float> value) {
  return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(value.bits)) / half_scale;
}

Half<std::complex<float>> rounded_to_half(std::complex<float> value) {
  return {std::complex{widened(rounded_to_half(value.real())), widened(rounded_to_half(value.imag()))} *
          half_scale};
}
std::complex<float> widened(Half<std::complex<float>> value) { return value.bits / half_scale; }

template <class T>
Block<const T> widened(Block<const Half<T>> a, std::vector<T>& entries) {
  for (Index j = 0; j < a.stored_columns; ++j) {
    for (Index i = 0; i < a.stored_rows; ++i) entries.push_back(widened(a.data[i + j * a.ld]));
  }
  return {entries.data(), a.stored_rows, a.stored_columns, a.stored_rows, a.orientation};
}

}  // namespace

template <class Device, class T>
void HalfBlas<Device, T>::round(Device& /*device*/, Block<const T> a, Block<Half<T>> b, Bits bits) {
  static_assert(std::is_same_v<Device, Cpu>);
  for (int j = 0; j < a.columns(); ++j) {
    for (int i = 0; i < a.rows(); ++i)
      b(i, j) =
          rounded_to_half(bits == Bits::leading ? a(i, j) : a(i, j) - widened(rounded_to_half(a(i, j))));
  }
}

template <class Device, class T>
void HalfBlas<Device, T>::gemm(Device& device, T alpha, Input a, Input b, T beta, Block<T> c) {
  std::vector<T> left;
  std::vector<T> right;
  Blas<Device, T>::gemm(device, alpha, widened(a, left), widened(b, right), beta, c);
}

template struct HalfBlas<Cpu, float>;
template struct HalfBlas<Cpu, std::complex<float>>;

}  // namespace tegula::detail
