// potrf, trsm and trtri of a tile, each in one launch. All three find x in x lᴴ = b, where x is l itself for
// potrf and b is the identity for trtri. The tile is cut into squares,
//
//   x_ij = (b_ij − Σ x_ik l_jkᴴ) l_jj⁻ᴴ,   k < j,
//
// and a thread block takes one square at a time, and adds each term as soon as other blocks have made it
// known. l_jj is applied by substitution and never inverted, so the error does not grow with its condition.

#include "codelets/blas/cuda_kernels.hpp"
#include "codelets/blas/strip.cuh"
#include "core/device/gpu.hpp"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {
namespace {

/// What registers and shared memory have room for.
template <class T>
constexpr int side = sizeof(T) > sizeof(double) ? 32 : 64;
template <class T>
constexpr int threads = side<T> / fragment_rows* warp;
constexpr int fragments_per_fetch = 2;
constexpr int fetched_entries = fragments_per_fetch * entries_per_lane;
constexpr int fetch_width = fragments_per_fetch * fragment_columns;

enum class Work { factor, solve, invert };

template <class T>
struct Equation {
  Work work;
  DeviceBlock<T> l;
  bool unit_diagonal;
  DeviceBlock<T> x;
  /// The tickets given out, and then, for each row of squares, how many of its squares are known.
  int* counters;
};

template <class T>
struct Shared {
  // The padding spreads a fragment over the banks.
  static constexpr int ld = side<T> + (sizeof(Real<T>) == sizeof(double) ? quad : 2 * quad);

  SharedBlock<T, side<T>, ld> l;
  SharedBlock<T, fragment_columns, ld> unsolved;
  SharedBlock<T, fragment_columns, ld> solved;
  SharedBlock<T, 1, side<T>> inverse_pivots;
};

/// The work of one thread on square (i, j).
template <class T>
class Square {
 public:
  __device__ Square(const Equation<T>& equation, Shared<T>& shared, int i, int j)
      : equation_(equation), shared_(shared), i_(i), j_(j) {
    const int row = i * side<T> + top() + SumPlace::row();
    const int column = j * side<T> + SumPlace::column();
    if (equation.work == Work::invert) {
      sums_.assign(
          [&](int down, int across) { return Number<T>{row - column == across - down ? 1.0F : 0.0F}; });
    } else {
      const DeviceBlock<T> b = equation.x.from(row, column);
      sums_.assign([&](int down, int across) { return b.get_or_zero(down, across); });
    }
  }

  __device__ void subtract_earlier_columns() {
    for (int done = equation_.work == Work::invert ? i_ : 0; done < j_;) {
      const int known = least(j_, wait_beyond(done, i_, equation_.work == Work::factor ? j_ : i_));
      subtract_columns(done * side<T>, known * side<T>);
      done = known;
    }
  }

  __device__ void factor() {
#pragma unroll 1
    for (int left = 0; left < side<T>; left += fragment_columns) {
      sums_.copy(left, shared_.unsolved, top());
      __syncthreads();
      // Each warp's spare lanes repeat the rows on the diagonal, so that no warp waits for another's pivots.
      const int lane = own_lane();
      Row row;
      read(row, lane < fragment_rows ? top() + lane : left + lane % fragment_columns);
#pragma unroll
      for (int k = 0; k < fragment_columns; ++k) {
        const Number<T> unscaled = row[k];
        const auto scale = static_cast<Real<T>>(rsqrt(of_lane(fragment_rows + k, unscaled).re));
        row[k] = unscaled.times(scale);
#pragma unroll
        for (int m = k + 1; m < fragment_columns; ++m)
          row[m] = row[m] - row[k].times(scale) * of_lane(fragment_rows + m, unscaled).conjugated();
        if (top() + lane == left + k) row[k].im = 0;
      }
      if (lane < fragment_rows) {
#pragma unroll
        for (int k = 0; k < fragment_columns; ++k) shared_.l.set(top() + lane, left + k, row[k]);
      }
      __syncthreads();
      eliminate(shared_.l, left, left);
    }
  }

