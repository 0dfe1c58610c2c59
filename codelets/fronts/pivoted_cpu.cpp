#include "codelets/fronts/group_walk.hpp"
#include "codelets/fronts/pivoted.hpp"
#include "codelets/fronts/small_blocks.hpp"

namespace tegula::detail {
namespace {

struct OneCore {
  static bool is_first() { return true; }
  static void meet() {}
  static void for_each(int first, int end, int reach, const auto& visit) {
    for (int j = first; j < end; ++j) {
      for (int i = std::max(first, j - reach); i < end; ++i) visit(i, j);
    }
  }
};

template <class T>
T scalar_of(Number<T> number) {
  if constexpr (is_complex<T>) {
    return {number.re, number.im};
  } else {
    return number.re;
  }
}

template <class T>
class SmallSquare {
 public:
  [[nodiscard]] Number<T> get(int i, int j) const {
    return Number<T>::from(entries_[i + j * most_pivots_by_loops]);
  }
  void set(int i, int j, Number<T> value) { entries_[i + j * most_pivots_by_loops] = scalar_of(value); }

 private:
  std::array<T, most_pivots_by_loops * most_pivots_by_loops> entries_{};
};

/// w and l have a column for each row of D.
template <class T>
void divide_columns(Block<const T> d, Orientation op, Block<const T> w, Block<T> l) {
  for (int k = 0; k < d.rows(); ++k) {
    const PivotInverse<T> pivot(DeviceBlock<T>(d), k, op);
    const T* from = w.data + Index{k} * w.ld;
    T* to = l.data + Index{k} * l.ld;
    for (int i = 0; pivot.rows() > 0 && i < l.stored_rows; ++i) {
      pivot.apply([&](Index m) { return Number<T>::from(from[i + m * w.ld]); },
                  [&](Index m, Number<T> entry) {
                    to[i + m * l.ld] = scalar_of(Number<T>{flushed(entry.re), flushed(entry.im)});
                  });
    }
  }
}

/// A block of each side; or the same one twice.
template <class T>
using BothSides = std::array<Block<T>, 2>;

/// The work on one front. Each side of `spare` is as large as a panel.
template <class T>
class PivotedFront {
 public:
  PivotedFront(Cpu& cpu, const PivotRule& rule) : cpu_(cpu), rule_(rule) {}

  void set(BothSides<T> panels, T* spare, Block<T> d) {
    l_ = panels;
    height_ = l_[0].rows();
    pivots_ = l_[0].columns();
    w_ = {block_at(spare, height_, pivots_),
          block_at(spare + Index{rule_.sides - 1} * height_ * pivots_, height_, pivots_)};
    d_ = d;
  }

  void factor() { factor(0, pivots_); }

  void set_update_of(int side, Block<T> update) const {
    const Block<const T> l = below(l_.at(side));
    const Block<const T> w = below(w_.at(rule_.other(side)));
    if (update.size() * pivots_ <= most_products_by_loops<T>) return set_update(l, w, rule_.symmetry, update);
    subtract_lower_product<Cpu, T>(cpu_, l, w.seen(rule_.symmetry), 0, update);
  }

  /// As solvers/fronts/pivoted_fronts.cpp does with tiles. `square` has room for that of the pivots.
  void invert(const BothSides<T>& known, T* square) const {
    const int others = height_ - pivots_;
    symmetrize(Symmetrizing::unfold, rule_, known);
    if (is_inverted_by_loops<T>(pivots_, height_)) return invert_by_loops(known);
    for (int side = 0; side < rule_.sides; ++side) {
      const Block<T> x = l_.at(side).part(pivots_, 0, others, pivots_);
      const Block<T> g = w_.at(side).part(pivots_, 0, others, pivots_);
      Routines::trtri(cpu_, Triangle::lower, top(l_.at(side)).read_only(), top(w_.at(side)));
      if (others == 0) continue;
      Routines::trmm(cpu_, Side::right, Triangle::lower, top(w_.at(side)).read_only(), x.read_only(), g);
      Routines::gemm(cpu_, -1, known.at(side).read_only(), g.read_only(), 0, x);
    }
    const Block<T> divided = block_at(square, pivots_, pivots_);
    Pivoted<Cpu, T>::divide(cpu_, d_.read_only(), {}, top(w_[0]).read_only(), divided);
    Routines::gemm(cpu_, 1, top(w_[1]).read_only().seen(rule_.symmetry), divided.read_only(), 0, top(l_[0]));
    if (others > 0) Routines::gemm(cpu_, -1, below(w_[1]).seen(rule_.symmetry), below(l_[0]), 1, top(l_[0]));
    symmetrize(Symmetrizing::share, rule_, {top(l_[0]), top(l_[1])});
  }

