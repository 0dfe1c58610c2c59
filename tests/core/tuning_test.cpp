#include "core/tuning/tuning.hpp"

#include "core/tuning/tall_tuning.hpp"
#include "tests/support/catch.hpp"

namespace tegula::test {

using detail::Common;
using detail::Tuning;

TEST_CASE("a card's peak in FP64 follows from its compute capability, as on its data sheet") {
  struct Card {
    int major, minor, multiprocessors;
    double hertz, teraflops;
  };
  // A V100, an A100, an H100, a T4 and an RTX 4090.
  for (const Card card :
       {Card{7, 0, 80, 1.53e9, 7.8}, Card{8, 0, 108, 1.41e9, 19.5}, Card{9, 0, 132, 1.98e9, 67},
        Card{7, 5, 40, 1.59e9, 0.254}, Card{8, 9, 128, 2.52e9, 1.29}}) {
    const double peak =
        detail::fp64_flops_per_cycle(card.major, card.minor) * card.multiprocessors * card.hertz;
    CHECK(std::abs(peak / (1e12 * card.teraflops) - 1) < 0.01);
  }
}

TEST_CASE("large tiles are estimated at the rate of the card at hand, and small ones at the cores'") {
  const Tuning fast(Common{.cpus = 16, .gpus = 1, .gpu_flops = 67e12});
  const Tuning slow(Common{.cpus = 16, .gpus = 1, .gpu_flops = 1.29e12});
  CHECK(slow.crew_for(1024).rates.time(1e12, 1024) > 50 * fast.crew_for(1024).rates.time(1e12, 1024));
  CHECK(fast.crew_for(1024).workers == 1);
  CHECK(fast.crew_for(256).workers == 16);
}

TEST_CASE("integer products pay from smaller sizes on a card with weak FP64, and never on one without INT8") {
  const auto pays = [](int major, int minor, double n, bool is_complex = false) {
    constexpr double cycles = 132 * 1.98e9;
    const Tuning tuning(Common{.gpus = 1,
                               .gpu_flops = cycles * detail::fp64_flops_per_cycle(major, minor),
                               .gpu_integer_ops = cycles * detail::int8_ops_per_cycle(major, minor) *
                                                  detail::part_of_int8_peak(major)});
    const Index tile = tuning.dense_tile(static_cast<Index>(n), false);
    const double steps = n / static_cast<double>(tile);
    return tuning.integers_pay({is_complex, is_complex ? 30 : 14, tile,
                                n * n * (n - 1.5 * static_cast<double>(tile)) / 6, n * n, steps * steps,
                                steps});
  };
  CHECK((pays(9, 0, 16384) && !pays(9, 0, 8192) && pays(9, 0, 8192, true)));
  CHECK((pays(8, 9, 4096) && !pays(7, 0, 65536)));
}

TEST_CASE("the tile sizes are those of the manual") {
  const Tuning gpu(Common{.cpus = 16, .gpus = 1});
  CHECK(gpu.dense_tile(10240, false) == 2048);
  CHECK(gpu.dense_tile(10239, false) == 1024);
  CHECK(gpu.dense_tile(2047, false) == 512);
  const Tuning cores(Common{.cpus = 16});
  CHECK(cores.dense_tile(8192, false) == 384);
  CHECK(cores.dense_tile(8192, true) == 192);
  CHECK(cores.dense_tile(100, false) == 128);
  CHECK(cores.dense_tile(1'000'000, false) == 768);
}

TEST_CASE("a cap narrows a tall matrix's tiles, but not to a few columns") {
  const auto width = [](double task_bytes) {
    return detail::tall_cuts(Common{.cpus = 2, .task_bytes = task_bytes}, 2000, 860, false, 0).width;
  };
  CHECK(width(1e9) == 224);
  // Four tiles of a block's 1000 rows, in complex double.
  CHECK(width(4 * 1000 * 50 * 16) == 50);
  CHECK(width(4e5) == 16);
}

}  // namespace tegula::test
