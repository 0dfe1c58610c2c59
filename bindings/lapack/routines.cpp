#include "bindings/lapack/routines.hpp"

#include <numeric>

#include "solvers/dense/factor_tiles.hpp"
#include "solvers/dense/given_factor.hpp"
#include "solvers/operations/substitution.hpp"
#include "tegula/tegula.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula::detail {
namespace {

template <class T>
class Routines {
 public:
  Routines(Runtime& runtime, const LapackCall& call, bool& has_written)
      : runtime_(runtime), call_(call), has_written_(has_written) {}

  int run() {
    switch (call_.routine) {
      case Routine::potrf:
      case Routine::posv:
      case Routine::pbtrf:
      case Routine::pbsv:
        return factor_definite(call_.n, call_.nrhs);
      case Routine::potrs:
      case Routine::pbtrs:
        return solve_definite();
      case Routine::potri:
        return invert_definite();
      case Routine::getrf:
      case Routine::gesv:
        return factor_general();
      case Routine::getrs:
        break;
    }
    return solve_general();
  }

 private:
  [[nodiscard]] bool is_band() const {
    return call_.routine == Routine::pbtrf || call_.routine == Routine::pbtrs ||
           call_.routine == Routine::pbsv;
  }
  [[nodiscard]] Triangle triangle() const { return call_.option == 'L' ? Triangle::lower : Triangle::upper; }
  [[nodiscard]] T* a() const { return static_cast<T*>(call_.a); }
  [[nodiscard]] T* b() const { return static_cast<T*>(call_.b); }
  /// Band storage is a dense array whose columns are one closer.
  [[nodiscard]] Index step() const { return is_band() ? call_.lda - 1 : call_.lda; }
  [[nodiscard]] T* at(Index i, Index j) const {
    return a() + (is_band() && triangle() == Triangle::upper ? call_.kd : 0) + i + j * step();
  }

  [[nodiscard]] TileMatrix<T> reading(const T* data, Index rows, Index columns, Index ld,
                                      Structure structure) const {
    return TileMatrix<T>::view(runtime_, data, rows, columns, ld, {structure, call_.tile});
  }
  [[nodiscard]] TileMatrix<T> leading(Index n) const {
    if (!is_band()) return reading(a(), n, n, call_.lda, hermitian(triangle()));
    return TileMatrix<T>::band(runtime_, a(), n, call_.kd, call_.lda, {hermitian(triangle()), call_.tile});
  }
  /// Cut as the factor is, with row i from `order[i]` if there is an order.
  [[nodiscard]] TileMatrix<T> sides(const MatrixShape& factor, Index columns,
                                    std::vector<int> order = {}) const {
    const auto entry = [from = b(), ld = Index{call_.ldb}, order = std::move(order)](Index i, Index j) {
      return from[(order.empty() ? i : order[i]) + j * ld];
    };
    return TileMatrix<T>::generate(runtime_, factor.rows, columns, entry, {.tile = factor.tile});
  }

  void store_a(const TileMatrix<T>& result) {
    result.wait();
    has_written_ = true;
    is_band() ? result.copy_to_band(a(), call_.kd, call_.lda) : result.copy_to(a(), call_.lda);
  }
  void store_b(const TileMatrix<T>& x) {
    x.wait();
    has_written_ = true;
    if (x.columns() > 0) x.copy_to(b(), call_.ldb);
  }
  void solve_and_store(const Factorization<T>& factor, Index columns) {
    TileMatrix<T> x = sides(form_of(factor.factor()).shape(), columns);
    factor.solve(x);
    x.wait();
    store_a(factor.factor());
    store_b(x);
  }

  int factor_definite(Index n, Index columns) {
    Index bad = 0;
    try {
      solve_and_store(cholesky(leading(n), static_cast<Arithmetic>(call_.arithmetic)), columns);
      return 0;
    } catch (const NotPositiveDefinite& error) {
      bad = error.row();
    }
    // LAPACK takes an infinite pivot.
    if (std::real(*at(bad, bad)) == std::numeric_limits<Real<T>>::infinity()) return declined;
    // Programs use what LAPACK leaves: the factor before the bad pivot, the pivot's row of it, and the pivot.
    if (const int earlier = bad > 0 ? factor_definite(bad, 0) : 0; earlier != 0) return earlier;
    eliminate_row(bad);
    return static_cast<int>(bad + 1);
  }

