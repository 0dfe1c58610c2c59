#include "tiles/sparse/distributed_pattern.hpp"

#include "core/base/patterns.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

bool is_distributed(const Communicator& ranks, const SparsePattern& pattern) {
  if (!ranks.all_have(pattern.dealt ? 1 : 0) || !ranks.all_have(pattern.rows) ||
      !ranks.all_have(pattern.columns))
    throw InvalidInput("the ranks' patterns differ in size, or in whether they are distributed");
  return pattern.dealt && ranks.size() > 1;
}

OwnPlaces::OwnPlaces(const Communicator& ranks, const SparsePattern& listed,
                     const std::function<int(Index, Index)>& owner)
    : rows_(listed.rows),
      columns_(listed.columns),
      routing_(ranks,
               [&](const auto& visit) {
                 for_each_entry(listed, [&](Index /*k*/, Index i, Index j) { visit(owner(i, j)); });
               }),
      row_indices_(routing_.deliver<Index>(ranks,
                                           [&](const auto& visit) {
                                             for_each_entry(listed, [&](Index /*k*/, Index i, Index /*j*/) {
                                               visit(i);
                                             });
                                           })),
      column_indices_(routing_.deliver<Index>(ranks, [&](const auto& visit) {
        for_each_entry(listed, [&](Index /*k*/, Index /*i*/, Index j) { visit(j); });
      })) {}

OwnPlaces own_places(const Communicator& ranks, const SparsePattern& listed, const Geometry& geometry,
                     const Locator& locate) {
  return {ranks, listed, [&](Index row, Index column) {
            const std::optional<Located> found = locate(row, column);
            return found ? geometry.owner(found->tile) : 0;
          }};
}

}  // namespace tegula::detail
