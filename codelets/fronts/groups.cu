// Cholesky's method for a group.

#include "codelets/blas/cuda_kernels.hpp"
#include "codelets/fronts/levels.cuh"

namespace tegula::detail {
namespace {

template <class T>
__global__ void __launch_bounds__(strip_threads)
    diagonal_kernel(DeviceGroup<T> group, int strips, DeviceBlock<T> diagonal) {
  const auto k = static_cast<int>(blockIdx.x) * strip_warps + own_warp();
  if (k >= strips) return;
  const FrontPiece strip = group.view.strips[k];
  const SmallFront front = group.view.fronts[strip.front];
  if (const int i = strip.row * strip_rows + own_lane(); i < front.pivots)
    diagonal.set(front.first_pivot + i, 0, group.panel(front).get(i, i));
}

}  // namespace

template <class Device, class T>
void Groups<Device, T>::factor(Device& device, const GroupTiles<T>& group, Pivots* pivots) {
  const GroupLayout& layout = *group.layout;
  LevelWalk<T> walk(device, {as_adjoint<T>}, {group}, layout.pivots);
  for (int level = 0; level < walk.levels(); ++level) {
    walk.go_to(level);
    walk.on_strips(children_kernel<T, true>, walk.group(0));
    walk.on_equations(equations_kernel<T, Work::factor>, 0, walk.group(0));
    walk.on_updates(update_kernel<T, false>, walk.sides(0));
  }
  const int strips = layout.levels.back().strip;
  launch(diagonal_kernel<T>, blocks_for(strips, strip_warps), strip_threads, device.stream(), walk.group(0),
         strips, DeviceBlock<T>::dense(walk.spare(), layout.pivots, 1));
  check_positive_pivots<T>(device, {walk.spare(), layout.pivots, layout.pivots, 0, {}}, pivots);
}

template <class Device, class T>
void Groups<Device, T>::invert(Device& device, const GroupTiles<T>& group) {
  invert_levels<T>(device, {as_adjoint<T>}, {group}, {});
}

#define TEGULA_INSTANTIATE(T) template struct Groups<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
