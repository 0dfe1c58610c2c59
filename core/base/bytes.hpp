#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

namespace tegula::detail {

std::string_view bytes_of(const auto& items) {
  return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]};
}

template <class Item>
std::vector<Item> items_in(std::string_view bytes) {
  std::vector<Item> items(bytes.size() / sizeof(Item));
  std::ranges::copy(bytes, reinterpret_cast<char*>(items.data()));
  return items;
}

}  // namespace tegula::detail
