#include "solvers/hierarchical/cross_product.hpp"

#include "solvers/checked/host_vectors.hpp"
#include "solvers/given/given_matrix.hpp"
#include "solvers/given/sameness.hpp"
#include "solvers/hierarchical/checked_product.hpp"
#include "solvers/hierarchical/exact_rows.hpp"
#include "solvers/hierarchical/kernel_costs.hpp"
#include "tegula/ulv.hpp"

namespace tegula::detail {
namespace {

// The kernel between the new points and the old ones is a part of the matrix of all points. So x gets zeros
// for the new ones. Gives nothing if the compression cannot reach the tolerance in their rows.
template <class T>
std::optional<std::vector<T>> compressed_cross_product(Index n, const KernelSource<T>& both,
                                                       const std::vector<T>& x, double tolerance) {
  constexpr double far_smaller = 1e-2;
  constexpr double costly_near_rounding = 1e3;
  const Index all = both.order();
  const Index columns = std::ssize(x) / n;
  const auto a = std::make_shared<const Clustered<T>>(both, UlvOptions{}.leaf);
  const auto padded = [&](const std::vector<T>& given) {
    std::vector<T> whole;
    both.context->communicator().together([&] { whole.resize(given.size() / n * all); });
    for (Index j = 0; j < std::ssize(given) / n; ++j) std::copy_n(&given[j * n], n, &whole[j * all]);
    return a->in_order(whole);
  };
  const std::span<const Site> new_points = std::span(both.sites()).subspan(n);
  const auto are_far_away = [&] {
    const Tiles<T> probe = padded(random_vectors<T>(std::vector<double>(n, 1), 1));
    return sampled_lengths(*a, new_points, probe)[0] <
           far_smaller * sampled_lengths(*a, a->tree()->sites(), probe)[0];
  };

  const Tiles<T> vectors = padded(x);
  std::vector<double> allowed = sampled_lengths(*a, new_points, vectors);
  const std::vector<double> of_x = column_norms(Join::hypotenuse, x, n);
  const double rounding = 4 * std::numeric_limits<double>::epsilon() * sampled_norm(*a);
  bool nears_rounding = false;
  for (Index j = 0; j < columns; ++j) {
    nears_rounding = nears_rounding || tolerance * allowed[j] < costly_near_rounding * rounding * of_x[j];
    allowed[j] = std::max(tolerance * allowed[j], rounding * of_x[j]);
  }
  // Where x cancels, exact sums have that rounding too. In the kernel's tail they do not.
  if (nears_rounding && are_far_away()) return std::nullopt;
  try {
    const std::vector<T> whole = CheckedProduct<T>::within(a, vectors, allowed, n).second;
    std::vector<T> y((all - n) * columns);
    for (Index j = 0; j < columns; ++j) std::copy_n(&whole[j * all + n], all - n, &y[j * (all - n)]);
    return y;
  } catch (const NumericalFailure&) {
    return std::nullopt;
  }
}

}  // namespace

template <class T>
std::vector<T> cross_product(const KernelSource<T>& a, const KernelSource<T>& both, const std::vector<T>& x,
                             double tolerance, Index most_exact) {
  const Index n = a.order();
  const Index m = both.order() - n;
  require_same_values<T>(a.context->communicator(), x, "vectors");
  if (std::ssize(x) % n != 0)
    throw InvalidInput(fmt::format("x has {} entries, which are not columns for {} points", x.size(), n));
  if (!std::ranges::all_of(x, is_finite_number<T>)) throw InvalidInput("x has an entry that is not finite");
  if (m == 0 || x.empty()) return {};
  // Compression takes time by the sum of the two counts, and by the cube of its highest rank. The kernel
  // itself takes it by their product.
  const bool is_exact =
      a.kernel.further || 2 * m * n / (m + n) <= most_exact ||
      (is_singular(a.kernel.formula.kernel) && both.points->first_coincidence()) ||
      std::pow(waves_between_halves(both), 3) > static_cast<double>(m) * static_cast<double>(n);
  if (auto y = is_exact ? std::nullopt : compressed_cross_product(n, both, x, tolerance))
    return std::move(*y);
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
                                        const std::vector<T>&, double, Index);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
