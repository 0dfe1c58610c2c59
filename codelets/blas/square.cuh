#pragma once

// A thread block's work on one square of a product or of a triangular equation. potrf, trsm and trtri all
// find x in x lᴴ = b, where x is l itself for potrf and b is the identity for trtri:
//
//   x_ij = (b_ij − Σ x_ik l_jkᴴ) l_jj⁻ᴴ,   k < j.
//
// The block adds each term as soon as other blocks have made it known. l_jj is applied by substitution and
// never inverted, so the error does not grow with its condition.

#include "codelets/blas/running_pivot.hpp"
#include "codelets/blas/strip.cuh"

// NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices

namespace tegula::detail {

/// What registers and shared memory have room for.
template <class T>
inline constexpr int panel_side = sizeof(T) > sizeof(double) ? 32 : 64;
template <class T>
inline constexpr int panel_threads = panel_side<T> / fragment_rows* warp;
template <class T>
inline constexpr int panel_blocks = is_complex<T> ? 1 : 3;
inline constexpr int fragments_per_fetch = 2;
inline constexpr int fetched_entries = fragments_per_fetch * entries_per_lane;
inline constexpr int fetch_width = fragments_per_fetch * fragment_columns;

enum class Work { factor, solve, invert };

/// What the blocks that work on one equation know of each other.
struct SquareProgress {
  /// The tickets given out, and then, for each row of squares, how many of its squares are known.
  int* counters;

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

  __device__ void announce(int row, int known) const {
    __syncthreads();
    if (threadIdx.x != 0) return;
    fence();
    known_in(row) = known;
  }

  [[nodiscard]] __device__ volatile int& known_in(int row) const { return counters[1 + row]; }
};

template <class T>
struct Equation {
  Work work;
  DeviceBlock<T> l;
  bool unit_diagonal;
  DeviceBlock<T> x;
  SquareProgress progress;
};

template <class T>
struct SquareMemory {
  // The padding spreads a fragment over the banks.
  static constexpr int ld = panel_side<T> + (sizeof(Real<T>) == sizeof(double) ? quad : 2 * quad);

  SharedBlock<T, panel_side<T>, ld> l;
  SharedBlock<T, fragment_columns, ld> unsolved;
  SharedBlock<T, fragment_columns, ld> solved;
  SharedBlock<T, 1, panel_side<T>> inverse_pivots;
  /// In place of the sums on the diagonal of a factor, which are rounded at every term.
  RunningPivot pivots[panel_side<T>];
};

/// One thread's part of the sums for square (i, j).
template <class T>
class SquareSum {
 public:
  __device__ SquareSum(SquareMemory<T>& shared, int i, int j) : shared_(shared), i_(i), j_(j) {}

  /// From that square of a matrix, or from zero if the matrix is empty.
  __device__ void start(const DeviceBlock<T>& whole) {
    const DeviceBlock<T> own = own_sums(whole);
    sums_.assign([&](int down, int across) { return own.get_or_zero(down, across); });
  }
  /// Subtracts that square of x lᴴ.
  __device__ void subtract_product(const DeviceBlock<T>& x, const DeviceBlock<T>& l) {
    __syncthreads();
    subtract_columns<true>(x, l, 0, x.columns());
  }
  __device__ void negate() { sums_.negate(); }
  __device__ void store(const DeviceBlock<T>& whole) const {
    const DeviceBlock<T> own = own_sums(whole);
    sums_.for_each([&](int down, int across, Number<T> sum) { own.set_if_there(down, across, sum); });
  }

 protected:
  using Fetched = Number<T>[fetched_entries];

  /// The warp's first row in the square.
  static __device__ int top() { return own_warp() * fragment_rows; }

  static __device__ int own_row() { return top() + FactorPlace::row(); }

  /// A matrix from the lane's FactorPlace on, in a row of squares and from a column.
  static __device__ DeviceBlock<T> own_part(const DeviceBlock<T>& whole, int square_row, int left) {
    return whole.from(square_row * panel_side<T> + own_row(), left + FactorPlace::column());
  }

  [[nodiscard]] __device__ DeviceBlock<T> own_sums(const DeviceBlock<T>& whole) const {
    return whole.from(i_ * panel_side<T> + top() + SumPlace::row(), j_ * panel_side<T> + SumPlace::column());
  }

