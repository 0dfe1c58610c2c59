#include "solvers/lstsq/passes.hpp"

#include "codelets/lstsq/products.hpp"
#include "codelets/operations/entrywise.hpp"
#include "solvers/dense/cholesky_steps.hpp"
#include "solvers/given/users_vectors.hpp"

namespace tegula::detail {
namespace {

template <class T>
Tiles<T> view_with_cuts(const TallLayout& layout, std::vector<T>& entries, const Partition& rows,
                        const Partition& columns, Distribution owner) {
  return Tiles<T>::from(layout.context(),
                        {rows, columns, Pattern::dense(rows.count(), columns.count()), std::move(owner)},
                        Structure::general, {.array = array_of(entries, rows.entries(), columns.entries())});
}

/// A defect, as each lane adds it up. Under a lane's rows of that, one more tile has the squares of r.
template <class T>
class DefectInLanes {
 public:
  DefectInLanes(const TallLayout& layout, const Partition& pairs, const std::vector<T>& d)
      : n_(layout.columns().entries()),
        tiles_in_lane_(layout.columns().count() + 1),
        lanes_(layout.lanes(layout.columns().count())),
        in_tile_(pairs.largest_size() / 2),
        entries_(lanes_ * (n_ + in_tile_) * pairs.entries()),
        sums_(view_with_cuts(
            layout, entries_, cuts_of_lanes(layout), pairs,
            [owner = layout.owner(), each = tiles_in_lane_](TilePosition tile) {
              return owner({TileIndex{number(tile.row) / each}, TileIndex{number(tile.row) % each}});
            })) {
    for (Index k = 0; k < std::ssize(d); ++k) entries_[k % n_ + 2 * (k / n_) * sums_.rows().entries()] = d[k];
  }

  void add_squares(Flow& flow, const Tiles<T>& r, TileIndex i, TileIndex side) const {
    flow.submit(AddSquares<T>{}, r(i, side), sum(i, TileIndex{tiles_in_lane_ - 1}, side));
  }
  void add(Flow& flow, const Tiles<T>& b, const Tiles<T>& r, TileIndex i, TileIndex side) const {
    for (const TileIndex j : b.tile_columns())
      flow.submit(SubtractProduct<T>{}, b(i, j).adjoint(), r(i, side), sum(i, j, side));
    add_squares(flow, r, i, side);
  }

  Defect<T> gather() {
    sums_.storage().wait();
    const Index count = sums_.columns().entries() / 2;
    const Block<T> all = block_of(entries_.data(), sums_.rows().entries(), std::ssize(entries_));
    const DeviceBlock<T> first(all);
    Defect<T> total{std::vector<T>(n_ * count), std::vector<double>(count)};
    for (int j = 0; j < count; ++j) {
      for (Index top = 0; top < all.rows(); top += n_ + in_tile_) {
        for (int i = 0; top > 0 && i < n_; ++i)
          Pair<T>::at(first, static_cast<int>(top) + i, j).add_to(first, i, j);
        total.residual_norms[j] +=
            std::real(all(top + n_ + j % in_tile_, j / in_tile_ * 2 * in_tile_ + j % in_tile_));
      }
      total.residual_norms[j] = std::sqrt(total.residual_norms[j]);
      std::copy_n(&all(0, 2 * j), n_, &total.vectors[j * n_]);
    }
    return total;
  }

 private:
  [[nodiscard]] Partition cuts_of_lanes(const TallLayout& layout) const {
    std::vector<Index> starts{0};
    for (Index lane = 0; lane < lanes_; ++lane) {
      Partition::cut_evenly(starts, starts.back() + n_, layout.columns().largest_size());
      starts.push_back(starts.back() + in_tile_);
    }
    return Partition(std::move(starts));
  }
  [[nodiscard]] TileRef<T> sum(TileIndex i, TileIndex j, TileIndex side) const {
    return sums_(TileIndex{number(i) % lanes_ * tiles_in_lane_ + number(j)}, side);
  }

