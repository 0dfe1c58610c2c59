// Cores gain nothing by these. They take such tasks only where tiles are too small to be kept for a GPU.

#include <Eigen/Core>
#include <bit>
#include <vector>

#include "codelets/precision/half_blas.hpp"

namespace tegula::detail {
namespace {

Rough<float> roughened(float value) {
  return {std::bit_cast<std::uint16_t>(Eigen::half(value * rough_scale))};
}
float widened(Rough<float> value) {
  return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(value.bits)) / rough_scale;
}

Rough<std::complex<float>> roughened(std::complex<float> value) {
  return {std::complex{widened(roughened(value.real())), widened(roughened(value.imag()))} * rough_scale};
}
std::complex<float> widened(Rough<std::complex<float>> value) { return value.bits / rough_scale; }

template <class T>
Block<const T> widened(Block<const Rough<T>> a, std::vector<T>& entries) {
  for (Index j = 0; j < a.stored_columns; ++j) {
    for (Index i = 0; i < a.stored_rows; ++i) entries.push_back(widened(a.data[i + j * a.ld]));
  }
  return {entries.data(), a.stored_rows, a.stored_columns, a.stored_rows, a.orientation};
}

}  // namespace

template <class Device, class T>
void RoughBlas<Device, T>::round(Device& /*device*/, Block<const T> a, Block<Rough<T>> b) {
  static_assert(std::is_same_v<Device, Cpu>);
  for (int j = 0; j < a.columns(); ++j) {
    for (int i = 0; i < a.rows(); ++i) b(i, j) = roughened(a(i, j));
  }
}

template <class Device, class T>
void RoughBlas<Device, T>::gemm(Device& device, T alpha, Input a, Input b, T beta, Block<T> c) {
  std::vector<T> left;
  std::vector<T> right;
  Blas<Device, T>::gemm(device, alpha, widened(a, left), widened(b, right), beta, c);
}

template struct RoughBlas<Cpu, float>;
template struct RoughBlas<Cpu, std::complex<float>>;

}  // namespace tegula::detail
