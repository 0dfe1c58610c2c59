#include "tiles/matrix/distribution.hpp"

#include <set>

#include "core/base/internals.hpp"
#include "core/runtime/context.hpp"
#include "tests/support/catch.hpp"
#include "tests/support/hardware.hpp"
#include "tests/support/structured.hpp"

namespace tegula::test {
namespace {

// Those of a Cholesky factorization, with each tile sent once to each rank that needs it.
Index tiles_sent(const std::function<int(Index, Index)>& owner, Index count) {
  Index sent = 0;
  for (Index k = 0; k < count; ++k) {
    for (Index i = k; i < count; ++i) {
      std::set<int> ranks{owner(i, k)};
      for (Index j = k + 1; j < count; ++j) ranks.insert(owner(std::max(i, j), std::min(i, j)));
      sent += std::ssize(ranks) - 1;
    }
  }
  return sent;
}

}  // namespace

TEST_CASE("the symmetric distribution is even, and sends what its authors say") {
  const auto [ranks, copies] =
      GENERATE(std::pair{3, 1}, std::pair{6, 2}, std::pair{8, 3}, std::pair{10, 3}, std::pair{18, 5});
  constexpr Index count = 120;
  constexpr double triangle = count * (count + 1) / 2.0;
  const auto owner = [distribution = detail::symmetric_block_cyclic(ranks).value()](Index i, Index j) {
    return distribution({detail::TileIndex{i}, detail::TileIndex{j}});
  };
  std::vector<double> tiles(ranks);
  for (Index j = 0; j < count; ++j) {
    for (Index i = j; i < count; ++i) ++tiles.at(owner(i, j));
  }
  CHECK(std::ranges::max(tiles) < 1.06 * triangle / ranks);
  CHECK(std::abs(static_cast<double>(tiles_sent(owner, count)) / triangle / copies - 1) < 0.05);
  CHECK(!detail::symmetric_block_cyclic(ranks + 1));
}

TEST_CASE("the user's function distributes the tiles, and each is sent once to each rank that needs it") {
  constexpr Index count = 9;
  constexpr Index tile = 7;
  Runtime& runtime = shared_runtime();
  const auto owner = [ranks = runtime.ranks()](Index i, Index j) {
    return static_cast<int>((i * i + j / 2) % ranks);
  };
  const Dense a = positive_definite(count * tile, false, 1);
  detail::Context& context = *detail::Internals::context(runtime);
  const Index before = context.sent_bytes();
  const auto factor = cholesky(tiled<double>(runtime, a, {Structure::hermitian_lower, tile, {}, owner}));
  CHECK(std::abs(factor.log_determinant().get() / log_determinant_of(a) - 1) < 1e-13);
  auto sent = static_cast<double>(context.sent_bytes() - before);
  context.communicator().sum({&sent, 1});
  CHECK(sent == tiles_sent(owner, count) * tile * tile * sizeof(double));

  CHECK_FAILS(InvalidInput,
              TileMatrix<double>::zeros(runtime, 3, 3, {.owner = [](Index, Index) { return -1; }}),
              "the owner of tile (0, 0) must be from 0");
  CHECK_FAILS(InvalidInput, TileMatrix<double>::zeros(runtime, 3, 3, {.grid = {1, 1}, .owner = owner}),
              "not both");
}

}  // namespace tegula::test
