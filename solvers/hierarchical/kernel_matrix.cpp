#include <fmt/format.h>

#include "core/runtime/context.hpp"
#include "solvers/hierarchical/cross_product.hpp"
#include "solvers/iterative/iteration_checks.hpp"
#include "tegula/error.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula {

using namespace detail;

namespace {

// Only one of two transposed blocks is ever sampled, so a function that is not symmetric would be compressed
// wrongly, and the solve would fail without a cause.
template <class T>
void require_symmetric(const KernelFunction<T>& kernel, const std::vector<Site>& sites) {
  const auto count = static_cast<int>(std::min<Index>(32, std::ssize(sites)));
  std::vector<Site> some(count);
  for (int k = 0; k < count; ++k) some[k] = sites[k * std::ssize(sites) / count];
  std::vector<T> values(count * count);
  const Block<T> a{values.data(), count, count, count, {}};
  kernel.fill(sites_at(some.data(), count), sites_at(some.data(), count), a);
  const double largest = std::abs(std::ranges::max(values, {}, [](T entry) { return std::abs(entry); }));
  for (int j = 0; j < count; ++j) {
    for (int i = j; i < count; ++i) {
      if (std::abs(a(i, j) - a(j, i)) <= 1e-12 * largest && std::isfinite(std::abs(a(i, j)))) continue;
      throw InvalidInput(
          fmt::format("the kernel's entry ({}, {}) is not finite, or differs from the transposed entry",
                      some[i].row + 1, some[j].row + 1));
    }
  }
}

// Each rank builds the tree for itself.
void require_same_points(const Communicator& ranks, const PlacedPoints& points) {
  const std::hash<std::string_view> hash;
  if (ranks.size() > 1 && !ranks.all_have(static_cast<Index>(hash(bytes_of(points.sites)) ^
                                                             hash(bytes_of(points.further.coordinates)))))
    throw InvalidInput("the ranks have different points");
}

template <class T>
void take_points(KernelSource<T>& source, PlacedPoints points) {
  source.points = std::make_shared<const PlacedPoints>(std::move(points));
  if (source.points->further.count > 0) source.kernel.further = {source.points, &source.points->further};
}

template <class T>
KernelSource<T> source_of(const std::shared_ptr<Context>& context, std::span<const double> coordinates,
                          int dimensions, const KernelFormula& formula) {
  check_formula(formula);
  KernelSource<T> source{context, {Formula(formula)}, {formula, coordinates, dimensions}, nullptr};
  PlacedPoints points;
  source.placement.add(coordinates, "point", points);
  if (!formula.diagonals.empty() && formula.diagonals.size() != points.sites.size())
    throw InvalidInput(fmt::format("the diagonal has {} values, but there are {} points",
                                   formula.diagonals.size(), points.sites.size()));
  for (Site& site : points.sites)
    site.diagonal = formula.diagonal + (formula.diagonals.empty() ? 0 : formula.diagonals[site.row]) +
                    (is_singular(formula.kernel) ? 0 : formula.variance);
  take_points(source, std::move(points));
  return source;
}

template <class T>
auto source_from(Runtime& runtime, const auto& make) {
  const std::shared_ptr<Context>& context = Internals::context(runtime);
  std::shared_ptr<const KernelSource<T>> source;
  context->communicator().together([&] { source = std::make_shared<const KernelSource<T>>(make(context)); });
  require_same_points(context->communicator(), *source->points);
  return source;
}

}  // namespace

template <class T>
bool KernelSource<T>::is_semidefinite() const {
  return is_covariance(kernel.formula.kernel) && std::ranges::all_of(sites(), [&](const Site& site) {
           return site.diagonal >= kernel.formula.variance;
         });
}

