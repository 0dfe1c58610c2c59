#pragma once

// Blocks of one size for the cells of a level, or for pairs of them. They are too small for a task each, so a
// tile holds those of a run of cells.

#include <numeric>

#include "core/mpi/communicator.hpp"
#include "tiles/hierarchical/cluster_tree.hpp"
#include "tiles/matrix/arrays.hpp"

namespace tegula::detail {

/// How a level is cut. Both counts are powers of two, so each run is a part of one subtree.
struct Runs {
  int cells = 1;
  int count = 1;
  int ranks = 1;

  static Runs on_level(int level, int most, int ranks) {
    const int cells = ClusterTree::cells_on(level);
    return {cells, std::min(cells, most), ranks};
  }

  [[nodiscard]] int length() const { return cells / count; }
  [[nodiscard]] int of(int cell) const { return cell / length(); }
  [[nodiscard]] int owner(Index run) const { return static_cast<int>(run * ranks / count); }
  [[nodiscard]] Owners owners() const {
    return [runs = *this](Index run) { return runs.owner(run); };
  }
  [[nodiscard]] std::vector<int> cells_in(int run) const {
    std::vector<int> listed(length());
    std::iota(listed.begin(), listed.end(), run * length());
    return listed;
  }
};

struct CellLayout {
  Runs runs;
  int rows = 0;
  int columns = 1;
  /// If set, a cell has a block for each cell that this lists.
  std::shared_ptr<const CellLists> pairs = nullptr;

  [[nodiscard]] Index block_size() const { return Index{rows} * columns; }
  [[nodiscard]] Index blocks_before(int cell) const { return pairs ? pairs->starts[cell] : cell; }
  [[nodiscard]] Index blocks_in(Index run) const {
    const auto first = static_cast<int>(run) * runs.length();
    return blocks_before(first + runs.length()) - blocks_before(first);
  }
};

/// Some of the runs, as a solver names them or as a codelet has them.
template <class Piece>
struct CellPieces {
  CellLayout layout;
  /// In order.
  std::vector<int> runs;
  std::vector<Piece> tiles;

  [[nodiscard]] int rows() const { return layout.rows; }
  [[nodiscard]] int columns() const { return layout.columns; }
  [[nodiscard]] bool empty() const { return runs.empty(); }
  /// Those of the first run, which is a result's only one.
  [[nodiscard]] std::vector<int> cells() const { return layout.runs.cells_in(runs[0]); }
  [[nodiscard]] double entries() const {
    return static_cast<double>(layout.blocks_in(runs[0]) * layout.block_size());
  }
  [[nodiscard]] std::span<const int> partners(int cell) const { return (*layout.pairs)[cell]; }

  /// In a body: a cell's block, or that for its partner at this place in its list.
  auto operator()(int cell, Index partner = 0) const {
    const int run = layout.runs.of(cell);
    const Index before = layout.blocks_before(cell) - layout.blocks_before(run * layout.runs.length());
    auto* data = tiles[std::ranges::lower_bound(runs, run) - runs.begin()].data;
    return Block<std::remove_pointer_t<decltype(data)>>{
        data + (before + partner) * layout.block_size(), rows(), columns(), rows(), {}};
  }
};

template <class T>
using CellsIn = CellPieces<In<T>>;
template <class T>
using CellsOut = CellPieces<Out<T>>;
template <class T>
using CellsInOut = CellPieces<InOut<T>>;

template <class T, Access access>
struct Binding<CellPieces<Parameter<T, access>>> {
  using Range = Binding<std::vector<Parameter<T, access>>>;
  using Argument = CellPieces<TileRef<T>>;
  static void list(const Argument& cells, std::vector<Operand>& operands) {
    Range::list(cells.tiles, operands);
  }
  static CellPieces<Parameter<T, access>> describe(const Argument& cells) {
    return {cells.layout, cells.runs, Range::describe(cells.tiles)};
  }
  static void attach(CellPieces<Parameter<T, access>>& cells, const RawBlock*& next) {
    Range::attach(cells.tiles, next);
  }
};

template <class T>
class CellArrays {
 public:
  using Pieces = CellPieces<TileRef<T>>;

