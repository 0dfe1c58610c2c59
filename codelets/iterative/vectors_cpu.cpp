#include "codelets/iterative/vectors.hpp"

namespace tegula::detail {
namespace {

template <class T>
double weight_of(const Run<T>& weights, std::size_t tile, int row) {
  return weights.empty() ? 1 : std::real(weights[tile](row, 0));
}

}  // namespace

template <class Device, class T>
void Reduction<Device, T>::reduce(Device& /*device*/, std::optional<Join> join, const Run<T>& x,
                                  const Run<T>& y, bool adds, Block<T> result) {
  static_assert(std::is_same_v<Device, Cpu>);
  for (int j = 0; j < result.columns(); ++j) {
    T total = adds ? result(0, j) : T{};
    for (std::size_t k = 0; k < x.size(); ++k) {
      for (int i = 0; i < x[k].rows(); ++i) {
        total = join ? joined(*join, std::real(total), std::abs(x[k](i, j)) * weight_of(y, k, i))
                     : total + conjugate(x[k](i, j)) * y[k](i, j);
      }
    }
    result(0, j) = total;
  }
}

template <class Device, class T, class X, class Y>
void Combination<Device, T, X, Y>::combine(Device& /*device*/, const Run<T>& scalars, Ratio alpha,
                                           const Run<T>& weights, const Run<X>& x, Ratio beta,
                                           const std::vector<Block<Y>>& y) {
  for (int j = 0; j < y[0].columns(); ++j) {
    const T of_x = value_of(alpha, scalars, j);
    const T of_y = value_of(beta, scalars, j);
    for (std::size_t k = 0; k < x.size(); ++k) {
      for (int i = 0; i < x[k].rows(); ++i) {
        const T term = of_x * (weight_of(weights, k, i) * T{x[k](i, j)});
        y[k](i, j) = static_cast<Y>(beta.factor == 0 ? term : term + of_y * T{y[k](i, j)});
      }
    }
  }
}

#define TEGULA_INSTANTIATE(T) TEGULA_FOR_EACH_COMBINATION(template, Cpu, T)
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
