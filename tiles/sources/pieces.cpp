#include "tiles/sources/pieces.hpp"

#include <fmt/format.h>

#include <cmath>
#include <map>
#include <set>

#include "core/base/anywhere.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

/// A tile's rows, in the user's numbering.
struct PlacedRun {
  Index start = 0;
  Index end = 0;
  TileIndex tile{};
};

// In rising order.
std::vector<PlacedRun> runs_of(const Partition& cuts) {
  std::vector<PlacedRun> runs;
  for (const TileIndex tile : cuts.tiles()) {
    const Index first = cuts.users(cuts.start(tile));
    for (Index k = 1; cuts.reordered() && k < cuts.size(tile); ++k) {
      if (cuts.users(cuts.start(tile) + k) != first + k)
        throw InvalidInput(
            "the rows of this matrix were reordered, so ask for its entries by a sparse pattern");
    }
    runs.push_back({first, first + cuts.size(tile), tile});
  }
  std::ranges::sort(runs, {}, &PlacedRun::start);
  return runs;
}

std::span<const PlacedRun> meeting(const std::vector<PlacedRun>& runs, Index start, Index end) {
  if (start >= end) return {};
  return {std::ranges::upper_bound(runs, start, {}, &PlacedRun::end),
          std::ranges::lower_bound(runs, end, {}, &PlacedRun::start)};
}

// Calls `visit(row run, column run, part)` for each tile that the piece has an entry in.
void for_each_part(const Piece& piece, const std::vector<PlacedRun>& rows,
                   const std::vector<PlacedRun>& columns, const auto& visit) {
  const Index bottom = piece.row + piece.array.rows;
  const Index right = piece.column + piece.array.columns;
  for (const PlacedRun& across : meeting(columns, piece.column, right)) {
    const Index left = std::max(across.start, piece.column);
    const Index width = std::min(across.end, right) - left;
    const Index top = std::max(piece.row, left + piece.only.lowest);
    const Index end = std::min(bottom, left + width + piece.only.highest);
    for (const PlacedRun& down : meeting(rows, top, end)) {
      const Index row = std::max(down.start, top);
      const RawBlock array =
          piece.array.part(row - piece.row, left - piece.column, std::min(down.end, end) - row, width);
      visit(down, across, Piece{row, left, array, piece.only.from(row, left)});
    }
  }
}

// Long stretches between edges are cut evenly, and runs of short ones are joined.
Partition cuts_along(const std::set<Index>& edges, Index tile) {
  std::vector<Index> starts{0};
  bool joining = false;
  for (const Index edge : edges) {
    if (edge == 0) continue;
    const bool is_short = edge - starts.back() <= tile / 2;
    if (joining && is_short && edge - starts[starts.size() - 2] <= tile) {
      starts.back() = edge;
    } else {
      Partition::cut_evenly(starts, edge, tile);
    }
    joining = is_short;
  }
  return Partition(std::move(starts));
}

Cutting cutting_of(const std::vector<Piece>& pieces, const Partition& cuts) {
  const std::vector<PlacedRun> runs = runs_of(cuts);
  Cutting cutting{cuts, Graph::from_edges(cuts.count(), [&](const auto& visit) {
                    for (const Piece& piece : pieces) {
                      for_each_part(
                          piece, runs, runs,
                          [&](const PlacedRun& down, const PlacedRun& across, const Piece& /*part*/) {
                            visit(number(down.tile), number(across.tile));
                          });
                    }
                  })};
  for (Vertex last = cutting.tiles.size() - 1;
       last > 0 && 2 * std::ssize(cutting.tiles.neighbours(last)) > cuts.count(); --last)
    ++cutting.arrow_tiles;
  return cutting;
}

}  // namespace

void require_disjoint(const std::vector<Piece>& pieces) {
  // A sweep over the columns, in which a piece's end comes before another's start.
  std::vector<std::tuple<Index, bool, std::size_t>> events;
  for (std::size_t k = 0; k < pieces.size(); ++k) {
    if (pieces[k].array.rows == 0 || pieces[k].array.columns == 0) continue;
    events.emplace_back(pieces[k].column, true, k);
    events.emplace_back(pieces[k].column + pieces[k].array.columns, false, k);
  }
  std::ranges::sort(events);
  std::map<Index, std::size_t> open_by_bottom;
  for (const auto& [column, starts, k] : events) {
    const Index bottom = pieces[k].row + pieces[k].array.rows;
    if (!starts) {
      open_by_bottom.erase(bottom);
      continue;
    }
    const auto other = open_by_bottom.upper_bound(pieces[k].row);
    if (other != open_by_bottom.end() && pieces[other->second].row < bottom)
      throw InvalidInput(fmt::format("blocks {} and {} overlap", other->second + 1, k + 1));
    open_by_bottom[bottom] = k;
  }
}

