#include "tegula/h2_matrix.hpp"

#include <random>

#include "codelets/operations/entrywise.hpp"
#include "solvers/hierarchical/checked_product.hpp"
#include "solvers/iterative/iteration_checks.hpp"
#include "solvers/operations/arguments.hpp"
#include "tegula/iterative.hpp"
#include "tegula/ulv.hpp"
#include "tiles/matrix/recut.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
Tiles<T> random_vector(const Clustered<T>& a) {
  const auto fill = [](Index row, Index /*column*/, const RawBlock& block) {
    std::mt19937_64 random(row);
    std::generate_n(block.as<T>().data, block.rows,
                    [&] { return std::uniform_real_distribution(-1.0, 1.0)(random); });
  };
  return a.vectors(1).alike({.function = by_blocks(fill)});
}

}  // namespace

template <DoubleScalar T>
H2Matrix<T>::H2Matrix(const KernelMatrix<T>& a, double tolerance) {
  check_options({.tolerance = tolerance});
  const auto clustered = std::make_shared<const Clustered<T>>(*Internals::storage(a), UlvOptions{}.leaf);
  const Tiles<T> x = random_vector(*clustered);
  product_ = CheckedProduct<T>::within(
                 clustered, x, {tolerance * sampled_lengths(*clustered, clustered->tree()->sites(), x)[0]})
                 .first.compressed();
}

template <DoubleScalar T>
const H2Product<T>& H2Matrix<T>::storage() const {
  if (!product_) throw InvalidInput("the matrix was moved from");
  return *product_;
}

template <DoubleScalar T>
Index H2Matrix<T>::rows() const {
  return storage().matrix().order();
}

template <DoubleScalar T>
Index H2Matrix<T>::bytes() const {
  return storage().bytes();
}

template <DoubleScalar T>
void multiply(std::type_identity_t<T> alpha, const H2Matrix<T>& a, const TileMatrix<T>& x,
              std::type_identity_t<T> beta, TileMatrix<T>& y) {
  const Tiles<T> result = output(y, input(x));
  if (y.rows() != a.rows() || x.columns() != y.columns())
    throw InvalidInput(fmt::format("a {0} x {0} matrix times a {1} x {2} one cannot give a {3} x {4} one",
                                   a.rows(), x.rows(), x.columns(), y.rows(), y.columns()));
  if (x.columns() == 0) return;
  const H2Product<T>& product = Internals::storage(a);
  const Tiles<T> in_order = product.matrix().in_order(input(x), "vector");
  const Tiles<T> sums = in_order.alike();
  product.bound_to(in_order)(in_order, sums);
  const Tiles<T> term = recut(sums, result);
  Flow flow(*result.context(), "add");
  if (beta == T{}) Flow::disown_history(result.storage());
  for (const TileIndex j : term.tile_columns()) {
    for (const TileIndex i : term.tile_rows()) {
      flow.submit(scale<T>, alpha, term(i, j));
      if (beta != T{}) flow.submit(scale<T>, beta, result(i, j));
      beta == T{} ? flow.submit(unfold<T>, term(i, j), Unfolding{}, result(i, j))
                  : flow.submit(accumulate<T>, term(i, j), result(i, j));
    }
  }
}

#define TEGULA_INSTANTIATE(T) \
  template class H2Matrix<T>; \
  template void multiply<T>(T, const H2Matrix<T>&, const TileMatrix<T>&, T, TileMatrix<T>&);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
