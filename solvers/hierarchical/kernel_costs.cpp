#include "solvers/hierarchical/kernel_costs.hpp"

#include <bit>
#include <bitset>
#include <numbers>

#include "core/runtime/context.hpp"

namespace tegula::detail {
namespace {

int depth_for(Index points, int leaf) {
  return std::bit_width(static_cast<std::uint64_t>(divided_up(points, leaf) - 1));
}

Box box_around(const std::vector<Site>& sites) {
  Box box;
  for (const Site& site : sites) box.join({site.place(), site.place()});
  return box;
}

// Points on a line fill twice as many cubes of half the side, those on a surface four times as many, and
// those in a volume eight times.
double dimensions_filled_by(const std::vector<Site>& sites) {
  constexpr int across = 16;
  const Box box = box_around(sites);
  const double side = box.side(box.longest_axis());
  std::bitset<std::size_t{across} * across * across> small;
  auto large = small;
  for (const Site& site : sites) {
    std::size_t of_small = 0;
    std::size_t of_large = 0;
    for (int axis = 0; axis < 3 && side > 0; ++axis) {
      const int step =
          std::min(across - 1, static_cast<int>((site.place()[axis] - box.low[axis]) / side * across));
      of_small = of_small * across + step;
      of_large = of_large * across + step / 2;
    }
    small[of_small] = large[of_large] = true;
  }
  return std::max(1.0, std::log2(static_cast<double>(small.count()) / static_cast<double>(large.count())));
}

}  // namespace

// An opening of the area S passes K² S / 4π of them.
template <class T>
double waves_between_halves(const KernelSource<T>& a) {
  if (a.kernel.formula.kernel != Kernel::helmholtz) return 0;
  const Box box = box_around(a.sites());
  const double opening = box.side((box.longest_axis() + 1) % 3) * box.side((box.longest_axis() + 2) % 3);
  return std::pow(a.kernel.formula.rate, 2) * opening / (4 * std::numbers::pi);
}

template <class T>
UlvOptions first_options(const KernelSource<T>& a, UlvOptions options, bool with_log_determinant) {
  if (options.rank != 0) return options;
  const int depth = depth_for(a.order(), options.leaf);
  const double leaf = std::ldexp(a.order(), -depth);
  const double of_full_leaf = with_log_determinant ? 120 : 100;
  options.rank =
      static_cast<int>(std::ceil(of_full_leaf * std::pow(UlvOptions{}.growth, std::log2(leaf / 256))));
  if (a.kernel.formula.kernel != Kernel::helmholtz || depth < 2) return options;
  const double at_top = std::min(options.rank * std::pow(options.growth, depth - 1) + waves_between_halves(a),
                                 static_cast<double>(a.context->tuning().highest_rank()));
  options.growth = std::clamp(std::pow(at_top / options.rank, 1.0 / (depth - 1)), options.growth, 2.0);
  return options;
}

// The growth becomes that of a surface's boundary, √2, and then that of a volume's, ∛4.
UlvOptions raised(UlvOptions options, int times, double factor) {
  options.rank = static_cast<int>(std::ceil(factor * options.rank));
  if (factor == 2 || times > 1)
    options.growth = std::max(options.growth, factor == 2 && times > 1 ? 1.59 : 1.41);
  return options;
}

template <class T>
KernelTimes times_for(const KernelSource<T>& a) {
  return {a.context->common(), a.order(), is_complex<T>};
}

double ulv_factor_seconds(const KernelTimes& times, Index points, const UlvOptions& options) {
  const int depth = depth_for(points, options.leaf);
  std::vector<CellWork> levels;
  for (int level = depth; level >= 0; --level) {
    const double active = levels.empty() ? std::ldexp(points, -depth) : 2 * levels.back().kept;
    levels.push_back(
        {std::ldexp(1, level), active,
         level == 0 ? 0 : std::min(active, options.rank * std::pow(options.growth, depth - level))});
  }
  return times.ulv_factor(levels);
}

template <class T>
double dense_factor_seconds(const KernelSource<T>& a) {
  const Communicator& ranks = a.context->communicator();
  const bool is_definite = a.is_semidefinite();
  // A little more than the factor holds its diagonal tiles whole, and the vectors.
  const double bytes = (is_definite ? 0.55 : 1.05) * std::pow(a.order(), 2) * sizeof(T) / ranks.size();
  return ranks.all(a.context->budget().has_room(bytes)) ? times_for(a).dense_factor(is_definite) : HUGE_VAL;
}

template <class T>
bool is_worth_compressing(const KernelSource<T>& a, bool with_log_determinant) {
  // A dense factor is exact and has no surprises, so it is worth a little time.
  constexpr double least_seconds_saved = 0.25;
  if (a.kernel.further) return false;
  const KernelTimes times = times_for(a);
  const double dimensions = dimensions_filled_by(a.sites());
  const UlvOptions options = first_options(a, {}, with_log_determinant);
  double seconds = ulv_factor_seconds(times, a.order(), options) + times.compression(dimensions);
  if (dimensions > 2.5)
    seconds += ulv_factor_seconds(times, a.order(), raised(options, with_log_determinant ? 2 : 1, 2));
  return seconds + least_seconds_saved < times.dense_factor(a.is_semidefinite());
}

#define TEGULA_INSTANTIATE(T)                                                  \
  template double waves_between_halves(const KernelSource<T>&);                \
  template UlvOptions first_options(const KernelSource<T>&, UlvOptions, bool); \
  template KernelTimes times_for(const KernelSource<T>&);                      \
  template double dense_factor_seconds(const KernelSource<T>&);                \
  template bool is_worth_compressing(const KernelSource<T>&, bool);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
