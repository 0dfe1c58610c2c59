#include "core/tuning/tall_tuning.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/anywhere.hpp"

namespace tegula::detail {
namespace {

// A core's panel is on the critical path, unless there are many blocks of rows to work on.
Index widest_tall_tile(const Common& common, Index rows, Index columns) {
  if (common.gpus > 0) return 512;
  return rows >= common.cpus * columns || columns >= 256 * common.cpus ? 256 : 128;
}

// A pass over a device array is bound by launches. Other tiles cross the bus, several at once.
double entries_in_tall_tile(const Common& common, Index width, Index columns, bool is_on_device) {
  if (common.gpus == 0) return 0x1p20;
  const double in_block = static_cast<double>(common.gpu_bytes) / 512;
  return std::min(is_on_device ? 0x1p25 : 0x1p22,
                  in_block * static_cast<double>(width) / static_cast<double>(columns));
}

}  // namespace

TallCuts tall_cuts(const Common& common, Index rows, Index columns, bool is_on_device, Index tile) {
  constexpr Index granule = 16;
  // A CUDA kernel's grid has room for no more.
  constexpr double most_rows = 0x1p18;
  constexpr double fewest_entries = 0x1p15;
  const auto real = [](Index value) { return static_cast<double>(value); };
  // A reflection takes two tall tiles and two square ones.
  const double within_caps = common.task_bytes / sizeof(std::complex<double>) / 4;
  const Index most_blocks = std::max<Index>(1, rows / columns);
  // Narrower tiles would take millions of tasks, so a cap that has no room for these is refused.
  const double fitting = std::max(real(granule), within_caps / real(divided_up(rows, most_blocks)));
  const Index parts = divided_up(columns, widest_tall_tile(common, rows, columns));
  const double even = real(divided_up(divided_up(columns, parts), granule) * granule);
  const Index width = std::min(columns, tile > 0 ? tile : static_cast<Index>(std::min(even, fitting)));

  const Index chains = 2 * (common.gpus > 0 ? common.gpus : common.cpus);
  const double entries =
      tile > 0 ? 4 * std::pow(tile, 2)
               : std::min(within_caps, entries_in_tall_tile(common, width, columns, is_on_device));
  const double for_memory = std::ceil(real(rows) / std::clamp(entries / real(width), 1.0, most_rows));
  const double for_workers =
      real(common.ranks) *
      (common.gpus == 1 ? 1 : std::clamp(real(rows) * real(width) / fewest_entries, 1.0, real(chains)));
  const auto blocks = static_cast<Index>(std::max(for_memory, for_workers));
  return {std::clamp<Index>(blocks, 1, most_blocks), width, chains};
}

}  // namespace tegula::detail
