#include "solvers/ell/ell_assembly.hpp"

#include <fmt/format.h>

#include "core/runtime/context.hpp"
#include "tegula/error.hpp"
#include "tiles/matrix/figures.hpp"

namespace tegula::detail {
namespace {

Figures figures_for(const std::shared_ptr<Context>& context, Index tasks, Index each, const Owners& owners) {
  return {context, Partition::uniform(tasks * each, each),
          [owners](TileIndex k) { return owners(number(k)); }};
}

// Each block may take entries from each portion, so there are few, unless caps want them as small as the
// blocks.
Index portions_wanted(const Context& context, Index blocks) {
  const Index few = Index{32} * context.communicator().size();
  return std::max<Index>(1, context.common().capped ? blocks : std::min(blocks, few));
}

struct DistributedPortions {
  std::vector<Portion> portions;
  std::vector<int> owners;
};

DistributedPortions distribute_portions(const Context& context, const EllInput& input, Index blocks) {
  const Communicator& ranks = context.communicator();
  const Index wanted = portions_wanted(context, blocks);
  DistributedPortions distributed;
  if (input.is_part()) {
    ranks.for_each_of_all(input.portions(divided_up<Index>(wanted, ranks.size())),
                          [&](int rank, const Portion& portion) {
                            distributed.portions.push_back(portion);
                            distributed.owners.push_back(rank);
                          });
    return distributed;
  }
  distributed.portions = input.portions(wanted);
  for (Index k = 0; k < std::ssize(distributed.portions); ++k)
    distributed.owners.push_back(static_cast<int>(k * ranks.size() / std::ssize(distributed.portions)));
  return distributed;
}

/// The user's entries in portions, each of them sorted.
template <class T>
class SortedPortions {
 public:
  SortedPortions(const std::shared_ptr<Context>& context, const EllInput& input, const RowBlocks& blocks,
                 DistributedPortions distributed)
      : bounds_(blocks.count(input.rows()) + 1),
        portions_(std::move(distributed.portions)),
        owners_([owners = std::move(distributed.owners)](Index k) { return owners[k]; }),
        keys_(context, lengths_of(portions_, &Portion::values), owners_),
        values_(context, lengths_of(portions_, &Portion::values), owners_) {
    const auto given = [&]<class Entry>(Entry /*type*/, const auto& length, auto copy) {
      Source source = Arrays<Entry>::loaded_by([&, copy](Cpu& cpu, Index k, Entry* to, Location location) {
        (input.*copy)(cpu, portions_[k], to, location);
      });
      source.borrows = source.read_only = true;
      return Arrays<Entry>(context, lengths_of(portions_, length), owners_, std::move(source));
    };
    const Arrays<int> lines = given(0, &Portion::words_of_lines, &EllInput::copy_lines);
    const Arrays<int> indices = given(0, &Portion::words_of_indices, &EllInput::copy_indices);
    const Arrays<T> values = given(T{}, &Portion::values, &EllInput::copy_values);
    const Figures starts = figures_for(context, count(), bounds_, owners_);
    run_for_each(*context, count(), [&](Flow& flow, Index k) {
      flow.submit(ListEntries<T>{}, portions_[k], blocks.block, lines[k], indices[k], values[k], keys_[k],
                  values_[k], starts(TileIndex{k}));
      for (const Tile& tile : std::initializer_list<Tile>{lines[k], indices[k], values[k]})
        flow.release(tile);
    });
    starts_ = starts.gather();
    for (Index k = 0; k < count(); ++k) {
      if (starts_[k * bounds_] > 0) context->communicator().together([&] { input.refuse_indices(); });
    }
  }

  [[nodiscard]] Index entries_of(Index block) const {
    Index entries = 0;
    for (Index k = 0; k < count(); ++k) entries += stretch(k, block).count;
    return entries;
  }

  void merge_into(const BlockLists<T>& lists, const std::shared_ptr<Context>& context) const {
    const Figures turns =
        figures_for(context, lists.blocks.ranks, 1, [](Index rank) { return static_cast<int>(rank); });
    run_for_each(*context, lists.count(), [&](Flow& flow, Index block) {
      std::vector<Stretch> stretches;
      std::vector<TileRef<Key>> keys;
      std::vector<TileRef<T>> values;
      for (Index k = 0; k < count(); ++k) {
        if (stretch(k, block).count == 0) continue;
        stretches.push_back(stretch(k, block));
        keys.push_back(keys_[k]);
        values.push_back(values_[k]);
      }
      const std::vector turn(context->tuning().sorts_one_block_at_a_time() ? 1 : 0,
                             turns(TileIndex{lists.keys[block].owner()}));
      flow.submit(MergeLists<T>{}, stretches, keys, values, lists.keys[block], lists.values[block], turn);
    });
  }

 private:
  [[nodiscard]] Index count() const { return std::ssize(portions_); }
  [[nodiscard]] Stretch stretch(Index k, Index block) const {
    const double* start = &starts_[k * bounds_ + block];
    return {static_cast<int>(start[0]), static_cast<int>(start[1] - start[0])};
  }

