// A core takes a group's fronts one by one.

#include <span>

#include "codelets/fronts/groups.hpp"
#include "codelets/fronts/small_blocks.hpp"
#include "core/device/scratch.hpp"

namespace tegula::detail {
namespace {

template <class T>
Block<T> block_at(T* data, int rows, int columns) {
  return {data, rows, columns, std::max(rows, 1), {}};
}

bool is_inverted_by_loops(int pivots, int height) { return Index{pivots} * height * height <= 20000; }

template <class T>
class FrontWalk {
 public:
  FrontWalk(Cpu& cpu, const GroupTiles<T>& group, Index spare)
      : cpu_(cpu),
        group_(group),
        view_(group.layout->view(group.indices)),
        workspace_(static_cast<T*>(scratch_of(cpu, (group.layout->workspace + spare) * sizeof(T)))) {}

  TEGULA_FUSED_VECTORS Pivots factor_all() {
    PivotTally tally;
    for (int k = group_.layout->guests; k < group_.layout->fronts; ++k) {
      const SmallFront& front = view_.fronts[k];
      const Block<T> panel = panel_of(front);
      const auto add = [](T& in_parent, const T& in_child) { in_parent += in_child; };
      for_each_pair(front, true, add);
      eliminate(panel, update_of(front));
      for_each_pair(front, false, add);
      for (int j = 0; j < front.pivots; ++j) tally.add(std::real(panel.data[j + Index{j} * panel.ld]));
    }
    return tally.result();
  }

  TEGULA_FUSED_VECTORS void invert_all() {
    for (int k = group_.layout->fronts - 1; k >= group_.layout->guests; --k) {
      const SmallFront& front = view_.fronts[k];
      invert(panel_of(front), update_of(front), workspace_ + group_.layout->workspace);
      for (const bool in_panel : {true, false})
        for_each_pair(front, in_panel, [](const T& in_parent, T& in_child) { in_child = in_parent; });
    }
  }

 private:
  [[nodiscard]] Block<T> panel_of(const SmallFront& front) const {
    return block_at(group_.panels + front.panel, front.height(), front.pivots);
  }
  [[nodiscard]] Block<T> update_of(const SmallFront& front) const {
    T* store = front.store == SmallFront::in_workspace  ? workspace_
               : front.store == SmallFront::in_own_tile ? group_.updates
                                                        : group_.children[front.store];
    return block_at(store + front.update, front.others, front.others);
  }

  /// Visits each entry of the children's updates with the one that it goes to, in the panel or in the update.
  void for_each_pair(const SmallFront& front, bool in_panel, const auto& visit) const {
    const Block<T> target = in_panel ? panel_of(front) : update_of(front);
    const int first = in_panel ? 0 : front.pivots;
    for (int k = front.last_child; k != SmallFront::none; k = view_.fronts[k].earlier_sibling) {
      const SmallFront& child = view_.fronts[k];
      const int* rows = view_.in_parent + child.first_other;
      const int count = child.others;
      T* update = update_of(child).data;
      int j = 0;
      while (j < count && rows[j] < first) ++j;
      for (; j < count && rows[j] - first < target.stored_columns; ++j) {
        T* to = target.data + Index{rows[j] - first} * target.ld;
        T* from = update + Index{j} * count;
        for (int i = j; i < count; ++i) visit(to[rows[i] - first], from[i]);
      }
    }
  }

  void eliminate(Block<T> panel, Block<T> update) {
    constexpr int most_pivots_by_loops = 32;
    constexpr double most_products_by_loops = is_complex<T> ? 2e3 : 4e5;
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
    if (update.size() * pivots <= most_products_by_loops) return set_update(below.read_only(), update);
    Blas<Cpu, T>::herk(cpu_, Triangle::lower, -1, below.read_only(), 0, update);
  }

  void invert(Block<T> panel, Block<T> known, T* spare) {
    const int pivots = panel.columns();
    const int height = panel.rows();
    if (is_inverted_by_loops(pivots, height)) {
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
  const GroupTiles<T>& group_;
  GroupView view_;
  T* workspace_;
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
  for (const SmallFront& front : std::span(group.layout->view(group.indices).fronts, group.layout->fronts)
                                     .subspan(group.layout->guests)) {
    const int width = is_inverted_by_loops(front.pivots, front.height()) ? front.height() : front.pivots;
    spare = std::max(spare, Index{width} * front.height());
  }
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
