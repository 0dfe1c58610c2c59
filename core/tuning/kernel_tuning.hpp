#pragma once

#include <span>

#include "core/tuning/tuning.hpp"

namespace tegula::detail {

/// The cells of one level of a ULV factor, and the points that each takes and keeps.
struct CellWork {
  double cells = 0;
  double active = 0;
  double kept = 0;
};

/// The seconds that work on a kernel matrix of n points takes, from typical rates. All ranks find them alike.
class KernelTimes {
 public:
  KernelTimes(const Common& common, Index n, bool is_complex)
      : common_(common), n_(static_cast<double>(n)), parts_(is_complex ? 2 : 1) {}

  /// With the passes that generate and check it.
  [[nodiscard]] double dense_factor(bool is_definite) const;
  [[nodiscard]] double triangular_solves(Index columns) const;

  /// With its bases.
  [[nodiscard]] double ulv_factor(std::span<const CellWork> levels) const;
  /// The H² product's construction and its check, for points that fill so many dimensions.
  [[nodiscard]] double compression(double dimensions) const;
  [[nodiscard]] double ulv_solves(Index columns) const;

 private:
  [[nodiscard]] bool has_gpus() const { return common_.gpus > 0; }
  [[nodiscard]] double workers() const {
    return static_cast<double>(common_.ranks * (has_gpus() ? common_.gpus : common_.cpus));
  }
  [[nodiscard]] double products(double flops) const;

  Common common_;
  double n_;
  double parts_;
};

}  // namespace tegula::detail
