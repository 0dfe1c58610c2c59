#include <fmt/format.h>

#include "core/runtime/context.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/iterative/operator_source.hpp"
#include "solvers/operations/arguments.hpp"
#include "solvers/operations/matrix_product.hpp"
#include "tegula/ell_matrix.hpp"
#include "tegula/lu.hpp"
#include "tiles/ell/ell_storage.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula {

using namespace detail;

namespace {

template <class T>
LinearOperator<T> operator_like(const EllMatrix<T>& a, const auto& bind) {
  return Internals::make<LinearOperator<T>>(
      OperatorSource<T>{bind, a.rows(), Internals::storage(a)->blocks()});
}

// These values as one column whose rows are cut, and distributed, as those of `like` are.
template <class T>
Tiles<T> column_like(const Tiles<T>& like, std::shared_ptr<const std::vector<T>> values) {
  const auto load = [values](Index row, Index /*column*/, const RawBlock& block) {
    std::copy_n(values->begin() + row, block.rows, block.as<T>().data);
  };
  return Tiles<T>::from(like.context(),
                        {like.rows(), Partition::uniform(1, 1), Pattern::dense(like.rows().count(), 1),
                         like.storage().geometry().owner},
                        Structure::general, {.function = by_blocks(load)});
}

// Starting from a random vector, it falls a little short of the largest eigenvalue's magnitude.
template <class T>
double spectral_radius(const LinearOperator<T>& a, const LinearOperator<T>& scale, const Tiles<T>& like) {
  constexpr int steps = 20;
  const Tiles<T> x = random_like(like);
  const Tiles<T> y = like.alike();
  const Tiles<T> z = like.alike();
  const Tiles<T> length = scalars_for(like);
  const auto sweep = std::make_shared<Sweep<T>>(Fusion::of_operations);
  const Operator<T> multiply = bound(a, like, sweep);
  const Operator<T> divide = bound(scale, like, sweep);
  for (int step = 0; step < steps; ++step) {
    multiply(x, y);
    divide(y, z);
    sweep->length(z, length);
    sweep->combine({1, nullptr, &length}, z, {0}, x);
  }
  sweep->submit();
  return values_of(length)[0];
}

/// This rank's part of a list of entries.
template <class T>
struct OwnEntries {
  std::vector<Vertex> rows;
  std::vector<Vertex> columns;
  std::vector<T> values;

  void add(Index i, Index j, T value) {
    rows.push_back(static_cast<Vertex>(i));
    columns.push_back(static_cast<Vertex>(j));
    values.push_back(value);
  }
  [[nodiscard]] SparsePattern pattern(Index height, Index width) const {
    return {SparseFormat::coordinate, height, width, rows, columns, 0, true};
  }
};

// The inverses of the blocks on a matrix's diagonal, one above the other.
template <class T>
TileMatrix<T> stacked_inverses(Runtime& runtime, const EllStorage<T>& a, Index size) {
  constexpr Index rows_worth_a_task = 64;
  const Index n = a.rows().entries();
  const Index tile = std::max<Index>(1, rows_worth_a_task / size) * size;
  // Tasks visit several blocks of rows at once.
  std::vector<OwnEntries<T>> by_block(a.rows().count());
  a.for_each_entry([&](Index i, Index j, T value) {
    if (i / size == j / size) by_block[i / a.blocks().block].add(i, j, value);
  });
  OwnEntries<T> own;
  a.context()->communicator().together([&] {
    for (const OwnEntries<T>& block : std::exchange(by_block, {})) {
      for (std::size_t k = 0; k < block.values.size(); ++k)
        own.add(block.rows[k], block.columns[k], block.values[k]);
    }
  });
  const SparseAnalysis analysis(runtime, own.pattern(n, n), {Structure::general, tile}, Ordering::natural);
  const Lu<T> factor = lu(TileMatrix<T>::sparse(analysis, std::move(own.values)));
  if (const std::optional<Index> column = factor.zero_pivot()) {
    const Index first = *column / size * size;
    throw NumericalFailure(
        fmt::format("block Jacobi needs nonsingular blocks, but that of rows {} to {} is singular", first + 1,
                    std::min(n, first + size)));
  }
  auto inverses = TileMatrix<T>::generate(
      runtime, n, size, [size](Index i, Index j) { return i % size == j ? 1.0 : 0.0; }, {.tile = tile});
  factor.solve(inverses);
  return inverses;
}

template <class T>
OwnEntries<T> own_rows_of_inverses(Runtime& runtime, const EllStorage<T>& a, Index size) {
  const Communicator& ranks = a.context()->communicator();
  const Index n = a.rows().entries();
  // As a factor, as its inverse, and in several lists. Every rank also has the blocks' graph.
  constexpr double bytes_per_entry = 4 * sizeof(T) + 4 * sizeof(Index);
  a.context()->budget().require_room(static_cast<double>(n * size) *
                                     (bytes_per_entry / ranks.size() + 2 * sizeof(Vertex)));
  const ColumnRange rows = a.blocks().columns_of(ranks.rank(), n);
  OwnEntries<T> stacked;
  ranks.together([&] {
    for (Index j = 0; j < size; ++j) {
      for (Index i = rows.first; i < rows.end; ++i) stacked.add(i, j, {});
    }
  });
  stacked.values = stacked_inverses(runtime, a, size).entries(stacked.pattern(n, size));
  OwnEntries<T> own;
  ranks.together([&] {
    for (std::size_t k = 0; k < stacked.values.size(); ++k) {
      const Index j = stacked.rows[k] / size * size + stacked.columns[k];
      if (j < n && stacked.values[k] != T{}) own.add(stacked.rows[k], j, stacked.values[k]);
    }
  });
  return own;
}

}  // namespace

