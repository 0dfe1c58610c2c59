// A triangular solve with a few columns, over one tile or a run of them, in one launch. A thread block has
// some groups of 32 rows of one or a few columns, and as many warps for each group. Those stream squares of l
// in turns, and multiply each by the answers to its left as they appear. At the end, one of them solves for
// each column of the group.

#include <bit>
#include <vector>

#include "codelets/blas/cuda_kernels.hpp"
#include "codelets/blas/mail.cuh"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

/// What the registers have room for.
template <class T>
constexpr int groups = is_complex<T> ? 2 : 4;
template <class T>
constexpr int height = groups<T>* warp;
template <class T>
constexpr int threads = groups<T>* height<T>;
/// The columns that can share a block's reading of l.
template <class T>
constexpr int most_sides = is_complex<T> ? 1 : 16 / sizeof(T);

/// l x = b, with x in b's place. Tile (i, j) of l is at i × count + j, and has no rows if it is absent.
template <class T>
struct System {
  const DeviceBlock<T>* l;
  const DeviceBlock<T>* b;
  int count;
  bool unit_diagonal;
  /// For each column, and for all rows, with each tile's rounded up to whole blocks. All blocks wait at the
  /// same rows, so a row's columns must not share a line of the cache.
  Mail<T>* answers;
  int blocks_in_column;
  /// It starts at -1, as the answers do.
  int* tickets;
};

/// A warp's sums over squares in one group of rows. Eight neighbouring lanes read a line of the cache.
template <class T, bool transposed, int sides>
class Products {
 public:
  __device__ void fetch(const DeviceBlock<T>& tile, int top, int left) {
    const DeviceBlock<T> own = tile.from(top + row() * row_run, left + column() * column_run);
    // Checks of the bounds would triple the instructions.
    if (top + warp <= tile.rows() && left + warp <= tile.columns()) {
      fill([&](int i, int j) { return own.get(i, j); });
    } else {
      fill([&](int i, int j) { return own.get_or_zero(i, j); });
    }
  }
  /// Each lane brings one entry of this column of x.
  __device__ void add(int side, Number<T> x) {
#pragma unroll
    for (int c = 0; c < columns; ++c) {
      const Number<T> factor = of_lane(column() * column_run + across(c), x);
#pragma unroll
      for (int r = 0; r < rows; ++r) sums_[side][r] = sums_[side][r] + square_[r][c] * factor;
    }
  }
  template <class Shared>
  __device__ void share(Shared& to, int top, int place) {
    static_assert(rows == lanes_across);
#pragma unroll
    for (int side = 0; side < sides; ++side)
      to.set(top + row() * row_run + down(column()), side * groups<T> + place,
             total_for_each_lane(sums_[side], transposed ? 1 : lanes_down));
  }

 private:
  static constexpr int lanes_down = transposed ? 4 : 8;
  static constexpr int lanes_across = warp / lanes_down;
  static constexpr int rows = warp / lanes_down;
  static constexpr int columns = warp / lanes_across;

  /// A lane's neighbouring entries.
  static constexpr int run = 16 / sizeof(T);
  static constexpr int row_run = transposed ? 1 : run;
  static constexpr int column_run = transposed ? run : 1;

  static __device__ int down(int r) { return r / row_run * row_run * lanes_down + r % row_run; }
  static __device__ int across(int c) { return c / column_run * column_run * lanes_across + c % column_run; }
  static __device__ int row() { return transposed ? own_lane() / lanes_across : own_lane() % lanes_down; }
  static __device__ int column() { return transposed ? own_lane() % lanes_across : own_lane() / lanes_down; }

  template <class Entry>
  __device__ void fill(Entry entry) {
#pragma unroll
    for (int r = 0; r < rows; ++r) {
#pragma unroll
      for (int c = 0; c < columns; ++c) square_[r][c] = entry(down(r), across(c));
    }
  }

  Number<T> square_[rows][columns];
  Number<T> sums_[sides][rows];
};

/// A square on the diagonal, of which each lane has a row. It is made ready while the block has time to
/// spare.
template <class T>
class Diagonal {
 public:
  /// Keeps each row divided by its pivot, and gives the pivot's reciprocal.
  __device__ Number<T> load(const DeviceBlock<T>& tile, int top, bool unit) {
    const DeviceBlock<T> own = tile.from(top + own_lane(), top);
    const DeviceBlock<T> before_pivot = own.first_columns(own_lane());
    Number<T> row[warp];
#pragma unroll
    for (int k = 0; k < warp; ++k) row[k] = before_pivot.get_or_zero(0, k);
    Number<T> inverse;
    if (own.rows() > 0) inverse = unit ? Number<T>{1} : own.get(0, own_lane()).reciprocal();
#pragma unroll
    for (int k = 0; k < warp; ++k) rows_.set(own_lane(), k, row[k] * inverse);
    return inverse;
  }

