#include "codelets/fronts/large_fronts.hpp"

namespace tegula::detail {

template <class Device, class T>
void Overlaps<Device, T>::move(Device& /*device*/, Way way, const Overlap& overlap, const int* indices,
                               T* child, Block<T> parent) {
  const int* rows = indices + overlap.row_indices;
  const int top = overlap.top;
  const int count = overlap.rows;
  for (int j = 0; j < overlap.columns; ++j) {
    const Index column = overlap.column_indices == Overlap::as_they_are
                             ? j
                             : indices[overlap.column_indices + j] - overlap.left;
    T* of_parent = parent.data + column * parent.ld;
    T* of_child = child + overlap.start + Index{j} * overlap.ld;
    const int first = overlap.is_triangle ? j : 0;
    for (int i = first; i < count; ++i) {
      T& entry = of_parent[rows[i] - top];
      way == Way::up ? entry += of_child[i] : of_child[i] = entry;
    }
  }
}

template <class Device, class T>
void Overlaps<Device, T>::clear(Device& /*device*/, Block<T> tile) {
  std::fill_n(tile.data, Index{tile.ld} * tile.columns(), T{});
}

#define TEGULA_INSTANTIATE(T) template struct Overlaps<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
