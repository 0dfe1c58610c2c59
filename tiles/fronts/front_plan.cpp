#include "tiles/fronts/front_plan.hpp"

#include <bit>
#include <cmath>
#include <deque>

#include "core/base/threads.hpp"
#include "core/runtime/context.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

// Those of a group's tiles. With them a Spot can name 2²⁶ entries.
constexpr Index rows_of_array = 1024;

Extent extent_of_array(Index length) {
  const Index rows = std::clamp<Index>(length, 1, rows_of_array);
  return {static_cast<int>(rows), static_cast<int>(std::max<Index>(1, divided_up(length, rows)))};
}

// Tiles as even as can be, whose sizes suit the BLAS. An update of several keeps the full size, so that the
// next can reuse their buffers.
int even_size(int length, Index tile, bool is_update) {
  if (is_update && length > 2 * tile) return static_cast<int>(tile);
  const Index granule = tile >= 1024 ? 128 : tile >= 64 ? 8 : 1;
  const Index even = length == 0 ? 1 : divided_up(length, divided_up(length, tile));
  return static_cast<int>(std::min(tile, divided_up(even, granule) * granule));
}

double seconds_of(const FrontTree& tree, const FrontPart& part) {
  double seconds = 0;
  for (const Vertex front : part.fronts) seconds += front_seconds(tree.pivots(front), tree.others(front));
  return seconds;
}

// The least time for a front of any size.
double latency_on_cores(double pivots, double others) {
  return std::min(front_seconds(pivots, others), 1e-5 * pivots + 1e-4);
}
double latency_on_gpu(double pivots, double children) { return 2.5e-5 + 5e-7 * pivots + 1e-6 * children; }

}  // namespace

CostedTree::CostedTree(const Context& context, FrontTree fronts, Index tile)
    : tree(std::move(fronts)),
      places(tree.order.size()),
      pivot_fronts(tree.order.size()),
      sites(tree.count()) {
  for (Vertex place = 0; place < std::ssize(places); ++place) places[tree.order[place]] = place;
  for (Vertex front = 0; front < tree.count(); ++front)
    std::fill_n(pivot_fronts.begin() + tree.starts[front], tree.pivots(front), front);
  struct Below {
    double on_cores = 0;
    double on_gpu = 0;
    double children = 0;
  };
  std::vector<Below> below(tree.count() + 1);
  for (Vertex front = 0; front < tree.count(); ++front) {
    const double pivots = tree.pivots(front);
    const double others = tree.others(front);
    if (others > 0) sites[front].parent = pivot_fronts[tree.other_rows(front)[0]];
    costs.flops += front_flops(pivots, others);
    costs.entries += pivots * ((pivots + 1) / 2 + others);
    costs.tallest = std::max<Index>(costs.tallest, tree.height(front));
    costs.core_seconds += front_seconds(pivots, others);
    Below& above = below[others > 0 ? sites[front].parent : tree.count()];
    above.on_cores = std::max(above.on_cores, below[front].on_cores + latency_on_cores(pivots, others));
    above.on_gpu =
        std::max(above.on_gpu, below[front].on_gpu + latency_on_gpu(pivots, below[front].children));
    ++above.children;
  }
  costs.fronts = tree.count();
  costs.path_on_cores = below.back().on_cores;
  costs.path_on_gpu = below.back().on_gpu;
  limits = front_limits(context.common(), costs, tile);
}

