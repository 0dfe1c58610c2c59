#pragma once

// Integers of 55 bits as their residues, a byte for each modulus. Sums of their products are then exact
// modulo P, the product of the moduli, and the Chinese remainder theorem gives back any that is under P / 2.

#include <array>
#include <numeric>

#include "core/device/device_block.hpp"

namespace tegula::detail {

/// Modulo each of the complex ones, −1 has a square root s. The residues of re ± s im then multiply apart.
template <class T>
static constexpr auto moduli = [] {
  if constexpr (is_complex<T>) {
    return std::array{241, 233, 229, 221, 205, 197, 193, 181, 173, 157, 149, 137, 113, 109, 101};
  } else {
    return std::array{256, 255, 253, 251, 247, 241, 239, 233, 229, 227, 223, 217, 211, 199};
  }
}();

/// The residues of one number.
template <class T>
inline constexpr int planes = parts_in<T>* static_cast<int>(moduli<T>.size());

template <class T>
inline constexpr auto product_of_moduli = [] {
  __extension__ unsigned __int128 product = 1;
  for (const int p : moduli<T>) product *= p;
  return static_cast<double>(product);
}();

/// The least x with `holds(x)`.
consteval int least_with(auto holds) {
  int x = 0;
  while (!holds(x)) ++x;
  return x;
}

/// A number under 2⁵⁶ in magnitude, plus 2⁵⁶, in parts of 20 bits.
struct Limbs {
  /// It is rounded as if `dither` had been added.
  TEGULA_ANYWHERE Limbs(double value, double dither) {
    const double nearest = std::rint(value);
    // Only a row that has outgrown its diagonal has others, and the factorization fails there.
    const auto whole = static_cast<std::int64_t>(
        std::fabs(value) < 0x1p56 ? nearest + std::rint(value - nearest + dither) : 0);
    const auto bits = static_cast<std::uint64_t>(whole + (std::int64_t{1} << 56U));
    low = bits & 0xFFFFFU;
    middle = bits >> 20U & 0xFFFFFU;
    high = bits >> 40U;
  }

  std::uint32_t low = 0;
  std::uint32_t middle = 0;
  std::uint32_t high = 0;
};

/// A fixed-point number modulo 1, with 80 bits. It wraps, so no sum needs a division.
class Fraction {
 public:
  template <int numerator, int denominator>
  TEGULA_ANYWHERE void add(std::uint32_t times) {
    constexpr std::uint64_t upper = (std::uint64_t{numerator} << 40U) / denominator;
    constexpr std::uint64_t lower = ((std::uint64_t{numerator} << 40U) % denominator << 40U) / denominator;
    high_ += times * (upper << 24U | lower >> 16U);
    low_ += times * static_cast<std::uint32_t>(lower & 0xFFFFU);
  }
  /// From −2⁶³ to 2⁶³.
  [[nodiscard]] TEGULA_ANYWHERE double times_2_to_64() const {
    return static_cast<double>(static_cast<std::int64_t>(high_ + (low_ >> 16U)));
  }

 private:
  std::uint64_t high_ = 0;
  std::uint32_t low_ = 0;
};

template <class T, int m>
class Modulus {
 public:
  /// Calls `put(plane, residue)`.
  static TEGULA_ANYWHERE void split(const Limbs& re, const Limbs& im, auto put) {
    if constexpr (is_complex<T>) {
      put(2 * m, centred(folded(re) + folded(im) % p * root));
      put(2 * m + 1, centred(folded(re) + folded(im) % p * (p - root)));
    } else {
      put(m, centred(folded(re)));
    }
  }

  /// Adds its term of the number over P. `get(plane)` gives a residue from 0 on.
  static TEGULA_ANYWHERE void join(Fraction& re, Fraction& im, auto get) {
    if constexpr (is_complex<T>) {
      re.add<weight_of_re, p>(get(2 * m) + get(2 * m + 1));
      im.add<weight_of_im, p>(get(2 * m) + p - get(2 * m + 1));
    } else {
      re.add<weight_of_re, p>(get(m));
    }
  }

 private:
  static constexpr int p = moduli<T>[m];
  static constexpr int root = least_with([](int s) { return !is_complex<T> || s * s % p == p - 1; });
  static constexpr int others = std::accumulate(moduli<T>.begin(), moduli<T>.end(), 1,
                                                [](int rest, int q) { return q == p ? rest : rest * q % p; });
  /// The inverses of P / p, with the factors that the sum and the difference of two planes have.
  static constexpr int weight_of_re = least_with([](int y) { return y * others * parts_in<T> % p == 1; });
  static constexpr int weight_of_im =
      least_with([](int y) { return !is_complex<T> || y * others * 2 * root % p == 1; });
  template <unsigned exponent>
  static constexpr auto power = static_cast<std::uint32_t>((std::uint64_t{1} << exponent) % p);

  static TEGULA_ANYWHERE std::uint32_t folded(const Limbs& x) {
    return x.low + x.middle * power<20> + x.high * power<40> + (p - power<56>);
  }
  static TEGULA_ANYWHERE std::int8_t centred(std::uint32_t x) {
    return static_cast<std::int8_t>(static_cast<int>((x + p / 2) % p) - p / 2);
  }
};

template <class T, int m = 0>
TEGULA_ANYWHERE void for_each_modulus(auto visit) {
  if constexpr (m * parts_in<T> < planes<T>) {
    visit(Modulus<T, m>{});
    for_each_modulus<T, m + 1>(visit);
  }
}

/// Calls `put(plane, residue)` for one of the two nearest integers. The choice goes by the column times the
/// golden ratio, so that the errors of a constant row cancel, where they would add up.
template <class T>
TEGULA_ANYWHERE void split_into_residues(Number<T> value, unsigned column, auto put) {
  const double dither = static_cast<std::int32_t>(column * 0x9E3779B9U) * 0x1p-32;
  const Limbs re(value.re, dither);
  const Limbs im(value.im, dither);
  for_each_modulus<T>([&](auto modulus) { modulus.split(re, im, put); });
}

/// The number that has the residues `get(plane)`, times 2⁶⁴ / P.
template <class T>
TEGULA_ANYWHERE Number<T> joined_residues(auto get) {
  Fraction re;
  Fraction im;
  for_each_modulus<T>([&](auto modulus) { modulus.join(re, im, get); });
  return {re.times_2_to_64(), im.times_2_to_64()};
}

/// entry − that number, in the units of its row and its column.
template <class T>
TEGULA_ANYWHERE Number<T> less_joined(Number<T> entry, Number<T> joined, double row_unit,
                                      double column_unit) {
  const double factor = -product_of_moduli<T> * 0x1p-64 * column_unit;
  return {std::fma(joined.re * row_unit, factor, entry.re), std::fma(joined.im * row_unit, factor, entry.im)};
}

/// A row of the factor has the norm √aᵢᵢ. In this unit, a power of two, the sums of two rows' products stay
/// under P / 2.
template <class T>
TEGULA_ANYWHERE double unit_of_row(double diagonal) {
  if (!(diagonal > 0 && diagonal < HUGE_VAL)) return 1;
  return std::ldexp(2.0, std::ilogb(std::sqrt(diagonal) / std::sqrt(0.4999 * product_of_moduli<T>)));
}

}  // namespace tegula::detail
