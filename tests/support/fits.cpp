#include "tests/support/fits.hpp"

#include <boost/multiprecision/cpp_bin_float.hpp>

#include "codelets/blas/lapack.hpp"
#include "core/base/scalar.hpp"

namespace tegula::test {
namespace {

using Long =
    boost::multiprecision::number<boost::multiprecision::cpp_bin_float<100>, boost::multiprecision::et_off>;
using LongRows = std::vector<std::vector<Long>>;

// By Gram and Schmidt, twice.
Dense orthonormal(Dense a) {
  for (Index j = 0; j < a.columns(); ++j) {
    for (Index step = 0; step <= 2 * j; ++step) {
      const Index k = step < 2 * j ? step % j : j;
      Exact overlap = 0;
      for (Index i = 0; i < a.rows(); ++i) overlap += std::conj(a(i, k)) * a(i, j);
      for (Index i = 0; i < a.rows(); ++i)
        a(i, j) = k < j ? a(i, j) - overlap * a(i, k) : a(i, j) / std::sqrt(overlap.real());
    }
  }
  return a;
}

bool has_imaginary_part(const Dense& a) {
  return distance(applied(Op::transpose, a), applied(Op::adjoint, a)) > 0;
}

// Those of [A, b], with a complex problem as a real one of twice the size.
LongRows real_rows(const Dense& a, const Dense& b, Index parts) {
  LongRows rows;
  for (Index i = 0; i < parts * a.rows(); ++i) {
    const auto part_of = [&](Exact value) { return Long(i % parts == 0 ? value.real() : value.imag()); };
    std::vector<Long>& row = rows.emplace_back();
    for (Index j = 0; j < parts * a.columns(); ++j)
      row.push_back(part_of(a(i / parts, j / parts) * (j % parts == 0 ? Exact(1) : Exact(0, 1))));
    for (Index j = 0; j < b.columns(); ++j) row.push_back(part_of(b(i / parts, j)));
  }
  return rows;
}

}  // namespace

Dense with_condition(Index rows, Index columns, double condition, bool complex, unsigned seed) {
  const Index count = std::min(rows, columns);
  Dense u = orthonormal(random_matrix(rows, count, complex, seed));
  for (Index j = 1; j < count; ++j) {
    for (Index i = 0; i < rows; ++i)
      u(i, j) *= std::pow(condition, -static_cast<double>(j) / static_cast<double>(count - 1));
  }
  return u * applied(Op::adjoint, orthonormal(random_matrix(columns, count, complex, seed + 1000)));
}

Dense with_rank(Index rows, Index columns, Index rank, bool complex, unsigned seed) {
  const auto whole = [](Dense a) {
    for (Index k = 0; k < a.rows() * a.columns(); ++k) {
      Exact& entry = a(k % a.rows(), k / a.rows());
      entry = {std::round(40 * entry.real()), std::round(40 * entry.imag())};
    }
    return a;
  };
  return whole(random_matrix(rows, rank, complex, seed)) *
         whole(random_matrix(rank, columns, complex, seed + 1000));
}

Dense exact_fit(const Dense& a, const Dense& b) {
  const Index parts = has_imaginary_part(a) || has_imaginary_part(b) ? 2 : 1;
  const Index n = parts * a.columns();
  const Index width = n + b.columns();
  LongRows normal(n, std::vector<Long>(width));
  for (const std::vector<Long>& row : real_rows(a, b, parts)) {
    for (Index i = 0; i < n; ++i) {
      for (Index j = i; j < width && row[i] != 0; ++j) normal[i][j] += row[i] * row[j];
    }
  }
  Long ridge = 1e-300;
  for (Index i = 0; i < n; ++i) ridge += 1e-66 * normal[i][i];
  for (Index k = 0; k < n; ++k) {
    normal[k][k] += ridge;
    for (Index i = k + 1; i < n; ++i) {
      const Long multiple = normal[k][i] / normal[k][k];
      for (Index j = i; j < width; ++j) normal[i][j] -= multiple * normal[k][j];
    }
  }
  Dense x(a.columns(), b.columns());
  for (Index j = n; j < width; ++j) {
    for (Index k = n - 1; k >= 0; --k) {
      normal[k][j] /= normal[k][k];
      for (Index i = 0; i < k; ++i) normal[i][j] -= normal[i][k] * normal[k][j];
      x(k / parts, j - n) +=
          static_cast<long double>(normal[k][j]) * (k % parts == 0 ? Exact(1) : Exact(0, 1));
    }
  }
  return x;
}

template <class T>
Dense lapack_fit(const Dense& a, const Dense& b) {
  const auto m = static_cast<int>(a.rows());
  const auto n = static_cast<int>(a.columns());
  std::vector<T> entries = array_of<T>(a, m);
  std::vector<T> x = array_of<T>(b, std::max(m, n));
  detail::pick<T>(LAPACKE_sgels, LAPACKE_dgels, LAPACKE_cgels, LAPACKE_zgels)(
      LAPACK_COL_MAJOR, 'N', m, n, static_cast<int>(b.columns()), entries.data(), m, x.data(),
      std::max(m, n));
  return dense_of(x, n, b.columns(), std::max(m, n));
}

#define TEGULA_INSTANTIATE(T) template Dense lapack_fit<T>(const Dense&, const Dense&);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

double relative_error(const Dense& x, const Dense& right) {
  double worst = 0;
  for (Index j = 0; j < x.columns(); ++j) {
    long double errors = 0;
    long double squares = 0;
    for (Index i = 0; i < x.rows(); ++i) {
      errors += std::norm(x(i, j) - right(i, j));
      squares += std::norm(right(i, j));
    }
    if (std::isnan(errors)) return HUGE_VAL;
    if (errors > 0) worst = std::max(worst, static_cast<double>(std::sqrt(errors / squares)));
  }
  return worst;
}

}  // namespace tegula::test