  Index bounds_;
  std::vector<Portion> portions_;
  Owners owners_;
  Arrays<Key> keys_;
  Arrays<T> values_;
  /// Where each block's entries start in each portion, and where the last one's end.
  std::vector<double> starts_;
};

BlockSummary summary_of(const double* surveyed, int rows, ColumnRange own, Index tile) {
  const auto figure = [&](int which) { return static_cast<Index>(surveyed[which]); };
  BlockSummary summary{Surveyed::shape(surveyed, rows, own), figure(Surveyed::longest_row), {}};
  if (summary.shape.local_entries == 0) return summary;
  const Index first = (own.end - figure(Surveyed::before)) / tile;
  summary.local = {first, divided_up(own.first + figure(Surveyed::after), tile) - first};
  return summary;
}

}  // namespace

template <class T>
BlockLists<T> sorted_lists(const std::shared_ptr<Context>& context, const EllInput& input, RowBlocks blocks) {
  const SortedPortions<T> portions(context, input, blocks,
                                   distribute_portions(*context, input, blocks.count(input.rows())));
  std::vector<Index> lengths;
  for (Index k = 0; k < blocks.count(input.rows()); ++k) {
    if (lengths.emplace_back(portions.entries_of(k)) > most_entries_in_a_block)
      throw InvalidInput(
          fmt::format("the block from row {} has more than {} entries; choose fewer rows for a block",
                      k * blocks.block + 1, most_entries_in_a_block));
  }
  const Owners owners = blocks.owners(input.rows());
  BlockLists<T> lists{blocks, input.rows(), lengths, {context, lengths, owners}, {context, lengths, owners}};
  portions.merge_into(lists, context);
  return lists;
}

template <class T>
std::shared_ptr<EllStorage<T>> pack_blocks(const std::shared_ptr<Context>& context, Index columns,
                                           const BlockLists<T>& lists) {
  const Owners owners = lists.blocks.owners(lists.rows);
  const auto own = [&](Index k) { return lists.blocks.columns_of(owners(k), columns); };
  std::vector<Index> words(lists.count());
  for (Index k = 0; k < lists.count(); ++k) words[k] = lists.block(k).outline_words();
  const Arrays<int> outlines(context, words, owners);
  const Figures surveys = figures_for(context, lists.count(), Surveyed::count, owners);
  run_for_each(*context, lists.count(), [&](Flow& flow, Index k) {
    flow.submit(SurveyBlock<T>{}, lists.block(k), own(k), lists.keys[k], outlines[k], surveys(TileIndex{k}));
  });
  const std::vector<double> surveyed = surveys.gather();
  std::vector<BlockSummary> summaries(lists.count());
  for (Index k = 0; k < lists.count(); ++k)
    summaries[k] =
        summary_of(&surveyed[k * Surveyed::count], lists.block(k).rows, own(k), lists.blocks.block);

  const Arrays<Vertex> remote(
      context, lengths_of(summaries, [](const BlockSummary& block) { return block.shape.remote; }), owners);
  run_for_each(*context, lists.count(), [&](Flow& flow, Index k) {
    const EllShape& shape = summaries[k].shape;
    if (shape.remote > 0) flow.submit(ListRemote<T>{}, shape.entries(), own(k), lists.keys[k], remote[k]);
  });
  auto a = std::make_shared<EllStorage<T>>(context, lists.rows, columns, lists.blocks, std::move(summaries),
                                           remote);

  const Arrays<int> halos = a->halos();
  run_for_each(*context, lists.count(), [&](Flow& flow, Index k) {
    const TileIndex block{k};
    flow.submit(PackBlock<T>{}, lists.block(k).first_row, a->summaries()[k].shape, a->table(block), halos[k],
                outlines[k], lists.keys[k], lists.values[k], a->indices(block), a->values(block));
  });
  return a;
}

template <class T>
void update_values(const EllStorage<T>& a, const BlockLists<T>& lists, bool adds) {
  const Owners owners = lists.blocks.owners(lists.rows);
  const Arrays<int> halos = a.halos();
  const Arrays<int> places(a.context(), lists.lengths, owners);
  const Figures searches = figures_for(a.context(), lists.count(), 2, owners);
  run_for_each(*a.context(), lists.count(), [&](Flow& flow, Index k) {
    const TileIndex block{k};
    if (lists.lengths[k] > 0)
      flow.submit(FindPlaces<T>{}, lists.block(k), a.summaries()[k].shape, a.table(block), halos[k],
                  a.indices(block), lists.keys[k], places[k], searches(block));
  });
  const std::vector<double> missing = searches.gather();
  if (const auto row = std::ranges::find_if(missing, [](double figure) { return figure > 0; });
      row != missing.end())
    throw InvalidInput(
        fmt::format("the matrix has no entry at ({:.0f}, {:.0f}), and its pattern is fixed", row[0], row[1]));
  run_for_each(*a.context(), lists.count(), [&](Flow& flow, Index k) {
    if (lists.lengths[k] > 0)
      flow.submit(ScatterValues<T>{}, lists.block(k).listed, adds, places[k], lists.values[k],
                  a.values(TileIndex{k}));
  });
}

#define TEGULA_INSTANTIATE(T)                                                                       \
  template BlockLists<T> sorted_lists(const std::shared_ptr<Context>&, const EllInput&, RowBlocks); \
  template std::shared_ptr<EllStorage<T>> pack_blocks(const std::shared_ptr<Context>&, Index,       \
                                                      const BlockLists<T>&);                        \
  template void update_values(const EllStorage<T>&, const BlockLists<T>&, bool);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