  // Every lane solves for four rows at a time, since a shuffle takes three times as long as a product.
  [[nodiscard]] __device__ Number<T> solve(Number<T> x) const {
    constexpr int at_once = 4;
#pragma unroll
    for (int k = 0; k < warp; k += at_once) {
      Number<T> solved[at_once];
#pragma unroll
      for (int m = 0; m < at_once; ++m) solved[m] = of_lane(k + m, x);
#pragma unroll
      for (int m = 0; m < at_once; ++m) {
#pragma unroll
        for (int later = m + 1; later < at_once; ++later)
          solved[later] = solved[later] - rows_.get(k + later, k + m) * solved[m];
        x = x - rows_.get(own_lane(), k + m) * solved[m];
      }
    }
    return x;
  }

 private:
  SharedBlock<T, warp, warp> rows_;
};

/// What one block has: rows from `top` on in a row of tiles, which are from `place` on in the mail.
template <class T>
struct Portion {
  int tile = 0;
  int top = 0;
  int place = 0;
  Mail<T>* mail = nullptr;
  /// From one of its columns there to the next.
  int mail_step = 0;
};

template <class T, int sides>
struct Meeting {
  /// For each side, a column for each warp that streams a group.
  SharedBlock<T, sides * groups<T>, height<T>> sums;
  Diagonal<T> diagonals[groups<T>];
  /// The right-hand sides, which become the answers, and the pivots' reciprocals.
  SharedBlock<T, sides + 1, height<T>> rows;
};

template <class T>
__host__ __device__ int rounded_up(int rows) {
  return divided_up(rows, height<T>) * height<T>;
}

template <class T>
__device__ int own_group() {
  return own_warp() % groups<T>;
}
template <class T>
__device__ int own_turn() {
  return own_warp() / groups<T>;
}

/// The column that a warp solves for, if there are so many.
template <class T>
__device__ int own_side() {
  return (own_turn<T>() - own_group<T>() + groups<T>) % groups<T>;
}

/// Takes in the answers of all earlier blocks.
template <class T, bool transposed, int sides>
__device__ void stream(const System<T>& system, const Portion<T>& own,
                       Products<T, transposed, sides>& products) {
  const int top = own.top + own_group<T>() * warp;
  const DeviceBlock<T>* tiles = system.l + own.tile * system.count;
  for (int j = 0, start = 0; j <= own.tile; start += rounded_up<T>(system.b[j++].rows())) {
    const DeviceBlock<T> tile = tiles[j];
    const int end = j < own.tile ? tile.columns() : own.top;
    for (int left = own_turn<T>() * warp; left < end; left += height<T>) {
      products.fetch(tile, top, left);
      Number<T> answers[sides];
      await_all(own.mail + start + left + own_lane(), own.mail_step, answers,
                own.place - start - left > 2 * height<T>);
#pragma unroll
      for (int side = 0; side < sides; ++side) products.add(side, answers[side]);
    }
  }
}

/// Solves for the block's groups one by one. Each has a warp for each earlier group's answers, and one that
/// solves for each column.
template <class T, bool transposed, int sides>
__device__ void solve_groups(DeviceBlock<T> tile, const Portion<T>& own,
                             Products<T, transposed, sides>& products, Meeting<T, sides>& shared) {
  const int group = own_group<T>();
  const int turn = own_turn<T>();
  const int row = group * warp + own_lane();
  if (turn < group) products.fetch(tile, own.top + group * warp, own.top + turn * warp);
#pragma unroll 1
  for (int next = 0; next < groups<T>; ++next) {
    if (turn < group && next == turn + 1) {
#pragma unroll
      for (int side = 0; side < sides; ++side)
        products.add(side, shared.rows.get(turn * warp + own_lane(), side));
    }
    if (next == (turn < group ? turn + 1 : 0)) products.share(shared.sums, group * warp, turn);
    __syncthreads();
    if (const int side = own_side<T>(); group == next && side < sides) {
      Number<T> x = shared.rows.get(row, side);
#pragma unroll
      for (int other = 0; other < groups<T>; ++other) x = x - shared.sums.get(row, side * groups<T> + other);
      x = shared.diagonals[group].solve(x * shared.rows.get(row, sides));
      own.mail[own.place + row + side * own.mail_step].post(x);
      shared.rows.set(row, side, x);
    }
    __syncthreads();
  }
}

