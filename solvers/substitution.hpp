#pragma once

#include "tegula/tiles/tiles.hpp"

namespace tegula::detail {

/// What a triangle holds on its diagonal. A rough factor has inverses, for which b must be as stored.
enum class DiagonalTiles { plain, inverted };

/// Submits b = a⁻¹ b, forwards for a lower triangle and backwards for an upper one. b's rows are cut as a's.
template <class T>
void substitute(const Tiles<T>& a, const Tiles<T>& b, DiagonalTiles diagonal = DiagonalTiles::plain);

}  // namespace tegula::detail