  template <bool is_ragged>
  static __device__ void fetch(Fetched& to, DeviceBlock<T>& from) {
#pragma unroll
    for (int e = 0; e < fetched_entries; ++e) {
      const Real<T>* entry = from.at(FactorPlace::down(e), FactorPlace::across(e));
      const bool is_there =
          FactorPlace::down(e) < from.rows() && (!is_ragged || FactorPlace::across(e) < from.columns());
      to[e] = is_there ? from.read(entry) : Number<T>{};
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

  template <int count>
  __device__ void subtract_squares(int i, auto entry) {
    Real<T> squares[2] = {};
#pragma unroll
    for (int k = 0; k < count; ++k) squares[k % 2] += (entry(k) * entry(k).conjugated()).re;
    shared_.pivots[i].subtract(squares[0] + squares[1]);
  }

  // The next columns are on their way while these are multiplied. Those of l take turns in two places.
  template <bool is_ragged>
  __device__ void subtract_columns(const DeviceBlock<T>& all_of_x, const DeviceBlock<T>& all_of_l, int first,
                                   int end, bool has_pivots = false) {
    DeviceBlock<T> x = own_part(all_of_x, i_, first);
    DeviceBlock<T> l = own_part(all_of_l, j_, first);
    Fetched next_of_x;
    Fetched next_of_l;
    fetch<is_ragged>(next_of_x, x);
    fetch<is_ragged>(next_of_l, l);
    for (int left = first; left < end; left += fetch_width) {
      const int place = left % (2 * fetch_width);
      Fetched of_x;
#pragma unroll
      for (int e = 0; e < fetched_entries; ++e) of_x[e] = next_of_x[e];
      share(next_of_l, place);
      if (left + fetch_width < end) {
        fetch<is_ragged>(next_of_x, x);
        fetch<is_ragged>(next_of_l, l);
      }
      __syncthreads();
#pragma unroll
      for (int f = 0; f < fragments_per_fetch; ++f) {
        if (!is_ragged || left + f * fragment_columns < end)
          sums_.subtract(of_x + f * entries_per_lane, shared_.l, 0, place + f * fragment_columns);
      }
      if (const auto i = static_cast<int>(threadIdx.x); has_pivots && i < panel_side<T>)
        subtract_squares<fetch_width>(i, [&](int k) { return shared_.l.get(i, place + k); });
    }
  }

  SquareMemory<T>& shared_;
  int i_;
  int j_;
  Strip<T, panel_side<T>> sums_;
};

/// The work of one thread on square (i, j) of an equation. A factor may have more rows than columns.
template <class T>
class Square : SquareSum<T> {
 public:
  __device__ Square(const Equation<T>& equation, SquareMemory<T>& shared, int i, int j)
      : SquareSum<T>(shared, i, j), equation_(equation) {
    if (equation.work == Work::invert) {
      const int diagonal = (i - j) * panel_side<T> + top() + SumPlace::row() - SumPlace::column();
      sums_.assign([&](int down, int across) { return Number<T>{diagonal == across - down ? 1.0F : 0.0F}; });
    } else {
      this->start(equation.x);
    }
  }

  __device__ void solve() {
    if (const int k = j_ * panel_side<T> + static_cast<int>(threadIdx.x);
        has_pivots() && threadIdx.x < panel_side<T>)
      shared_.pivots[threadIdx.x] = {equation_.x.get_or_zero(k, k).re, 0};
    subtract_earlier_columns();
    has_pivots() ? factor() : substitute();
    if (equation_.work != Work::invert || i_ <= j_) equation_.progress.announce(i_, j_ + 1);
  }

  /// The last step of that, which is all for an equation of one square.
  __device__ void substitute() {
    if (equation_.work == Work::factor) equation_.progress.wait_beyond(j_, j_, j_);
    share_diagonal_square();
#pragma unroll(is_complex <T> ? 1 : panel_side <T>)
    for (int left = 0; left < panel_side<T>; left += fragment_columns) {
      if (left >= width()) break;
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

 private:
  using Row = Number<T>[fragment_columns];
  using SquareSum<T>::top;
  using SquareSum<T>::own_row;
  using SquareSum<T>::own_part;
  using SquareSum<T>::share;
  using SquareSum<T>::shared_;
  using SquareSum<T>::sums_;
  using SquareSum<T>::i_;
  using SquareSum<T>::j_;

  [[nodiscard]] __device__ bool has_pivots() const { return equation_.work == Work::factor && i_ == j_; }
  [[nodiscard]] __device__ int width() const { return equation_.x.columns() - j_ * panel_side<T>; }

  __device__ void subtract_earlier_columns() {
    for (int done = equation_.work == Work::invert ? i_ : 0; done < j_;) {
      const int known =
          least(j_, equation_.progress.wait_beyond(done, i_, equation_.work == Work::factor ? j_ : i_));
      this->template subtract_columns<false>(equation_.x, equation_.l, done * panel_side<T>,
                                             known * panel_side<T>, has_pivots());
      done = known;
    }
  }

  __device__ void factor() {
#pragma unroll 1
    for (int left = 0; left < panel_side<T>; left += fragment_columns) {
      if (left >= width()) break;
      sums_.copy(left, shared_.unsolved, top());
      __syncthreads();
      // Each warp's spare lanes repeat the rows on the diagonal, so that no warp waits for another's pivots.
      const int lane = own_lane();
      const int i = lane < fragment_rows ? top() + lane : left + lane % fragment_columns;
      const auto pivot = static_cast<Real<T>>(shared_.pivots[left + i % fragment_columns].value());
      Row row;
      read(row, i);
#pragma unroll
      for (int k = 0; k < fragment_columns; ++k) row[k].re = i == left + k ? pivot : row[k].re;
#pragma unroll
      for (int k = 0; k < fragment_columns; ++k) {
        const Number<T> unscaled = row[k];
        const auto scale = static_cast<Real<T>>(rsqrt(of_lane(fragment_rows + k, unscaled).re));
        row[k] = unscaled.times(scale);
#pragma unroll
        for (int m = k + 1; m < fragment_columns; ++m)
          row[m] = row[m] - row[k].times(scale) * of_lane(fragment_rows + m, unscaled).conjugated();
        // A step of Newton's takes the root to its last bit.
        if (i == left + k) row[k] = {row[k].re + std::fma(-row[k].re, row[k].re, unscaled.re) * scale / 2};
      }
      if (lane < fragment_rows) {
#pragma unroll
        for (int k = 0; k < fragment_columns; ++k) shared_.l.set(i, left + k, row[k]);
        if (i >= left + fragment_columns)
          this->template subtract_squares<fragment_columns>(i, [&](int k) { return row[k]; });
      }
      __syncthreads();
      eliminate(shared_.l, left, left);
    }
  }

  __device__ void share_diagonal_square() {
    constexpr int entries = panel_side<T> * panel_side<T> / panel_threads<T>;
    const DeviceBlock<T> l = own_part(equation_.l, j_, j_ * panel_side<T>);
    const int k = j_ * panel_side<T> + static_cast<int>(threadIdx.x) % panel_side<T>;
    const Number<T> pivot = equation_.unit_diagonal ? Number<T>{1} : equation_.l.get_or_zero(k, k);
    Number<T> fetched[entries];
#pragma unroll
    for (int e = 0; e < entries; ++e)
      fetched[e] = l.get_or_zero(FactorPlace::down(e), FactorPlace::across(e));
    __syncthreads();
    if (threadIdx.x < panel_side<T>)
      shared_.inverse_pivots.set(k % panel_side<T>, 0, pivot.conjugated().reciprocal());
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
    const DeviceBlock<T> x = own_part(equation_.x, i_, j_ * panel_side<T> + left);
    Number<T> entries[entries_per_lane];
#pragma unroll
    for (int e = 0; e < entries_per_lane; ++e) {
      entries[e] = solved.get(own_row() + FactorPlace::down(e),
                              first + FactorPlace::column() + FactorPlace::across(e));
    }
    if (left + fragment_columns < panel_side<T>)
      sums_.subtract(entries, shared_.l, left + fragment_columns, left);
#pragma unroll
    for (int e = 0; e < entries_per_lane; ++e)
      x.set_if_there(FactorPlace::down(e), FactorPlace::across(e), entries[e]);
  }

  const Equation<T>& equation_;
};

}  // namespace tegula::detail

// NOLINTEND(modernize-avoid-c-arrays)
