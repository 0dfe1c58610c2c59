#pragma once

// Moves vectors between a user's array and the tiles of a solve in fronts, all at once.

#include "codelets/dense/dense.hpp"

namespace tegula::detail {

/// Row p of the tiles is row i = rows[order[p]] of the array, times weights[i]. The last two may be null.
struct RowLists {
  const int* order = nullptr;
  const int* rows = nullptr;
  const double* weights = nullptr;
};

template <class Device, class T>
struct UsersRows {
  static void move(Device& device, bool loads, const std::vector<Block<T>>& tiles, RowLists lists,
                   Block<T> array, bool is_on_device);
};

TEGULA_BODIES_FOR_EACH_SCALAR(UsersRows)

/// The array is on the device that runs it, or on the host. Its users take turns by the gate.
template <class T, Access access>
struct MoveRows {
  static constexpr const char* name = access == Access::write ? "load" : "store";
  static double flops(const std::vector<Parameter<T, access>>& /*tiles*/, In<int> /*order*/,
                      const std::vector<In<int>>& /*rows*/, const std::vector<In<double>>& /*weights*/,
                      Block<T> /*array*/, bool /*is_on_device*/, Out<double> /*gate*/) {
    return 0;
  }

  template <class Device>
  static void run(Device& device, const std::vector<Parameter<T, access>>& tiles, In<int> order,
                  const std::vector<In<int>>& rows, const std::vector<In<double>>& weights, Block<T> array,
                  bool is_on_device, Out<double> /*gate*/) {
    std::vector<Block<T>> blocks;
    blocks.reserve(tiles.size());
    for (const auto& tile : tiles)
      blocks.push_back({const_cast<T*>(tile.data), tile.rows(), tile.columns(), tile.ld, {}});
    UsersRows<Device, T>::move(
        device, access == Access::write, blocks,
        {order.data, rows.empty() ? nullptr : rows[0].data, weights.empty() ? nullptr : weights[0].data},
        array, is_on_device);
  }
};

}  // namespace tegula::detail