FrontPlan::FrontPlan(const Context& context, CostedTree costed, Grid grid, Pivoting pivoting)
    : costed_(std::move(costed)),
      gpus_(limits().on_gpus ? static_cast<int>(std::max<Index>(context.common().gpus, 1)) : 1),
      ranks_(context.communicator().size()),
      parts_(parts_of(tree(), costed_.sites, limits())) {
  double tiles = 0;
  for (FrontPart& part : parts_) {
    const int pivots = tree().pivots(part.fronts[0]);
    const int others = tree().others(part.fronts[0]);
    if (part.is_large) {
      part.tiles = {pivots, others, even_size(pivots, limits().tile, false),
                    even_size(others, limits().tile, true)};
      if (pivoting == Pivoting::partial)
        part.tiles.pivot_size =
            pivot_run *
            divided_up(even_size(pivots, std::max<Index>(limits().tile / pivot_run, 1) * pivot_run, false),
                       pivot_run);
      const auto joined = [&](Index size) {
        return static_cast<int>(std::min<Index>(size * limits().tiles_in_solve, pivots + others));
      };
      part.blocks = {pivots, others, joined(part.tiles.pivot_size), joined(part.tiles.other_size)};
      largest_tile_ =
          std::max<Index>({largest_tile_, part.tiles.size(0), part.tiles.size(part.tiles.count() - 1)});
    }
    tiles += part.is_large ? part.tiles.count() * (part.tiles.count() + 1.0) / 2 : 3;
  }
  if (largest_tile_ == 0) largest_tile_ = costs().tallest;
  if (tiles * bytes_per_tile / ranks_ > context.budget().bytes_at_start()) {
    context.budget().require_room((costs().entries * sizeof(double) + tiles * bytes_per_tile) / ranks_);
    throw OutOfResources("the factor has too many tiles; choose a larger tile size");
  }
  share_out(ranks_ * gpus_);
  put_in_sequence();
  const std::vector<GroupSizes> sizes = lay_out_parts(context.resources().threads());
  pace(sizes);
  cut_factor(sizes, grid);
  cut_vectors(sizes);
  find_peaks(ranks_);
}

// Proportional mapping: a part's children divide its stretch of the workers by the times of their subtrees.
void FrontPlan::share_out(int workers) {
  const auto count = static_cast<int>(parts_.size());
  std::vector<double> subtrees(count);
  std::vector<int> roots;
  for (int k = 0; k < count; ++k) {
    subtrees[k] += seconds_of(tree(), parts_[k]);
    parts_[k].parent == FrontPart::no_parent ? roots.push_back(k)
                                             : void(subtrees[parts_[k].parent] += subtrees[k]);
  }
  std::vector<std::pair<double, double>> stretches(count);
  const auto divide = [&](std::pair<double, double> whole, const std::vector<int>& among) {
    double total = 0;
    for (const int k : among) total += subtrees[k];
    for (double next = whole.first; const int k : among) {
      stretches[k].first = next;
      stretches[k].second = next += (whole.second - whole.first) * subtrees[k] / total;
    }
  };
  divide({0, workers}, roots);
  for (int k = count - 1; k >= 0; --k) {
    FrontPart& part = parts_[k];
    divide(stretches[k], part.children);
    const auto [first, end] = stretches[k];
    part.workers = part.is_large ? static_cast<int>(std::max(1L, std::lround(end) - std::lround(first))) : 1;
    part.first_worker = part.workers > 1 ? static_cast<int>(std::lround(first))
                                         : std::min(static_cast<int>((first + end) / 2), workers - 1);
  }
}

