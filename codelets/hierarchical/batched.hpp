#pragma once

// Operations on many small blocks at once. A core takes them in turn, and a GPU in one launch, or in a few
// for each step of a factorization. Sizes and offsets within arrays are even, since cuBLAS takes the blocks
// of a batch to be aligned to 16 bytes.

#include <vector>

#include "codelets/hierarchical/kernel_values.hpp"
#include "codelets/loops/loops.hpp"
#include "core/device/device_block.hpp"

namespace tegula::detail {

/// Blocks of one size, one after the other.
template <class T>
struct Stack {
  T* data = nullptr;
  int rows = 0;
  int columns = 0;
  int count = 0;

  Block<T> operator[](Index k) const { return {data + k * rows * columns, rows, columns, rows, {}}; }
};

/// One that lasts for a task.
template <class T>
struct TemporaryStack : Stack<T> {
  TemporaryStack(auto& device, int height, int width, Index blocks)
      : Stack<T>{nullptr, height, width, static_cast<int>(blocks)}, memory_(device, blocks * height * width) {
    this->data = memory_.data();
  }

 private:
  Temporary<T> memory_;
};

/// Any block, as one that is only read.
template <class T>
struct ReadBlock : Block<const T> {
  ReadBlock() = default;
  ReadBlock(const Block<const T>& block) : Block<const T>(block) {}
  ReadBlock(const Block<T>& block) : Block<const T>(block.read_only()) {}
};

template <class T>
struct BlockProduct {
  ReadBlock<T> a;
  ReadBlock<T> b;
  Block<T> c;
};

/// `to` gets as much of `from` as it has room for. Past that it gets `diagonal` on its diagonal, and zeros.
template <class T>
struct BlockCopy {
  ReadBlock<T> from;
  Block<T> to;
  double diagonal = 0;
};

template <class T>
struct KernelBlock {
  Sites rows;
  Sites columns;
  Block<T> values;
};

/// y += K(rows, columns) x
template <class T>
struct Interaction {
  Sites rows;
  Sites columns;
  ReadBlock<T> x;
  Block<T> y;
};

/// A pivoted QR stops once no column is longer than this, or than this part of the longest at the start.
struct Cutoff {
  double absolute = 0;
  double relative = 0;
};

template <class Device, class T>
struct BatchedBlas {
  /// c = alpha a b + beta c, for blocks of one shape. Products that follow each other with one c are added
  /// up. One with no terms leaves c as it is.
  static void gemm(Device& device, T alpha, const std::vector<BlockProduct<T>>& products, T beta);
  /// b = u⁻¹ b for the upper triangles of u. The b are the blocks of `sides`, from this column on, as far
  /// down as u reaches.
  static void trsm(Device& device, const Stack<T>& u, const Stack<T>& sides, int first_column);
};

template <class Device, class T>
struct BatchedQr {
  /// a = Qᴴ a, such that the first columns have zeros below their diagonal.
  static void triangularize(Device& device, const Stack<T>& a, int columns);
  /// An interpolative decomposition a ≈ a[:, chosen] zᵀ. `chosen` gets an entry for each column of z, and −1
  /// for those that are not needed, which are zero. It overwrites a, which is no wider than tall.
  static void interpolate(Device& device, const Stack<T>& a, Cutoff cutoff, const Stack<T>& z, int* chosen);
  /// Where a = [d b] with a square d, it leaves d⁻¹ b in b's place, and log |det d| in `logarithms`.
  static void solve(Device& device, const Stack<T>& a, double* logarithms);
};

/// Random signs for a run's blocks, which do not depend on how a level is cut into runs.
struct Signs {
  std::uint64_t seed = 0;
  int first_block = 0;

  /// In a block whose first half of columns is |d|^½ z, and whose second is d |d|^-½ z.
  template <class T>
  [[nodiscard]] TEGULA_ANYWHERE Number<T> entry(Number<T> d, int block, int row, int column, int half) const {
    const std::uint64_t bits = hashed(hashed(hashed(seed) + first_block + block) + row);
    const double root = ((bits >> (63 - column % half) & 1U) == 0 ? 1 : -1) * sqrt(d.magnitude());
    return column < half ? Number<T>{root} : d.times(1 / root);
  }
};

template <class Device, class T>
struct BatchedLdl {
  /// Factors a = l d lᵀ without pivots, overwrites a with l, and fills `noise` by the signs, with up to 64
  /// columns in each half.
  static void factor_and_draw(Device& device, const Stack<T>& a, Signs signs, const Stack<T>& noise);
};

template <class Device, class T>
struct BatchedEntries {
  static void copy(Device& device, const std::vector<BlockCopy<T>>& copies);
  static void evaluate(Device& device, const KernelFunction<T>& kernel,
                       const std::vector<KernelBlock<T>>& blocks);
  /// It stores no block of K. Those with one y follow each other.
  static void interact(Device& device, const KernelFunction<T>& kernel,
                       const std::vector<Interaction<T>>& interactions);
};

#define TEGULA_FOR_EACH_BATCHED(prefix, Device, T) \
  prefix struct BatchedBlas<Device, T>;            \
  prefix struct BatchedQr<Device, T>;              \
  prefix struct BatchedLdl<Device, T>;             \
  prefix struct BatchedEntries<Device, T>;
#define TEGULA_DECLARE(T) \
  TEGULA_FOR_EACH_BATCHED(extern template, Cpu, T) TEGULA_FOR_EACH_BATCHED(extern template, Gpu, T)
TEGULA_FOR_EACH_DOUBLE(TEGULA_DECLARE)
#undef TEGULA_DECLARE

/// Calls `visit` with pieces of an interaction whose blocks of K have at most this side.
template <class T>
void for_each_piece(const Interaction<T>& whole, int side, const auto& visit) {
  for (int j = 0; j < whole.columns.rows(); j += side) {
    for (int i = 0; i < whole.rows.rows(); i += side) {
      const int rows = std::min(side, whole.rows.rows() - i);
      const int columns = std::min(side, whole.columns.rows() - j);
      visit(Interaction<T>{whole.rows.part(i, 0, rows, 1), whole.columns.part(j, 0, columns, 1),
                           whole.x.part(j, 0, columns, whole.x.columns()),
                           whole.y.part(i, 0, rows, whole.y.columns())});
    }
  }
}

}  // namespace tegula::detail
