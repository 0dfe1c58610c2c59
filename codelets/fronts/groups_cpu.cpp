// A core takes a group's fronts one by one.

#include "codelets/fronts/group_walk.hpp"
#include "codelets/fronts/small_blocks.hpp"
#include "core/device/scratch.hpp"

namespace tegula::detail {
namespace {

template <class T>
class FrontWalk {
 public:
  FrontWalk(Cpu& cpu, const GroupTiles<T>& group, Index spare)
      : cpu_(cpu),
        own_(GroupFronts<T>::own_of(group)),
        spare_(static_cast<T*>(scratch_of(cpu, (spare + group.layout->workspace) * sizeof(T)))),
        fronts_(group, spare_ + spare) {}

  TEGULA_FUSED_VECTORS Pivots factor_all() {
    PivotTally tally;
    for (const SmallFront& front : own_) {
      const Block<T> panel = fronts_.panel_of(front);
      fronts_.add_children(front, true);
      eliminate(panel, fronts_.update_of(front));
      fronts_.add_children(front, false);
      for (int j = 0; j < front.pivots; ++j) tally.add(std::real(panel.data[j + Index{j} * panel.ld]));
    }
    return tally.result();
  }

  TEGULA_FUSED_VECTORS void invert_all() {
    for (std::size_t k = own_.size(); k-- > 0;) {
      const SmallFront& front = own_[k];
      invert(fronts_.panel_of(front), fronts_.update_of(front), spare_);
      fronts_.pass_to_children(front);
    }
  }

 private:
  void eliminate(Block<T> panel, Block<T> update) {
    const int pivots = panel.columns();
    const Block<T> top = panel.part(0, 0, pivots, pivots);
    const Block<T> below = panel.part(pivots, 0, update.rows(), pivots);
    if (pivots <= most_pivots_by_loops) {
      with_pivots(pivots, [&](auto width) { factor_panel(panel, width); });
    } else {
      Pivots unused;
      Blas<Cpu, T>::potrf(cpu_, Triangle::lower, top, &unused);
      Blas<Cpu, T>::trsm(cpu_, Side::right, Triangle::lower, top.read_only().seen(as_adjoint<T>), below);
    }
    if (update.size() * pivots <= most_products_by_loops<T>)
      return set_update(below.read_only(), below.read_only(), as_adjoint<T>, update);
    Blas<Cpu, T>::herk(cpu_, Triangle::lower, -1, below.read_only(), 0, update);
  }

  void invert(Block<T> panel, Block<T> known, T* spare) {
    const int pivots = panel.columns();
    const int height = panel.rows();
    if (is_inverted_by_loops<T>(pivots, height)) {
      const Block<T> whole = block_at(spare, height, height);
      for (int j = 0; j < known.columns(); ++j) {
        for (int i = j; i < known.rows(); ++i) {
          const T entry = known.data[i + j * known.ld];
          spare[pivots + j + (pivots + i) * height] = conjugate(entry);
          spare[pivots + i + (pivots + j) * height] = entry;
        }
      }
      invert_front(panel.read_only(), whole);
      std::copy_n(spare, height * pivots, panel.data);
      return;
    }
    // As solvers/dense/inverse.cpp does with tiles.
    using Routines = Blas<Cpu, T>;
    const Block<T> top = panel.part(0, 0, pivots, pivots);
    const Block<T> below = panel.part(pivots, 0, known.rows(), pivots);
    const Block<T> w = block_at(spare, pivots, pivots);
    const Block<T> g = block_at(spare + Index{pivots} * pivots, known.rows(), pivots);
    Routines::trtri(cpu_, Triangle::lower, top.read_only(), w);
    Routines::herk(cpu_, Triangle::lower, 1, w.read_only().seen(as_adjoint<T>), 0, top);
    if (known.rows() == 0) return;
    Routines::trmm(cpu_, Side::right, Triangle::lower, w.read_only(), below.read_only(), g);
    Routines::hemm(cpu_, Side::left, Triangle::lower, -1, known.read_only(), g.read_only(), 0, below);
    Routines::her2k(cpu_, Triangle::lower, -0.5, below.read_only().seen(as_adjoint<T>),
                    g.read_only().seen(as_adjoint<T>), top);
  }

  Cpu& cpu_;
  std::span<const SmallFront> own_;
  T* spare_;
  GroupFronts<T> fronts_;
};

template <class T>
class SolveWalk {
 public:
  SolveWalk(Cpu& cpu, const GroupSystem<T>& group)
      : cpu_(cpu),
        group_(group),
        view_(group.layout->view(group.indices)),
        columns_(group.x.columns()),
        workspace_(
            static_cast<T*>(scratch_of(cpu, Index{group.layout->vector_workspace} * columns_ * sizeof(T)))) {}

