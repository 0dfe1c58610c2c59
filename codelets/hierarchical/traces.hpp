#pragma once

#include "codelets/hierarchical/batched.hpp"
#include "codelets/iterative/vectors.hpp"

namespace tegula::detail {

/// Each column's sum of K(rows, columns) times a, entry by entry, over the part of a that is stored. They are
/// added to `sums`.
template <class T>
struct ContractWithKernel {
  static constexpr const char* name = "trace";
  static double flops(const KernelFunction<T>& /*kernel*/, In<Site> /*rows*/, In<Site> /*columns*/, In<T> a,
                      Unfolding /*unfolding*/, InOut<T> /*sums*/) {
    return (flops_of_an_entry + multiply_add_flops<T>)*a.size();
  }

  template <class Device>
  static void run(Device& device, const KernelFunction<T>& kernel, In<Site> rows, In<Site> columns, In<T> a,
                  Unfolding unfolding, InOut<T> sums) {
    const TemporaryStack<T> blocks(device, a.rows(), a.columns(), unfolding.whole ? 1 : 2);
    BatchedEntries<Device, T>::evaluate(
        device, kernel, {{sites_at(rows.data, a.rows()), sites_at(columns.data, a.columns()), blocks[0]}});
    if (!unfolding.whole) Entrywise<Device, T>::add(device, 1, a, unfolding, 0, blocks[1]);
    Reduction<Device, T>::reduce(device, std::nullopt, {{blocks[0].read_only()}},
                                 {unfolding.whole ? a : In<T>{blocks[1].read_only()}}, true, sums);
  }
};

}  // namespace tegula::detail
