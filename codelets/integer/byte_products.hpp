#pragma once

// The planes of a sum's residues, from a GPU's INT8 tensor cores.

#include "codelets/integer/residues.hpp"
#include "core/device/gpu.hpp"

namespace tegula::detail {

/// x mod p, from 0 on, in five instructions.
class Remainder {
 public:
  TEGULA_ANYWHERE explicit Remainder(int p)
      : p_(p),
        fold_((0x10000 + p / 2) % p - p / 2),
        lift_((0x400000 / p + 1) * p),
        inverse_(0xFFFFFFFFU / p + 1) {}

  // What is left after folding is under 2²⁴, and the quotient of that is exact.
  [[nodiscard]] TEGULA_ANYWHERE std::uint32_t of(int x) const {
    const auto folded = static_cast<std::uint32_t>((x >> 16) * fold_ + (x & 0xFFFF) + lift_);
    return folded - static_cast<std::uint32_t>(std::uint64_t{folded} * inverse_ >> 32U) * p_;
  }

 private:
  std::uint32_t p_;
  int fold_;
  int lift_;
  std::uint32_t inverse_;
};

/// Each plane has a byte for each entry, column after column, and whole blocks.
struct ByteProducts {
  static constexpr int block = 256;
  static constexpr int most_planes = planes<std::complex<double>>;

  template <class T>
  static ByteProducts shaped_for(const ResidueSum& sum) {
    ByteProducts shape{nullptr, divided_up(sum.down[0].rows, block) * block,
                       divided_up(sum.across[0].rows, block) * block, detail::planes<T>};
    for (int plane = 0; plane < shape.planes; ++plane) {
      shape.moduli[plane] = static_cast<std::int16_t>(detail::moduli<T>.at(plane / parts_in<T>));
      shape.partners[plane] = static_cast<std::int8_t>(conjugate_plane<T>(plane));
    }
    return shape;
  }

  [[nodiscard]] TEGULA_ANYWHERE Index place(int plane, int i, int j) const {
    return (Index{plane} * columns + j) * rows + i;
  }

  std::uint8_t* bytes = nullptr;
  int rows = 0;
  int columns = 0;
  int planes = 0;
  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices
  std::int16_t moduli[most_planes] = {};
  std::int8_t partners[most_planes] = {};
  // NOLINTEND(modernize-avoid-c-arrays)
};

/// On any card. Its sums pass through memory in 32 bits.
void multiply_by_cublas(Gpu& gpu, const ResidueSum& sum, const ByteProducts& products);
/// Does nothing, and says so, on another card.
bool multiply_on_hopper(Gpu& gpu, const ResidueSum& sum, const ByteProducts& products);

}  // namespace tegula::detail
