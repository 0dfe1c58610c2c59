#pragma once

// The codelets for a group of small fronts, which tiles/fronts/group_layout.hpp describes.

#include <memory>

#include "codelets/blas/blas.hpp"
#include "tiles/fronts/group_layout.hpp"

namespace tegula::detail {

using SharedLayout = std::shared_ptr<const GroupLayout>;

/// A group's tiles, and those with its children's updates.
template <class T>
struct GroupTiles {
  const GroupLayout* layout = nullptr;
  const int* indices = nullptr;
  T* panels = nullptr;
  T* updates = nullptr;
  std::vector<T*> children;
};

/// With L, or with its adjoint.
enum class Pass { forward, backward };

/// A group's part in a solve: the rows of its pivots, and those of its own updates and of its children's.
template <class T>
struct GroupSystem {
  const GroupLayout* layout = nullptr;
  const int* indices = nullptr;
  const T* panels = nullptr;
  Block<T> x;
  Block<T> updates;
  std::vector<Block<T>> children;
};

template <class Device, class T>
struct Groups {
  /// The panels hold A at first. It adds the children's updates, factors, and sets its own. A bad pivot
  /// becomes NaN.
  static void factor(Device& device, const GroupTiles<T>& group, Pivots* pivots);
  /// Overwrites the panels with the inverse's entries. It finds those of the roots' other rows in place of
  /// its own updates, and leaves the children theirs.
  static void invert(Device& device, const GroupTiles<T>& group);
};

template <class Device, class T>
struct GroupSolves {
  /// For groups that do not wait for each other. A forward pass reads the children's updates and sets the
  /// group's own. A backward one passes answers through them the other way.
  static void substitute(Device& device, Pass pass, const std::vector<GroupSystem<T>>& groups);
};

TEGULA_BODIES_FOR_EACH_SCALAR(Groups)
TEGULA_BODIES_FOR_EACH_SCALAR(GroupSolves)

template <class T, Access access>
std::vector<T*> addresses_of(const std::vector<Parameter<T, access>>& tiles) {
  std::vector<T*> addresses;
  addresses.reserve(tiles.size());
  for (const auto& tile : tiles) addresses.push_back(const_cast<T*>(tile.data));
  return addresses;
}

/// It also waits for the tiles in `after`.
template <class T>
struct FactorGroup {
  static constexpr const char* name = "fronts";
  static double flops(const SharedLayout& layout, In<int> /*indices*/, const std::vector<In<T>>& /*children*/,
                      InOut<T> /*panels*/, Out<T> /*updates*/, Out<double> /*pivots*/,
                      const std::vector<In<double>>& /*after*/) {
    return layout->flops * multiply_add_flops<T> / 2;
  }

  template <class Device>
  static void run(Device& device, const SharedLayout& layout, In<int> indices,
                  const std::vector<In<T>>& children, InOut<T> panels, Out<T> updates, Out<double> pivots,
                  const std::vector<In<double>>& /*after*/) {
    Groups<Device, T>::factor(device,
                              {layout.get(), indices.data, panels.data, updates.data, addresses_of(children)},
                              reinterpret_cast<Pivots*>(pivots.data));
  }
};

template <class T>
struct InvertGroup {
  static constexpr const char* name = "invert fronts";
  static double flops(const SharedLayout& layout, In<int> /*indices*/, InOut<T> /*panels*/,
                      InOut<T> /*updates*/, const std::vector<Out<T>>& /*children*/) {
    return layout->flops * multiply_add_flops<T>;
  }

  template <class Device>
  static void run(Device& device, const SharedLayout& layout, In<int> indices, InOut<T> panels,
                  InOut<T> updates, const std::vector<Out<T>>& children) {
    Groups<Device, T>::invert(
        device, {layout.get(), indices.data, panels.data, updates.data, addresses_of(children)});
  }
};

/// The lists have a tile for each group, but the one of the children's updates has all theirs, group by
/// group.
template <class T>
struct SolveGroups {
  static constexpr const char* name = "solve fronts";
  static double flops(Pass /*pass*/, const std::vector<SharedLayout>& layouts,
                      const std::vector<In<int>>& /*indices*/, const std::vector<In<T>>& /*panels*/,
                      const std::vector<InOut<T>>& x, const std::vector<In<T>>& /*read*/,
                      const std::vector<Out<T>>& /*written*/) {
    double entries = 0;
    for (const SharedLayout& layout : layouts) entries += layout->entries;
    return multiply_add_flops<T> * entries * x[0].columns();
  }

  template <class Device>
  static void run(Device& device, Pass pass, const std::vector<SharedLayout>& layouts,
                  const std::vector<In<int>>& indices, const std::vector<In<T>>& panels,
                  const std::vector<InOut<T>>& x, const std::vector<In<T>>& read,
                  const std::vector<Out<T>>& written) {
    std::vector<Block<T>> own(written.begin(), written.end());
    std::vector<Block<T>> children;
    children.reserve(read.size());
    for (const In<T>& tile : read)
      children.push_back({const_cast<T*>(tile.data), tile.rows(), tile.columns(), tile.ld, {}});
    if (pass == Pass::backward) std::swap(own, children);
    std::vector<GroupSystem<T>> groups;
    auto next = children.begin();
    for (std::size_t k = 0; k < layouts.size(); next += layouts[k++]->children)
      groups.push_back({layouts[k].get(),
                        indices[k].data,
                        panels[k].data,
                        x[k],
                        own[k],
                        {next, next + layouts[k]->children}});
    GroupSolves<Device, T>::substitute(device, pass, groups);
  }
};

}  // namespace tegula::detail