// Postorder holds the fewest updates. While those are small, the longest way to a root goes first. In either
// order each rank submits what it can do alone before it waits for another.
void FrontPlan::put_in_sequence() {
  constexpr double few_entries = 0x1p25;
  const auto count = static_cast<int>(parts_.size());
  double updates = 0;
  std::vector<bool> is_shared(count);
  for (int k = 0; k < count; ++k) {
    for (const Vertex root : parts_[k].roots) updates += std::pow(tree().others(root), 2) / 2;
    is_shared[k] = parts_[k].workers > 1 || std::ranges::any_of(parts_[k].children, [&](int child) {
                     return is_shared[child] || parts_[child].first_worker != parts_[k].first_worker;
                   });
  }
  std::vector<double> ways(count);
  for (int k = count - 1; k >= 0 && updates <= few_entries; --k)
    ways[k] = seconds_of(tree(), parts_[k]) +
              (parts_[k].parent == FrontPart::no_parent ? 0 : ways[parts_[k].parent]);
  std::vector<int> sequence(count);
  std::iota(sequence.begin(), sequence.end(), 0);
  std::ranges::stable_sort(sequence, {}, [&](int k) {
    return std::pair<bool, double>{is_shared[k], -ways[k]};
  });

  std::vector<int> numbers(count);
  for (int k = 0; k < count; ++k) numbers[sequence[k]] = k;
  std::vector<FrontPart> sorted;
  for (const int k : sequence) {
    FrontPart& part = sorted.emplace_back(std::move(parts_[k]));
    if (part.parent != FrontPart::no_parent) part.parent = numbers[part.parent];
    for (int& child : part.children) child = numbers[child];
  }
  for (FrontSite& site : costed_.sites) site.part = numbers[site.part];
  parts_ = std::move(sorted);
}

std::vector<GroupSizes> FrontPlan::lay_out_parts(int threads) {
  constexpr Vertex fewest_fronts_for_threads = 2048;
  if (tree().count() < fewest_fronts_for_threads) threads = 1;
  std::vector<GroupSizes> sizes(parts_.size());
  in_parallel(threads, std::ssize(parts_), [&](Index k) {
    if (!parts_[k].is_large) sizes[k] = arrange_group(tree(), parts_[k], costed_.sites, limits().on_gpus);
  });
  in_parallel(threads, std::ssize(parts_), [&](Index k) {
    FrontPart& part = parts_[k];
    if (part.is_large) return list_segments(part);
    part.group = layout_of_group(tree(), parts_, part, costed_.sites, limits().on_gpus);
  });
  return sizes;
}

// Left alone, all leaves would start at once, and then a whole level of updates would wait.
void FrontPlan::pace(const std::vector<GroupSizes>& sizes) {
  const double most = std::max(0x1p25, costs().entries / (5.0 * ranks_ * gpus_));
  const auto entries_of = [&](int k) {
    const FrontPart& part = parts_[k];
    return part.is_large ? std::pow(part.tiles.others, 2) / 2 / part.workers
                         : static_cast<double>(sizes[k].updates + part.group.workspace);
  };
  struct Window {
    std::deque<int> parts;
    double entries = 0;
    std::optional<int> last_out;
  };
  std::vector<Window> windows(ranks_ * gpus_);
  for (int k = 0; k < std::ssize(parts_); ++k) {
    Window& window = windows[parts_[k].first_worker];
    for (window.entries += entries_of(k); window.entries > most && window.parts.size() > 1;
         window.parts.pop_front()) {
      window.last_out = window.parts.front();
      window.entries -= entries_of(window.parts.front());
    }
    window.parts.push_back(k);
    parts_[k].pacer = window.last_out;
  }
}

void FrontPlan::list_segments(FrontPart& part) const {
  std::vector<int>& rows = part.group.indices;
  for (const int k : part.children) {
    const FrontPart& child = parts_[k];
    for (const Vertex root : child.roots) {
      const auto start = static_cast<int>(rows.size());
      append_rows_in_parent(tree(), root, part.fronts[0], rows);
      const auto cut = [&](FrontCuts FrontPart::*cuts, std::vector<Segment>& segments) {
        for (int row = 0; row < tree().others(root); ++row) {
          const int tile = (part.*cuts).holding(rows[start + row]);
          if (row == 0 || tile != segments.back().parent_tile ||
              (child.is_large && row % (child.*cuts).other_size == 0))
            segments.push_back({root, k, row, 0, tile, start + row});
          ++segments.back().count;
        }
      };
      cut(&FrontPart::tiles, part.tile_segments);
      cut(&FrontPart::blocks, part.block_segments);
    }
  }
}

