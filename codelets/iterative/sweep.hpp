#pragma once

// Several operations on vectors in one pass over a tile of each. Long vectors are bound by memory, and each
// is then read once.

#include "codelets/iterative/vectors.hpp"

namespace tegula::detail {

inline constexpr int most_sweep_operations = 8;
inline constexpr int most_sweep_results = 4;

/// What a reduction gives for each column: xᴴ y, or the 2-norm or the largest magnitude of x.
enum class Reducing { inner_product, length, largest };

/// Vectors are named by their places among the accesses. One of a single column serves for all columns.
struct SweepOperation {
  /// Without a result, it is y = alpha diag(weights) x + beta y. With one, the weights go with both vectors.
  int result = -1;
  int x = 0;
  int y = 0;
  int weights = -1;
  Ratio alpha = {};
  Ratio beta = {};
};

struct SweepProgram {
  std::vector<SweepOperation> operations;
  std::vector<Reducing> results;
  /// Of each vector.
  std::vector<Access> accesses;
};

/// A tile's sweep leaves each result in parts, as a GPU's blocks do not wait for each other. With l lanes,
/// those of result k are the rows from k l on.
inline int lanes_in(const auto& parts) { return parts.rows() / most_sweep_results; }

template <class Device, class T>
struct Sweeper {
  /// `columns` is the most that a vector has. `parts` is not touched if the program has no results.
  static void run(Device& device, const SweepProgram& program, const Run<T>& scalars,
                  const std::vector<Block<T>>& vectors, int columns, Block<T> parts);
  static void total(Device& device, const std::vector<Reducing>& kinds, const Run<T>& parts,
                    const std::vector<Out<T>>& results);
};

TEGULA_BODIES_FOR_EACH_DOUBLE(Sweeper)

/// Each of its three lists has the vectors of one access, in their order. It has one tile of parts, or none.
/// The only tile of its vectors also gives the results, which spares a task.
template <class T>
struct SweepTile {
  static constexpr const char* name = "sweep";

  static double flops(const SweepProgram& program, const Run<T>& /*scalars*/, const Run<T>& read,
                      const std::vector<InOut<T>>& updated, const std::vector<Out<T>>& overwritten,
                      const std::vector<Out<T>>& /*parts*/, const std::vector<Out<T>>& /*results*/) {
    const double entries = !updated.empty()       ? updated[0].size()
                           : !overwritten.empty() ? overwritten[0].size()
                                                  : read[0].size();
    return multiply_add_flops<T> * static_cast<double>(program.operations.size()) * entries;
  }

  template <class Device>
  static void run(Device& device, const SweepProgram& program, const Run<T>& scalars, const Run<T>& read,
                  const std::vector<InOut<T>>& updated, const std::vector<Out<T>>& overwritten,
                  const std::vector<Out<T>>& parts, const std::vector<Out<T>>& results) {
    std::vector<Block<T>> vectors;
    auto next_read = read.begin();
    auto next_updated = updated.begin();
    auto next_overwritten = overwritten.begin();
    for (const Access access : program.accesses) {
      if (access == Access::read) {
        const In<T>& x = *next_read++;
        vectors.push_back({const_cast<T*>(x.data), x.rows(), x.columns(), x.ld, {}});
      } else {
        access == Access::read_write ? vectors.push_back(*next_updated++)
                                     : vectors.push_back(*next_overwritten++);
      }
    }
    const int columns = std::ranges::max(vectors, {}, &Block<T>::columns).columns();
    Sweeper<Device, T>::run(device, program, scalars, vectors, columns, parts.empty() ? Out<T>{} : parts[0]);
    if (!results.empty())
      Sweeper<Device, T>::total(device, program.results, {{parts[0].read_only()}}, results);
  }
};

/// Joins the parts that all tiles' sweeps left.
template <class T>
struct Total {
  static constexpr const char* name = "reduce";

  static double flops(const std::vector<Reducing>& /*kinds*/, const Run<T>& parts,
                      const std::vector<Out<T>>& /*results*/) {
    return entries_in(parts);
  }

  template <class Device>
  static void run(Device& device, const std::vector<Reducing>& kinds, const Run<T>& parts,
                  const std::vector<Out<T>>& results) {
    Sweeper<Device, T>::total(device, kinds, parts, results);
  }
};

template <class T>
inline constexpr SweepTile<T> sweep_tile;
template <class T>
inline constexpr Total<T> total_of_parts;

}  // namespace tegula::detail
