#include "tegula/codelets/loops.cuh"
#include "tegula/codelets/packing_bodies.hpp"

namespace tegula::detail {

#define TEGULA_INSTANTIATE(T) template struct Assembly<Gpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
