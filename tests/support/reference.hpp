#pragma once

// Matrices and arithmetic by plain loops in long double, which share no code with the library.

#include <complex>
#include <functional>
#include <limits>
#include <vector>

#include "tegula/tegula.hpp"

namespace tegula::test {

using Exact = std::complex<long double>;

class Dense {
 public:
  Dense(Index rows, Index columns) : rows_(rows), columns_(columns), entries_(rows * columns) {}

  [[nodiscard]] Index rows() const { return rows_; }
  [[nodiscard]] Index columns() const { return columns_; }
  Exact& operator()(Index i, Index j) { return entries_[i + j * rows_]; }
  Exact operator()(Index i, Index j) const { return entries_[i + j * rows_]; }

 private:
  Index rows_;
  Index columns_;
  std::vector<Exact> entries_;
};

Dense operator*(const Dense& a, const Dense& b);
Dense combined(Exact alpha, const Dense& a, Exact beta, const Dense& b);
Dense applied(Op op, const Dense& a);
/// The matrix that the stored entries stand for.
Dense with_structure(Structure structure, const Dense& a);
bool is_stored(Structure structure, Index i, Index j);
double norm_of(const Dense& a, Norm kind);
/// The largest difference between entries; infinite if one is NaN.
double distance(const Dense& a, const Dense& b);
double backward_error_of(const Dense& a, const Dense& x, const Dense& b);
/// The lower factor.
Dense cholesky_of(const Dense& a);

/// Entries are multiples of 2⁻¹⁰ in (−1, 1), so all four types hold them exactly.
Dense random_matrix(Index rows, Index columns, bool complex, unsigned seed);
/// Hermitian and well conditioned.
Dense positive_definite(Index n, bool complex, unsigned seed);
/// Hermitian and circulant, with eigenvalues `spectrum(t)` for t from 0 to 1, distributed to the frequencies
/// at random.
Dense with_spectrum(Index n, const std::function<long double(long double)>& spectrum, bool complex,
                    unsigned seed);

template <class T>
inline constexpr bool complex_type = !std::is_floating_point_v<T>;
template <class T>
inline constexpr double epsilon = std::numeric_limits<decltype(std::abs(T{}))>::epsilon();
/// 1e-14 in double, and as many roundings in float.
template <class T>
inline constexpr double error_bound = 1e-14 * epsilon<T> / epsilon<double>;

template <class T>
T rounded(Exact value) {
  if constexpr (complex_type<T>) {
    return static_cast<T>(value);
  } else {
    return static_cast<T>(value.real());
  }
}

/// A column-major array, with `filler` in its padding and outside what the structure stores.
template <class T>
std::vector<T> array_of(const Dense& a, Index ld, Structure structure = Structure::general, T filler = {}) {
  std::vector<T> array(ld * a.columns(), filler);
  for (Index j = 0; j < a.columns(); ++j) {
    for (Index i = 0; i < a.rows(); ++i)
      array[i + j * ld] = is_stored(structure, i, j) ? rounded<T>(a(i, j)) : filler;
  }
  return array;
}

template <class T>
Dense dense_of(const std::vector<T>& array, Index rows, Index columns, Index ld) {
  Dense a(rows, columns);
  for (Index j = 0; j < columns; ++j) {
    for (Index i = 0; i < rows; ++i) a(i, j) = array[i + j * ld];
  }
  return a;
}

template <class T>
Dense dense_of(const TileMatrix<T>& a) {
  std::vector<T> array(a.rows() * a.columns());
  a.copy_to(array.data(), a.rows());
  return dense_of(array, a.rows(), a.columns(), a.rows());
}

template <class T>
TileMatrix<T> tiled(Runtime& runtime, const Dense& a, const Layout& layout) {
  return TileMatrix<T>::generate(
      runtime, a.rows(), a.columns(), [a](Index i, Index j) { return rounded<T>(a(i, j)); }, layout);
}

}  // namespace tegula::test