void FrontPlan::cut_factor(const std::vector<GroupSizes>& sizes, Grid grid) {
  std::vector<Index> rows{0};
  std::vector<Index> columns{0};
  std::vector<std::vector<TileIndex>> pattern;
  // With few sizes, a group finds the buffer of an earlier one's updates.
  const auto reusable = [&](Index entries) {
    const auto power = static_cast<Index>(std::bit_ceil(static_cast<std::uint64_t>(entries)));
    return ranks_ == 1 && static_cast<double>(power) <= limits().group_updates ? power : entries;
  };
  const auto workers = std::make_shared<std::vector<std::vector<int>>>();
  for (int k = 0; k < std::ssize(parts_); ++k) {
    FrontPart& part = parts_[k];
    part.first_tile = std::ssize(pattern);
    const Distribution cyclic = distribution_of(
        {Structure::hermitian_lower, 0, gpus_ == 1 && part.workers == ranks_ ? grid : Grid{}}, part.workers);
    const int count = part.is_large ? part.tiles.count() : 2;
    for (int j = 0; j < count; ++j) {
      const Extent extent = part.is_large
                                ? Extent{part.tiles.size(j), part.tiles.size(j)}
                                : extent_of_array(j == 0 ? sizes[k].panels : reusable(sizes[k].updates));
      rows.push_back(rows.back() + extent.rows);
      columns.push_back(columns.back() + extent.columns);
      part_of_tile_.push_back(k);
      pattern.emplace_back();
      workers->emplace_back();
      for (int i = j; i < (part.is_large ? count : j + 1); ++i) {
        pattern.back().push_back(TileIndex{part.first_tile + i});
        workers->back().push_back(part.first_worker + cyclic({TileIndex{i}, TileIndex{j}}));
      }
    }
  }
  const auto worker = [workers](TilePosition tile) {
    return (*workers)[number(tile.column)][number(tile.row) - number(tile.column)];
  };
  if (gpus_ > 1) homes_ = [worker, gpus = gpus_](TilePosition tile) { return worker(tile) % gpus; };
  const Index count = std::ssize(pattern);
  geometry_ = {Partition(std::move(rows)), Partition(std::move(columns)), Pattern(count, std::move(pattern)),
               [worker, gpus = gpus_](TilePosition tile) { return worker(tile) / gpus; }};
}

void FrontPlan::cut_vectors(const std::vector<GroupSizes>& sizes) {
  std::vector<Index> pivots{0};
  std::vector<Index> updates{0};
  Order rows;
  rows.reserve(order());
  for (int k = 0; k < std::ssize(parts_); ++k) {
    FrontPart& part = parts_[k];
    part.first_of_pivots = std::ssize(pivots) - 1;
    part.first_of_updates = std::ssize(updates) - 1;
    for (const Vertex front : part.fronts)
      rows.insert(rows.end(), tree().order.begin() + tree().starts[front],
                  tree().order.begin() + tree().starts[front + 1]);
    if (part.is_large) {
      Partition::cut_evenly(pivots, std::ssize(rows), part.blocks.pivot_size);
      Partition::cut_evenly(updates, updates.back() + part.blocks.others, part.blocks.other_size);
    } else {
      pivots.push_back(std::ssize(rows));
      updates.push_back(updates.back() + std::max<Index>(sizes[k].update_rows, 1));
    }
  }
  pivot_rows_.emplace(std::move(pivots), std::move(rows));
  update_rows_.emplace(std::move(updates));
}

