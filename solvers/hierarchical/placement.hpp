#pragma once

#include <optional>
#include <string>

#include "codelets/hierarchical/kernel_values.hpp"

namespace tegula::detail {

/// Points in the space in which a formula measures distances, in the user's order.
struct PlacedPoints {
  std::vector<Site> sites;
  FurtherAxes further;

  /// As a clause for a message, if two of those that count coincide.
  [[nodiscard]] std::optional<std::string> first_coincidence(
      const std::function<bool(const Site&)>& counts = nullptr) const;
};

/// How the user's coordinates get there: from a sphere, and divided by their lengths.
class Placement {
 public:
  /// For these points and later ones. Throws InvalidInput if the formula does not suit their dimensions.
  Placement(const KernelFormula& formula, std::span<const double> coordinates, int dimensions);

  /// Adds points, with nothing on their diagonal. Throws InvalidInput for one that is out of range, which it
  /// calls `what`.
  void add(std::span<const double> coordinates, const char* what, PlacedPoints& points) const;

  struct Length {
    double value = 0;
    Axes axes;
  };
  /// The formula's one length, or all of them.
  [[nodiscard]] const std::vector<Length>& lengths() const { return lengths_; }

 private:
  [[nodiscard]] int axes() const { return dimensions_ + (radius_ ? 1 : 0); }

  int dimensions_;
  std::optional<double> radius_;
  std::vector<Length> lengths_;
  /// For each axis. The origin is among the points, so that dividing loses no digits of their distances.
  std::vector<double> origin_;
  std::vector<double> divisors_;
};

}  // namespace tegula::detail
