#include "tiles/matrix/arrays.hpp"

#include "core/base/anywhere.hpp"

namespace tegula::detail {

void run_for_each(Context& context, Index count, const std::function<void(Flow&, Index)>& submit) {
  run_flow(context, "sparse", [&](Flow& flow) {
    for (Index k = 0; k < count; ++k) submit(flow, k);
  });
}

Geometry geometry_of_arrays(const std::vector<Index>& lengths, Owners owner) {
  // CUDA takes a column's length for a pitch, which has 32 bits.
  constexpr Index tallest = 32768;
  std::vector<Index> tops{0};
  std::vector<Index> lefts{0};
  std::vector<std::vector<TileIndex>> diagonal;
  for (const Index length : lengths) {
    const Index columns = std::max<Index>(1, divided_up(length, tallest));
    tops.push_back(tops.back() + std::max<Index>(1, divided_up(length, columns)));
    lefts.push_back(lefts.back() + columns);
    diagonal.push_back({TileIndex{std::ssize(diagonal)}});
  }
  return {Partition(std::move(tops)), Partition(std::move(lefts)),
          Pattern(std::ssize(lengths), std::move(diagonal)),
          [owner = std::move(owner)](TilePosition tile) { return owner(number(tile.row)); }};
}

}  // namespace tegula::detail