template <class T, bool transposed, int sides>
__global__ void __launch_bounds__(threads<T>) substitution_kernel(System<T> system) {
  __shared__ Meeting<T, sides> shared;
  const int ticket = next_ticket(system.tickets) + 1;
  const int blocks_in_row = divided_up(system.b[0].columns(), sides);
  Portion<T> own;
  own.top = own.place = ticket / blocks_in_row * height<T>;
  const int first_column = ticket % blocks_in_row * sides;
  own.mail_step = system.blocks_in_column * height<T>;
  own.mail = system.answers + Index{first_column} * own.mail_step;
  while (own.top >= system.b[own.tile].rows()) own.top -= rounded_up<T>(system.b[own.tile++].rows());
  const DeviceBlock<T>& diagonal = system.l[own.tile * (system.count + 1)];
  const int row = own_group<T>() * warp + own_lane();
  const int side = own_side<T>();
  if (side < sides)
    shared.rows.set(row, side, system.b[own.tile].get_or_zero(own.top + row, first_column + side));
  if (side == 0)
    shared.rows.set(row, sides,
                    shared.diagonals[own_group<T>()].load(diagonal, own.top + own_group<T>() * warp,
                                                          system.unit_diagonal));
  Products<T, transposed, sides> products;
  stream(system, own, products);
  solve_groups(diagonal, own, products, shared);
  if (side < sides)
    system.b[own.tile].set_if_there(own.top + row, first_column + side, shared.rows.get(row, side));
}

template <class T, int sides = most_sides<T>>
auto kernel_for(bool transposed, int wanted_sides) {
  if constexpr (sides > 1) {
    if (wanted_sides < sides) return kernel_for<T, sides / 2>(transposed, wanted_sides);
  }
  return transposed ? substitution_kernel<T, true, sides> : substitution_kernel<T, false, sides>;
}

}  // namespace

template <class T>
void substitute_in_tiles(Gpu& gpu, const TiledTriangle<T>& a, const std::vector<Block<T>>& b) {
  const bool backwards = a.seen.triangle == Triangle::upper;
  const auto count = static_cast<int>(b.size());
  std::vector<DeviceBlock<T>> table(count * (count + 1));
  for (const auto& [i, j, tile] : a.tiles) {
    const DeviceBlock<T> turned = DeviceBlock<T>(tile).reversed(backwards);
    table[i * count + j] = i == j ? turned.lower() : turned;
  }
  int blocks = 0;
  for (int i = 0; i < count; ++i) {
    table[count * count + i] = DeviceBlock<T>(b[i]).reversed(backwards);
    blocks += rounded_up<T>(b[i].rows()) / height<T>;
  }
  const std::size_t table_bytes = table.size() * sizeof table[0];
  const int sides = std::min(static_cast<int>(std::bit_ceil<unsigned>(b[0].columns())), most_sides<T>);
  const int blocks_in_row = divided_up(b[0].columns(), sides);
  const std::size_t entries = std::size_t{height<T>} * blocks * blocks_in_row * sides;
  const std::size_t mail_bytes = sizeof(Mail<T>) * (entries + 1);
  auto* tiles = static_cast<DeviceBlock<T>*>(gpu.signals(table_bytes + mail_bytes));
  auto* answers = reinterpret_cast<Mail<T>*>(tiles + table.size());
  // CUDA has taken pageable memory's contents when this returns.
  check(cudaMemcpyAsync(tiles, table.data(), table_bytes, cudaMemcpyHostToDevice, gpu.stream()));
  check(cudaMemsetAsync(answers, Mail<T>::empty, mail_bytes, gpu.stream()));
  launch(kernel_for<T>(a.tiles[0].tile.orientation.transposed, sides), blocks * blocks_in_row, threads<T>,
         gpu.stream(),
         System<T>{tiles, tiles + count * count, count, a.seen.unit, answers, blocks,
                   reinterpret_cast<int*>(answers + entries)});
}

#define TEGULA_INSTANTIATE(T) \
  template void substitute_in_tiles(Gpu&, const TiledTriangle<T>&, const std::vector<Block<T>>&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