  Index n_;
  Index tiles_in_lane_;
  Index lanes_;
  Index in_tile_;
  std::vector<T> entries_;
  Tiles<T> sums_;
};

template <class T>
void start_residual(Flow& flow, const TallMatrix<T>* c, const Tiles<T>& r, TileIndex i, TileIndex side) {
  std::vector<TileRef<T>> given;
  if (c != nullptr) given.push_back(c->tiles()(i, side));
  flow.submit(StartResidual<T>{}, given, r(i, side));
  if (c != nullptr) flow.release(given[0]);
}

template <class T>
Tiles<T> passing_pairs(const TallMatrix<T>& c) {
  return c.layout().template passing<T>(TallLayout::sides(c.tiles().columns().entries(), 2));
}

// y = b l⁻ᴴ, in block i.
template <class T>
void precondition(Flow& flow, const Tiles<T>& b, const Tiles<T>& l, const Tiles<T>& y, TileIndex i) {
  for (const TileIndex j : b.tile_columns()) {
    flow.submit(unfold<T>, b(i, j), Unfolding{}, y(i, j));
    flow.release(b(i, j));
  }
  for (const TileIndex k : b.tile_columns()) {
    flow.submit(trsm<T>, Side::right, Triangle::upper, l(k, k).adjoint(), y(i, k));
    for (const TileIndex j : l.below(k))
      flow.submit(gemm<T>, T{-1}, y(i, k), l(j, k).adjoint(), T{1}, y(i, j));
  }
}

template <class T>
void for_each_tile(const Tiles<T>& a, const auto& visit) {
  for (const TileIndex j : a.tile_columns()) {
    for (const TileIndex i : a.column(j)) visit(i, j);
  }
}

template <class T>
void add_up_lanes(Flow& flow, const std::vector<Tiles<T>>& sums) {
  for (std::size_t apart = 1; apart < sums.size(); apart *= 2) {
    for (std::size_t lane = 0; lane + apart < sums.size(); lane += 2 * apart) {
      for_each_tile(sums[lane], [&](TileIndex i, TileIndex j) {
        flow.submit(accumulate<T>, sums[lane + apart](i, j), sums[lane](i, j));
        flow.release(sums[lane + apart](i, j));
      });
    }
  }
}

}  // namespace

template <class T>
Gram<T> gram_of(const TallMatrix<T>& b, const Tiles<T>* l, const TallMatrix<T>* c) {
  const TallLayout& layout = b.layout();
  const Partition& columns = layout.columns();
  std::vector<Tiles<T>> sums;
  for (Index lane = 0; lane < layout.lanes(columns.count() * (columns.count() + 1) / 2); ++lane)
    sums.push_back(layout.of_lane<T>(lane, columns, Structure::lower_triangular));
  const Tiles<T> y = l == nullptr ? b.tiles() : layout.passing<T>(columns, b.tiles().orientation());
  const Tiles<T> r = c == nullptr ? y : passing_pairs(*c);
  std::optional<DefectInLanes<T>> defect;
  if (c != nullptr) defect.emplace(layout, r.columns(), std::vector<T>());
  std::vector<T> diagonal(columns.entries());
  const Tiles<T> diagonal_tiles =
      view_with_cuts(layout, diagonal, columns, Partition::uniform(1, 1), all_on(0));
  {
    Flow flow(*layout.context(), "gram");
    for (const TileIndex i : y.tile_rows()) {
      flow.next_step();
      if (l != nullptr) precondition(flow, b.tiles(), *l, y, i);
      const Tiles<T>& sum = sums[number(i) % sums.size()];
      for_each_tile(sum, [&](TileIndex j, TileIndex k) {
        j == k ? flow.submit(AddGram<T>{}, y(i, k), sum(k, k))
               : flow.submit(gemm<T>, T{1}, y(i, j).adjoint(), y(i, k), T{1}, sum(j, k));
      });
      for (const TileIndex side : defect ? r.tile_columns() : std::span<const TileIndex>()) {
        start_residual(flow, c, r, i, side);
        defect->add(flow, y, r, i, side);
        flow.release(r(i, side));
      }
      for (const TileIndex j : y.tile_columns()) flow.release(y(i, j));
    }
    if (l != nullptr) for_each_tile(*l, [&](TileIndex i, TileIndex j) { flow.release((*l)(i, j)); });
    add_up_lanes(flow, sums);
    for (const TileIndex k : columns.tiles())
      flow.submit(TakeDiagonal<T>{}, sums[0](k, k), diagonal_tiles(k, {}));
  }
  Gram<T> gram{sums[0], {}, defect ? defect->gather().vectors : std::vector<T>()};
  for (T& entry : gram.projected) entry = -entry;
  diagonal_tiles.storage().wait();
  for (const T square : diagonal) gram.norms.push_back(std::sqrt(std::real(square)));
  return gram;
}

template <class T>
void add_ridge(Gram<T>& gram, double ridge) {
  const auto fill = [square = static_cast<Real<T>>(ridge * ridge)](Index row, Index column,
                                                                   const RawBlock& block) {
    for (Index j = 0; j < block.columns; ++j) {
      for (Index i = 0; i < block.rows; ++i)
        *reinterpret_cast<T*>(block.at(i, j)) = row + i == column + j ? square : 0;
    }
  };
  const Tiles<T> squares = gram.tiles.alike({.function = by_blocks(fill)});
  run_flow(*squares.context(), "gram", [&](Flow& flow) {
    for (const TileIndex k : squares.tile_columns())
      flow.submit(accumulate<T>, squares(k, k), gram.tiles(k, k));
  });
  for (double& norm : gram.norms) norm = std::hypot(norm, ridge);
}

template <class T>
std::optional<Tiles<T>> shifted_factor(const Tiles<T>& gram, double shift) {
  const Tiles<T> l = gram.alike();
  {
    Flow flow(*l.context(), "shift");
    for_each_tile(l, [&](TileIndex i, TileIndex j) {
      i == j ? flow.submit(ShiftDiagonal<T>{}, gram(i, j), shift, l(i, j))
             : flow.submit(unfold<T>, gram(i, j), Unfolding{}, l(i, j));
    });
  }
  try {
    static_cast<void>(factor_lower(l).get());
    return l;
  } catch (const NotPositiveDefinite&) {
    return std::nullopt;
  }
}

template <class T>
std::vector<double> norms_of_sides(const TallMatrix<T>& c) {
  const Tiles<T> r = passing_pairs(c);
  DefectInLanes<T> defect(c.layout(), r.columns(), {});
  {
    Flow flow(*r.context(), "norm");
    for (const TileIndex i : r.tile_rows()) {
      flow.next_step();
      for (const TileIndex side : r.tile_columns()) {
        start_residual(flow, &c, r, i, side);
        defect.add_squares(flow, r, i, side);
        flow.release(r(i, side));
      }
    }
  }
  return defect.gather().residual_norms;
}

template <class T>
Defect<T> defect_of(const TallMatrix<T>& b, const TallMatrix<T>* c, const std::vector<T>& d,
                    std::vector<T>& y, const Tiles<T>& r) {
  const Tiles<T>& tiles = b.tiles();
  const Tiles<T> pairs = view_with_cuts(b.layout(), y, tiles.columns(), r.columns(), all_on(0));
  DefectInLanes<T> defect(b.layout(), r.columns(), d);
  {
    Flow flow(*r.context(), "residual");
    for (const TileIndex i : r.tile_rows()) {
      flow.next_step();
      for (const TileIndex side : r.tile_columns()) {
        start_residual(flow, c, r, i, side);
        for (const TileIndex j : tiles.tile_columns())
          flow.submit(SubtractProduct<T>{}, tiles(i, j), pairs(j, side), r(i, side));
        defect.add(flow, tiles, r, i, side);
        flow.release(r(i, side));
      }
      for (const TileIndex j : tiles.tile_columns()) flow.release(tiles(i, j));
    }
    for_each_tile(pairs, [&](TileIndex j, TileIndex side) { flow.release(pairs(j, side)); });
  }
  return defect.gather();
}

template <class T>
Tiles<T> view_in_blocks(const TallLayout& layout, const Partition& columns, Vectors<T> vectors,
                        Orientation seen) {
  std::pair<RawBlock, Orientation> users;
  layout.context()->communicator().together([&] { users = array_of(vectors, layout.rows().entries()); });
  return layout.in_blocks<T>(columns, {.array = users.first}, users.second.then(seen));
}

template <class T>
void write_residual(const TallLayout& layout, const Tiles<T>& r, const std::vector<int>& exponents,
                    Orientation seen, Vectors<T> out) {
  const Tiles<T> x = view_in_blocks(layout, TallLayout::sides(out.count), out, seen);
  {
    Flow flow(*r.context(), "store");
    for_each_tile(x, [&](TileIndex i, TileIndex side) {
      const std::vector<int> own(exponents.begin() + x.columns().start(side),
                                 exponents.begin() + x.columns().end(side));
      flow.submit(FinishResidual<T>{}, own, r(i, side), x(i, side));
      flow.release(x(i, side));
    });
  }
  x.storage().wait();
}

#define TEGULA_INSTANTIATE(T)                                                                            \
  template Gram<T> gram_of(const TallMatrix<T>&, const Tiles<T>*, const TallMatrix<T>*);                 \
  template void add_ridge(Gram<T>&, double);                                                             \
  template std::optional<Tiles<T>> shifted_factor(const Tiles<T>&, double);                              \
  template std::vector<double> norms_of_sides(const TallMatrix<T>&);                                     \
  template Defect<T> defect_of(const TallMatrix<T>&, const TallMatrix<T>*, const std::vector<T>&,        \
                               std::vector<T>&, const Tiles<T>&);                                        \
  template Tiles<T> view_in_blocks(const TallLayout&, const Partition&, Vectors<T>, Orientation);        \
  template void write_residual(const TallLayout&, const Tiles<T>&, const std::vector<int>&, Orientation, \
                               Vectors<T>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
