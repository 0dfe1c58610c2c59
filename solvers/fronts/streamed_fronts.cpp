// Each part's columns are dropped as soon as the probes of inverse_probes.hpp have passed through them.

#include "core/memory/host_array.hpp"
#include "core/tasks/pending.hpp"
#include "solvers/dense/inverse_probes.hpp"
#include "solvers/fronts/multifrontal.hpp"

namespace tegula::detail {
namespace {

template <class T>
TileSource drawing(const std::shared_ptr<const FrontPlan>& plan, std::vector<double> diagonal) {
  return by_blocks([plan, all = std::make_shared<const std::vector<double>>(std::move(diagonal))](
                       Index row, Index column, const RawBlock& block) {
    std::vector<T> own(block.rows);
    for (Index i = 0; i < block.rows; ++i)
      own[i] = static_cast<Real<T>>((*all)[plan->pivot_rows().users(row + i)]);
    const auto rows = static_cast<int>(block.rows);
    Cpu cpu;
    Probing<Cpu, T>::draw(cpu, {row, column}, {own.data(), rows, rows, 0, {}}, block.as<T>());
  });
}

template <class T>
void add_gram(Cpu& cpu, const RawBlock& tile, double* gram) {
  const HostArray<T> y(cpu, tile);
  const auto rows = static_cast<int>(tile.rows);
  std::vector<T> product(probe_count * probe_count);
  Blas<Cpu, T>::herk(cpu, Triangle::lower, 1, {y.data(), rows, probe_count, rows, as_adjoint<T>}, 0,
                     {product.data(), probe_count, probe_count, probe_count, {}});
  std::ranges::transform(product, gram, [](T entry) { return std::real(entry); });
}

}  // namespace

template <class T>
Future<Streamed> stream_fronts(const ForFronts<T>& a) {
  const Fronts<T> l = a.fronts(false);
  const FrontPlan& plan = l.plan();
  const double peak = plan.peak_entries(false) * sizeof(T);
  const SolveVectors<T> y = vectors_for(l, Partition::uniform(probe_count, probe_count),
                                        {.function = drawing<T>(l.shared_plan(), a.diagonal()),
                                         .name = "random",
                                         .peak = peak,
                                         .is_paced = true},
                                        {.peak = peak, .is_paced = true});
  const auto grams =
      std::make_shared<std::vector<double>>(plan.pivot_rows().count() * probe_count * probe_count);
  const auto drop = [](Flow& flow, const Tiles<T>& vector, const Tile& tile) {
    vector.storage().drop(flow, tile.position);
  };
  const auto probe = [&](Flow& flow, const FrontPart& part) {
    submit_pass<T>(flow, Pass::forward, l, std::array{&part}, y);
    l.drop(flow, part, true);
    for (int k = 0; k < (part.is_large ? part.blocks.of_pivots() : 1); ++k) {
      const Tile tile = y.block(part, k);
      const auto add = [grams, first = number(tile.position.row) * probe_count * probe_count](
                           Cpu& cpu, const RawBlock& block) { add_gram<T>(cpu, block, &(*grams)[first]); };
      flow.submit(y.pivots.storage().transfer("probe", tile.position, tile.owner(), add),
                  {tile, Access::read});
      drop(flow, y.pivots, tile);
    }
    for (const int number : part.children) {
      const FrontPart& child = plan.parts()[number];
      for (int k = child.is_large ? child.blocks.of_pivots() : 1;
           k < (child.is_large ? child.blocks.count() : 2); ++k)
        drop(flow, y.updates, y.block(child, k));
    }
  };
  // Destroying the tiles here might wait for them.
  Future<Streamed> result = mapped(factor_fronts<T>(l, probe), [l, grams](const Determinant& of_l) {
    std::vector<double> all = *grams;
    l.context()->communicator().sum(all);
    return Streamed{of_l.logarithm, inverse_norm_from(all)};
  });
  a.outlast(l.tiles().storage().lineage());
  return result;
}

#define TEGULA_INSTANTIATE(T) template Future<Streamed> stream_fronts(const ForFronts<T>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
