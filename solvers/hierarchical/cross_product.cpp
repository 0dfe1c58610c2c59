#include "solvers/hierarchical/cross_product.hpp"

#include "solvers/checked/host_vectors.hpp"
#include "solvers/given/given_matrix.hpp"
#include "solvers/given/sameness.hpp"
#include "solvers/hierarchical/checked_product.hpp"
#include "solvers/hierarchical/exact_rows.hpp"
#include "tegula/ulv.hpp"

namespace tegula::detail {
namespace {

// It is a part of the product with the matrix of all points, where x has zeros for the new ones.
template <class T>
std::vector<T> compressed_cross_product(Index n, const KernelSource<T>& both, const std::vector<T>& x,
                                        double tolerance) {
  const Index all = both.order();
  const Index columns = std::ssize(x) / n;
  std::vector<T> whole;
  both.context->communicator().together([&] { whole.resize(all * columns); });
  for (Index j = 0; j < columns; ++j) std::copy_n(&x[j * n], n, &whole[j * all]);
  const auto a = std::make_shared<const Clustered<T>>(both, UlvOptions{}.leaf);
  const Tiles<T> padded = a->in_order(whole);

  std::vector<double> allowed = sampled_lengths(*a, padded);
  const std::vector<double> of_x = column_norms(Join::hypotenuse, x, n);
  const double rounding = 4 * std::numeric_limits<double>::epsilon() * sampled_norm(*a);
  for (Index j = 0; j < columns; ++j) allowed[j] = std::max(tolerance * allowed[j], rounding * of_x[j]);
  whole = CheckedProduct<T>::within(a, padded, allowed).second;

  std::vector<T> y((all - n) * columns);
  for (Index j = 0; j < columns; ++j) std::copy_n(&whole[j * all + n], all - n, &y[j * (all - n)]);
  return y;
}

}  // namespace

template <class T>
std::vector<T> cross_product(const KernelSource<T>& a, const KernelSource<T>& both, const std::vector<T>& x,
                             double tolerance) {
  const Index n = a.order();
  const Index m = both.order() - n;
  require_same_values<T>(a.context->communicator(), x, "vectors");
  if (std::ssize(x) % n != 0)
    throw InvalidInput(fmt::format("x has {} entries, which are not columns for {} points", x.size(), n));
  if (!std::ranges::all_of(x, is_finite_number<T>)) throw InvalidInput("x has an entry that is not finite");
  if (m == 0 || x.empty()) return {};
  // Compression takes time by the sum of the two counts, and the kernel itself by their product.
  const bool is_exact = a.kernel.further || a.context->tuning().has_cheap_rows(2 * m * n / (m + n), true) ||
                        (is_singular(a.kernel.formula.kernel) && both.points->first_coincidence());
  if (!is_exact) return compressed_cross_product(n, both, x, tolerance);
  const Clustered<T> columns(a, UlvOptions{}.leaf);
  std::vector<T> y =
      exact_rows(columns.with(both.kernel), std::span(both.sites()).subspan(n), columns.in_order(x));
  if (const auto bad = std::ranges::find_if_not(y, is_finite_number<T>); bad != y.end())
    throw InvalidInput(
        fmt::format("the product at the new point in row {} {}", (bad - y.begin()) % m + 1,
                    is_singular(a.kernel.formula.kernel)
                        ? "is infinite, as it is wherever a new point coincides with an old one"
                        : "overflows"));
  return y;
}

#define TEGULA_INSTANTIATE(T)                                                           \
  template std::vector<T> cross_product(const KernelSource<T>&, const KernelSource<T>&, \
                                        const std::vector<T>&, double);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
