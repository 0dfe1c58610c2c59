// The selected inverse x of a group. With each side's quotient [w; g], and those of the other side primed:
// x₂₁ = −x₂₂ g, and then x₁₁ = w'ᴴ D⁻¹ w − g'ᴴ x₂₁.

#include "codelets/fronts/levels.cuh"

namespace tegula::detail {
namespace {

/// Sets the quotients to [I; l₂₁], and fills the upper triangles of the known parts of the inverse.
template <class T>
__global__ void __launch_bounds__(strip_threads) opening_kernel(DeviceSides<T> sides, int first_strip) {
  const DeviceGroup<T>& group = sides.own;
  for_each_column(group, first_strip, [&](const SmallFront& front, int column) {
    if (column < front.pivots) {
      for (int i = own_lane(); i < front.height(); i += warp)
        group.quotient(front).set(
            i, column,
            i >= front.pivots ? group.panel(front).get(i, column) : Number<T>{i == column ? 1.0F : 0.0F});
      return;
    }
    const DeviceBlock<T> known = group.update(front);
    const DeviceBlock<T> image = sides.other.update(front).conjugated(sides.rule.symmetry.conjugated);
    const int j = column - front.pivots;
    for (int i = own_lane(); i < j; i += warp) known.set(i, j, image.get(j, i));
  });
}

template <class T>
__global__ void __launch_bounds__(panel_threads<T>, panel_blocks<T>)
    other_rows_kernel(DeviceGroup<T> group, const FrontPiece* squares) {
  alignas(2 * sizeof(double)) __shared__ SquareMemory<T> shared;
  const PlacedSquare square = square_at(group, squares, static_cast<int>(blockIdx.x));
  const SmallFront& front = square.front;
  const DeviceBlock<T> x = group.panel(front).from(front.pivots, 0);
  if (!has_square(x, square)) return;
  SquareSum<T> sum(shared, square.i, square.j);
  sum.start({});
  sum.subtract_product(group.update(front), group.quotient(front).from(front.pivots, 0).adjoint());
  sum.store(x);
}

/// `divided` gets D⁻¹ w in its quotients.
template <class T>
__global__ void __launch_bounds__(strip_threads)
    dividing_kernel(DeviceGroup<T> group, DeviceGroup<T> divided, DeviceBlock<T> d, int first_strip) {
  for_each_column(group, first_strip, [&](const SmallFront& front, int j) {
    for (int k = own_lane(); j < front.pivots && k < front.pivots; k += warp) {
      PivotInverse<T>(d, front.first_pivot + k, {})
          .apply([&](int m) { return group.quotient(front).get(k + m, j); },
                 [&](int m, Number<T> entry) { divided.quotient(front).set(k + m, j, entry); });
    }
  });
}

/// The own side has D⁻¹ w in its quotients.
template <class T>
__global__ void __launch_bounds__(panel_threads<T>, panel_blocks<T>)
    pivots_kernel(DeviceSides<T> sides, const FrontPiece* squares) {
  alignas(2 * sizeof(double)) __shared__ SquareMemory<T> shared;
  const PlacedSquare square = square_at(sides.own, squares, static_cast<int>(blockIdx.x));
  const SmallFront& front = square.front;
  const DeviceBlock<T> x = sides.own.panel(front);
  if (!has_square(x.first_rows(front.pivots), square)) return;
  const DeviceBlock<T> other = sides.other.quotient(front).conjugated(!sides.rule.symmetry.conjugated);
  SquareSum<T> sum(shared, square.i, square.j);
  sum.start({});
  sum.subtract_product(other.first_rows(front.pivots).adjoint(),
                       sides.own.quotient(front).first_rows(front.pivots).adjoint());
  sum.negate();
  sum.subtract_product(other.from(front.pivots, 0).adjoint(), x.from(front.pivots, 0).adjoint());
  sum.store(x.first_rows(front.pivots));
}

/// The pivots' square may be symmetric, but its rounding errors are not, and in one triangle they could grow.
template <class T>
__global__ void __launch_bounds__(strip_threads) closing_kernel(DeviceSides<T> sides, int first_strip) {
  for_each_column(sides.own, first_strip, [&](const SmallFront& front, int j) {
    for (int i = j + own_lane(); i < front.pivots; i += warp)
      share_entry(sides.rule, sides.own.panel(front), sides.other.panel(front), i, j);
  });
}

}  // namespace

template <class T>
void invert_levels(Gpu& gpu, const PivotRule& rule, const std::vector<GroupTiles<T>>& sides,
                   Block<const T> d) {
  const Index largest = LevelWalk<T>::largest_level(*sides[0].layout);
  const bool divides = d.data != nullptr;
  LevelWalk<T> walk(gpu, rule, sides, divides ? 2 * largest : largest);
  for (int level = walk.levels() - 1; level >= 0; --level) {
    walk.go_to(level);
    for (int side = 0; side < rule.sides; ++side) {
      walk.on_strips(opening_kernel<T>, walk.sides(side));
      walk.on_equations(equations_kernel<T, Work::solve>, side, walk.group(side));
      walk.on_panels(other_rows_kernel<T>, walk.group(side));
    }
    DeviceSides<T> divided = walk.sides(0);
    if (divides) {
      divided.own.quotients += largest;
      walk.on_strips(dividing_kernel<T>, walk.group(0), divided.own, DeviceBlock<T>(d));
    }
    walk.on_panels(pivots_kernel<T>, divided);
    walk.on_strips(closing_kernel<T>, walk.sides(0));
    for (int side = 0; side < rule.sides; ++side) walk.on_strips(children_kernel<T, false>, walk.group(side));
  }
}

#define TEGULA_INSTANTIATE(T) \
  template void invert_levels(Gpu&, const PivotRule&, const std::vector<GroupTiles<T>>&, Block<const T>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
