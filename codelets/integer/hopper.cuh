#pragma once

// The instructions of sm_90a that a pipeline of tensor-core products needs. The PTX manual has their terms.

#include <cuda.h>

#include <cstdint>

namespace tegula::detail::hopper {

inline __device__ std::uint32_t in_shared(const void* address) {
  return static_cast<std::uint32_t>(__cvta_generic_to_shared(address));
}

/// It orders no accesses to memory but the start of barriers.
inline __device__ void meet_in_cluster() {
  asm volatile("barrier.cluster.arrive.relaxed.aligned;\n barrier.cluster.wait.aligned;" : : : "memory");
}

/// Each of its phases ends when so many have arrived, and all the bytes that they expect.
class Barrier {
 public:
  __device__ void start(int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;\n fence.mbarrier_init.release.cluster;"
                 :
                 : "r"(in_shared(this)), "r"(arrivals)
                 : "memory");
  }
  __device__ void expect(int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                 :
                 : "r"(in_shared(this)), "r"(bytes)
                 : "memory");
  }
  /// At its like in that block of the cluster.
  __device__ void arrive_in(int block) {
    asm volatile(
        "{ .reg .b32 other;\n mapa.shared::cluster.u32 other, %0, %1;\n"
        "mbarrier.arrive.shared::cluster.b64 _, [other]; }"
        :
        : "r"(in_shared(this)), "r"(block)
        : "memory");
  }
  /// For the end of the last phase with this parity. The one before the first counts as ended.
  __device__ void wait(int parity) {
    for (int has_ended = 0; has_ended == 0;) {
      asm volatile(
          "{ .reg .pred ended;\n mbarrier.try_wait.parity.shared::cta.b64 ended, [%1], %2;\n"
          "selp.s32 %0, 1, 0, ended; }"
          : "=r"(has_ended)
          : "r"(in_shared(this)), "r"(parity)
          : "memory");
    }
  }

 private:
  std::uint64_t state_;
};

/// Starts to copy the map's box at these coordinates.
inline __device__ void fetch(const CUtensorMap& map, int x, int y, int z, void* to, Barrier& arrival) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3, %4}], "
      "[%5];"
      :
      : "r"(in_shared(to)), "l"(&map), "r"(x), "r"(y), "r"(z), "r"(in_shared(&arrival))
      : "memory");
}

/// The same, to that place in both blocks of a cluster.
inline __device__ void fetch_for_both(const CUtensorMap& map, int x, int y, int z, void* to,
                                      Barrier& arrival) {
  asm volatile(
      "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster "
      "[%0], [%1, {%2, %3, %4}], [%5], %6;"
      :
      : "r"(in_shared(to)), "l"(&map), "r"(x), "r"(y), "r"(z), "r"(in_shared(&arrival)), "h"(std::uint16_t{3})
      : "memory");
}

/// For rows of 128 bytes that were swizzled as they came, from this one on.
inline __device__ std::uint64_t descriptor_of(const void* first) {
  constexpr std::uint64_t unused_stride = 1;
  constexpr std::uint64_t eight_rows = 8 * 128 / 16;
  constexpr std::uint64_t swizzle = 1;
  return (in_shared(first) & 0x3FFFFU) / 16 | unused_stride << 16U | eight_rows << 32U | swizzle << 62U;
}

/// Four warps' sums of 64 × 256 products. Thread t of a warp has its rows t / 4 and 8 more, and in each eight
/// columns the pair from 2 (t mod 4) on.
struct Sums {
  static constexpr int count = 128;
  static constexpr int bytes_at_once = 32;

  __device__ void begin() { asm volatile("wgmma.fence.sync.aligned;" : : : "memory"); }

#define TEGULA_4(k) "+r"(at[k]), "+r"(at[k + 1]), "+r"(at[k + 2]), "+r"(at[k + 3])
#define TEGULA_16(k) TEGULA_4(k), TEGULA_4(k + 4), TEGULA_4(k + 8), TEGULA_4(k + 12)
#define TEGULA_64(k) TEGULA_16(k), TEGULA_16(k + 16), TEGULA_16(k + 32), TEGULA_16(k + 48)
  __device__ void add_product(std::uint64_t rows, std::uint64_t columns) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n256k32.s32.s8.s8 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15, "
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31, "
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47, "
        "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63, "
        "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79, "
        "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95, "
        "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, %111, "
        "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, %127}, "
        "%128, %129, 1;"
        : TEGULA_64(0), TEGULA_64(64)
        : "l"(rows), "l"(columns));
  }

  /// Leaves the products since `begin` running, and waits for those before.
  __device__ void wait_for_earlier() {
    asm volatile("wgmma.commit_group.sync.aligned;\n wgmma.wait_group.sync.aligned 1;" : : : "memory");
  }
  __device__ void wait_for_all() {
    asm volatile("wgmma.wait_group.sync.aligned 0;" : TEGULA_64(0), TEGULA_64(64) : : "memory");
  }
#undef TEGULA_64
#undef TEGULA_16
#undef TEGULA_4

  int at[count] = {};
};

}  // namespace tegula::detail::hopper