  static void symmetrize(Symmetrizing how, const PivotRule& rule, const BothSides<T>& sides) {
    const auto& [first, last] = sides;
    for (Index j = 0; j < first.columns(); ++j) {
      for (Index i = j; i < first.rows(); ++i) {
        if (how == Symmetrizing::unfold && i > j) {
          first(j, i) = rule.symmetry(last(i, j));
          last(j, i) = rule.symmetry(first(i, j));
        } else if (how == Symmetrizing::share) {
          const T image = rule.symmetry(first(j, i));
          last(i, j) = rule.sides == 2 ? image : (first(i, j) + image) / Real<T>{2};
        }
      }
    }
  }

 private:
  using Routines = Blas<Cpu, T>;

  [[nodiscard]] Block<T> top(Block<T> panel) const { return panel.part(0, 0, pivots_, pivots_); }
  [[nodiscard]] Block<const T> below(Block<T> panel) const {
    return panel.part(pivots_, 0, height_ - pivots_, pivots_).read_only();
  }

  void factor(int first, int end) {
    if (end - first <= most_pivots_by_loops) return factor_by_loops(first, end - first);
    const int half = half_of(end - first, most_pivots_by_loops);
    const int middle = first + half;
    factor(first, middle);
    for (int side = 0; side < rule_.sides; ++side) {
      subtract_lower_product<Cpu, T>(
          cpu_, l_.at(side).part(middle, first, height_ - middle, half).read_only(),
          w_.at(rule_.other(side)).part(middle, first, end - middle, half).read_only().seen(rule_.symmetry),
          1, l_.at(side).part(middle, middle, height_ - middle, end - middle));
    }
    factor(middle, end);
  }

  TEGULA_FUSED_VECTORS void factor_by_loops(int first, int count) {
    const PivotedPanel<T> panel{
        {DeviceBlock<T>(l_[0]), {}}, {DeviceBlock<T>(l_[1]), {}}, DeviceBlock<T>(d_), rule_};
    SquareElimination<T, SmallSquare<T>, OneCore>(panel, first, count, square_, {}).run();
    const int rows = height_ - first - count;
    for (int side = 0; rows > 0 && side < rule_.sides; ++side) {
      const Block<T> u = l_.at(rule_.other(side)).part(first, first, count, count);
      const Block<T> l = l_.at(side).part(first + count, first, rows, count);
      const Block<T> w = w_.at(side).part(first + count, first, rows, count);
      for (Index j = 0; j < count; ++j) {
        std::copy_n(l.data + j * l.ld, rows, w.data + j * w.ld);
        subtract_columns(w.data + j * w.ld, rows, w.data, w.ld, static_cast<int>(j),
                         [&](Index k) { return rule_.symmetry(u.data[j + k * u.ld]); });
      }
      divide_columns(d_.part(first, 0, count, PivotColumn::count).read_only(), division_of_side(side),
                     w.read_only(), l);
    }
  }

  // Erisman and Tinney's recurrence, pivot by pivot from the right. Each side has the whole front, so that
  // both take columns.
  TEGULA_FUSED_VECTORS void invert_by_loops(const BothSides<T>& known) const {
    const Index ld = height_;
    const std::array<T*, 2> x{w_[0].data, w_[0].data + (rule_.sides - 1) * ld * ld};
    for (int side = 0; side < rule_.sides; ++side) {
      const Block<T>& from = known.at(side);
      for (Index j = pivots_; j < height_; ++j)
        std::copy_n(from.data + (j - pivots_) * from.ld, height_ - pivots_, x.at(side) + pivots_ + j * ld);
    }
    for (int end = pivots_; end > 0;) {
      const int first = end - (d_(end - 1, PivotColumn::rows) == T{} ? 2 : 1);
      const int length = height_ - end;
      const auto below = [&](int side, Index j) { return l_.at(side).data + end + j * l_.at(side).ld; };
      for (int side = 0; side < rule_.sides; ++side) {
        for (Index j = first; j < end; ++j) {
          T* column = x.at(side) + end + j * ld;
          const T* factors = below(side, j);
          std::fill_n(column, length, T{});
          subtract_columns(column, length, x.at(side) + end + end * ld, ld, length,
                           [&](int k) { return factors[k]; });
          T* row = x.at(rule_.other(side)) + j + end * ld;
          for (int i = 0; i < length; ++i) row[i * ld] = rule_.symmetry(column[i]);
        }
      }
      for (Index j = first; j < end; ++j) {
        for (Index i = first; i < end; ++i) {
          T& entry = x[0][i + j * ld] = d_(i, i == j ? PivotColumn::own : PivotColumn::beside);
          const T* factors = below(0, j);
          subtract_columns(&entry, 1, x[0] + i + end * ld, ld, length, [&](int k) { return factors[k]; });
        }
      }
      const auto pivot_of = [&](T* whole) {
        return block_at(whole, height_, height_).part(first, first, end - first, end - first);
      };
      symmetrize(Symmetrizing::share, rule_, {pivot_of(x[0]), pivot_of(x[1])});
      symmetrize(Symmetrizing::unfold, rule_, {pivot_of(x[0]), pivot_of(x[1])});
      end = first;
    }
    for (int side = 0; side < rule_.sides; ++side) std::copy_n(x.at(side), ld * pivots_, l_.at(side).data);
  }

