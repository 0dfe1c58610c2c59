#pragma once

// A finished tile of a Cholesky factor as residues, and the updates that multiply those.

#include "codelets/blas/blas.hpp"
#include "codelets/blas/running_pivot.hpp"
#include "codelets/integer/moduli.hpp"

namespace tegula::detail {

/// Each plane has a byte for each entry, row after row. Then come the rows' units, and the sums of their
/// squares over each run of columns.
struct ResidueTile {
  static constexpr int run = 128;
  static constexpr int rows_at_once = 32;

  std::int8_t* bytes = nullptr;
  int rows = 0;
  int columns = 0;
  int planes = 0;

  /// What lies beyond the entries is zero.
  [[nodiscard]] TEGULA_ANYWHERE int height() const { return divided_up(rows, rows_at_once) * rows_at_once; }
  [[nodiscard]] TEGULA_ANYWHERE int runs() const { return divided_up(columns, run); }
  [[nodiscard]] TEGULA_ANYWHERE int pitch() const { return runs() * run; }
  [[nodiscard]] TEGULA_ANYWHERE std::int8_t* row(int plane, int i) const {
    return bytes + (Index{plane} * height() + i) * pitch();
  }
  [[nodiscard]] TEGULA_ANYWHERE double* units() const { return reinterpret_cast<double*>(row(planes, 0)); }
  [[nodiscard]] TEGULA_ANYWHERE double* squares(int of_run) const {
    return units() + Index{1 + of_run} * height();
  }
  [[nodiscard]] Index size() const { return height() * (Index{planes} * pitch() + Index{8} * (1 + runs())); }
};

/// The sum of down[k] across[k]ᴴ.
struct ResidueSum {
  /// A CUDA kernel's arguments have room for no more.
  static constexpr int most_terms = 14;
  /// Past these, a sum of products of bytes could overflow 32 bits.
  static constexpr int most_columns = (1 << 17) - 1;

  // NOLINTBEGIN(modernize-avoid-c-arrays): std::array is not for devices
  ResidueTile down[most_terms];
  ResidueTile across[most_terms];
  // NOLINTEND(modernize-avoid-c-arrays)
  int terms = 0;
  /// Then both lists are the same, and only this triangle is wanted.
  bool is_diagonal = false;
  Triangle triangle = Triangle::lower;

  /// The diagonal itself does not come from residues.
  [[nodiscard]] TEGULA_ANYWHERE bool has(int i, int j) const {
    return i < down[0].rows && (!is_diagonal || (triangle == Triangle::lower ? i > j : i < j));
  }

  /// A sum of residues wraps only if one of its two rows has outgrown its diagonal. In floating point that
  /// makes the row's pivot negative, so the factorization fails there, and no earlier row has seen the sum.
  [[nodiscard]] TEGULA_ANYWHERE double less_squares(int i, double diagonal) const {
    RunningPivot pivot{diagonal, 0};
    for (int k = 0; k < terms; ++k) {
      for (int run = 0; run < down[k].runs(); ++run) pivot.subtract(down[k].squares(run)[i]);
    }
    return pivot.value();
  }
};

/// A product's plane takes this one of its second factor, which is conjugated.
template <class T>
TEGULA_ANYWHERE constexpr int conjugate_plane(int plane) {
  return is_complex<T> ? plane ^ 1 : plane;
}

template <class Device, class T>
struct IntegerBlas {
  static void find_units(Device& device, Block<const T> diagonal, double* units);
  static void split(Device& device, Block<const T> l, const double* units, const ResidueTile& residues);
  /// c −= sum, for a c that is not seen transposed.
  static void subtract(Device& device, const ResidueSum& sum, Block<T> c);
};

TEGULA_BODIES_FOR_EACH_DOUBLE(IntegerBlas)

/// From a diagonal tile of A, before any update.
template <class T>
struct FindUnits {
  static constexpr const char* name = "units";
  static double flops(In<T> /*a*/, Out<double> /*units*/) { return 0; }

  template <class Device>
  static void run(Device& device, In<T> a, Out<double> units) {
    IntegerBlas<Device, T>::find_units(device, a, units.data);
  }
};

template <class T>
struct SplitIntoResidues {
  static constexpr const char* name = "residues";
  static double flops(In<T> /*l*/, In<double> /*units*/, Out<std::int8_t> /*residues*/) { return 0; }

  template <class Device>
  static void run(Device& device, In<T> l, In<double> units, Out<std::int8_t> residues) {
    IntegerBlas<Device, T>::split(device, l, units.data, {residues.data, l.rows(), l.columns(), planes<T>});
  }
};

/// c −= Σ down[k] across[k]ᴴ, where the terms have these columns. A diagonal tile needs no second list.
template <class T>
struct IntegerUpdate {
  using List = std::vector<In<std::int8_t>>;

  static constexpr const char* name = "integer gemm";
  static double flops(const std::vector<int>& columns, const List& /*down*/, const List& across, InOut<T> c) {
    return multiply_add_flops<T> * c.size() * std::reduce(columns.begin(), columns.end()) /
           (across.empty() ? 2 : 1);
  }

  template <class Device>
  static void run(Device& device, const std::vector<int>& columns, const List& down, const List& across,
                  InOut<T> c) {
    ResidueSum sum;
    sum.terms = static_cast<int>(columns.size());
    sum.is_diagonal = across.empty();
    sum.triangle = c.orientation(Triangle::lower);
    for (int k = 0; k < sum.terms; ++k) {
      sum.down[k] = {const_cast<std::int8_t*>(down[k].data), c.rows(), columns[k], planes<T>};
      sum.across[k] = {const_cast<std::int8_t*>((sum.is_diagonal ? down : across)[k].data), c.columns(),
                       columns[k], planes<T>};
    }
    if (c.orientation.transposed) std::swap(sum.down, sum.across);
    IntegerBlas<Device, T>::subtract(device, sum, c.orientation.transposed ? c.seen(as_adjoint<T>) : c);
  }
};

}  // namespace tegula::detail