template <class T>
void KernelSource<T>::require_distinct_rows() const {
  if (!is_covariance(kernel.formula.kernel)) return;
  const auto has_no_nugget = [variance = kernel.formula.variance](const Site& site) {
    return std::abs(site.diagonal - variance) <= 1e-15 * variance;
  };
  context->communicator().together([&] {
    if (const auto rows = points->first_coincidence(has_no_nugget))
      throw NumericalFailure(fmt::format(
          "the matrix is singular: {}, and nothing that rounding keeps is added to the diagonal", *rows));
  });
}

template <class T>
KernelSource<T> KernelSource<T>::extended_by(std::span<const double> coordinates) const {
  if (kernel.function) throw InvalidInput("your own kernel has no entries for new points");
  KernelSource both = *this;
  context->communicator().together([&] {
    PlacedPoints all = *points;
    placement.add(coordinates, "new point", all);
    take_points(both, std::move(all));
  });
  require_same_points(context->communicator(), *both.points);
  return both;
}

template <class T>
Source KernelSource<T>::tiles(Index first_column) const {
  const auto fill = [own = kernel, at = points, first_column](Cpu& cpu, TilePosition /*tile*/, Index row,
                                                              Index column, const RawBlock& block) {
    own.fill(cpu, sites_at(&at->sites[row], block.rows),
             sites_at(&at->sites[first_column + column], block.columns), block);
  };
  return {.function = fill,
          .name = "kernel",
          .borrows = kernel.function != nullptr,
          .may_block = kernel.function != nullptr,
          .read_only = true};
}

template <DoubleScalar T>
KernelMatrix<T>::KernelMatrix(Runtime& runtime, std::span<const double> coordinates, int dimensions,
                              const KernelFormula& formula)
    : source_(source_from<T>(runtime, [&](const std::shared_ptr<Context>& context) {
        if (formula.kernel == Kernel::helmholtz && !is_complex<T>)
          throw InvalidInput("Helmholtz's kernel needs a complex matrix");
        KernelSource<T> source = source_of<T>(context, coordinates, dimensions, formula);
        if (const auto rows = is_singular(formula.kernel) ? source.points->first_coincidence() : std::nullopt)
          throw InvalidInput(*rows + ", and the kernel is infinite there");
        return source;
      })) {}

template <DoubleScalar T>
KernelMatrix<T>::KernelMatrix(Runtime& runtime, std::span<const double> coordinates, int dimensions,
                              Function function)
    : source_(source_from<T>(runtime, [&](const std::shared_ptr<Context>& context) {
        if (!function) throw InvalidInput("the kernel's function is empty");
        KernelSource<T> source = source_of<T>(context, coordinates, dimensions, {.length = 1});
        source.kernel.function = std::make_shared<const Function>(std::move(function));
        require_symmetric(source.kernel, source.sites());
        return source;
      })) {}

template <DoubleScalar T>
const std::shared_ptr<const KernelSource<T>>& KernelMatrix<T>::storage() const {
  if (!source_) throw InvalidInput("the matrix was moved from");
  return source_;
}

template <DoubleScalar T>
Index KernelMatrix<T>::rows() const {
  return storage()->order();
}

template <DoubleScalar T>
TileMatrix<T> KernelMatrix<T>::dense(const Layout& layout) const {
  const KernelSource<T>& source = *storage();
  if (is_hermitian(layout.structure) && !source.kernel.function &&
      source.kernel.formula.kernel == Kernel::helmholtz)
    throw InvalidInput("the matrix of Helmholtz's kernel is symmetric, but not Hermitian");
  return matrix_from<T>(source.context, rows(), rows(), layout, source.tiles());
}

template <DoubleScalar T>
std::vector<T> KernelMatrix<T>::product_at(std::span<const double> coordinates, const std::vector<T>& x,
                                           double tolerance) const {
  check_options({.tolerance = tolerance});
  return cross_product(*storage(), storage()->extended_by(coordinates), x, tolerance,
                       storage()->context->tuning().most_points_of_exact_product());
}

#define TEGULA_INSTANTIATE(T)              \
  template struct detail::KernelSource<T>; \
  template class KernelMatrix<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
