#pragma once

// Typical rates in place of measured ones, so that no run needs a calibration. They were fitted to an H100
// and a Xeon's cores, in real double precision. Times are in seconds.

namespace tegula::detail {

/// Those of a core, or of a whole GPU.
struct Rates {
  double flops_per_second = 0;
  /// The tile size at which products reach half of that.
  double half_rate_size = 0;
  double per_task = 0;
  double per_new_entry = 0;
  /// The least that potrf and trsm take for each column of their tile.
  double per_panel_column = 0;

  [[nodiscard]] constexpr double time(double flops, double size) const {
    return flops * (1 + half_rate_size / size) / flops_per_second;
  }
};

inline constexpr Rates core_rates{45e9, 64, 3e-6, 4e-9, 0};

/// Of a card with this peak in FP64, of which GEMM reaches 58 TFlop/s out of 67 on an H100.
constexpr Rates gpu_rates(double peak_flops) { return {0.867 * peak_flops, 160, 6e-6, 1e-10, 0.8e-6}; }

/// A multiprocessor's flops in FP64 for each cycle, tensor cores included, by compute capability. Cards for
/// graphics and for inference have two units.
constexpr int fp64_flops_per_cycle(int major, int minor) {
  if (minor != 0 || major > 10) return 4;
  return major == 9 ? 256 : major >= 8 ? 128 : 64;
}

/// The same in INT8 on tensor cores, which came with Turing. Blackwell Ultra has few.
constexpr int int8_ops_per_cycle(int major, int minor) {
  if (major == 7 && minor < 5) return 0;
  if (major == 10) return minor == 0 ? 16384 : 512;
  return major == 9 ? 8192 : major == 8 && minor == 0 ? 4096 : 2048;
}

/// What integer products reach of that, as measured on an H100: by our own CUDA kernel, which only Hopper can
/// run, or else by cuBLAS.
constexpr double part_of_int8_peak(int major) { return major == 9 ? 0.62 : 0.29; }

/// Those that eliminate a front's pivots, with so many other rows.
constexpr double front_flops(double pivots, double others) {
  return pivots * (pivots * pivots / 3 + pivots * others + others * others);
}

/// The time of that on a core, with the front's assembly.
constexpr double front_seconds(double pivots, double others) {
  return 1e-7 + 4e-9 * others + 1e-9 * pivots * (pivots + others) + 4e-10 * others * others +
         front_flops(pivots, others) / (0.8 * core_rates.flops_per_second);
}

inline constexpr double submission_per_task = 6e-6;
inline constexpr double message_latency = 60e-6;
inline constexpr double message_per_entry = 2e-9;
/// Between the memories of one node.
inline constexpr double bus_latency = 10e-6;
inline constexpr double bus_bytes_per_second = 25e9;

}  // namespace tegula::detail