// A subtree holds the most either while its children are at work, or when its root has started.
void FrontPlan::find_peaks(int ranks) {
  const auto count = static_cast<int>(parts_.size());
  std::vector<std::map<int, std::array<double, 2>>> shares(count);
  geometry().pattern.for_each([&](TilePosition tile) {
    shares[part_of_tile_[number(tile.row)]][geometry().owner(tile)].at(is_panel(tile) ? 0 : 1) +=
        static_cast<double>(geometry().rows.size(tile.row)) * geometry().columns.size(tile.column);
  });
  for (int rank = 0; rank < ranks; ++rank) {
    std::vector<double> of_children(count + 1);
    std::vector<double> updates_of_children(count + 1);
    double factor = 0;
    double waiting = 0;
    for (int k = 0; k < count; ++k) {
      const auto share = shares[k].find(rank);
      const auto [panels, updates] = share == shares[k].end() ? std::array<double, 2>{} : share->second;
      const int parent = parts_[k].parent == FrontPart::no_parent ? count : parts_[k].parent;
      of_children[parent] += std::max(of_children[k], updates + updates_of_children[k]);
      updates_of_children[parent] += updates;
      factor += panels;
      streamed_peak_ = std::max(streamed_peak_, waiting + panels + updates);
      waiting += updates - updates_of_children[k];
    }
    peak_ = std::max(peak_, factor + of_children[count]);
  }
}

bool FrontPlan::is_panel(TilePosition tile) const {
  const FrontPart& part = part_at(tile.column);
  return number(tile.column) - part.first_tile < (part.is_large ? part.tiles.of_pivots() : 1);
}

Index FrontPlan::pivot_at(TileIndex tile, Index pivot) const {
  const FrontPart& part = part_at(tile);
  const Index before = part.is_large ? part.tiles.start(static_cast<int>(number(tile) - part.first_tile)) : 0;
  return pivot_rows().users(pivot_rows().start(TileIndex{part.first_of_pivots}) + before + pivot);
}

std::optional<Located> FrontPlan::locate(Index row, Index column) const {
  const auto [earlier, later] = std::minmax(costed_.places[row], costed_.places[column]);
  const Vertex front = costed_.pivot_fronts[earlier];
  const int i = tree().row_of(front, later);
  const int j = earlier - tree().starts[front];
  if (i == tree().height(front)) return std::nullopt;
  const bool is_transposed = costed_.places[row] < costed_.places[column];
  const FrontPart& part = parts_[site(front).part];
  if (!part.is_large) {
    const Index entry = site(front).panel + i + Index{j} * tree().height(front);
    const TileIndex tile{part.first_tile};
    return Located{{tile, tile}, spot_at(entry % rows_of_array, entry / rows_of_array), is_transposed};
  }
  const int down = part.tiles.holding(i);
  const int across = part.tiles.holding(j);
  return Located{{TileIndex{part.first_tile + down}, TileIndex{part.first_tile + across}},
                 spot_at(i - part.tiles.start(down), j - part.tiles.start(across)),
                 is_transposed};
}

void FrontPlan::for_each_panel_in(TilePosition tile, const RawBlock& entries,
                                  const std::function<void(Vertex, int, int, const RawBlock&)>& visit) const {
  const FrontPart& part = part_at(tile.column);
  const auto start = [&](TileIndex k) {
    return part.tiles.start(static_cast<int>(number(k) - part.first_tile));
  };
  if (part.is_large) return visit(part.fronts[0], start(tile.row), start(tile.column), entries);
  for (const Vertex front : part.fronts) {
    visit(front, 0, 0,
          {entries.at(site(front).panel, 0), tree().height(front), tree().pivots(front), tree().height(front),
           entries.element_size, entries.location});
  }
}

// An upper factor is the adjoint of the lower one that the fronts hold.
Locator locator_of(std::shared_ptr<const FrontPlan> plan, Structure structure) {
  if (is_hermitian(structure)) return std::bind_front(&FrontPlan::locate, std::move(plan));
  return [plan = std::move(plan), structure](Index row, Index column) {
    const std::optional<Located> found = plan->locate(row, column);
    const bool is_zero =
        found && row != column && found->is_transposed == (structure == Structure::lower_triangular);
    return is_zero ? std::nullopt : found;
  };
}

}  // namespace tegula::detail
