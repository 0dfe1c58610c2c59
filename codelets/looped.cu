// The bodies that are written once, over the loops of loops.hpp.

#include "tegula/codelets/loops.cuh"
// The loops come first.
#include "tegula/codelets/clustering_bodies.hpp"
#include "tegula/codelets/packing_bodies.hpp"
#include "tegula/codelets/probing_bodies.hpp"

namespace tegula::detail {

template struct Clustering<Gpu>;
#define TEGULA_INSTANTIATE(T)       \
  template struct Assembly<Gpu, T>; \
  template struct Probing<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