  void eliminate_row(Index k) {
    const Index length = is_band() ? std::min<Index>(k, call_.kd) : k;
    const Index first = k - length;
    const bool lower = triangle() == Triangle::lower;
    T* row = lower ? at(k, first) : at(first, k);
    has_written_ = true;
    if (length > 0) {
      auto x = TileMatrix<T>::view(runtime_, row, lower ? 1 : length, lower ? length : 1, step());
      triangular_solve(lower ? Side::right : Side::left, Op::adjoint,
                       reading(at(first, first), length, length, step(), triangular(triangle())), x);
      x.wait();
    }
    Real<T> pivot = std::real(*at(k, k));
    for (Index j = 0; j < length; ++j) pivot -= std::norm(row[lower ? j * step() : j]);
    *at(k, k) = pivot;
  }

  int solve_definite() {
    const Tiles<T> factor = input(leading(call_.n)).as(triangular(triangle()));
    TileMatrix<T> x = sides(factor.storage().shape(), call_.nrhs);
    cholesky_with(factor).solve(x);
    store_b(x);
    return 0;
  }

  int invert_definite() {
    for (int k = 0; k < call_.n; ++k) {
      if (*at(k, k) == T{}) return k + 1;
    }
    const TileMatrix<T> factor = reading(a(), call_.n, call_.n, call_.lda, triangular(triangle()));
    store_a(inverse(cholesky_with(writable_copy(input(factor)))));
    return 0;
  }

  int factor_general() {
    const Lu<T> factor = lu(reading(a(), call_.m, call_.n, call_.lda, Structure::general));
    const std::optional<Index> zero = factor.zero_pivot();
    const std::vector<Index> pivots = factor.pivots();
    zero || call_.nrhs == 0 ? store_a(factor.factor()) : solve_and_store(factor, call_.nrhs);
    std::ranges::copy(pivots, call_.ipiv);
    return static_cast<int>(zero.value_or(-1) + 1);
  }

  int solve_general() {
    const Index n = call_.n;
    const std::span<const int> pivots(call_.ipiv, n);
    if (std::ranges::min(pivots) < 1 || std::ranges::max(pivots) > n) return declined;
    const Op op = call_.option == 'N' ? Op::none : call_.option == 'T' ? Op::transpose : Op::adjoint;
    std::vector<int> order(n);
    std::iota(order.begin(), order.end(), 0);
    for (Index k = 0; op == Op::none && k < n; ++k) std::swap(order[k], order[pivots[k] - 1]);

    const Tiles<T> factor = input(reading(a(), n, n, call_.lda, Structure::general));
    const Tiles<T> l = factor.as(Structure::lower_triangular).seen(orientation_of<T>(op));
    const Tiles<T> u = factor.as(Structure::upper_triangular).seen(orientation_of<T>(op));
    const TileMatrix<T> x = sides(factor.storage().shape(), call_.nrhs, std::move(order));
    if (op != Op::none) substitute(u, input(x));
    substitute(l, input(x), DiagonalOf::ones);
    if (op == Op::none) substitute(u, input(x));
    store_b(x);

    for (Index j = 0; op != Op::none && j < call_.nrhs; ++j) {
      T* column = b() + j * call_.ldb;
      for (Index k = n - 1; k >= 0; --k) std::swap(column[k], column[pivots[k] - 1]);
    }
    return 0;
  }

  Runtime& runtime_;
  const LapackCall& call_;
  bool& has_written_;
};

}  // namespace

int run_routine(Runtime& runtime, const LapackCall& call, bool& has_written) {
  int info = declined;
  with_scalar(call.type, [&]<class T>(T /*type*/) { info = Routines<T>(runtime, call, has_written).run(); });
  return info;
}

}  // namespace tegula::detail
