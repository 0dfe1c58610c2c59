#pragma once

// For the programs that were written from a release's manual. They see only the shared library, and use each
// name as the manual shows it. More may be added, but none may change unless the changelog gives that step.

#include <tegula/tegula.hpp>
#include <vector>

#include "tests/support/catch.hpp"

namespace manual {

using tegula::Index;
using Matrix = tegula::TileMatrix<double>;
using Values = std::vector<double>;

/// A x = b, where A is tridiagonal with 4 on its diagonal and 1 beside it. Its determinant is 56.
inline const Values a_data{4, 1, 0, 1, 4, 1, 0, 1, 4};
inline const Values x_data{1, 2, 3};
inline const Values b_data{6, 12, 14};
inline const Values inverse_diagonal{15.0 / 56, 16.0 / 56, 15.0 / 56};

inline const tegula::RuntimeOptions on_a_core{.cpus = 1, .gpus = 0, .local = true};

inline bool is_near(double found, double expected) { return std::abs(found - expected) < 1e-9; }
inline bool is_near(const Values& found, const Values& expected) {
  return std::ranges::equal(found, expected, [](double one, double other) { return is_near(one, other); });
}

inline Values entries_of(const Matrix& a) {
  Values entries(a.rows() * a.columns());
  a.copy_to(entries.data(), a.rows());
  return entries;
}

inline Matrix column(tegula::Runtime& runtime, const Values& values) {
  const Index n = std::ssize(values);
  return tegula::copy(Matrix::view(runtime, values.data(), n, 1, n));
}

/// Whether it gives x from b.
inline bool solves(tegula::Runtime& runtime, auto&& factor) {
  Matrix b = column(runtime, b_data);
  factor.solve(b);
  return is_near(entries_of(b), x_data);
}

}  // namespace manual