  __device__ void substitute() {
    if (equation_.work == Work::factor) wait_beyond(j_, j_, j_);
    share_diagonal_square();
#pragma unroll(is_complex <T> ? 1 : side <T>)
    for (int left = 0; left < side<T>; left += fragment_columns) {
      sums_.copy(left, shared_.unsolved, top());
      __syncwarp();
      if (own_lane() < fragment_rows) {
        Row row;
        read(row, top() + own_lane());
#pragma unroll
        for (int k = 0; k < fragment_columns; ++k) {
          row[k] = row[k] * shared_.inverse_pivots.get(left + k, 0);
#pragma unroll
          for (int m = k + 1; m < fragment_columns; ++m)
            row[m] = row[m] - row[k] * shared_.l.get(left + m, left + k).conjugated();
        }
#pragma unroll
        for (int k = 0; k < fragment_columns; ++k) shared_.solved.set(top() + own_lane(), k, row[k]);
      }
      __syncwarp();
      eliminate(shared_.solved, 0, left);
    }
  }

  __device__ void announce() const {
    __syncthreads();
    if (threadIdx.x != 0 || (equation_.work == Work::invert && i_ > j_)) return;
    fence();
    known_in(i_) = j_ + 1;
  }

 private:
  using Row = Number<T>[fragment_columns];
  using Fetched = Number<T>[fetched_entries];

  /// The warp's first row in the square.
  static __device__ int top() { return own_warp() * fragment_rows; }

  static __device__ int own_row() { return top() + FactorPlace::row(); }

  /// A matrix from the lane's FactorPlace on, in a row of squares and from a column.
  static __device__ DeviceBlock<T> own_part(const DeviceBlock<T>& whole, int square_row, int left) {
    return whole.from(square_row * side<T> + own_row(), left + FactorPlace::column());
  }

  [[nodiscard]] __device__ volatile int& known_in(int row) const { return equation_.counters[1 + row]; }

  /// Returns how many squares both rows know, once that is more than `done`.
  // NOLINTNEXTLINE(modernize-use-nodiscard): the wait may be all that is wanted
  __device__ int wait_beyond(int done, int one_row, int other_row) const {
    return from_first_thread([&] {
      int known = 0;
      while (known <= done) known = least(known_in(one_row), known_in(other_row));
      fence();
      return known;
    });
  }

  static __device__ void fetch(Fetched& to, DeviceBlock<T>& from) {
#pragma unroll
    for (int e = 0; e < fetched_entries; ++e) {
      const Real<T>* entry = from.at(FactorPlace::down(e), FactorPlace::across(e));
      to[e] = FactorPlace::down(e) < from.rows() ? from.read(entry) : Number<T>{};
    }
    from = from.from(0, fetch_width);
  }

  template <int entries>
  __device__ void share(const Number<T> (&of_l)[entries], int left) {
#pragma unroll
    for (int e = 0; e < entries; ++e) {
      shared_.l.set(own_row() + FactorPlace::down(e), left + FactorPlace::column() + FactorPlace::across(e),
                    of_l[e]);
    }
  }

  // The next columns are on their way while these are multiplied. Those of l take turns in two places.
  __device__ void subtract_columns(int first, int end) {
    DeviceBlock<T> x = own_part(equation_.x, i_, first);
    DeviceBlock<T> l = own_part(equation_.l, j_, first);
    Fetched next_of_x;
    Fetched next_of_l;
    fetch(next_of_x, x);
    fetch(next_of_l, l);
    for (int left = first; left < end; left += fetch_width) {
      const int place = left % (2 * fetch_width);
      Fetched of_x;
#pragma unroll
      for (int e = 0; e < fetched_entries; ++e) of_x[e] = next_of_x[e];
      share(next_of_l, place);
      if (left + fetch_width < end) {
        fetch(next_of_x, x);
        fetch(next_of_l, l);
      }
      __syncthreads();
#pragma unroll
      for (int f = 0; f < fragments_per_fetch; ++f)
        sums_.subtract(of_x + f * entries_per_lane, shared_.l, 0, place + f * fragment_columns);
    }
  }

  __device__ void share_diagonal_square() {
    constexpr int entries = side<T> * side<T> / threads<T>;
    const DeviceBlock<T> l = own_part(equation_.l, j_, j_ * side<T>);
    const int k = j_ * side<T> + static_cast<int>(threadIdx.x) % side<T>;
    const Number<T> pivot = equation_.unit_diagonal ? Number<T>{1} : equation_.l.get_or_zero(k, k);
    Number<T> fetched[entries];
#pragma unroll
    for (int e = 0; e < entries; ++e)
      fetched[e] = l.get_or_zero(FactorPlace::down(e), FactorPlace::across(e));
    __syncthreads();
    if (threadIdx.x < side<T>) shared_.inverse_pivots.set(k % side<T>, 0, pivot.conjugated().reciprocal());
    share(fetched, 0);
    __syncthreads();
  }

