// A pair of thread blocks takes 256 × 256 entries of one plane, through all terms, and stores only their
// remainders. One warp of each fetches, and eight multiply. Blocks end soon, so a panel's need not wait long.

#include <cuda.h>

#include "codelets/integer/byte_products.hpp"
#include "core/base/optional_library.hpp"
#include "core/device/device_math.cuh"
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
#include "codelets/integer/hopper.cuh"
#endif

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

constexpr int side = ByteProducts::block;
constexpr int half = side / 2;
constexpr int run = ResidueTile::run;
constexpr int stages = 4;
constexpr int multiplying_warps = 8;
constexpr int columns_of_warp = half / multiplying_warps;
constexpr int threads = (multiplying_warps + 1) * warp;
/// That of swizzled rows.
constexpr int alignment = 1024;

struct Job {
  CUtensorMap down[ResidueSum::most_terms];
  CUtensorMap across[ResidueSum::most_terms];
  int runs[ResidueSum::most_terms];
  int terms;
  bool is_diagonal;
  Triangle triangle;
  int blocks;
  ByteProducts products;
};

struct Stage {
  std::int8_t down[side][run];
  std::int8_t across[half][run];
};

struct Buffers {
  Stage stage[stages];
  /// Half a warp's remainders at a time. The padding keeps its lanes in different banks.
  std::uint8_t remainders[multiplying_warps][columns_of_warp][half + 16];
  std::uint64_t barriers[2 * stages];
};

#ifdef __CUDA_ARCH_FEAT_SM90_ALL

class Pipeline {
 public:
  __device__ Pipeline(const Job& job, Buffers& buffers)
      : job_(job), buffers_(buffers), own_(static_cast<int>(blockIdx.x % 2)) {}

  __device__ void run_all() const {
    if (threadIdx.x < 2 * stages)
      barriers()[threadIdx.x].start(threadIdx.x < stages ? 1 : 2 * multiplying_warps);
    __syncwarp();
    hopper::meet_in_cluster();
    const int pair = static_cast<int>(blockIdx.x / 2);
    const int rows = job_.products.rows / side;
    int i = pair % job_.blocks;
    int j = 0;
    for (; i >= rows; ++j) i -= job_.is_diagonal ? rows - j - 1 : rows;
    const bool is_mirrored = job_.is_diagonal && job_.triangle == Triangle::upper;
    const int top = (is_mirrored ? j : i) * side;
    const int left = (is_mirrored ? i : j) * side + own_ * half;
    // The compiler must know that a warp takes one branch.
    if (__shfl_sync(~0U, own_warp(), 0) < multiplying_warps) {
      multiply(pair / job_.blocks, top, left);
    } else if (own_lane() == 0) {
      fetch(pair / job_.blocks, top, left);
    }
    __syncwarp();
    // The other block may still arrive at our barriers.
    hopper::meet_in_cluster();
  }

 private:
  [[nodiscard]] __device__ hopper::Barrier* barriers() const {
    return reinterpret_cast<hopper::Barrier*>(buffers_.barriers);
  }
  [[nodiscard]] __device__ hopper::Barrier& is_full(unsigned step) const { return barriers()[step % stages]; }
  [[nodiscard]] __device__ hopper::Barrier& is_free(unsigned step) const {
    return barriers()[stages + step % stages];
  }

  __device__ void fetch(int plane, int top, int left) const {
    unsigned step = 0;
    const int partner = job_.products.partners[plane];
    for (int k = 0; k < job_.terms; ++k) {
      for (int first = 0; first < job_.runs[k] * run; first += run, ++step) {
        Stage& stage = buffers_.stage[step % stages];
        is_free(step).wait(step / stages % 2 ^ 1);
        is_full(step).expect(sizeof(Stage));
        hopper::fetch_for_both(job_.down[k], first, top + own_ * half, plane, stage.down[own_ * half],
                               is_full(step));
        hopper::fetch(job_.across[k], first, left, partner, stage.across, is_full(step));
      }
    }
  }

  // The tensor cores' rows are our columns, so that a thread's sums are neighbours in memory.
  __device__ void multiply(int plane, int top, int left) const {
    unsigned end = 0;
    for (int k = 0; k < job_.terms; ++k) end += job_.runs[k];
    const int group = __shfl_sync(~0U, own_warp() / 4, 0);
    hopper::Sums sums;
#pragma unroll 1
    for (unsigned step = 0; step < end; ++step) {
      const Stage& stage = buffers_.stage[step % stages];
      const std::uint64_t across = hopper::descriptor_of(stage.across[group * half / 2]);
      const std::uint64_t down = hopper::descriptor_of(stage.down);
      is_full(step).wait(step / stages % 2);
      sums.begin();
#pragma unroll
      for (int k = 0; k < run; k += hopper::Sums::bytes_at_once)
        sums.add_product(across + k / 16, down + k / 16);
      sums.wait_for_earlier();
      if (step > 0 && own_lane() < 2) is_free(step - 1).arrive_in(own_lane());
    }
    sums.wait_for_all();
    store(sums, plane, top, left + own_warp() * columns_of_warp);
  }

