#pragma once

// The codelets of Householder's QR. A panel's reflections are I − v t vᴴ, for an upper triangle t, and all
// blocks are as stored. A panel either stands alone, and then v has its ones and zeros written out, or it is
// stacked under a triangle of R, and then v has an identity on top that is left out.

#include <optional>

#include "codelets/blas/halving.hpp"
#include "codelets/loops/loops.hpp"

namespace tegula::detail {

inline constexpr int widest_slice = 32;

template <class Device, class T>
struct Reflectors {
  /// Overwrites a slice that stands alone, and is not wide, with its v. Sets the upper triangles of r and t.
  static void factor_slice(Device& device, Block<T> a, Block<T> r, Block<T> t);
};

TEGULA_BODIES_FOR_EACH_SCALAR(Reflectors)

/// The work of one task.
template <class Device, class T>
class Reflecting {
 public:
  /// For up to so many reflections and columns.
  Reflecting(Device& device, int reflections, int columns)
      : device_(device), room_(scratch_block<T>(device, 2 * reflections, columns)) {}

  /// Multiplies c, with any rows on top, by the reflections or their adjoint.
  void reflect(Orientation op, Block<const T> v, Block<const T> t, std::optional<Block<T>> top,
               Block<T> c) const {
    const int count = v.columns();
    const Block<T> along = room_.part(0, 0, count, c.columns());
    const Block<T> weighted = room_.part(count, 0, count, c.columns());
    if (top) copy(*top, along);
    gemm(1, v.seen(as_adjoint<T>), c.read_only(), top ? 1 : 0, along);
    gemm(1, t.part(0, 0, count, count).seen(op), along.read_only(), 0, weighted);
    gemm(-1, v, weighted.read_only(), 1, c);
    if (top) Entrywise<Device, T>::add(device_, -1, weighted.read_only(), {}, 1, *top);
  }

  /// By halves, so that gemm gets most of the work. t must be zero, and so must r unless a is stacked under
  /// it.
  void factor(bool is_stacked, Block<T> r, Block<T> a, Block<T> t) const {
    const int count = r.rows();
    if (count <= widest_slice) {
      const Block<T> slice = a.part(0, 0, a.rows(), count);
      return is_stacked ? factor_stacked_slice(r, slice, t)
                        : Reflectors<Device, T>::factor_slice(device_, slice, r, t);
    }
    const int half = half_of(count, widest_slice);
    const int rest = count - half;
    factor_and_reflect(is_stacked, r.part(0, 0, half, count), a.part(0, 0, a.rows(), count), t);
    const int first_row = is_stacked ? 0 : half;
    const Block<T> left = a.part(first_row, 0, a.rows() - first_row, half);
    const Block<T> right = a.part(first_row, half, left.rows(), rest);
    const Block<T> t_right = t.part(half, half, rest, rest);
    factor(is_stacked, r.part(half, half, rest, rest), right, t_right);

    const Block<T> overlap = room_.part(0, 0, half, rest);
    const Block<T> weighted = room_.part(half, 0, half, rest);
    gemm(1, left.read_only().seen(as_adjoint<T>), right.read_only(), 0, overlap);
    gemm(1, t.part(0, 0, half, half).read_only(), overlap.read_only(), 0, weighted);
    gemm(-1, weighted.read_only(), t_right.read_only(), 0, t.part(0, half, half, rest));
  }

  /// Factors as many of a's columns as r has rows, and takes the others through those reflections.
  void factor_and_reflect(bool is_stacked, Block<T> r, Block<T> a, Block<T> t) const {
    const int count = r.rows();
    const int others = r.columns() - count;
    factor(is_stacked, r.part(0, 0, count, count), a, t);
    if (others == 0) return;
    const Block<T> beside = r.part(0, count, count, others);
    const Block<T> c = a.part(0, count, a.rows(), others);
    reflect(as_adjoint<T>, a.part(0, 0, a.rows(), count).read_only(), t.read_only(),
            is_stacked ? std::optional(beside) : std::nullopt, c);
    if (is_stacked) return;
    copy(c.part(0, 0, count, others), beside);
    clear(c.part(0, 0, count, others));
  }

  void clear(Block<T> a) const { Entrywise<Device, T>::add(device_, 0, {}, {}, 0, a); }

