#include "core/device/device_math.cuh"
#include "drivers/bench/peers/cg_scalars.hpp"

namespace tegula::detail {
namespace {

__global__ void quotients_kernel(const double* above, const double* below, double* quotients) {
  quotients[0] = *above / *below;
  quotients[1] = -quotients[0];
}

}  // namespace

void queue_quotients(cudaStream_t stream, const double* above, const double* below, double* quotients) {
  launch(quotients_kernel, 1, 1, stream, above, below, quotients);
}

}  // namespace tegula::detail
