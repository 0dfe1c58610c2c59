#pragma once

// The codelets of LU with partial pivoting. Each takes tiles of one column, as they are stored. Rows are
// counted through these tiles alone.

#include "codelets/dense/eliminator.hpp"
#include "codelets/precision/half_blas.hpp"
#include "core/device/scratch.hpp"

namespace tegula::detail {

template <class T>
using Panel = std::vector<InOut<T>>;

/// The same entries in as few blocks as can be, since the tiles of a view are parts of one array.
template <class Tile>
auto merged(const std::vector<Tile>& tiles) {
  std::vector<typename Tile::Block> blocks;
  for (const Tile& tile : tiles) {
    auto* last = blocks.empty() ? nullptr : &blocks.back();
    if (last != nullptr && last->data + last->rows() == tile.data && last->ld == tile.ld &&
        last->rows() + tile.rows() <= tile.ld) {
      last->stored_rows += tile.rows();
    } else {
      blocks.push_back(tile);
    }
  }
  return blocks;
}

template <class T>
int rows_in(const Panel<T>& tiles) {
  int rows = 0;
  for (const Block<T>& tile : tiles) rows += tile.rows();
  return rows;
}

/// P a = l u. The other two tiles take the exchanges and the Pivots.
template <class T>
struct Getrf {
  static constexpr const char* name = "getrf";
  static double flops(const Panel<T>& a, Out<double> swaps, Out<double> /*pivots*/) {
    const double steps = swaps.rows();
    return multiply_add_flops<T> * steps * steps * (std::max(rows_in(a), a[0].columns()) - steps / 3) / 2;
  }

  template <class Device>
  static void run(Device& device, const Panel<T>& a, Out<double> swaps, Out<double> pivots) {
    const std::vector<Block<T>> blocks = merged(a);
    if (blocks.size() == 1) {
      Eliminator<Device, T>::getrf(device, blocks[0], swaps.data);
    } else {
      const int rows = rows_in(a);
      const std::shared_ptr<void> room = temporary_of(device, sizeof(T) * rows * a[0].columns());
      const Block<T> whole{static_cast<T*>(room.get()), rows, a[0].columns(), rows, {}};
      const auto copy = [&](Direction direction) {
        for (int top = 0; const Block<T>& block : blocks) {
          std::pair ends{block, whole.part(top, 0, block.rows(), block.columns())};
          if (direction == Direction::backwards) std::swap(ends.first, ends.second);
          Entrywise<Device, T>::add(device, 1, ends.first.read_only(), {}, 0, ends.second);
          top += block.rows();
        }
      };
      copy(Direction::forwards);
      Eliminator<Device, T>::getrf(device, whole, swaps.data);
      copy(Direction::backwards);
    }
    Entrywise<Device, T>::check_pivots(device, a[0].read_only(), swaps.data,
                                       reinterpret_cast<Pivots*>(pivots.data));
  }
};

/// a = P a, or a = Pᵀ a.
template <class T>
struct Laswp {
  static constexpr const char* name = "laswp";
  static double flops(In<double> /*swaps*/, Direction /*direction*/, const Panel<T>& /*a*/) { return 0; }

  template <class Device>
  static void run(Device& device, In<double> swaps, Direction direction, const Panel<T>& a) {
    Eliminator<Device, T>::laswp(device, swaps, direction, merged(a));
  }
};

/// c = c − l u, for a run of tiles of l and of c. A core's gemm is faster on one tall block.
template <class T, class Factor>
struct ColumnUpdate {
  static constexpr const char* name = "gemm";
  static double flops(const std::vector<In<Factor>>& /*l*/, In<Factor> u, const Panel<T>& c) {
    return multiply_add_flops<T> * u.size() * rows_in(c);
  }

  template <class Device>
  static void run(Device& device, const std::vector<In<Factor>>& l, In<Factor> u, const Panel<T>& c) {
    const auto update = [&](const auto& lefts, const auto& results) {
      for (std::size_t k = 0; k < results.size(); ++k)
        BlasFor<Device, T, Factor>::gemm(device, -1, lefts[k], u, 1, results[k]);
    };
    merged(l).size() == 1 && merged(c).size() == 1 ? update(merged(l), merged(c)) : update(l, c);
  }
};

template <class T, class Factor>
inline constexpr ColumnUpdate<T, Factor> column_update;
template <class T>
inline constexpr Getrf<T> getrf;
template <class T>
inline constexpr Laswp<T> laswp;

}  // namespace tegula::detail
