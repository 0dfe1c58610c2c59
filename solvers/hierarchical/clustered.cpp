#include "solvers/hierarchical/clustered.hpp"

#include <fmt/format.h>

#include <bit>

#include "codelets/hierarchical/h2.hpp"
#include "core/runtime/context.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/error.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula::detail {
namespace {

Partition rows_in(const ClusterTree& tree, const Runs& leaves) {
  std::vector<Index> starts;
  for (int run = 0; run <= leaves.count; ++run)
    starts.push_back(tree.start(tree.depth(), run * leaves.length()));
  Order order;
  order.reserve(tree.sites().size());
  for (const Site& site : tree.sites()) order.push_back(static_cast<Vertex>(site.row));
  return Partition(std::move(starts), std::move(order));
}

}  // namespace

template <class T>
Clustered<T>::Clustered(const KernelSource<T>& source, int leaf)
    : context_(source.context),
      kernel_(source.kernel),
      most_runs_(context_->tuning().runs_of_cells(source.order(), sizeof(T))),
      built_(build_tree(context_, source.sites(), leaf, most_runs_)),
      rows_(rows_in(*tree(), leaves())) {}

template <class T>
Runs Clustered<T>::runs(int level) const {
  return Runs::on_level(level, most_runs_, context_->communicator().size());
}

template <class T>
void Clustered<T>::require_workspace(int level, double entries) const {
  const Runs cut = runs(level);
  const Index workers = std::min<Index>(context_->tuning().tasks_at_once(), divided_up(cut.count, cut.ranks));
  context_->budget().require_room(entries * sizeof(T) * cut.length() * static_cast<double>(workers));
}

template <class T>
Tiles<T> Clustered<T>::vectors(Index columns) const {
  constexpr Index widest = 16;
  const Partition across = Partition::uniform(columns, divided_up(columns, divided_up(columns, widest)));
  return Tiles<T>::zeros(context_,
                         {rows_, across, Pattern::dense(rows_.count(), across.count()),
                          [runs = leaves()](TilePosition tile) { return runs.owner(number(tile.row)); }});
}

template <class T>
Tiles<T> Clustered<T>::in_order(const Tiles<T>& x, const char* name) const {
  if (!x.is_full()) throw InvalidInput(fmt::format("the {} must be a general matrix that is dense", name));
  if (x.rows().entries() != order())
    throw InvalidInput(
        fmt::format("the {} has {} rows, but there are {} points", name, x.rows().entries(), order()));
  return copied_into(x, vectors(x.columns().entries()));
}

template <class T>
Tiles<T> Clustered<T>::in_order(const std::vector<T>& columns) const {
  auto runtime = Internals::make<Runtime>(context_);
  const auto given =
      TileMatrix<T>::view(runtime, columns.data(), order(), std::ssize(columns) / order(), order());
  return in_order(input(given), "vector");
}

template <class T>
bool Clustered<T>::has_cheap_rows() const {
  return kernel_.further || context_->tuning().has_cheap_rows(order(), !kernel_.needs_host());
}

template <class T>
void Clustered<T>::pad(Flow& flow, const Tiles<T>& x, TileIndex j, const CellArrays<T>& padded) const {
  for (const TileIndex i : x.tile_rows())
    flow.submit(PadLeaves<T>{}, tree(), padded.of(leaves().cells_in(static_cast<int>(i))), x(i, j));
}

template <class T>
void Clustered<T>::unpad(Flow& flow, const CellArrays<T>& padded, const Tiles<T>& y, TileIndex j) const {
  for (const TileIndex i : y.tile_rows())
    flow.submit(UnpadLeaves<T>{}, tree(), y(i, j), padded.of(leaves().cells_in(static_cast<int>(i))));
}

#define TEGULA_INSTANTIATE(T) template class Clustered<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
