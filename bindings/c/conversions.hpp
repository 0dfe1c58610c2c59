#pragma once

// The structs and constants of C as those of C++, and back. Each throws InvalidInput for a wrong one.

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>

#include "tegula/tegula.h"
#include "tegula/tegula.hpp"

namespace tegula::detail {

template <class T>
T* not_null(T* pointer, const char* name) {
  if (pointer == nullptr) throw InvalidInput(fmt::format("the {} is a null pointer", name));
  return pointer;
}

/// The place of a constant among those of its kind.
inline int place_among(int constant, int first, int last, const char* kind) {
  if (constant < first || constant > last)
    throw InvalidInput(fmt::format("{} is not one of the constants for a {}", constant, kind));
  return constant - first;
}

inline Op op_from_c(int op) {
  return static_cast<Op>(place_among(op, TEGULA_AS_IT_IS, TEGULA_ADJOINT, "transposition"));
}

inline SparsePattern pattern_from_c(const tegula_matrix& a, Index columns) {
  const auto format = static_cast<SparseFormat>(a.format - TEGULA_COORDINATE);
  if (std::min({a.n, columns, a.entries}) < 0 ||
      std::max(a.n, columns) >= std::numeric_limits<int32_t>::max())
    throw InvalidInput(fmt::format("a sparse matrix cannot have {} rows, {} columns and {} entries", a.n,
                                   columns, a.entries));
  const auto indices = [&](const void* list, SparseFormat if_pointers, Index lines) {
    const Index count = format == if_pointers ? lines + 1 : a.entries;
    return a.wide_indices != 0 ? Indices(static_cast<const int64_t*>(list), count)
                               : Indices(static_cast<const int32_t*>(list), count);
  };
  return {format,
          a.n,
          columns,
          indices(a.row_indices, SparseFormat::compressed_rows, a.n),
          indices(a.column_indices, SparseFormat::compressed_columns, columns),
          a.base};
}

template <class T>
Matrix<T> matrix_from_c(const tegula_matrix& a, std::optional<Index> columns = std::nullopt) {
  const auto structure = static_cast<Structure>(
      a.structure == 0 ? 0 : place_among(a.structure, TEGULA_GENERAL, TEGULA_HERMITIAN_UPPER, "structure"));
  const auto* values = static_cast<const T*>(a.values);
  if (a.format == 0 || a.format == TEGULA_BY_COLUMNS || a.format == TEGULA_BY_ROWS) {
    Matrix<T> dense = Matrix<T>::rectangular(
        values, a.n, columns.value_or(a.n),
        a.format == TEGULA_BY_ROWS ? MemoryOrder::by_rows : MemoryOrder::by_columns, a.ld);
    dense.structure = structure;
    return dense;
  }
  if (a.format == TEGULA_BAND) return Matrix<T>::band(values, a.n, a.below, a.above, a.ld, structure);
  place_among(a.format, TEGULA_COORDINATE, TEGULA_COMPRESSED_COLUMNS, "format");
  return Matrix<T>::sparse(pattern_from_c(a, columns.value_or(a.n)), values, structure);
}

inline SolveOptions options_from_c(const tegula_options* given) {
  SolveOptions options;
  if (given == nullptr) return options;
  const auto chosen = [](int constant) { return constant != 0 && constant != TEGULA_AUTOMATIC; };
  if (chosen(given->method))
    options.method =
        static_cast<Method>(1 + place_among(given->method, TEGULA_CHOLESKY, TEGULA_BICGSTAB, "method"));
  if (chosen(given->precision))
    options.precision =
        static_cast<Precision>(1 + place_among(given->precision, TEGULA_FULL, TEGULA_MIXED, "precision"));
  if (chosen(given->arithmetic))
    options.arithmetic = static_cast<Arithmetic>(
        1 + place_among(given->arithmetic, TEGULA_NATIVE, TEGULA_INTEGER, "arithmetic"));
  if (chosen(given->storage))
    options.sparse = place_among(given->storage, TEGULA_DENSE_FACTOR, TEGULA_SPARSE_FACTOR, "storage") == 1;
  if (chosen(given->ordering))
    options.ordering =
        static_cast<Ordering>(1 + place_among(given->ordering, TEGULA_NATURAL, TEGULA_NESTED, "reordering"));
  if (chosen(given->preconditioner)) {
    options.preconditioner = static_cast<Preconditioner>(
        place_among(given->preconditioner, TEGULA_NO_PRECONDITIONER, TEGULA_CHEBYSHEV, "preconditioner"));
  }
  if (given->no_pivoting != 0) options.pivoting = Pivoting::none;
  if (given->restart != 0) options.restart = given->restart;
  if (given->max_iterations != 0) options.max_iterations = given->max_iterations;
  if (given->tolerance != 0) options.tolerance = given->tolerance;
  options.allow_singular = given->allow_singular != 0;
  options.guess = given->guess != 0;
  options.tile = given->tile;
  return options;
}

/// The arrays are zero, and so end the texts.
void texts_to_c(const auto& report, auto* out) {
  fmt::format_to_n(out->reason, sizeof out->reason - 1, "{}, {}", report.method_name, report.reason);
  if (!report.warnings.empty()) report.warnings[0].copy(out->warning, sizeof out->warning - 1);
}

inline void report_to_c(const Report& report, tegula_report* out) {
  if (out == nullptr) return;
  const std::complex<double> sign = report.log_determinant ? report.sign : std::complex<double>(NAN, NAN);
  *out = {
      TEGULA_CHOLESKY - 1 + static_cast<int>(report.method),
      TEGULA_FULL - 1 + static_cast<int>(report.precision),
      report.ordering || report.convergence ? TEGULA_SPARSE_FACTOR : TEGULA_DENSE_FACTOR,
      report.digits.value_or(-1),
      report.refinement_steps,
      report.convergence ? report.convergence->iterations : report.mixed.value_or(Refinement{}).iterations,
      report.backward_error,
      report.residual,
      report.rcond.value_or(NAN),
      report.log_determinant.value_or(NAN),
      {sign.real(), sign.imag()},
      report.seconds,
      report.stage_seconds.total(),
      {},
      {},
      TEGULA_NATIVE - 1 + static_cast<int>(report.arithmetic),
      {}};
  texts_to_c(report, out);
}

}  // namespace tegula::detail