  /// Ones that do not exist. A task gets no tiles of them.
  CellArrays() = default;
  CellArrays(const std::shared_ptr<Context>& context, CellLayout layout, Source source = {})
      : layout_(std::move(layout)), arrays_({context, lengths(), layout_.runs.owners(), std::move(source)}) {}

  /// A task of a run's owner calls `fill(cell, entries)` for each of its cells, once another task needs them.
  static CellArrays filled_by(const std::shared_ptr<Context>& context, const CellLayout& layout,
                              std::function<void(int, std::span<T>)> fill) {
    Source source = Arrays<T>::loaded_by([=](Cpu& cpu, Index run, T* to, Location location) {
      const Index size = layout.block_size();
      std::vector<T> entries(layout.blocks_in(run) * size);
      for (Index k = 0; const int cell : layout.runs.cells_in(static_cast<int>(run)))
        fill(cell, std::span(entries).subspan(k++ * size, size));
      copy_array(cpu, entries.data(), {}, to, location, std::ssize(entries));
    });
    return {context, layout, std::move(source)};
  }

  [[nodiscard]] bool exists() const { return arrays_.has_value(); }
  [[nodiscard]] const CellLayout& layout() const { return layout_; }
  [[nodiscard]] Index bytes() const { return exists() ? arrays_->bytes() : 0; }

  /// The runs that hold any of these cells.
  [[nodiscard]] Pieces of(const std::vector<int>& cells, const std::vector<int>& more = {}) const {
    Pieces pieces{layout_, {}, {}};
    if (!arrays_) return pieces;
    for (const auto* listed : {&cells, &more}) {
      for (const int cell : *listed) pieces.runs.push_back(layout_.runs.of(cell));
    }
    std::ranges::sort(pieces.runs);
    pieces.runs.erase(std::unique(pieces.runs.begin(), pieces.runs.end()), pieces.runs.end());
    for (const int run : pieces.runs) pieces.tiles.push_back((*arrays_)[run]);
    return pieces;
  }

  /// Waits, and gives the blocks of this rank's cells, with zero bytes for the others'.
  [[nodiscard]] std::vector<T> own_blocks() const {
    std::vector<T> all(layout_.runs.cells * layout_.block_size());
    std::ranges::fill(std::as_writable_bytes(std::span(all)), std::byte{0});
    const Index each = layout_.runs.length() * layout_.block_size();
    if (arrays_)
      arrays_->read([&](Index run, const T* entries) { std::copy_n(entries, each, &all[run * each]); });
    return all;
  }
  /// The same with all ranks' blocks.
  [[nodiscard]] std::vector<T> gather(const Communicator& ranks) const {
    std::vector<T> all = own_blocks();
    ranks.merge(all);
    return all;
  }

 private:
  [[nodiscard]] std::vector<Index> lengths() const {
    std::vector<Index> each(layout_.runs.count);
    for (int run = 0; run < layout_.runs.count; ++run)
      each[run] = layout_.blocks_in(run) * layout_.block_size();
    return each;
  }

  CellLayout layout_;
  std::optional<Arrays<T>> arrays_;
};

/// Calls `visit` with the cells of each run.
inline void for_each_run(const Runs& runs, const auto& visit) {
  for (int run = 0; run < runs.count; ++run) visit(runs.cells_in(run));
}

/// The cells that these have in their lists.
inline std::vector<int> listed_for(const std::vector<int>& cells, const CellLists& lists) {
  std::vector<int> listed;
  for (const int cell : cells) std::ranges::copy(lists[cell], std::back_inserter(listed));
  return listed;
}

/// Where each cell has `parts`: its two children, or at a leaf its own points.
inline std::vector<int> parts_of(const std::vector<int>& cells, int parts) {
  std::vector<int> listed;
  for (const int cell : cells) {
    for (int part = 0; part < parts; ++part) listed.push_back(cell * parts + part);
  }
  return listed;
}

inline std::vector<int> wholes_of(std::vector<int> cells, int parts) {
  for (int& cell : cells) cell /= parts;
  return cells;
}

}  // namespace tegula::detail
