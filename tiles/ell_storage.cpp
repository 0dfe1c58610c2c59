#include "tegula/tiles/ell_storage.hpp"

#include <fmt/format.h>

#include "tegula/core/context.hpp"
#include "tegula/core/error.hpp"
#include "tegula/core/host_array.hpp"
#include "tegula/core/lineage.hpp"
#include "tegula/tiles/figures.hpp"

namespace tegula::detail {
namespace {

// An array is folded into a tile's columns, so that a Spot can name each of its places.
Extent folded(Index count) {
  constexpr Index tallest = 32768;
  const Index columns = std::max<Index>(1, divided_up(count, tallest));
  return {static_cast<int>(std::max<Index>(1, divided_up(count, columns))), static_cast<int>(columns)};
}

// The array is freed with the task.
template <class Entry>
void submit_load(Flow& flow, const Tiles<Entry>& tiles, TilePosition tile, std::vector<Entry> array) {
  Storage& storage = tiles.storage();
  const auto load = [kept = std::make_shared<const std::vector<Entry>>(std::move(array))](
                        Cpu& cpu, const RawBlock& to) {
    copy_array(cpu, kept->data(), {}, reinterpret_cast<Entry*>(to.data), to.location, std::ssize(*kept));
  };
  flow.submit(storage.transfer("load", tile, storage.owner(tile), load), {{&storage, tile}, Access::write});
}

// Runs `work(cpu, k, tile)` on the owner of each row's one tile, and gives the call to wait for.
std::shared_ptr<Lineage> for_each_block(Storage& storage, const char* name, Access access, const auto& work) {
  Flow flow(*storage.context(), "sparse");
  storage.geometry().pattern.for_each([&](TilePosition tile) {
    const auto move = [work, k = number(tile.row)](Cpu& cpu, const RawBlock& block) { work(cpu, k, block); };
    flow.submit(storage.transfer(name, tile, storage.owner(tile), move), {{&storage, tile}, access});
  });
  return flow.lineage();
}

// Gives all ranks the items that any has set. The others must have left theirs zero.
template <class Item>
void share(const Context& context, std::vector<Item>& items) {
  context.communicator().merge(std::as_writable_bytes(std::span(items)));
}

}  // namespace

template <class T>
EllStorage<T>::EllStorage(std::shared_ptr<Context> context, Index rows, Index columns, RowBlocks blocks,
                          BlockLists<T> lists)
    : context_(std::move(context)),
      rows_(Partition::uniform(rows, blocks.block)),
      columns_(columns),
      blocks_(blocks),
      summaries_(rows_.count()),
      codes_(rows_.count()) {
  load(pack(std::move(lists)));
}

template <class T>
auto EllStorage<T>::pack(BlockLists<T> lists) -> Packed {
  const int ranks = blocks_.ranks;
  Packed packed(rows_.count());
  std::vector<Reach> reaches(rows_.count() * ranks);
  const Figures gates(context_, Partition::uniform(rows_.count(), 1),
                      [this](TileIndex k) { return owner(k); });
  for_each_block(gates.storage(), "pack", Access::write,
                 [&](Cpu& /*cpu*/, Index k, const RawBlock& /*gate*/) {
                   const TileIndex block{k};
                   std::vector<ListedEntry<T>> entries = std::move(lists[k]);
                   sort_and_add_up(entries);
                   const ColumnCodes& codes =
                       codes_[k].emplace(blocks_, columns_, owner(block), [&](const auto& visit) {
                         for (const ListedEntry<T>& entry : entries) visit(entry.column);
                       });
                   packed[k] = pack_block(entries, rows_.start(block), rows_.size(block), codes);
                   summaries_[k] = {packed[k].shape, std::ssize(entries), packed[k].longest_row,
                                    codes.reaches()[owner(block)]};
                   std::ranges::copy(codes.reaches(), &reaches[k * ranks]);
                 })
      ->wait(*context_);
  share(*context_, summaries_);
  share(*context_, reaches);

  for (const TileIndex k : rows_.tiles()) {
    Summary& summary = summaries_[number(k)];
    summary.first_message = std::ssize(messages_);
    for (int from = 0; from < ranks; ++from) {
      const Reach& reach = reaches[number(k) * ranks + from];
      if (reach.entries > 0) messages_.push_back({from, owner(k), reach, summary.shape.local_coding});
    }
    summary.messages = std::ssize(messages_) - summary.first_message;
  }
  return packed;
}

template <class T>
template <class Entry>
Tiles<Entry> EllStorage<T>::tiles_for(int (EllShape::*count)() const) const {
  std::vector<Index> tops{0};
  std::vector<Index> lefts{0};
  std::vector<std::vector<TileIndex>> diagonal;
  for (const TileIndex k : rows_.tiles()) {
    const Extent extent = folded((summaries_[number(k)].shape.*count)());
    tops.push_back(tops.back() + extent.rows);
    lefts.push_back(lefts.back() + extent.columns);
    diagonal.push_back({k});
  }
  return Tiles<Entry>::zeros(context_, {Partition(std::move(tops)), Partition(std::move(lefts)),
                                        Pattern(rows_.count(), std::move(diagonal)),
                                        [blocks = blocks_, length = rows_.entries()](TilePosition tile) {
                                          return blocks.owner(number(tile.row), length);
                                        }});
}

template <class T>
void EllStorage<T>::load(Packed packed) {
  indices_ = tiles_for<int>(&EllShape::words);
  values_ = tiles_for<T>(&EllShape::values);
  std::vector<Index> starts{0};
  for (const Message& message : messages_) starts.push_back(starts.back() + message.reach.entries);
  // A list goes to the sender with the first product, and stays there.
  wanted_ = Tiles<int>::zeros(
      context_,
      {Partition(std::move(starts)), Partition::uniform(1, 1), Pattern::dense(std::ssize(messages_), 1),
       [messages = messages_](TilePosition tile) { return messages[number(tile.row)].to; }});

  Flow flow(*context_, "sparse");
  for (const TileIndex k : rows_.tiles()) {
    submit_load(flow, *indices_, {k, k}, std::move(packed[number(k)].words));
    submit_load(flow, *values_, {k, k}, std::move(packed[number(k)].values));
    const Summary& summary = summaries_[number(k)];
    const std::optional<ColumnCodes>& codes = codes_[number(k)];
    for (Index m = summary.first_message; m < summary.first_message + summary.messages; ++m) {
      submit_load(flow, *wanted_, {TileIndex{m}, {}},
                  codes ? codes->wanted_from(messages_[m].from) : std::vector<int>());
    }
  }
}

template <class T>
Index EllStorage<T>::bytes() const {
  Index bytes = wanted_->rows().entries() * sizeof(int);
  for (const TileIndex k : rows_.tiles())
    bytes += indices(k).size() * sizeof(int) + values(k).size() * sizeof(T);
  return bytes;
}

template <class T>
const Tiles<T>& EllStorage<T>::halo_for(const Partition& columns) const {
  if (halo_ && halo_->columns() == columns) return *halo_;
  return halo_.emplace(Tiles<T>::zeros(
      context_, {wanted_->rows(), columns, Pattern::dense(std::ssize(messages_), columns.count()),
                 [messages = messages_](TilePosition tile) { return messages[number(tile.row)].from; }}));
}

template <class T>
void EllStorage<T>::update(BlockLists<T> lists, bool adds) {
  struct Change {
    std::vector<Spot> spots;
    std::vector<T> values;
  };
  const auto changes = std::make_shared<std::vector<Change>>(rows_.count());
  for_each_block(indices_->storage(), "find", Access::read, [&](Cpu& cpu, Index k, const RawBlock& tile) {
    if (lists[k].empty()) return;
    sort_and_add_up(lists[k]);
    const HostArray<int> words(cpu, tile);
    const BlockPlaces places(summaries_[k].shape, words.data(), *codes_[k]);
    const int height = folded(summaries_[k].shape.values()).rows;
    for (const auto& [row, column, value] : lists[k]) {
      const std::optional<int> place = places.find(row, column);
      if (!place)
        throw InvalidInput(fmt::format("the matrix has no entry at ({}, {}), and its pattern is fixed",
                                       rows_.start(TileIndex{k}) + row + 1, Index{column} + 1));
      (*changes)[k].spots.push_back(
          {static_cast<std::uint16_t>(*place % height), static_cast<std::uint16_t>(*place / height)});
      (*changes)[k].values.push_back(value);
    }
  })->wait(*context_);

  for_each_block(values_->storage(), "scatter", Access::read_write,
                 [changes, adds](Cpu& cpu, Index k, const RawBlock& tile) {
                   auto& [spots, values] = (*changes)[k];
                   if (adds) {
                     std::vector<T> old(values.size());
                     cpu.gather(tile, spots.data(), column_of(old));
                     std::ranges::transform(old, values, values.begin(), std::plus{});
                   }
                   cpu.scatter(column_of(values), spots.data(), tile);
                 });
}

template <class T>
void EllStorage<T>::for_each_entry(const std::function<void(Index, Index, T)>& visit) const {
  // A task that moves data reaches one tile only.
  std::vector<std::vector<int>> words(rows_.count());
  for_each_block(indices_->storage(), "store", Access::read, [&](Cpu& cpu, Index k, const RawBlock& tile) {
    words[k].resize(summaries_[k].shape.words());
    copy_array(cpu, tile.as<const int>().data, tile.location, words[k].data(), {}, std::ssize(words[k]));
  })->wait(*context_);
  for_each_block(values_->storage(), "store", Access::read, [&](Cpu& cpu, Index k, const RawBlock& tile) {
    const HostArray<T> values(cpu, tile);
    BlockPlaces(summaries_[k].shape, words[k].data(), *codes_[k])
        .for_each([&](int row, Index column, int place) {
          visit(rows_.start(TileIndex{k}) + row, column, values[place]);
        });
  })->wait(*context_);
}

#define TEGULA_INSTANTIATE(T) template class EllStorage<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