  __device__ void store(const hopper::Sums& sums, int plane, int top, int left) const {
    const Remainder remainder(job_.products.moduli[plane]);
    auto& staged = buffers_.remainders[own_warp()];
    const int lane = own_lane();
#pragma unroll
    for (int part = 0; part < 2; ++part) {
#pragma unroll
      for (int k = 0; k < hopper::Sums::count / 2; k += 2) {
        const int* pair = sums.at + part * hopper::Sums::count / 2 + k;
        *reinterpret_cast<std::uint16_t*>(&staged[lane / 4 + k % 4 * 4][k / 4 * 8 + lane % 4 * 2]) =
            remainder.of(pair[0]) | remainder.of(pair[1]) << 8U;
      }
      __syncwarp();
#pragma unroll
      for (int j = lane / 8; j < columns_of_warp; j += warp / 8) {
        const int i = lane % 8 * 16;
        *reinterpret_cast<uint4*>(job_.products.bytes +
                                  job_.products.place(plane, top + part * half + i, left + j)) =
            *reinterpret_cast<const uint4*>(&staged[j][i]);
      }
      __syncwarp();
    }
  }

  const Job& job_;
  Buffers& buffers_;
  int own_;
};

#endif

__global__ void __launch_bounds__(threads, 1)
    products_kernel([[maybe_unused]] const __grid_constant__ Job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
  extern __shared__ std::byte memory[];
  Pipeline(job, *reinterpret_cast<Buffers*>(memory + (0 - hopper::in_shared(memory)) % alignment)).run_all();
#endif
}

// Rows beyond the tile's are read as zeros.
CUtensorMap map_of(const ResidueTile& tile) {
  static const auto encode = TEGULA_FROM(OptionalLibrary("libcuda.so.1"), cuTensorMapEncodeTiled);
  const auto pitch = static_cast<cuuint64_t>(tile.pitch());
  const auto height = static_cast<cuuint64_t>(tile.height());
  const cuuint64_t lengths[] = {pitch, height, static_cast<cuuint64_t>(tile.planes)};
  const cuuint64_t strides[] = {pitch, pitch * height};
  const cuuint32_t box[] = {run, half, 1};
  const cuuint32_t steps[] = {1, 1, 1};
  CUtensorMap map{};
  if (encode(&map, CU_TENSOR_MAP_DATA_TYPE_UINT8, 3, tile.bytes, lengths, strides, box, steps,
             CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B, CU_TENSOR_MAP_L2_PROMOTION_L2_256B,
             CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) != CUDA_SUCCESS)
    check(cudaErrorInvalidValue);
  return map;
}

}  // namespace

bool multiply_on_hopper(Gpu& gpu, const ResidueSum& sum, const ByteProducts& products) {
  // For other cards the CUDA kernel is empty.
  const auto* kernel = reinterpret_cast<const void*>(products_kernel);
  cudaFuncAttributes compiled{};
  check(cudaFuncGetAttributes(&compiled, kernel));
  if (compiled.numRegs < half) return false;

  const int rows = products.rows / side;
  Job job{{},
          {},
          {},
          sum.terms,
          sum.is_diagonal,
          sum.triangle,
          sum.is_diagonal ? rows * (rows + 1) / 2 : rows * (products.columns / side),
          products};
  for (int k = 0; k < sum.terms; ++k) {
    job.down[k] = map_of(sum.down[k]);
    job.across[k] = map_of(sum.across[k]);
    job.runs[k] = sum.down[k].runs();
  }
  constexpr int bytes = sizeof(Buffers) + alignment;
  check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes));
  cudaLaunchAttribute in_pairs{};
  in_pairs.id = cudaLaunchAttributeClusterDimension;
  in_pairs.val.clusterDim = {2, 1, 1};
  const cudaLaunchConfig_t configuration{
      2U * job.blocks * products.planes, threads, bytes, gpu.stream(), &in_pairs, 1};
  check(cudaLaunchKernelEx(&configuration, products_kernel, job));
  return true;
}

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
