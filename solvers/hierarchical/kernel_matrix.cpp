#include <fmt/format.h>

#include "core/runtime/context.hpp"
#include "solvers/hierarchical/kernel_source.hpp"
#include "tegula/error.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula {

using namespace detail;

namespace {

// Squared distances are far from overflow, and so are the entries' squares.
constexpr double largest_coordinate = 1e100;
// Cells and places within a run have 32 bits.
constexpr Index most_points = Index{1} << 30U;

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

template <class T>
auto source_from(Runtime& runtime, const auto& make) {
  const std::shared_ptr<Context>& context = Internals::context(runtime);
  std::shared_ptr<const KernelSource<T>> source;
  context->communicator().together([&] { source = std::make_shared<const KernelSource<T>>(make(context)); });
  // Each rank builds the tree for itself.
  if (const Communicator& ranks = context->communicator();
      ranks.size() > 1 &&
      !ranks.all_have(static_cast<Index>(std::hash<std::string_view>{}(bytes_of(source->sites)))))
    throw InvalidInput("the ranks have different points");
  return source;
}

}  // namespace

void check_formula(const KernelFormula& formula) {
  const auto require_positive = [](double value, const char* name) {
    if (!(value >= 1 / largest_coordinate && value <= largest_coordinate))
      throw InvalidInput(fmt::format("the kernel's {} must be positive, from {} to {}, not {}", name,
                                     1 / largest_coordinate, largest_coordinate, value));
  };
  if (has_length(formula.kernel)) require_positive(formula.length, "length");
  if (formula.kernel == Kernel::helmholtz) require_positive(formula.wavenumber, "wavenumber");
  if (!(std::abs(formula.diagonal) <= largest_coordinate))
    throw InvalidInput(fmt::format("the diagonal must be finite and at most {} in magnitude, not {}",
                                   largest_coordinate, formula.diagonal));
}

std::optional<std::string> detail::first_coincidence(std::vector<Site> sites) {
  std::ranges::sort(sites, {}, [](const Site& site) { return std::tuple{site.x, site.y, site.z, site.row}; });
  std::optional<std::pair<Index, Index>> first;
  for (std::size_t k = 1; k < sites.size(); ++k) {
    if (const std::pair rows{sites[k - 1].row, sites[k].row}; sites[k - 1].place() == sites[k].place())
      first = std::min(first.value_or(rows), rows);
  }
  if (!first) return std::nullopt;
  return fmt::format("the points in rows {} and {} coincide", first->first + 1, first->second + 1);
}

std::vector<Site> detail::checked_sites(std::span<const double> coordinates, int dimensions, bool distinct) {
  if (dimensions < 1 || dimensions > 3)
    throw InvalidInput(fmt::format("points must have 1 to 3 coordinates, not {}", dimensions));
  const Index count = std::ssize(coordinates) / dimensions;
  if (count < 1 || count > most_points || count * dimensions != std::ssize(coordinates))
    throw InvalidInput(fmt::format("{} coordinates are not those of 1 to {} points with {} each",
                                   coordinates.size(), most_points, dimensions));
  std::vector<Site> sites(count);
  for (Index row = 0; row < count; ++row) {
    std::array<double, 3> place{};
    std::ranges::copy(coordinates.subspan(row * dimensions, dimensions), place.begin());
    if (!std::ranges::all_of(place, [](double value) { return std::abs(value) <= largest_coordinate; }))
      throw InvalidInput(fmt::format("the point in row {} has a coordinate that is not finite, or is past {}",
                                     row + 1, largest_coordinate));
    sites[row] = {place[0], place[1], place[2], row};
  }
  if (const auto rows = distinct ? first_coincidence(sites) : std::nullopt)
    throw InvalidInput(*rows + ", and the kernel is infinite there");
  return sites;
}

template <DoubleScalar T>
KernelMatrix<T>::KernelMatrix(Runtime& runtime, std::span<const double> coordinates, int dimensions,
                              const KernelFormula& formula)
    : source_(source_from<T>(runtime, [&](const std::shared_ptr<Context>& context) {
        check_formula(formula);
        if (formula.kernel == Kernel::helmholtz && !is_complex<T>)
          throw InvalidInput("Helmholtz's kernel needs a complex matrix");
        return KernelSource<T>{
            context, {Formula(formula)}, checked_sites(coordinates, dimensions, is_singular(formula.kernel))};
      })) {}

template <DoubleScalar T>
KernelMatrix<T>::KernelMatrix(Runtime& runtime, std::span<const double> coordinates, int dimensions,
                              Function function)
    : source_(source_from<T>(runtime, [&](const std::shared_ptr<Context>& context) {
        if (!function) throw InvalidInput("the kernel's function is empty");
        KernelSource<T> source{
            context,
            {Formula({.length = 1}), std::make_shared<const Function>(std::move(function))},
            checked_sites(coordinates, dimensions, false)};
        require_symmetric(source.kernel, source.sites);
        return source;
      })) {}

template <DoubleScalar T>
const std::shared_ptr<const KernelSource<T>>& KernelMatrix<T>::storage() const {
  if (!source_) throw InvalidInput("the matrix was moved from");
  return source_;
}

template <DoubleScalar T>
Index KernelMatrix<T>::rows() const {
  return std::ssize(storage()->sites);
}

template <DoubleScalar T>
TileMatrix<T> KernelMatrix<T>::dense(const Layout& layout) const {
  const KernelSource<T>& source = *storage();
  if (is_hermitian(layout.structure) && !source.kernel.function &&
      source.kernel.formula.kernel == Kernel::helmholtz)
    throw InvalidInput("the matrix of Helmholtz's kernel is symmetric, but not Hermitian");
  // A copy of the points, as the tasks that hold it must not keep the runtime alive.
  return matrix_from<T>(
      source.context, rows(), rows(), layout,
      {.function = tiles_of_kernel(source.kernel, std::make_shared<const std::vector<Site>>(source.sites)),
       .name = "kernel",
       .borrows = source.kernel.function != nullptr,
       .may_block = source.kernel.function != nullptr,
       .read_only = true});
}

#define TEGULA_INSTANTIATE(T) template class KernelMatrix<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
