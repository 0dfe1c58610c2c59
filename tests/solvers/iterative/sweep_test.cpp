#include "solvers/iterative/sweep.hpp"

#include <random>

#include "solvers/operations/arguments.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/reference.hpp"

namespace tegula::test {

TEST_CASE("operations that a sweep holds back give what they would one by one") {
  using detail::Tiles;
  constexpr Index n = 30;
  constexpr unsigned count = 3;
  const unsigned seed = GENERATE(1, 2, 3, 4, 5, 6);
  std::mt19937 random(seed);
  std::vector<Dense> vectors;
  std::vector<Dense> scalars;
  std::vector<Tiles<double>> tiled_vectors;
  std::vector<Tiles<double>> tiled_scalars;
  detail::Sweep<double> sweep(detail::Fusion::of_operations);
  const auto measure = [&](unsigned x, unsigned result) {
    scalars[result](0, 0) = norm_of(vectors[x], Norm::frobenius);
    sweep.length(tiled_vectors[x], tiled_scalars[result]);
  };
  for (unsigned k = 0; k < count; ++k) {
    vectors.push_back(random_matrix(n, 1, false, 10 * seed + k));
    tiled_vectors.push_back(
        detail::input(tiled<double>(shared_runtime(), vectors[k], {.tile = seed % 2 == 0 ? n : 16})));
    scalars.emplace_back(1, 1);
    tiled_scalars.push_back(detail::scalars_for(tiled_vectors[k]));
    measure(k, k);
  }

  for (int step = 0; step < 40; ++step) {
    const unsigned x = random() % count;
    const unsigned y = (x + 1 + random() % (count - 1)) % count;
    const unsigned scalar = random() % count;
    const double beta = random() % 5 == 0 ? 0 : 0.75;
    if (random() % 3 == 0) {
      measure(x, scalar);
    } else {
      vectors[y] = combined(Exact{1} / scalars[scalar](0, 0), vectors[x], beta, vectors[y]);
      sweep.combine({1, nullptr, &tiled_scalars[scalar]}, tiled_vectors[x], {beta}, tiled_vectors[y]);
    }
  }
  sweep.submit();
  CAPTURE(seed);
  for (unsigned k = 0; k < count; ++k) {
    const Dense found = dense_of(detail::as_matrix(tiled_vectors[k]));
    CHECK(distance(found, vectors[k]) <= 1e-13 * norm_of(vectors[k], Norm::max));
  }
}

}  // namespace tegula::test
