#pragma once

// Problems of least squares, their exact answers, and LAPACK's.

#include "tests/support/reference.hpp"

namespace tegula::test {

/// Random singular vectors, and singular values that fall evenly in their logarithms from 1 to 1 / condition.
Dense with_condition(Index rows, Index columns, double condition, bool complex, unsigned seed);
/// Of this rank, exactly in all four types.
Dense with_rank(Index rows, Index columns, Index rank, bool complex, unsigned seed);

/// The x of least norm, from normal equations with a tiny ridge, in a hundred digits.
Dense exact_fit(const Dense& a, const Dense& b);
/// By gels, in T.
template <class T>
Dense lapack_fit(const Dense& a, const Dense& b);

/// In the 2-norm, and in the worst column.
double relative_error(const Dense& x, const Dense& right);

template <class T>
Dense rounded_to(const Dense& a) {
  return dense_of(array_of<T>(a, a.rows()), a.rows(), a.columns(), a.rows());
}

/// A matrix in the arrays of a user.
template <class T>
struct GivenFit {
  enum Form { by_columns, by_rows, sparse };

  GivenFit(const Dense& a, Form form) {
    if (form == sparse) {
      for (Index k = 0; k < a.rows() * a.columns(); ++k) {
        if (a(k % a.rows(), k / a.rows()) == Exact{}) continue;
        rows.push_back(k % a.rows());
        columns.push_back(k / a.rows());
        values.push_back(rounded<T>(a(rows.back(), columns.back())));
      }
      matrix = tegula::Matrix<T>::sparse({SparseFormat::coordinate, a.rows(), a.columns(), rows, columns},
                                         values.data());
      return;
    }
    const Dense stored = applied(form == by_rows ? Op::transpose : Op::none, a);
    values = array_of<T>(stored, stored.rows() + 1, Structure::general, T{NAN});
    matrix = tegula::Matrix<T>::rectangular(values.data(), a.rows(), a.columns(),
                                            form == by_rows ? MemoryOrder::by_rows : MemoryOrder::by_columns,
                                            stored.rows() + 1);
  }
  GivenFit(const GivenFit&) = delete;
  GivenFit& operator=(const GivenFit&) = delete;

  [[nodiscard]] std::pair<Dense, LstsqReport> solve(const Dense& b, const LstsqOptions& options = {}) const {
    std::vector<T> x;
    LstsqReport report = lstsq(matrix, array_of<T>(b, b.rows()), x, options);
    return {dense_of(x, matrix.columns, b.columns(), matrix.columns), std::move(report)};
  }

  std::vector<T> values;
  std::vector<Index> rows;
  std::vector<Index> columns;
  tegula::Matrix<T> matrix;
};

}  // namespace tegula::test
