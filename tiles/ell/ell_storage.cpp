#include "tiles/ell/ell_storage.hpp"

#include "core/runtime/context.hpp"

namespace tegula::detail {
namespace {

// For arrays that `list(k)` gives in host memory.
Source listed_by(const auto& list) {
  return Arrays<int>::loaded_by([list](Cpu& cpu, Index k, int* to, Location location) {
    const std::vector<int> listed = list(k);
    copy_array(cpu, listed.data(), {}, to, location, std::ssize(listed));
  });
}

// Calls `visit(row, column, place)` row by row, and in each with rising columns.
void for_each_place(const EllShape& shape, const int* words, const ColumnCodes& codes, const auto& visit) {
  const EllIndices<const int> indices(shape, words);
  const auto row_at = [&](int place) { return indices.loose_rows[place - shape.sliced]; };
  std::array excess{shape.loose_start(0), shape.loose_start(1)};
  int remote = shape.loose_start(EllShape::remote_run);
  for (int row = 0; row < shape.rows; ++row) {
    const auto visit_remote_below = [&](Index column) {
      for (; remote < shape.values() && row_at(remote) == row; ++remote) {
        if (codes.column_of_remote(indices.codes[remote]) > column) return;
        visit(row, codes.column_of_remote(indices.codes[remote]), remote);
      }
    };
    const auto visit_local = [&](int place) {
      visit_remote_below(codes.column_of_local(indices.codes[place]));
      visit(row, codes.column_of_local(indices.codes[place]), place);
    };
    for (int k = 0; k < indices.lengths[row]; ++k) visit_local(indices.sliced_place(row, k));
    for (int run = 0; run < EllShape::remote_run; ++run) {
      for (int& place = excess.at(run); place < shape.loose_start(run + 1) && row_at(place) == row; ++place)
        visit_local(place);
    }
    visit_remote_below(std::numeric_limits<Index>::max());
  }
}

}  // namespace

template <class T>
EllStorage<T>::EllStorage(std::shared_ptr<Context> context, Index rows, Index columns, RowBlocks blocks,
                          std::vector<BlockSummary> summaries, const Arrays<Vertex>& remote_columns)
    : context_(std::move(context)),
      rows_(Partition::uniform(rows, blocks.block)),
      columns_(columns),
      blocks_(blocks),
      summaries_(std::move(summaries)),
      codes_(std::make_shared<std::vector<std::optional<ColumnCodes>>>(rows_.count())) {
  plan_messages(remote_columns);
  indices_ = for_blocks<int>([](const BlockSummary& block) { return block.shape.words(); });
  values_ = for_blocks<T>([](const BlockSummary& block) { return block.shape.values(); });
  // A list goes to the sender with the first product, and stays there.
  wanted_.emplace(
      context_, lengths_of(messages_, [](const HaloMessage& message) { return message.reach.entries; }),
      [blocks, rows, messages = messages_](Index m) { return blocks.owner(messages[m].block, rows); },
      listed_by([codes = codes_, messages = messages_](Index m) {
        return (*codes)[messages[m].block]->wanted_from(messages[m].from);
      }));
}

template <class T>
void EllStorage<T>::plan_messages(const Arrays<Vertex>& remote_columns) {
  const int ranks = blocks_.ranks;
  std::vector<Reach> reaches(rows_.count() * ranks);
  std::vector<std::array<ColumnCoding, 2>> codings(rows_.count());
  remote_columns.read([&](Index k, const Vertex* listed) {
    const ColumnCodes& codes =
        (*codes_)[k].emplace(blocks_, columns_, remote_columns[k].owner(), summaries_[k].local,
                             std::vector(listed, listed + summaries_[k].shape.remote));
    codings[k] = {codes.local_coding(), codes.remote_coding()};
    std::ranges::copy(codes.reaches(), &reaches[k * ranks]);
  });
  context_->communicator().merge(codings);
  context_->communicator().merge(reaches);

  for (Index k = 0; k < rows_.count(); ++k) {
    BlockSummary& summary = summaries_[k];
    summary.shape.local_coding = codings[k][0];
    summary.shape.remote_coding = codings[k][1];
    summary.first_message = std::ssize(messages_);
    for (int from = 0; from < ranks; ++from) {
      const Reach& reach = reaches[k * ranks + from];
      if (reach.entries > 0) messages_.push_back({from, k, reach});
      summary.remote_columns += static_cast<int>(reach.entries);
    }
    summary.messages = std::ssize(messages_) - summary.first_message;
  }
}

template <class T>
template <class Entry>
Arrays<Entry> EllStorage<T>::for_blocks(const auto& length_of, Source source) const {
  return {context_, lengths_of(summaries_, length_of), blocks_.owners(rows_.entries()), std::move(source)};
}

template <class T>
const Tiles<T>& EllStorage<T>::messages_for(const Partition& columns) const {
  if (received_ && received_->columns() == columns) return *received_;
  std::vector<Index> starts{0};
  for (const HaloMessage& message : messages_) starts.push_back(starts.back() + message.reach.entries);
  return received_.emplace(Tiles<T>::zeros(
      context_,
      {Partition(std::move(starts)), columns, Pattern::dense(std::ssize(messages_), columns.count()),
       [messages = messages_](TilePosition tile) { return messages[number(tile.row)].from; }}));
}

template <class T>
ColumnTable EllStorage<T>::table(TileIndex k) const {
  const BlockSummary& block = summaries_[number(k)];
  ColumnTable table = table_for(blocks_, columns_, block.local, block.shape.local_coding);
  table.remote_columns = block.remote_columns;
  return table;
}

template <class T>
Arrays<int> EllStorage<T>::halos() const {
  return for_blocks<int>([](const BlockSummary& block) { return Index{2} * block.remote_columns; },
                         listed_by([codes = codes_](Index k) { return (*codes)[k]->halo(); }));
}

template <class T>
void EllStorage<T>::for_each_entry(const std::function<void(Index, Index, T)>& visit) const {
  // A task that moves data reaches one tile only.
  std::vector<std::vector<int>> words(rows_.count());
  indices_->read(
      [&](Index k, const int* stored) { words[k].assign(stored, stored + summaries_[k].shape.words()); });
  values_->read([&](Index k, const T* values) {
    for_each_place(summaries_[k].shape, words[k].data(), *(*codes_)[k],
                   [&](int row, Index column, int place) {
                     visit(rows_.start(TileIndex{k}) + row, column, values[place]);
                   });
  });
}

#define TEGULA_INSTANTIATE(T) template class EllStorage<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
