#pragma once

#include "tegula/tiles/tiles.hpp"

namespace tegula::detail {

/// Submits b = a⁻¹ b, forwards for a lower triangle and backwards for an upper one. b's rows are cut as a's.
template <class T>
void substitute(const Tiles<T>& a, const Tiles<T>& b);

/// Submits b = l⁻ᴴ l⁻¹ b, for a factor l.
template <class T>
void substitute_twice(const Tiles<T>& l, const Tiles<T>& b);

}  // namespace tegula::detail