  TEGULA_FUSED_VECTORS void forward() {
    for (int k = group_.layout->guests; k < group_.layout->fronts; ++k) {
      const SmallFront& front = view_.fronts[k];
      const auto [l, x, y] = system_of(front);
      const auto add = [](T& in_parent, const T& in_child) { in_parent += in_child; };
      for_each_pair(front, x, 0, add);
      if (is_solved_by_loops(l)) {
        with_pivots(front.pivots, [&, &l = l, &x = x, &y = y](auto pivots) {
          for (Index j = 0; j < columns_; ++j) solve_forward(l, x.data + j * x.ld, y.data + j * y.ld, pivots);
        });
      } else {
        Blas<Cpu, T>::trsm(cpu_, Side::left, Triangle::lower, l.part(0, 0, x.rows(), x.rows()), x);
        subtract_product(l.part(x.rows(), 0, y.rows(), x.rows()), x, 0, y);
      }
      for_each_pair(front, y, front.pivots, add);
    }
  }

  TEGULA_FUSED_VECTORS void backward() {
    for (int k = group_.layout->fronts - 1; k >= group_.layout->guests; --k) {
      const SmallFront& front = view_.fronts[k];
      const auto [l, x, y] = system_of(front);
      if (is_solved_by_loops(l)) {
        fetch_before(l);
        with_pivots(front.pivots, [&, &l = l, &x = x, &y = y](auto pivots) {
          for (Index j = 0; j < columns_; ++j)
            solve_backward(l, x.data + j * x.ld, y.data + j * y.ld, pivots);
        });
      } else {
        subtract_product(l.part(x.rows(), 0, y.rows(), x.rows()).seen(as_adjoint<T>), y, 1, x);
        Blas<Cpu, T>::trsm(cpu_, Side::left, Triangle::lower,
                           l.part(0, 0, x.rows(), x.rows()).seen(as_adjoint<T>), x);
      }
      const auto pass_down = [](const T& in_parent, T& in_child) { in_child = in_parent; };
      for_each_pair(front, x, 0, pass_down);
      for_each_pair(front, y, front.pivots, pass_down);
    }
  }

 private:
  struct System {
    Block<const T> l;
    Block<T> x;
    Block<T> y;
  };

  [[nodiscard]] System system_of(const SmallFront& front) const {
    return {block_at(group_.panels + front.panel, front.height(), front.pivots),
            {group_.x.data + front.first_pivot, front.pivots, columns_, group_.x.ld, {}},
            update_of(front)};
  }
  [[nodiscard]] Block<T> update_of(const SmallFront& front) const {
    if (front.store == SmallFront::in_workspace)
      return block_at(workspace_ + Index{front.vector} * columns_, front.others, columns_);
    const Block<T>& tile =
        front.store == SmallFront::in_own_tile ? group_.updates : group_.children[front.store];
    return {tile.data + front.vector, front.others, columns_, tile.ld, {}};
  }

  [[nodiscard]] bool is_solved_by_loops(Block<const T> l) const { return l.size() * columns_ <= 4096; }

  // The hardware cannot foresee a walk that goes back from front to front, and forth within each.
  void fetch_before(Block<const T> l) const {
    constexpr Index line = 64 / sizeof(T);
    constexpr Index distance = 64 * line;
    const Index start = l.data - group_.panels - distance;
    for (Index k = std::max<Index>(start, 0); k < start + Index{l.ld} * l.stored_columns; k += line)
      __builtin_prefetch(group_.panels + k);
  }

  void subtract_product(Block<const T> a, Block<T> x, T beta, Block<T> y) {
    if (a.size() > 0)
      (columns_ == 1 ? Blas<Cpu, T>::gemv : Blas<Cpu, T>::gemm)(cpu_, -1, a, x.read_only(), beta, y);
  }

  /// Visits each entry of the children's updates that goes to the target, which has the front's rows from
  /// `first` on.
  void for_each_pair(const SmallFront& front, Block<T> target, int first, const auto& visit) const {
    for (int k = front.last_child; k != SmallFront::none; k = view_.fronts[k].earlier_sibling) {
      const SmallFront& child = view_.fronts[k];
      const int* rows = view_.in_parent + child.first_other;
      const Block<T> update = update_of(child);
      int top = 0;
      while (top < child.others && rows[top] < first) ++top;
      for (Index j = 0; j < columns_; ++j) {
        for (int i = top; i < child.others && rows[i] - first < target.stored_rows; ++i)
          visit(target.data[rows[i] - first + j * target.ld], update.data[i + j * update.ld]);
      }
    }
  }

  Cpu& cpu_;
  const GroupSystem<T>& group_;
  GroupView view_;
  int columns_;
  T* workspace_;
};

}  // namespace

template <class Device, class T>
void Groups<Device, T>::factor(Device& device, const GroupTiles<T>& group, Pivots* pivots) {
  *pivots = FrontWalk<T>(device, group, 0).factor_all();
}

template <class Device, class T>
void Groups<Device, T>::invert(Device& device, const GroupTiles<T>& group) {
  Index spare = 0;
  for (const SmallFront& front : GroupFronts<T>::own_of(group))
    spare = std::max(spare, room_to_invert<T>(front));
  FrontWalk<T>(device, group, spare).invert_all();
}

template <class Device, class T>
void GroupSolves<Device, T>::substitute(Device& device, Pass pass,
                                        const std::vector<GroupSystem<T>>& groups) {
  for (const GroupSystem<T>& group : groups) {
    SolveWalk<T> walk(device, group);
    pass == Pass::forward ? walk.forward() : walk.backward();
  }
}

#define TEGULA_INSTANTIATE(T)     \
  template struct Groups<Cpu, T>; \
  template struct GroupSolves<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