  Cpu& cpu_;
  PivotRule rule_;
  BothSides<T> l_;
  BothSides<T> w_;
  Block<T> d_;
  int height_ = 0;
  int pivots_ = 0;
  SmallSquare<T> square_;
};

template <class T>
class PivotedWalk {
 public:
  PivotedWalk(Cpu& cpu, const PivotRule& rule, const std::vector<GroupTiles<T>>& sides, Block<T> d,
              bool inverts)
      : own_(GroupFronts<T>::own_of(sides[0])), d_(d), front_(cpu, rule) {
    for (const SmallFront& front : own_)
      largest_ =
          std::max(largest_, inverts ? room_to_invert<T>(front) : Index{front.pivots} * front.height());
    const int spares = rule.sides + (inverts ? 1 : 0);
    const Index workspace = sides[0].layout->workspace;
    spare_ = static_cast<T*>(scratch_of(cpu, (spares * largest_ + rule.sides * workspace) * sizeof(T)));
    for (int side = 0; side < rule.sides; ++side)
      sides_.emplace_back(sides[side], spare_ + spares * largest_ + side * workspace);
  }

  TEGULA_FUSED_VECTORS void factor_all() {
    for (const SmallFront& front : own_) {
      for (const GroupFronts<T>& side : sides_) side.add_children(front, true);
      go_to(front);
      front_.factor();
      for (int number = 0; const GroupFronts<T>& side : sides_) {
        front_.set_update_of(number++, side.update_of(front));
        side.add_children(front, false);
      }
    }
  }

  void invert_all() {
    for (std::size_t k = own_.size(); k-- > 0;) {
      const SmallFront& front = own_[k];
      go_to(front);
      front_.invert({sides_.front().update_of(front), sides_.back().update_of(front)},
                    spare_ + std::ssize(sides_) * largest_);
      for (const GroupFronts<T>& side : sides_) side.pass_to_children(front);
    }
  }

 private:
  void go_to(const SmallFront& front) {
    front_.set({sides_.front().panel_of(front), sides_.back().panel_of(front)}, spare_,
               d_.part(front.first_pivot, 0, front.pivots, PivotColumn::count));
  }

  std::span<const SmallFront> own_;
  Block<T> d_;
  PivotedFront<T> front_;
  Index largest_ = 0;
  T* spare_ = nullptr;
  std::vector<GroupFronts<T>> sides_;
};

}  // namespace

template <class Device, class T>
void Pivoted<Device, T>::factor_square(Device& device, const PivotRule& rule,
                                       const std::vector<Block<T>>& sides, Block<T> d) {
  PivotedFront<T> front(device, rule);
  front.set({sides.front(), sides.back()}, scratch_block<T>(device, d.rows(), rule.sides * d.rows()).data, d);
  front.factor();
}

template <class Device, class T>
void Pivoted<Device, T>::divide(Device& /*device*/, Block<const T> d, Orientation op, Block<const T> from,
                                Block<T> to) {
  if (to.orientation.transposed) return divide_columns(d, op, from, to);
  const DeviceBlock<T> pivots(d);
  for (Index j = 0; j < to.columns(); ++j) {
    const T* x = from.data + j * from.ld;
    T* y = to.data + j * to.ld;
    for (int k = 0; k < d.rows(); ++k) {
      PivotInverse<T>(pivots, k, op)
          .apply([&](int m) { return Number<T>::from(x[k + m]); },
                 [&](int m, Number<T> entry) { y[k + m] = to.orientation(scalar_of(entry)); });
    }
  }
}

template <class Device, class T>
void Pivoted<Device, T>::symmetrize(Device& /*device*/, Symmetrizing how, const PivotRule& rule,
                                    const std::vector<Block<T>>& sides) {
  PivotedFront<T>::symmetrize(how, rule, {sides.front(), sides.back()});
}

template <class Device, class T>
void Pivoted<Device, T>::factor_group(Device& device, const PivotRule& rule,
                                      const std::vector<GroupTiles<T>>& sides, Block<T> d) {
  PivotedWalk<T>(device, rule, sides, d, false).factor_all();
}

template <class Device, class T>
void Pivoted<Device, T>::invert_group(Device& device, const PivotRule& rule,
                                      const std::vector<GroupTiles<T>>& sides, Block<const T> d) {
  PivotedWalk<T>(device, rule, sides, {const_cast<T*>(d.data), d.rows(), d.columns(), d.ld, {}}, true)
      .invert_all();
}

#define TEGULA_INSTANTIATE(T) template struct Pivoted<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