  __device__ void read(Row& row, int place) const {
#pragma unroll
    for (int k = 0; k < fragment_columns; ++k) row[k] = shared_.unsolved.get(place, k);
  }

  /// Stores the 8 columns that were solved for, from `first` on in `solved`, and takes them off the others.
  template <class Solved>
  __device__ void eliminate(const Solved& solved, int first, int left) {
    const DeviceBlock<T> x = own_part(equation_.x, i_, j_ * side<T> + left);
    Number<T> entries[entries_per_lane];
#pragma unroll
    for (int e = 0; e < entries_per_lane; ++e) {
      entries[e] = solved.get(own_row() + FactorPlace::down(e),
                              first + FactorPlace::column() + FactorPlace::across(e));
    }
    if (left + fragment_columns < side<T>) sums_.subtract(entries, shared_.l, left + fragment_columns, left);
#pragma unroll
    for (int e = 0; e < entries_per_lane; ++e)
      x.set_if_there(FactorPlace::down(e), FactorPlace::across(e), entries[e]);
  }

  const Equation<T>& equation_;
  Shared<T>& shared_;
  int i_;
  int j_;
  Strip<T, side<T>> sums_;
};

template <class T>
__global__ void __launch_bounds__(threads<T>, is_complex<T> ? 1 : 3) panel_kernel(Equation<T> equation) {
  alignas(2 * sizeof(double)) __shared__ Shared<T> shared;
  const int rows = divided_up(equation.x.rows(), side<T>);
  const int columns = divided_up(equation.x.columns(), side<T>);
  const bool factors = equation.work == Work::factor;
  // Tickets go down each column, from its diagonal in a factor.
  for (int j = 0, skipped = 0;;) {
    const int ticket = next_ticket(equation.counters);
    while (j < columns && ticket + skipped >= (j + 1) * rows) skipped += (++j, factors ? j : 0);
    if (j == columns) return;
    const int i = ticket + skipped - j * rows;
    Square<T> square(equation, shared, i, j);
    square.subtract_earlier_columns();
    factors&& i == j ? square.factor() : square.substitute();
    square.announce();
  }
}

template <class T>
void run(Gpu& gpu, Work work, DeviceBlock<T> l, DeviceBlock<T> x, bool unit_diagonal = false) {
  // Enough columns in hand for the next to have caught up when its turn comes. More would only wait.
  const unsigned columns_in_hand = work == Work::factor ? 3 : 4;
  const unsigned rows = blocks_for(x.rows(), side<T>);
  const unsigned columns = blocks_for(x.columns(), side<T>);
  const std::size_t bytes = sizeof(int) * (1 + rows);
  auto* counters = static_cast<int*>(gpu.signals(bytes));
  check(cudaMemsetAsync(counters, 0, bytes, gpu.stream()));
  launch(panel_kernel<T>, rows * std::min(columns, columns_in_hand), threads<T>, gpu.stream(),
         Equation<T>{work, l.lower(), unit_diagonal, work == Work::factor ? x.lower() : x, counters});
}

}  // namespace

template <class T>
void factor_tile(Gpu& gpu, Block<T> lower) {
  run(gpu, Work::factor, DeviceBlock<T>(lower), DeviceBlock<T>(lower));
}

template <class T>
void divide_by_tile(Gpu& gpu, Triangular seen, Block<const T> a, Block<T> b) {
  const bool backwards = seen.triangle == Triangle::lower;
  run(gpu, Work::solve, DeviceBlock<T>(a.seen(as_adjoint<T>)).reversed(backwards),
      DeviceBlock<T>(b).reversed(backwards), seen.unit);
}

template <class T>
void invert_tile(Gpu& gpu, Block<const T> lower, Block<T> inverse) {
  run(gpu, Work::invert, DeviceBlock<T>(lower.seen(as_adjoint<T>)).reversed(),
      DeviceBlock<T>(inverse).reversed());
}

#define TEGULA_INSTANTIATE(T)                                               \
  template void factor_tile(Gpu&, Block<T>);                                \
  template void divide_by_tile(Gpu&, Triangular, Block<const T>, Block<T>); \
  template void invert_tile(Gpu&, Block<const T>, Block<T>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
