#include "tiles/banded/symbolic.hpp"

#include <cmath>
#include <limits>

#include "tiles/matrix/distribution.hpp"

namespace tegula::detail {
namespace {

constexpr double most_tiles = 2e8;

// Gives `visit` each column's rows below the diagonal, in rising order, for as long as it returns true. A
// column's fill is all in the first column that it updates, which hands it on.
void eliminate(const Graph& tiles, const auto& visit) {
  std::vector<std::vector<Vertex>> inherited(tiles.size());
  std::vector<Vertex> own;
  for (Vertex k = 0; k < tiles.size(); ++k) {
    own.clear();
    std::ranges::copy_if(tiles.neighbours(k), std::back_inserter(own), [k](Vertex i) { return i > k; });
    std::ranges::sort(own);
    std::vector<Vertex> below;
    std::ranges::set_union(own, std::exchange(inherited[k], {}), std::back_inserter(below));
    if (!visit(k, below)) return;
    if (below.empty()) continue;
    std::vector<Vertex> merged;
    std::ranges::set_union(inherited[below[0]], std::span(below).subspan(1), std::back_inserter(merged));
    inherited[below[0]] = std::move(merged);
  }
}

/// Time or memory, on the rank that has the most.
class Load {
 public:
  explicit Load(double ranks) : own_(static_cast<std::size_t>(ranks)) {}
  void add_to_all(double amount) { shared_ += amount; }
  void add_to(int rank, double amount) { most_own_ = std::max(most_own_, own_[rank] += amount); }
  [[nodiscard]] double most() const { return shared_ + most_own_; }

 private:
  double shared_ = 0;
  std::vector<double> own_;
  double most_own_ = 0;
};

}  // namespace

Pattern closed_pattern(const Graph& tiles) {
  std::vector<std::vector<TileIndex>> columns(tiles.size());
  eliminate(tiles, [&](Vertex k, const std::vector<Vertex>& below) {
    columns[k].push_back(TileIndex{k});
    for (const Vertex i : below) columns[k].push_back(TileIndex{i});
    return true;
  });
  return {tiles.size(), std::move(columns)};
}

// After George and Ng: any row with a tile in column k may become its pivot's, so all of them get the tiles
// that any has. They then stay alike, and go on together to the first column that they have left.
std::optional<Pattern> widened_for_pivoting(const Pattern& pattern, Index count, double most) {
  using List = std::vector<TileIndex>;
  const auto merge = [](List& into, std::span<const TileIndex> others) {
    List both;
    std::ranges::set_union(into, others, std::back_inserter(both));
    into = std::move(both);
  };
  std::vector<List> rows(count);
  std::vector<List> reach(count);
  std::vector<List> columns(count);
  for (Index i = 0; i < count; ++i) {
    const std::span<const TileIndex> own = pattern.row(TileIndex{i});
    rows[number(own.front())].push_back(TileIndex{i});
    merge(reach[number(own.front())], own);
  }
  for (Index k = 0; k < count; ++k) {
    const List down = std::exchange(rows[k], {});
    const List across = std::exchange(reach[k], {});
    most -= static_cast<double>(down.size() + across.size() - 1);
    if (most < 0) return std::nullopt;
    columns[k].insert(columns[k].end(), down.begin(), down.end());
    for (const TileIndex j : std::span(across).subspan(1)) columns[number(j)].push_back(TileIndex{k});
    if (down.size() == 1) continue;
    merge(rows[number(across[1])], std::span(down).subspan(1));
    merge(reach[number(across[1])], std::span(across).subspan(1));
  }
  return Pattern(count, std::move(columns));
}

CostEstimate estimate_cost(const Graph& tiles, const Partition& cuts, std::span<const int> runs,
                           const Crew& crew, double most_seconds) {
  const Rates& rates = crew.rates;
  const Grid grid = squarest_grid(static_cast<int>(crew.ranks));
  CostEstimate total;
  Load work(crew.ranks);
  Load submission(crew.ranks);
  Load entries(crew.ranks);
  double traffic = 0;
  double path = 0;
  std::vector<double> ready(tiles.size());
  eliminate(tiles, [&](Vertex k, const std::vector<Vertex>& below) {
    const double size = cuts.size(TileIndex{k});
    const auto count = static_cast<double>(below.size());
    double height = 0;
    for (const Vertex i : below) height += cuts.size(TileIndex{i});
    const double flops = size * (size * size / 3 + size * height + height * height);
    const double own_tasks = (count + 1) * (count + 4) / 2;
    total.flops += flops;
    total.entries += size * (size + height);
    total.tiles += count + 1;
    const double seconds = (rates.time(flops, size) + own_tasks * rates.per_task +
                            size * (size + height) * rates.per_new_entry) /
                           crew.workers;
    double hop = rates.per_task;
    if (k < std::ssize(runs)) {
      entries.add_to(runs[k], size * (size + height));
      work.add_to(runs[k], seconds * crew.ranks);
      submission.add_to(runs[k], own_tasks * submission_per_task);
    } else {
      entries.add_to_all(size * (size + height) / crew.ranks);
      work.add_to_all(seconds);
      submission.add_to_all(own_tasks * submission_per_task);
      traffic += size * height * message_per_entry * std::min<double>(count, grid.rows + grid.columns - 2) /
                 crew.ranks;
      if (crew.ranks > 1) hop += message_latency + size * size * message_per_entry;
    }

    // potrf, trsm and herk lead to the next column's potrf.
    const double next = below.empty() ? 0 : cuts.size(TileIndex{below[0]});
    const double done = ready[k] + 3 * hop + size * rates.per_panel_column +
                        rates.time(size * (size * size / 3 + size * next + next * next), size);
    if (!below.empty()) ready[below[0]] = std::max(ready[below[0]], done);
    path = std::max(path, done);
    // No schedule quite meets the largest of the three bounds while another is near it.
    total.seconds = std::hypot(work.most() + traffic, path, submission.most());
    if (total.seconds > most_seconds || total.tiles > most_tiles)
      total.seconds = std::numeric_limits<double>::infinity();
    return std::isfinite(total.seconds);
  });
  if (!runs.empty()) total.imbalance = entries.most() * crew.ranks / total.entries;
  return total;
}

}  // namespace tegula::detail
