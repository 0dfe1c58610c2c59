// LDL of many blocks at once. A thread block eliminates a panel, and cuBLAS updates the rest.

#include "codelets/hierarchical/batched.hpp"
#include "core/device/device_math.cuh"
#include "core/device/gpu.hpp"

namespace tegula::detail {
namespace {

constexpr int threads = 512;
constexpr int panel = 32;

template <class T>
__device__ DeviceBlock<T> own_block(const Stack<T>& a) {
  return DeviceBlock<T>::dense(a.data + Index{blockIdx.x} * a.columns * a.rows, a.rows, a.columns);
}

// `products` gets the panel's l d.
template <class T>
__global__ void __launch_bounds__(threads)
    eliminate_panel(Stack<T> blocks, int first, Stack<T> products, Signs signs, Stack<T> noise) {
  const DeviceBlock<T> a = own_block(blocks);
  const DeviceBlock<T> w = own_block(products);
  const auto thread = static_cast<int>(threadIdx.x);
  const int end = least(first + panel, a.rows());
  for (int j = first; j < end; ++j) {
    __syncthreads();
    const Number<T> pivot = a.get(j, j);
    for (int i = j + 1 + thread; i < a.rows(); i += threads) w.set(i, j - first, a.get(i, j));
    __syncthreads();
    for (int i = thread; i < a.rows(); i += threads) {
      const Number<T> l = i > j ? w.get(i, j - first) / pivot : Number<T>{i == j ? 1.0 : 0.0};
      a.set(i, j, l);
      for (int c = j + 1; c < end && c <= i; ++c) a.set(i, c, a.get(i, c) - l * w.get(c, j - first));
    }
    if (thread < noise.columns)
      own_block(noise).set(j, thread,
                           signs.entry(pivot, static_cast<int>(blockIdx.x), j, thread, noise.columns / 2));
  }
}

}  // namespace

template <class Device, class T>
void BatchedLdl<Device, T>::factor_and_draw(Device& device, const Stack<T>& a, Signs signs,
                                            const Stack<T>& noise) {
  const TemporaryStack<T> products(device, a.rows, panel, a.count);
  for (int first = 0; first < a.rows; first += panel) {
    launch(eliminate_panel<T>, a.count, threads, device.stream(), a, first, products, signs, noise);
    const int end = first + panel;
    const int rest = a.rows - end;
    std::vector<BlockProduct<T>> updates;
    for (int k = 0; k < a.count && rest > 0; ++k)
      updates.push_back({a[k].part(end, first, rest, panel),
                         products[k].part(end, 0, rest, panel).seen(as_transpose),
                         a[k].part(end, end, rest, rest)});
    BatchedBlas<Gpu, T>::gemm(device, -1, updates, 1);
  }
}

#define TEGULA_INSTANTIATE(T) template struct BatchedLdl<Gpu, T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
