#include "codelets/precision/conversion.hpp"

namespace tegula::detail {

template <class Device, class T>
void DiagonalRoots<Device, T>::roots(Device& /*device*/, Block<const T> a, Block<T> roots,
                                     Block<T> inverse_roots) {
  static_assert(std::is_same_v<Device, Cpu>);
  for (int i = 0; i < a.rows(); ++i) {
    const double root = std::sqrt(std::real(a(i, i)));
    roots(i, 0) = root;
    inverse_roots(i, 0) = 1 / root;
  }
}

template <class Device, class T, class To>
void Conversion<Device, T, To>::convert(Device& /*device*/, Input rows, Input a, Input columns,
                                        std::optional<double> shift, Block<To> b) {
  for (int j = 0; j < b.columns(); ++j) {
    const Real<T> of_column = columns.rows() == 0 ? 1 : std::real(columns(j, 0));
    const int first = shift ? j : 0;
    std::fill_n(&b(0, j), first, To{});
    for (int i = first; i < b.rows(); ++i)
      b(i, j) = static_cast<To>(std::real(rows(i, 0)) * a.orientation(a(i, j)) * of_column);
    if (shift) b(j, j) = static_cast<Real<To>>(std::real(b(j, j)) + *shift);
  }
}

TEGULA_FOR_EACH_CONVERSION(template, Cpu)

}  // namespace tegula::detail
