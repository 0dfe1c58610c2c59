#include "tiles/sparse/sparse_values.hpp"

#include <fmt/format.h>

#include "core/memory/host_array.hpp"
#include "core/runtime/context.hpp"
#include "tiles/fronts/front_forms.hpp"
#include "tiles/sparse/distributed_pattern.hpp"
#include "tiles/sparse/sparse_plan.hpp"

namespace tegula::detail {

/// One for each entry that a plan has mapped.
template <class T>
struct MappedValues {
  const T* data = nullptr;
  Location location;
  std::shared_ptr<const void> owner;
};

namespace {

template <class T>
MappedValues<T> mapped_values(const Communicator& ranks, const SparsePlan& plan, const T* values, Index count,
                              std::shared_ptr<const void> owner) {
  // What a Spot can name.
  constexpr Index most_on_gpu = Index{1} << 32U;
  MappedValues<T> given{values, {}, std::move(owner)};
  ranks.together([&] {
    const Index listed = plan.routing ? plan.routing->count() : plan.map.count();
    if (count != listed)
      throw InvalidInput(fmt::format("there are {} values, but the pattern has {} entries", count, listed));
    if (count > 0 && values == nullptr) throw InvalidInput("the list of values is a null pointer");
    if (count > 0 && !given.owner) given.location = locate(values);
    if (given.location.kind != Location::device || (!plan.routing && count <= most_on_gpu)) return;
    Cpu cpu;
    const auto copy = std::make_shared<const HostArray<T>>(cpu, values, count, given.location);
    given = {copy->data(), {}, copy};
  });
  if (!plan.routing) return given;
  const auto own = std::make_shared<const std::vector<T>>(own_values(ranks, *plan.routing, given.data));
  return {own->data(), {}, own};
}

template <class T>
std::vector<double> diagonal_of(const Communicator& ranks, const SparsePlan& plan,
                                const MappedValues<T>& values) {
  std::vector<double> diagonal;
  ranks.together([&] {
    std::vector<Index> entries;
    for (Index k = 0; k < plan.map.count(); ++k) {
      if (plan.rows[k] == plan.columns[k]) entries.push_back(k);
    }
    std::vector<T> picked(entries.size());
    Cpu().pick(column_in(values.data, plan.map.count(), values.location), entries, column_of(picked));
    diagonal.resize(plan.shape.fronts->order());
    for (std::size_t k = 0; k < entries.size(); ++k) diagonal[plan.rows[entries[k]]] += std::real(picked[k]);
  });
  if (plan.routing) ranks.sum(diagonal);
  return diagonal;
}

SparseAnalysis analysis_in_tiles(const std::shared_ptr<Context>& context, const SparsePlan& plan) {
  const std::lock_guard lock(plan.making_tiles);
  if (!plan.in_tiles) {
    const Index n = plan.shape.fronts->order();
    AnalysisRequest request = plan.request;
    request.may_have_fronts = false;
    plan.in_tiles = Internals::plan(analysis_for(
        context, {SparseFormat::coordinate, n, n, plan.rows, plan.columns, 0, plan.routing.has_value()},
        request));
  }
  return Internals::make<SparseAnalysis>(context, plan.in_tiles);
}

}  // namespace

template <class T>
TileMatrix<T> matrix_of_values(const SparseAnalysis& analysis, const T* values, Index count,
                               std::shared_ptr<const void> owner) {
  const std::shared_ptr<const SparsePlan>& plan = Internals::plan(analysis);
  if (!plan) throw InvalidInput("the analysis was moved from");
  const std::shared_ptr<Context>& context = Internals::context(analysis);
  const MappedValues<T> own = mapped_values(context->communicator(), *plan, values, count, std::move(owner));
  const auto& [ordering, tiling, fronts] = plan->shape;
  const Geometry& geometry = tiling ? tiling->geometry : fronts->geometry();
  const auto source_of = [&, &tiling = tiling](const EntryMap& map) {
    const auto scatter = [plan, own, &map, &tiles = geometry.pattern](Cpu& cpu, TilePosition tile,
                                                                      Index /*row*/, Index /*column*/,
                                                                      const RawBlock& block) {
      map.scatter(cpu, tiles.serial(tile), own.data, own.location, block);
    };
    return Source{
        .function = scatter, .name = "scatter", .borrows = !own.owner, .read_only = tiling.has_value()};
  };
  const Structure structure = plan->request.layout.structure;
  if (tiling)
    return Internals::make<TileMatrix<T>>(Tiles<T>::from(context, geometry, structure, source_of(plan->map)));
  return Internals::make<TileMatrix<T>>(std::unique_ptr<Form<T>>(new ForFronts<T>(
      context, structure, fronts, {source_of(plan->map), source_of(plan->upper ? *plan->upper : plan->map)},
      [context, plan, own] { return diagonal_of(context->communicator(), *plan, own); },
      [context, plan, own] {
        return form_of(matrix_of_values(analysis_in_tiles(context, *plan), own.data, plan->map.count(),
                                        own.owner))
            .tiles();
      })));
}

#define TEGULA_INSTANTIATE(T)                                                     \
  template TileMatrix<T> matrix_of_values(const SparseAnalysis&, const T*, Index, \
                                          std::shared_ptr<const void>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
