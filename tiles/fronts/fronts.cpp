#include "tiles/fronts/fronts.hpp"

#include "tiles/matrix/arrays.hpp"

namespace tegula::detail {
namespace {

Source source_of_fronts(const std::shared_ptr<const FrontPlan>& plan, Source source, double peak_bytes,
                        bool is_paced) {
  source.function = [plan, load = std::move(source.function)](Cpu& cpu, TilePosition tile, Index row,
                                                              Index column, const RawBlock& block) {
    load && plan->is_panel(tile) ? load(cpu, tile, row, column, block) : cpu.set_bytes(block, std::byte{0});
  };
  source.is_stoppable = true;
  source.peak = peak_bytes;
  source.is_paced = is_paced;
  return beside_fronts(*plan, std::move(source), plan->homes());
}

// Those of each part, and then the order.
Tiles<int> indices_of(const std::shared_ptr<Context>& context, const std::shared_ptr<const FrontPlan>& plan) {
  const Index parts = std::ssize(plan->parts());
  const auto load = [plan, parts](Cpu& cpu, Index k, int* to, Location location) {
    std::vector<int> order(k == parts ? plan->order() : 0);
    for (Index place = 0; place < std::ssize(order); ++place)
      order[place] = static_cast<int>(plan->pivot_rows().users(place));
    const std::vector<int>& indices = k == parts ? order : plan->parts()[k].group.indices;
    copy_array(cpu, indices.data(), {}, to, location, std::ssize(indices));
  };
  std::vector<Index> lengths =
      lengths_of(plan->parts(), [](const FrontPart& part) { return std::ssize(part.group.indices); });
  lengths.push_back(plan->limits().solves_on_one_gpu() ? plan->order() : 0);
  const auto part_of = [plan, parts](Index k) -> const FrontPart& {
    return plan->parts()[std::min(k, parts - 1)];
  };
  Distribution homes;
  if (plan->homes())
    homes = [plan, part_of](TilePosition tile) { return plan->gpu_of(part_of(number(tile.row))); };
  return Tiles<int>::from(
      context, geometry_of_arrays(lengths, [plan, part_of](Index k) { return plan->rank_of(part_of(k)); }),
      Structure::general, beside_fronts(*plan, Arrays<int>::loaded_by(load), homes));
}

}  // namespace

Source beside_fronts(const FrontPlan& plan, Source source, Distribution homes) {
  source.shapes = Shapes::similar;
  source.on_gpus = plan.limits().on_gpus;
  source.homes = std::move(homes);
  return source;
}

template <class T>
Fronts<T>::Fronts(const std::shared_ptr<Context>& context, std::shared_ptr<const FrontPlan> plan,
                  Source source, bool keeps_factor)
    : plan_(std::move(plan)),
      tiles_(Tiles<T>::from(context, plan_->geometry(), Structure::lower_triangular,
                            source_of_fronts(plan_, std::move(source),
                                             plan_->peak_entries(keeps_factor) * sizeof(T), !keeps_factor))),
      indices_(indices_of(context, plan_)) {}

template <class T>
Tiles<T> Fronts<T>::passing_panels() const {
  const FrontPlan& plan = *plan_;
  Geometry geometry = plan.geometry();
  std::vector<std::vector<TileIndex>> columns(geometry.columns.count());
  double tallest = 0;
  for (const TileIndex k : geometry.columns.tiles()) {
    if (!plan.part_at(k).is_large || !plan.is_panel({k, k})) continue;
    columns[number(k)].assign(tiles_.column(k).begin(), tiles_.column(k).end());
    tallest = std::max(tallest, tiles_.entries_in(k));
  }
  geometry.pattern = {geometry.rows.count(), std::move(columns)};
  return Tiles<T>::from(context(), std::move(geometry), Structure::lower_triangular,
                        beside_fronts(plan, {.window = tallest * sizeof(T)}, plan.homes()));
}

#define TEGULA_INSTANTIATE(T) template class Fronts<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
