#include "solvers/hierarchical/placement.hpp"

#include <fmt/format.h>

#include <numbers>

#include "tegula/error.hpp"
#include "tegula/text.hpp"

namespace tegula {

using namespace detail;

namespace {

// Squared distances are far from overflow, and so are the entries' squares.
constexpr double largest_coordinate = 1e100;
// Cells and places within a run have 32 bits.
constexpr Index most_points = Index{1} << 30U;

// One place has one result, however its longitude is given.
Point on_unit_sphere(double longitude, double latitude) {
  constexpr double radians = std::numbers::pi / 180;
  const double east = std::remainder(longitude, 360);
  const double angle = (east == -180 ? 180 : east) * radians;
  const double across = std::sin((90 - std::abs(latitude)) * radians);
  return {across * std::cos(angle), across * std::sin(angle), std::sin(latitude * radians)};
}

}  // namespace

void check_formula(const KernelFormula& formula) {
  const auto require_positive = [](double value, const char* name) {
    if (!(value >= 1 / largest_coordinate && value <= largest_coordinate))
      throw InvalidInput(fmt::format("the kernel's {} must be positive, from {} to {}, not {}", name,
                                     1 / largest_coordinate, largest_coordinate, value));
  };
  const auto require_finite = [](double value) {
    if (!(std::abs(value) <= largest_coordinate))
      throw InvalidInput(fmt::format("the diagonal must be finite and at most {} in magnitude, not {}",
                                     largest_coordinate, value));
  };
  if (!formula.lengths.empty() && !is_covariance(formula.kernel))
    throw InvalidInput("only a covariance can have a length for each coordinate");
  if (has_length(formula.kernel) && formula.lengths.empty()) require_positive(formula.length, "length");
  for (const double length : formula.lengths) require_positive(length, "length");
  if (formula.kernel == Kernel::helmholtz) require_positive(formula.wavenumber, "wavenumber");
  require_positive(formula.variance, "variance");
  if (formula.lon_lat) require_positive(formula.radius, "radius");
  require_finite(formula.diagonal);
  std::ranges::for_each(formula.diagonals, require_finite);
}

std::optional<std::string> PlacedPoints::first_coincidence(
    const std::function<bool(const Site&)>& counts) const {
  std::vector<Site> sorted;
  std::ranges::copy_if(sites, std::back_inserter(sorted),
                       [&](const Site& site) { return !counts || counts(site); });
  const auto compared = [&](const Site& one, const Site& other) {
    const auto order = std::tie(one.x, one.y, one.z) <=> std::tie(other.x, other.y, other.z);
    const double* own = further.coordinates.data() + one.row * further.count;
    const double* others = further.coordinates.data() + other.row * further.count;
    return std::is_neq(order) ? order
                              : std::lexicographical_compare_three_way(own, own + further.count, others,
                                                                       others + further.count);
  };
  std::ranges::stable_sort(
      sorted, [&](const Site& one, const Site& other) { return std::is_lt(compared(one, other)); });
  std::optional<std::pair<Index, Index>> first;
  for (std::size_t k = 1; k < sorted.size(); ++k) {
    if (const std::pair rows{sorted[k - 1].row, sorted[k].row};
        std::is_eq(compared(sorted[k - 1], sorted[k])))
      first = std::min(first.value_or(rows), rows);
  }
  if (!first) return std::nullopt;
  return fmt::format("the points in rows {} and {} coincide", first->first + 1, first->second + 1);
}

Placement::Placement(const KernelFormula& formula, std::span<const double> coordinates, int dimensions)
    : dimensions_(dimensions), radius_(formula.lon_lat ? std::optional(formula.radius) : std::nullopt) {
  if (dimensions < 1 || (axes() > 3 && !is_covariance(formula.kernel)))
    throw InvalidInput(fmt::format("points must have {}, not {}; only a covariance takes more",
                                   radius_ ? "2 coordinates on a sphere" : "1 to 3 coordinates", dimensions));
  if (radius_ && dimensions < 2) throw InvalidInput("points on a sphere need a longitude and a latitude");
  if (std::ssize(coordinates) < dimensions)
    throw InvalidInput(
        fmt::format("{} coordinates are not those of points with {} each", coordinates.size(), dimensions));
  origin_.resize(axes());
  divisors_.resize(axes(), 1);
  if (formula.lengths.size() <= 1) {
    lengths_ = {{formula.lengths.empty() ? formula.length : formula.lengths[0], {0, axes()}}};
    return;
  }
  const int wanted = dimensions - (radius_ ? 1 : 0);
  if (std::ssize(formula.lengths) != wanted)
    throw InvalidInput(fmt::format("the kernel has {}, but needs one{}: one for {}each {}coordinate",
                                   format_count(std::ssize(formula.lengths), "length"),
                                   wanted > 1 ? fmt::format(" or {}", wanted) : "",
                                   radius_ ? "the sphere, and one for " : "", radius_ ? "further " : ""));
  for (int first = 0; const double length : formula.lengths) {
    const bool is_sphere = radius_ && first == 0;
    lengths_.push_back({length, {first, first + (is_sphere ? 3 : 1)}});
    if (!is_sphere) origin_[first] = coordinates[first - (radius_ ? 1 : 0)];
    while (first < lengths_.back().axes.end) divisors_[first++] = length;
  }
}

void Placement::add(std::span<const double> coordinates, const char* what, PlacedPoints& points) const {
  const Index count = std::ssize(coordinates) / dimensions_;
  if (count + std::ssize(points.sites) > most_points || count * dimensions_ != std::ssize(coordinates))
    throw InvalidInput(fmt::format("{} coordinates are not those of up to {} {}s with {} each",
                                   coordinates.size(), most_points, what, dimensions_));
  points.further.count = std::max(axes() - 3, 0);
  std::vector<double> place(std::max(axes(), 3));
  for (Index row = 0; row < count; ++row) {
    const std::span<const double> given = coordinates.subspan(row * dimensions_, dimensions_);
    std::ranges::copy(given, place.begin() + (radius_ ? 1 : 0));
    if (radius_) {
      if (std::abs(given[0]) > 360 || std::abs(given[1]) > 90)
        throw InvalidInput(fmt::format(
            "the {} in row {} is at {}, {}, but needs a longitude within ±360 and then a latitude within ±90",
            what, row + 1, given[0], given[1]));
      const Point unit = on_unit_sphere(given[0], given[1]);
      for (int axis = 0; axis < 3; ++axis) place[axis] = *radius_ * unit[axis];
    }
    for (int axis = 0; axis < axes(); ++axis) place[axis] = (place[axis] - origin_[axis]) / divisors_[axis];
    if (!std::ranges::all_of(place, [](double value) { return std::abs(value) <= largest_coordinate; }))
      throw InvalidInput(fmt::format("the {} in row {} has a coordinate that is not finite, or is past {}",
                                     what, row + 1, largest_coordinate));
    points.sites.push_back({place[0], place[1], place[2], std::ssize(points.sites)});
    points.further.coordinates.insert(points.further.coordinates.end(), place.begin() + 3, place.end());
  }
}

}  // namespace tegula
