#pragma once

#include "codelets/fronts/users_rows.hpp"
#include "codelets/loops/loops.hpp"
#include "core/base/anywhere.hpp"
#include "core/device/device_block.hpp"

namespace tegula::detail {

template <class T>
struct TileOfRows {
  DeviceBlock<T> entries;
  int top = 0;
};

template <class Device, class T>
void UsersRows<Device, T>::move(Device& device, bool loads, const std::vector<Block<T>>& tiles,
                                RowLists lists, Block<T> array, bool is_on_device) {
  const int n = array.rows();
  const Block<T> near = is_on_device ? array : scratch_block<T>(device, n, array.columns());
  const auto carry = [&](Block<T> from, Block<T> to) {
    for (int j = 0; !is_on_device && j < from.columns(); ++j) copy_entries(device, &from(0, j), n, &to(0, j));
  };
  std::vector<TileOfRows<T>> listed;
  listed.reserve(tiles.size());
  for (int top = 0; const Block<T>& tile : tiles)
    listed.push_back({DeviceBlock<T>(tile), std::exchange(top, top + tile.rows())});
  if (loads) carry(array, near);
  const auto reachable = reachable_from(device, listed);
  const TileOfRows<T>* all = reachable.data();
  const auto count = static_cast<int>(listed.size());
  const DeviceBlock<T> users(near);
  for_each_index(device, n, [=] TEGULA_ANYWHERE(int place) {
    const TileOfRows<T> tile = all[first_reaching(1, count, [&](int k) { return all[k].top <= place; }) - 1];
    const int row = lists.rows == nullptr ? lists.order[place] : lists.rows[lists.order[place]];
    const auto weight = static_cast<Real<T>>(lists.weights == nullptr ? 1 : lists.weights[row]);
    for (int j = 0; j < users.columns(); ++j) {
      loads ? tile.entries.set(place - tile.top, j, users.get(row, j).times(weight))
            : users.set(row, j, tile.entries.get(place - tile.top, j).times(weight));
    }
  });
  if (!loads) carry(near, array);
}

}  // namespace tegula::detail
