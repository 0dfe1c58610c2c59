#include "tiles/fronts/narrow_band.hpp"

#include "tiles/sources/sourced.hpp"

namespace tegula::detail {

/// A Hermitian band in host memory: the user's own array if that is one, or else a copy of the pieces.
template <class T>
class HostBand {
 public:
  HostBand(const std::vector<Piece>& pieces, const BandShape& band, Triangle triangle)
      : width_(band.half_bandwidth) {
    RawBlock array = pieces.empty() ? RawBlock{} : pieces[0].array;
    if (pieces.size() != 1 || array.rows < band.n || array.columns < band.n || array.on_device()) {
      copy_.resize(band.n * (width_ + 1));
      array = {column_of(copy_).at(triangle == Triangle::upper ? width_ : 0, 0),
               band.n,
               band.n,
               width_,
               sizeof(T),
               {}};
      Cpu cpu;
      for (const auto& [row, column, part, only] : pieces)
        cpu.copy(part, array.part(row, column, part.rows, part.columns), only.from(row, column));
    }
    data_ = reinterpret_cast<const T*>(array.data);
    stored_ = triangle == Triangle::upper ? as_adjoint<T> : Orientation{};
    std::tie(down_, across_) = stored_(Index{1}, array.ld);
  }

  T operator()(Index i, Index j) const {
    if (std::abs(i - j) > width_) return {};
    return i >= j ? stored_(data_[i * down_ + j * across_])
                  : conjugate(stored_(data_[j * down_ + i * across_]));
  }
  void copy_from_diagonal(Index j, Index count, T* to) const {
    const T* from = data_ + j * (down_ + across_);
    for (Index k = 0; k < count; ++k) to[k] = k <= width_ ? stored_(from[k * down_]) : T{};
  }

 private:
  Index width_;
  std::vector<T> copy_;
  const T* data_ = nullptr;
  /// Of the lower triangle.
  Orientation stored_;
  Index down_ = 0;
  Index across_ = 0;
};

namespace {

Index half_bandwidth_of(const std::vector<Piece>& pieces) {
  Index widest = 0;
  for (const auto& [row, column, array, only] : pieces) {
    if (array.rows == 0 || array.columns == 0) continue;
    widest = std::max({widest, std::min(only.highest, row + array.rows - 1 - column),
                       std::min(-only.lowest, column + array.columns - 1 - row)});
  }
  return widest;
}

template <class T>
void load_panels(const FrontPlan& plan, const HostBand<T>& band, TilePosition tile, const RawBlock& entries) {
  const FrontTree& tree = plan.tree();
  std::vector<Index> rows;
  plan.for_each_panel_in(tile, entries, [&](Vertex front, int top, int left, const RawBlock& block) {
    rows.resize(block.rows);
    for (int i = 0; i < block.rows; ++i) rows[i] = tree.order[tree.place_of(front, top + i)];
    T* next = reinterpret_cast<T*>(block.data);
    const bool is_run = std::ranges::adjacent_find(
                            rows, [](Index row, Index below) { return below != row + 1; }) == rows.end();
    for (int j = 0; j < block.columns; ++j, next += block.rows) {
      const Index column = tree.order[tree.starts[front] + left + j];
      if (is_run && top == left) {
        band.copy_from_diagonal(column, block.rows - j, std::fill_n(next, j, T{}));
      } else {
        std::ranges::transform(rows, next, [&](Index row) { return band(row, column); });
      }
    }
  });
}

}  // namespace

bool is_narrow(const BandShape& band, const Layout& layout) {
  return is_hermitian(layout.structure) && layout.tile == 0 && !layout.owner && band.n > 0 &&
         band.half_bandwidth + band.arrow <= widest_narrow_band;
}

std::shared_ptr<const FrontPlan> plan_for_band(const Context& context, const BandShape& band,
                                               const Order& order, Ordering& ordering) {
  Index runs = runs_in_narrow_band(context.common(), band.n, band.half_bandwidth, pivots_in_band(band));
  if (ordering == Ordering::automatic)
    ordering = runs <= 1 ? Ordering::natural : runs == 2 ? Ordering::both_ends : Ordering::dissection;
  runs = ordering == Ordering::dissection  ? std::max<Index>({runs, 2, context.communicator().size()})
         : ordering == Ordering::both_ends ? 2
                                           : 1;
  return std::make_shared<const FrontPlan>(context, CostedTree(context, fronts_of_band(band, order, runs), 0),
                                           Grid{});
}

template <class T>
TileMatrix<T> matrix_of_pieces(const std::shared_ptr<Context>& context, Index n, const Layout& layout,
                               Ordering& ordering, const std::function<std::vector<Piece>()>& list) {
  std::vector<Piece> pieces;
  std::shared_ptr<const FrontPlan> plan;
  std::shared_ptr<const HostBand<T>> band;
  const Ordering wanted = ordering;
  context->communicator().together([&] {
    pieces = list();
    check_pieces(*context, n, layout, ordering);
    const BandShape shape{n, half_bandwidth_of(pieces), 0};
    if (!is_narrow(shape, layout)) return;
    plan = plan_for_band(*context, shape, {}, ordering);
    band = std::make_shared<const HostBand<T>>(pieces, shape,
                                               stored_triangle(layout.structure).value_or(Triangle::lower));
  });
  const auto make_tiles = [context, n, layout, wanted, pieces = std::move(pieces)] {
    return tiles_of_pieces<T>(context, n, layout, wanted, pieces);
  };
  if (!plan) return Internals::make<TileMatrix<T>>(make_tiles());

  const auto load = [plan, band](Cpu& cpu, TilePosition tile, Index /*row*/, Index /*column*/,
                                 const RawBlock& block) {
    if (!block.on_device()) return load_panels(*plan, *band, tile, block);
    RawBlock staged = block;
    staged.data = static_cast<std::byte*>(scratch_of(cpu, block.pitch() * block.columns));
    staged.location = {};
    load_panels(*plan, *band, tile, staged);
    cpu.copy(staged, block);
  };
  const auto diagonal = [band, n] {
    std::vector<double> entries(n);
    for (Index i = 0; i < n; ++i) entries[i] = std::real((*band)(i, i));
    return entries;
  };
  const Source source{.function = load, .borrows = true};
  return Internals::make<TileMatrix<T>>(std::unique_ptr<Form<T>>(
      new ForFronts<T>(context, layout.structure, plan, {source, source}, diagonal, make_tiles)));
}

#define TEGULA_INSTANTIATE(T)                                                                       \
  template TileMatrix<T> matrix_of_pieces<T>(const std::shared_ptr<Context>&, Index, const Layout&, \
                                             Ordering&, const std::function<std::vector<Piece>()>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
