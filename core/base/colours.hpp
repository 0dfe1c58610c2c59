#pragma once

#include <array>
#include <string_view>
#include <utility>

namespace tegula::detail {

/// A codelet's colour as 0xRRGGBB, the same in every picture and in StarPU's own traces.
constexpr unsigned colour_of(std::string_view codelet) {
  constexpr std::array<std::pair<std::string_view, unsigned>, 22> fixed{
      {{"potrf", 0xE4572E},   {"getrf", 0xE4572E}, {"ldl", 0xE4572E},   {"laswp", 0x7D5BA6},
       {"trsm", 0xF3A712},    {"trsv", 0xF3A712},  {"syrk", 0x4FB286},  {"herk", 0x4FB286},
       {"gemm", 0x5B9BD5},    {"gemv", 0xA77FD0},  {"symm", 0x3E7CB1},  {"hemm", 0x3E7CB1},
       {"syr2k", 0x2E8B6A},   {"her2k", 0x2E8B6A}, {"trmm", 0xD9C33C},  {"trtri", 0xC2417B},
       {"scatter", 0x9AA5B1}, {"load", 0x9AA5B1},  {"store", 0xB8A088}, {"zero", 0xCBD2D9},
       {"spmv", 0x5B9BD5},    {"sweep", 0x4FB286}}};
  for (const auto& [name, colour] : fixed) {
    if (name == codelet) return colour;
  }
  constexpr std::array others{0xE377C2U, 0x17BECFU, 0xBCBD22U, 0x8FD694U,
                              0xFF9896U, 0xC5B0D5U, 0x9EDAE5U, 0xDBDB8DU};
  unsigned hash = 0;
  for (const char c : codelet) hash = hash * 33 + static_cast<unsigned char>(c);
  return others.at(hash % others.size());
}

}  // namespace tegula::detail
