#include "tegula/lstsq.hpp"

#include "solvers/given/users_vectors.hpp"
#include "solvers/lstsq/fit.hpp"

namespace tegula {

using namespace detail;

Index equivalent_order(Index rows, Index columns) {
  const auto [shorter, longer] = std::minmax(rows, columns);
  return static_cast<Index>(std::cbrt(3 * static_cast<double>(longer) * std::pow(shorter, 2)));
}

template <Scalar T>
LstsqReport lstsq(const Matrix<T>& a, Vectors<const std::type_identity_t<T>> b,
                  Vectors<std::type_identity_t<T>> x, const LstsqOptions& options) {
  return Fit<T>(a, options).solve(b, x);
}

template <Scalar T>
LstsqReport lstsq(const Matrix<T>& a, const std::vector<T>& b, std::vector<T>& x,
                  const LstsqOptions& options) {
  Fit<T> fit(a, options);
  const Vectors<const T> sides = columns_in(b, a.n, "b");
  fit.context()->budget().require_room(static_cast<double>(a.columns) * static_cast<double>(sides.count) *
                                       sizeof(T));
  std::vector<T> answers(a.columns * sides.count);
  LstsqReport report = fit.solve(sides, {answers.data(), sides.count});
  x = std::move(answers);
  return report;
}

#define TEGULA_INSTANTIATE(T)                                                                         \
  template LstsqReport lstsq<T>(const Matrix<T>&, Vectors<const T>, Vectors<T>, const LstsqOptions&); \
  template LstsqReport lstsq(const Matrix<T>&, const std::vector<T>&, std::vector<T>&, const LstsqOptions&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
