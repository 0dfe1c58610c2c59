#pragma once

// The codelets that a large front needs beside those of a dense matrix. Their tiles are as stored.

#include "codelets/dense/dense.hpp"
#include "codelets/fronts/groups.hpp"

namespace tegula::detail {

/// A block of a child's update, all of which goes to one tile of the parent.
struct Overlap {
  /// The other tile of the two, in the task's list.
  int source = 0;
  /// The block, in the child's tile.
  Index start = 0;
  int ld = 0;
  int rows = 0;
  int columns = 0;
  bool is_triangle = false;
  /// Where the parent's indices name its rows and its columns, and the first ones that the parent's tile has.
  /// A vector's columns stay as they are.
  int row_indices = 0;
  int top = 0;
  int column_indices = as_they_are;
  int left = 0;

  static constexpr int as_they_are = -1;
};

/// From a child to its parent, whose entries it adds to; or from the parent to the child.
enum class Way { up, down };

template <class Device, class T>
struct Overlaps {
  static void move(Device& device, Way way, const Overlap& overlap, const int* indices, T* child,
                   Block<T> parent);
  static void clear(Device& device, Block<T> tile);
};

TEGULA_BODIES_FOR_EACH_SCALAR(Overlaps)

/// The extend-add of a parent's tile, or its reverse for a child's. A target that is not read starts from
/// zero on the way up. The task also waits for the tiles in `after`.
template <class T, Access access>
struct MoveOverlaps {
  static constexpr const char* name = "assemble";
  static double flops(Way /*way*/, const std::vector<Overlap>& /*overlaps*/, Parameter<T, access> /*target*/,
                      In<int> /*indices*/, const std::vector<In<T>>& /*sources*/,
                      const std::vector<In<double>>& /*after*/) {
    return 0;
  }

  template <class Device>
  static void run(Device& device, Way way, const std::vector<Overlap>& overlaps, Parameter<T, access> target,
                  In<int> indices, const std::vector<In<T>>& sources,
                  const std::vector<In<double>>& /*after*/) {
    if (way == Way::up && access == Access::write) Overlaps<Device, T>::clear(device, target);
    for (const Overlap& overlap : overlaps) {
      const In<T>& source = sources[overlap.source];
      const Block<T> other{const_cast<T*>(source.data), source.rows(), source.columns(), source.ld, {}};
      Overlaps<Device, T>::move(device, way, overlap, indices.data, way == Way::up ? other.data : target.data,
                                way == Way::up ? Block<T>(target) : other);
    }
  }
};

template <class T>
double flops_of_products(const std::vector<In<T>>& tiles, int columns) {
  double entries = 0;
  for (const In<T>& tile : tiles) entries += tile.size();
  return multiply_add_flops<T> * entries * columns;
}

template <class Device, class T>
void subtract_product(Device& device, Block<const T> a, Block<const T> x, Block<T> y) {
  (x.columns() == 1 ? Blas<Device, T>::gemv : Blas<Device, T>::gemm)(device, -1, a, x, 1, y);
}

/// x = l⁻¹ x or x = l⁻ᴴ x, for a triangle of several tiles, and one tile with all of x. The places are as in
/// a TiledTriangle.
template <class T>
struct SolveWithTiles {
  static constexpr const char* name = "trsv";
  static double flops(Pass /*pass*/, const Places& /*places*/, const std::vector<In<T>>& /*l*/, InOut<T> x) {
    return multiply_add_flops<T> * x.size() * x.rows() / 2;
  }

  template <class Device>
  static void run(Device& device, Pass pass, const Places& places, const std::vector<In<T>>& l, InOut<T> x) {
    TiledTriangle<T> triangle{Triangle::lower, {}};
    std::vector<Block<T>> parts;
    for (std::size_t k = 0; k < l.size(); ++k) {
      const auto [i, j] = places[k];
      triangle.tiles.push_back({i, j, l[k]});
      if (i == j) parts.push_back(x.part(i * l[0].rows(), 0, l[k].rows(), x.columns()));
    }
    if (pass == Pass::backward) {
      triangle = triangle.adjoint();
      std::ranges::reverse(parts);
    }
    if (x.columns() <= few_columns) return Blas<Device, T>::trsv(device, triangle, parts);
    for (const auto& [i, j, tile] : triangle.tiles) {
      i == j ? Blas<Device, T>::trsm(device, Side::left, Triangle::lower, tile, parts[i])
             : subtract_product(device, tile, parts[j].read_only(), parts[i]);
    }
  }
};

/// y −= l x or y −= lᴴ x, for a rectangle of several tiles. The places are their first rows and columns.
template <class T>
struct MultiplyByTiles {
  static constexpr const char* name = "gemv";
  static double flops(Pass /*pass*/, const Places& /*places*/, const std::vector<In<T>>& l, In<T> x,
                      InOut<T> /*y*/) {
    return flops_of_products(l, x.columns());
  }

  template <class Device>
  static void run(Device& device, Pass pass, const Places& places, const std::vector<In<T>>& l, In<T> x,
                  InOut<T> y) {
    const Orientation seen = pass == Pass::forward ? Orientation{} : as_adjoint<T>;
    for (std::size_t k = 0; k < l.size(); ++k) {
      const Block<const T> a = l[k].seen(seen);
      const auto [top, left] = seen(places[k].first, places[k].second);
      subtract_product(device, a, x.part(left, 0, a.columns(), x.columns()),
                       y.part(top, 0, a.rows(), y.columns()));
    }
  }
};

}  // namespace tegula::detail