template <DoubleScalar T>
LinearOperator<T> jacobi(const EllMatrix<T>& a) {
  require_square(a.rows(), a.columns());
  const auto weights = std::make_shared<std::vector<T>>(whole_of(input(diagonal(a))));
  // A saddle point's constraints have zeros there.
  if (std::ranges::count(*weights, T{}) > 0) {
    const std::vector<T> largest = whole_of(largest_in_rows(*Internals::storage(a)));
    for (Index i = 0; i < a.rows(); ++i) {
      if ((*weights)[i] == T{}) (*weights)[i] = largest[i] == T{} ? 1 : largest[i];
    }
  }
  for (Index i = 0; i < a.rows(); ++i) {
    const T entry = std::exchange((*weights)[i], 1.0 / (*weights)[i]);
    if (std::isfinite(std::abs(entry)) && std::isfinite(std::abs((*weights)[i]))) continue;
    throw NumericalFailure(
        fmt::format("the preconditioner divides by the diagonal, which is out of range in row {}", i + 1));
  }
  return operator_like(a, [weights](const Tiles<T>& like, const auto& sweep) {
    return [sweep, column = column_like<T>(like, weights)](const Tiles<T>& x, const Tiles<T>& y) {
      sweep->combine({1}, x, {0}, y, &column);
    };
  });
}

// With the inverses as a sparse matrix, applying them is one more product.
template <DoubleScalar T>
LinearOperator<T> block_jacobi(const EllMatrix<T>& a, int rows) {
  require_square(a.rows(), a.columns());
  if (rows < 1 || rows > widest_slice)
    throw InvalidInput(fmt::format("a block must have from 1 to {} rows, not {}", widest_slice, rows));
  const EllStorage<T>& storage = *Internals::storage(a);
  auto runtime = Internals::make<Runtime>(storage.context());
  const OwnEntries<T> own = own_rows_of_inverses(runtime, storage, rows);
  return EllMatrix<T>(runtime, own.pattern(a.rows(), a.rows()), own.values.data(), storage.blocks().block);
}

// Chebyshev's iteration for a y = x, from y = 0.
template <DoubleScalar T>
LinearOperator<T> chebyshev(const EllMatrix<T>& a, int degree) {
  constexpr int highest_degree = 100;
  constexpr double margin = 1.1;
  if (degree < 1 || degree > highest_degree)
    throw InvalidInput(fmt::format("the degree must be from 1 to {}, not {}", highest_degree, degree));
  const LinearOperator<T> matrix(a);
  const LinearOperator<T> scale = jacobi(a);
  const double highest =
      a.rows() == 0 ? 1 : margin * spectral_radius(matrix, scale, input(a.zeros(a.rows(), 1)));
  if (!(highest > 0 && std::isfinite(highest)))
    throw NumericalFailure("the Chebyshev preconditioner found no bound on the eigenvalues");
  // About as far down as a polynomial of this degree reaches. The Krylov method sees to the eigenvalues
  // below.
  const double lowest = highest / (2.0 * (degree + 1) * (degree + 1));
  const double centre = (highest + lowest) / 2;
  const double radius = (highest - lowest) / 2;

  return operator_like(a, [=](const Tiles<T>& like, const auto& sweep) {
    return [=, multiply = bound(matrix, like, sweep), divide = bound(scale, like, sweep), step = like.alike(),
            r = like.alike()](const Tiles<T>& x, const Tiles<T>& y) {
      divide(x, r);
      sweep->combine({1 / centre}, r, {0}, step);
      sweep->combine({1}, step, {0}, y);
      double ratio = radius / centre;
      for (int k = 0; k < degree; ++k) {
        const double before = std::exchange(ratio, 1 / (2 * centre / radius - ratio));
        multiply(y, r);
        sweep->combine({1}, x, {-1}, r);
        divide(r, r);
        sweep->combine({2 * ratio / radius}, r, {ratio * before}, step);
        sweep->combine({1}, step, {1}, y);
      }
    };
  });
}

#define TEGULA_INSTANTIATE(T)                                        \
  template LinearOperator<T> jacobi(const EllMatrix<T>&);            \
  template LinearOperator<T> block_jacobi(const EllMatrix<T>&, int); \
  template LinearOperator<T> chebyshev(const EllMatrix<T>&, int);
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula
