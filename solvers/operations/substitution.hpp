#pragma once

#include "tiles/matrix/tiles.hpp"

namespace tegula::detail {

enum class DiagonalOf { stored, ones };

/// Submits b = a⁻¹ b, forwards for a lower triangle and backwards for an upper one. b's rows are cut as a's.
template <class T>
void substitute(const Tiles<T>& a, const Tiles<T>& b, DiagonalOf diagonal = DiagonalOf::stored);

/// Submits b = l⁻ᴴ l⁻¹ b, for a factor l.
template <class T>
void substitute_twice(const Tiles<T>& l, const Tiles<T>& b);

template <class T>
void conjugate_all(const Tiles<T>& b);

/// Submits b = op(A)⁻¹ b, where `solve` submits b = A⁻¹ b, and `symmetry` leaves A as it is.
template <class T>
void solve_symmetric(Orientation symmetry, Orientation op, const Tiles<T>& b,
                     const std::function<void()>& solve);

}  // namespace tegula::detail
