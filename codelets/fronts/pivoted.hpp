#pragma once

// The codelets of L D Uᴴ in fronts, which pivot_blocks.hpp describes. Their tiles are as stored, and a list
// of `sides` has a tile of each.

#include "codelets/blas/halving.hpp"
#include "codelets/dense/dense.hpp"
#include "codelets/fronts/groups.hpp"
#include "codelets/fronts/pivot_blocks.hpp"
#include "core/device/scratch.hpp"

namespace tegula::detail {

/// Between the sides of a square. Each gets its upper triangle from the other's lower one; or the first has
/// the whole square, and each gets its lower triangle from that, as a mean if there is only one.
enum class Symmetrizing { unfold, share };

template <class Device, class T>
struct Pivoted {
  static void factor_square(Device& device, const PivotRule& rule, const std::vector<Block<T>>& sides,
                            Block<T> d);
  /// to = op(D)⁻¹ from, for blocks that are both seen transposed or both not, and may be one.
  static void divide(Device& device, Block<const T> d, Orientation op, Block<const T> from, Block<T> to);
  static void symmetrize(Device& device, Symmetrizing how, const PivotRule& rule,
                         const std::vector<Block<T>>& sides);

  /// As in Groups.
  static void factor_group(Device& device, const PivotRule& rule, const std::vector<GroupTiles<T>>& sides,
                           Block<T> d);
  static void invert_group(Device& device, const PivotRule& rule, const std::vector<GroupTiles<T>>& sides,
                           Block<const T> d);
};

TEGULA_BODIES_FOR_EACH_SCALAR(Pivoted)

/// c = beta c − a b, on and below the diagonal, and in parts above it. c may have more rows than columns.
template <class Device, class T>
void subtract_lower_product(Device& device, Block<const T> a, Block<const T> b, T beta, Block<T> c) {
  constexpr int widest = std::is_same_v<Device, Cpu> ? 96 : 512;
  const int columns = c.columns();
  if (columns <= widest) return Blas<Device, T>::gemm(device, -1, a, b, beta, c);
  const int half = half_of(columns, widest / 4);
  const int rest = c.rows() - half;
  subtract_lower_product(device, a, b.part(0, 0, b.rows(), half), beta, c.part(0, 0, c.rows(), half));
  subtract_lower_product(device, a.part(half, 0, rest, a.columns()),
                         b.part(0, half, b.rows(), columns - half), beta,
                         c.part(half, half, rest, columns - half));
}

/// `done` only orders later tasks.
template <class T>
struct FactorPivotedTile {
  static constexpr const char* name = "ldu";
  static double flops(PivotRule rule, const std::vector<InOut<T>>& sides, Out<T> /*d*/,
                      Out<double> /*done*/) {
    return rule.sides * multiply_add_flops<T> * sides[0].size() * sides[0].rows() / 6;
  }

  template <class Device>
  static void run(Device& device, PivotRule rule, const std::vector<InOut<T>>& sides, Out<T> d,
                  Out<double> /*done*/) {
    Pivoted<Device, T>::factor_square(device, rule, {sides.begin(), sides.end()}, d);
  }
};

/// w = a u⁻¹, for the other side's diagonal tile seen as u; and a = w op(D)⁻ᵀ.
template <class T>
struct SolvePivotedTile {
  static constexpr const char* name = "trsm";
  static double flops(In<T> u, In<T> /*d*/, Orientation /*op*/, InOut<T> a, Out<T> /*w*/) {
    return multiply_add_flops<T> * a.size() * u.rows() / 2;
  }

  template <class Device>
  static void run(Device& device, In<T> u, In<T> d, Orientation op, InOut<T> a, Out<T> w) {
    Trsm<T>::run(device, Side::right, unit_upper, u, a);
    Entrywise<Device, T>::add(device, 1, a.read_only(), {}, 0, w);
    Pivoted<Device, T>::divide(device, d, op, a.read_only().seen(as_transpose), a.seen(as_transpose));
  }
};

/// c = c − a b, in the lower triangle.
template <class T>
struct Gemmt {
  static constexpr const char* name = "gemmt";
  static double flops(In<T> a, In<T> /*b*/, InOut<T> c) {
    return multiply_add_flops<T> * c.size() * a.columns() / 2;
  }

  template <class Device>
  static void run(Device& device, In<T> a, In<T> b, InOut<T> c) {
    subtract_lower_product<Device, T>(device, a, b, 1, c);
  }
};

/// x = op(D)⁻¹ x, for a D of several tiles. It is then conjugated, if that is asked for.
template <class T>
struct DivideByPivots {
  static constexpr const char* name = "scale";
  static double flops(const std::vector<In<T>>& /*d*/, Orientation /*op*/, bool /*conjugates*/, InOut<T> x) {
    return multiply_add_flops<T> * x.size() / 2;
  }