void check_pieces(const Context& context, Index n, const Layout& layout, Ordering ordering) {
  if (ordering == Ordering::rcm || ordering >= Ordering::amd)
    throw InvalidInput(
        "a matrix given as a band or as blocks is ordered naturally, from both ends or by dissection");
  check_structured(context, n, layout);
}

void refuse_reordered_factor() {
  throw InvalidInput(
      "this factor is not triangular in your numbering; factor with Ordering::natural, or ask for its "
      "entries by a sparse pattern");
}

Tiling tiling_of(const Context& context, const std::vector<Piece>& pieces, Index n, const Layout& layout,
                 Ordering ordering) {
  TilingSearch search(context, n, layout, ordering);
  std::set<Index> edges{n};
  Index width = 0;
  for (const auto& [row, column, array, only] : pieces) {
    if (array.rows == 0 || array.columns == 0) continue;
    edges.insert({row, row + array.rows, column, column + array.columns});
    width = std::max(width, std::min({array.rows, array.columns, only.highest - only.lowest}));
  }
  // This search is part of each factorization, so it leaves out what cannot win: a size that takes as many
  // tiles across the band as the next smaller one, and those far below the best.
  const std::vector<Index> sizes = search.tile_sizes(width);
  const auto across = [&](std::size_t k) { return divided_up(width, sizes[k]); };
  for (std::size_t k = 0, best = 0; k < sizes.size() && (k == 0 || 2 * sizes[k] > sizes[best]); ++k) {
    if (k > 0 && k + 1 < sizes.size() && across(k) > 1 && across(k) == across(k + 1)) continue;
    const double before = search.best_seconds();
    search.offer_band(Ordering::natural, nullptr, cutting_of(pieces, cuts_along(edges, sizes[k])));
    if (search.best_seconds() < before || std::isinf(before)) best = k;
  }
  return search.best();
}

PieceMap::PieceMap(const std::vector<Piece>& pieces, const Geometry& geometry, Structure structure,
                   Orientation adjoint) {
  if (geometry.rows.reordered() && stored_triangle(structure) && !is_hermitian(structure))
    refuse_reordered_factor();
  const std::vector<PlacedRun> rows = runs_of(geometry.rows);
  const std::vector<PlacedRun> columns = runs_of(geometry.columns);
  const std::optional<Triangle> triangle = stored_triangle(structure);
  for (const Piece& piece : pieces) {
    for_each_part(piece, rows, columns, [&](const PlacedRun& down, const PlacedRun& across, Piece part) {
      const bool is_transposed =
          triangle && (triangle == Triangle::lower ? down.tile < across.tile : down.tile > across.tile);
      const Orientation seen = is_transposed ? adjoint : Orientation{};
      const auto [i, j] = seen(down.tile, across.tile);
      const std::optional<Index> serial = geometry.pattern.find({i, j});
      if (!serial) return outside_.push_back(part);
      std::tie(part.row, part.column) = seen(part.row - down.start, part.column - across.start);
      parts_[*serial].push_back({part, seen});
    });
  }
}

void PieceMap::load(Cpu& cpu, Index serial, const RawBlock& tile) const {
  if (!has_entries(serial)) return cpu.set_bytes(tile, std::byte{0});
  const std::vector<Part>& parts = parts_.at(serial);
  const Piece& first = parts[0].piece;
  if (first.array.rows * first.array.columns < tile.rows * tile.columns || !first.only.cover(first.array))
    cpu.set_bytes(tile, std::byte{0});
  for (const Part& part : parts)
    cpu.copy(part.piece.array, part.in(tile), part.piece.only.seen(part.seen), part.seen);
}

void PieceMap::store(Cpu& cpu, Index serial, const RawBlock& tile) const {
  for (const Part& part : parts_.at(serial))
    cpu.copy(part.in(tile), part.piece.array, part.piece.only, part.seen);
}

}  // namespace tegula::detail