 private:
  void copy(Block<T> from, Block<T> to) const {
    Entrywise<Device, T>::add(device_, 1, from.read_only(), {}, 0, to);
  }
  void gemm(T alpha, Block<const T> a, Block<const T> b, T beta, Block<T> c) const {
    Blas<Device, T>::gemm(device_, alpha, a, b, beta, c);
  }

  void factor_stacked_slice(Block<T> r, Block<T> a, Block<T> t) const {
    const int count = a.columns();
    const int rows = count + a.rows();
    const Temporary<T> room(device_, Index{rows} * count);
    const Block<T> both{room.data(), rows, count, rows, {}};
    copy(r, both.part(0, 0, count, count));
    copy(a, both.part(count, 0, a.rows(), count));
    Reflectors<Device, T>::factor_slice(device_, both, r, t);
    copy(both.part(count, 0, a.rows(), count), a);
  }

  Device& device_;
  Block<T> room_;
};

template <class Tile>
auto rows_from(int first_row, const Tile& tile) {
  return tile.part(first_row, 0, tile.rows() - first_row, tile.columns());
}

/// Factors the tile from that row on, which stands alone.
template <class T>
struct Geqrt {
  static constexpr const char* name = "geqrt";
  static double flops(int first_row, InOut<T> a, Out<T> r, Out<T> /*t*/) {
    return multiply_add_flops<T> * r.size() * (a.rows() - first_row - r.rows() / 3.0);
  }

  template <class Device>
  static void run(Device& device, int first_row, InOut<T> a, Out<T> r, Out<T> t) {
    const Reflecting<Device, T> work(device, r.rows(), r.columns());
    work.clear(r);
    work.clear(t);
    work.factor_and_reflect(false, r, rows_from(first_row, a), t);
  }
};

/// Factors a tile that is stacked under r.
template <class T>
struct Tpqrt {
  static constexpr const char* name = "tpqrt";
  static double flops(InOut<T> a, InOut<T> r, Out<T> /*t*/) {
    return multiply_add_flops<T> * r.size() * a.rows();
  }

  template <class Device>
  static void run(Device& device, InOut<T> a, InOut<T> r, Out<T> t) {
    const Reflecting<Device, T> work(device, r.rows(), r.columns());
    work.clear(t);
    work.factor(true, r, a, t);
  }
};

/// Takes c through the reflections of Geqrt, or, with one tile on top, through those of Tpqrt.
template <class T>
struct Reflect {
  static constexpr const char* name = "reflect";
  static double flops(Orientation /*op*/, int first_row, In<T> v, In<T> /*t*/, InOut<T> c,
                      const std::vector<InOut<T>>& /*top*/) {
    return 2 * multiply_add_flops<T> * (v.rows() - first_row) * v.columns() * c.columns();
  }

  template <class Device>
  static void run(Device& device, Orientation op, int first_row, In<T> v, In<T> t, InOut<T> c,
                  const std::vector<InOut<T>>& top) {
    const int rows = v.rows() - first_row;
    const int count = top.empty() ? std::min(rows, v.columns()) : v.columns();
    Reflecting<Device, T>(device, count, c.columns())
        .reflect(op, v.part(first_row, 0, rows, count), t,
                 top.empty() ? std::nullopt : std::optional<Block<T>>(top[0]), rows_from(first_row, c));
  }
};

/// The short tile takes the rows of the tall one from that row on.
template <class T>
struct TakeRows {
  static constexpr const char* name = "copy";
  static double flops(int /*first_row*/, In<T> /*tall*/, Out<T> /*rows*/) { return 0; }

  template <class Device>
  static void run(Device& device, int first_row, In<T> tall, Out<T> rows) {
    Entrywise<Device, T>::add(device, 1, tall.part(first_row, 0, rows.rows(), rows.columns()), {}, 0, rows);
  }
};

template <class T>
struct ReturnRows {
  static constexpr const char* name = "copy";
  static double flops(int /*first_row*/, InOut<T> /*tall*/, In<T> /*rows*/) { return 0; }

  template <class Device>
  static void run(Device& device, int first_row, InOut<T> tall, In<T> rows) {
    Entrywise<Device, T>::add(device, 1, rows, {}, 0, tall.part(first_row, 0, rows.rows(), rows.columns()));
  }
};

}  // namespace tegula::detail