  template <class Device>
  static void run(Device& device, const std::vector<In<T>>& d, Orientation op, bool conjugates, InOut<T> x) {
    for (int top = 0; const In<T>& tile : d) {
      const Block<T> rows = x.part(std::exchange(top, top + tile.rows()), 0, tile.rows(), x.columns());
      Pivoted<Device, T>::divide(device, tile, op, rows.read_only(), rows.seen({.conjugated = conjugates}));
    }
  }
};

/// x = a D⁻¹ b
template <class T>
struct ProductOverPivots {
  static constexpr const char* name = "gemm";
  static double flops(In<T> /*a*/, In<T> /*d*/, In<T> b, Out<T> x) {
    return multiply_add_flops<T> * x.size() * b.rows();
  }

  template <class Device>
  static void run(Device& device, In<T> a, In<T> d, In<T> b, Out<T> x) {
    const Block<T> divided = scratch_block<T>(device, b.rows(), b.columns());
    Pivoted<Device, T>::divide(device, d, {}, b, divided);
    Blas<Device, T>::gemm(device, 1, a, divided.read_only(), 0, x);
  }
};

template <class T>
struct MirrorSides {
  static constexpr const char* name = "copy";
  static double flops(Symmetrizing /*how*/, PivotRule /*rule*/, const std::vector<InOut<T>>& /*sides*/) {
    return 0;
  }

  template <class Device>
  static void run(Device& device, Symmetrizing how, PivotRule rule, const std::vector<InOut<T>>& sides) {
    Pivoted<Device, T>::symmetrize(device, how, rule, {sides.begin(), sides.end()});
  }
};

/// `children` has those of one side, and then those of the next.
template <class T>
std::vector<GroupTiles<T>> sides_of_group(const SharedLayout& layout, In<int> indices,
                                          const std::vector<T*>& panels, const std::vector<T*>& updates,
                                          const std::vector<T*>& children) {
  std::vector<GroupTiles<T>> sides;
  auto next = children.begin();
  for (std::size_t side = 0; side < panels.size(); ++side, next += layout->children)
    sides.push_back(
        {layout.get(), indices.data, panels[side], updates[side], {next, next + layout->children}});
  return sides;
}

/// As FactorGroup.
template <class T>
struct FactorPivotedGroup {
  static constexpr const char* name = FactorGroup<T>::name;
  static double flops(PivotRule rule, const SharedLayout& layout, In<int> /*indices*/,
                      const std::vector<In<T>>& /*children*/, const std::vector<InOut<T>>& /*panels*/,
                      const std::vector<Out<T>>& /*updates*/, Out<T> /*d*/, Out<double> /*done*/,
                      const std::vector<In<double>>& /*after*/) {
    return rule.sides * layout->flops * multiply_add_flops<T> / 2;
  }

  template <class Device>
  static void run(Device& device, PivotRule rule, const SharedLayout& layout, In<int> indices,
                  const std::vector<In<T>>& children, const std::vector<InOut<T>>& panels,
                  const std::vector<Out<T>>& updates, Out<T> d, Out<double> /*done*/,
                  const std::vector<In<double>>& /*after*/) {
    Pivoted<Device, T>::factor_group(
        device, rule,
        sides_of_group(layout, indices, addresses_of(panels), addresses_of(updates), addresses_of(children)),
        d);
  }
};

template <class T>
struct InvertPivotedGroup {
  static constexpr const char* name = InvertGroup<T>::name;
  static double flops(PivotRule rule, const SharedLayout& layout, In<int> /*indices*/, In<T> /*d*/,
                      const std::vector<InOut<T>>& /*panels*/, const std::vector<InOut<T>>& /*updates*/,
                      const std::vector<Out<T>>& /*children*/) {
    return rule.sides * layout->flops * multiply_add_flops<T>;
  }

  template <class Device>
  static void run(Device& device, PivotRule rule, const SharedLayout& layout, In<int> indices, In<T> d,
                  const std::vector<InOut<T>>& panels, const std::vector<InOut<T>>& updates,
                  const std::vector<Out<T>>& children) {
    Pivoted<Device, T>::invert_group(
        device, rule,
        sides_of_group(layout, indices, addresses_of(panels), addresses_of(updates), addresses_of(children)),
        d);
  }
};

}  // namespace tegula::detail
