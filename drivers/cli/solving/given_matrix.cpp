#include "drivers/cli/solving/given_matrix.hpp"

#include "core/base/stopwatch.hpp"
#include "core/runtime/context.hpp"
#include "drivers/cli/solving/file_residual.hpp"
#include "solvers/dense/factor_tiles.hpp"
#include "solvers/hierarchical/kernel_source.hpp"
#include "tegula/tegula.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula::detail {
namespace {

void count_factor(const Geometry& factor, bool is_lu, Choice& choice) {
  choice.tile = factor.rows.largest_size();
  for (const TileIndex k : factor.rows.tiles()) {
    const auto beyond = [&](std::span<const TileIndex> line) {
      double length = 0;
      for (const TileIndex other : line) length += other > k ? factor.rows.size(other) : 0;
      return length;
    };
    const double size = factor.rows.size(k);
    const double height = beyond(factor.pattern.column(k));
    const double width = is_lu ? beyond(factor.pattern.row(k)) : height;
    choice.entries += size * (size + height + (is_lu ? width : 0));
    choice.flops += (is_lu ? 2 : 1) * size * (size * size / 3 + size * (height + width) / 2 + height * width);
  }
}

}  // namespace

template <class T>
GivenMatrix<T>::GivenMatrix(Runtime& runtime, const Problem& problem, const Attempt& attempt, Index tile,
                            Grid wanted, std::optional<Ordering> ordering, Index entry_bytes)
    : runtime_(runtime),
      file_(problem.a),
      kernel_(problem.kernel),
      tile_(tile),
      hermitian_(attempt.symmetry == Op::adjoint) {
  const bool is_lu = attempt.method == Method::lu;
  // A column of tiles is then on one rank, and its exchanges need no messages.
  const Grid grid =
      attempt.pivoting == Pivoting::partial && wanted.rows == 0 ? Grid{1, runtime.ranks()} : wanted;
  const Layout layout{hermitian_ ? Structure::hermitian_lower : Structure::general, tile, grid};
  if (ordering) {
    make_sparse(layout, *ordering, attempt.pivoting);
  } else {
    dense_geometry(*Internals::context(runtime), order(), order(),
                   {is_lu ? Structure::general : Structure::hermitian_lower, tile}, entry_bytes);
    matrix_ = dense(layout);
  }
  const Tiles<T> tiles = input(*matrix_);
  count_factor(is_lu ? lu_geometry(tiles, attempt.pivoting) : triangle_of(*matrix_).geometry_as_seen(), is_lu,
               choice_);
  choice_.bytes = choice_.entries * static_cast<double>(entry_bytes);
  choice_.flops *= multiply_add_flops<T> / 2;
}

template <class T>
TileMatrix<T> GivenMatrix<T>::dense(const Layout& layout) const {
  if (kernel_)
    return matrix_from<T>(runtime_, order(), order(), layout,
                          {.function = tiles_of_kernel<T>({Formula(kernel_->formula)}, kernel_->sites),
                           .name = "kernel",
                           .read_only = true});
  const auto fill = [&file = file_](Index row, Index column, const RawBlock& block) {
    file.copy_block(row, column, block.rows, block.columns, reinterpret_cast<T*>(block.data), block.ld);
  };
  return matrix_from<T>(runtime_, order(), order(), layout,
                        {.function = by_blocks(fill), .borrows = true, .read_only = true});
}

// Cores read an array of the right type where it is; copying it would cost more than the check.
template <class T>
std::pair<TileMatrix<T>, Op> GivenMatrix<T>::both_triangles() const {
  if (file_.sparse || file_.elsewhere || file_.complex != is_complex<T>)
    return {dense({.tile = vector_tile()}), Op::none};
  const auto* values = reinterpret_cast<const T*>(file_.values.data());
  return {TileMatrix<T>::view(runtime_, values, order(), order(), order(), {.tile = vector_tile()}),
          file_.by_rows ? Op::transpose : Op::none};
}

template <class T>
void GivenMatrix<T>::for_each_stored(const auto& visit) const {
  Internals::context(runtime_)->communicator().together([&] {
    for (const auto& [i, j, value] : listed().entries) {
      // An entry that only the upper triangle lists is zero to rounding, but has its place in the pattern.
      if (i >= j || !hermitian_) {
        visit(i, j, narrowed<T>(value));
      } else if (file_.at_hand(j, i) == 0.0) {
        visit(j, i, T{});
      }
    }
  });
}

template <class T>
void GivenMatrix<T>::make_sparse(const Layout& layout, Ordering ordering, Pivoting pivoting) {
  const Stopwatch watch;
  Internals::context(runtime_)->communicator().together([&] {
    if (!file_.sparse)
      file_.for_each_entry([&](Index i, Index j, Complex value) {
        nonzeros_.entries.push_back({i, j, value});
      });
  });
  std::vector<Index> rows;
  std::vector<Index> columns;
  for_each_stored([&](Index i, Index j, T /*value*/) {
    rows.push_back(i);
    columns.push_back(j);
  });
  analysis_.emplace(runtime_,
                    SparsePattern{SparseFormat::coordinate, order(), order(), rows, columns, 0, true}, layout,
                    ordering, pivoting);
  choice_ = {.ordering = analysis_->ordering(), .analysis_seconds = watch.seconds()};
  load_with_diagonal_times(1);
}

template <class T>
void GivenMatrix<T>::load_with_diagonal_times(double factor) {
  matrix_.reset();
  std::vector<T> values;
  for_each_stored([&](Index i, Index j, T value) { values.push_back(i == j ? factor * value : value); });
  matrix_ = TileMatrix<T>::sparse(*analysis_, std::move(values));
}

template <class T>
TileMatrix<T> GivenMatrix<T>::view_of(std::vector<T>& vectors) const {
  return view_of_columns(Internals::context(runtime_), vectors, order(), vector_tile());
}

template <class T>
void GivenMatrix<T>::require_room_for(Index count, bool and_factor, double answer_bytes) const {
  constexpr double copies = 3;
  const auto n = static_cast<double>(order());
  const double across = std::ceil(n / static_cast<double>(std::max<Index>(choice_.tile, 1)));
  // A dense factor's tiles, and those of the matrix and the vectors that check it.
  const double bookkeeping = choice_.ordering ? 0 : (2 * across + 8) * across * bytes_per_tile;
  Internals::context(runtime_)->budget().require_room(
      (and_factor ? (choice_.bytes + bookkeeping + answer_bytes) / runtime_.ranks() : 0) +
      copies * n * static_cast<double>(count) * sizeof(T));
}

template <class T>
std::vector<T> GivenMatrix<T>::vectors(Index count) const {
  require_room_for(count, false);
  std::vector<T> values;
  Internals::context(runtime_)->communicator().together([&] { values.resize(order() * count); });
  return values;
}

template <class T>
std::vector<T> GivenMatrix<T>::dense_residual(const std::vector<T>& x, std::vector<T> b) const {
  TileMatrix<T> r = view_of(b);
  const auto [a, op] = both_triangles();
  const Index tile = input(r).columns().largest_size();
  multiply(-1, a,
           TileMatrix<T>::view(runtime_, x.data(), order(), r.columns(), order(),
                               {.tile = std::max(tile, vector_tile())}),
           1, r, op);
  r.wait();
  return b;
}

template <class T>
std::vector<T> GivenMatrix<T>::wide_residual(const std::vector<T>& x, std::vector<T> b) const {
  return residual_by_entries(choice_.ordering ? listed() : file_,
                             Internals::context(runtime_)->communicator(), x, std::move(b));
}

template <class T>
HostMatrix<T> GivenMatrix<T>::judge() const {
  if (choice_.ordering)
    return host_matrix_by_entries<T>(listed(), Internals::context(runtime_)->communicator(), hermitian_);
  const RowMeasure measure = [this](Join join, Op op, const Equilibration* weights) {
    if (weights != nullptr) return row_measure_of(input(*matrix_))(join, op, weights);
    const auto [a, to_a] = both_triangles();
    return row_measure_of(input(a, to_a))(join, op, nullptr);
  };
  return {order(), hermitian_, measure, std::bind_front(&GivenMatrix::dense_residual, this)};
}

template class GivenMatrix<double>;
template class GivenMatrix<Complex>;

}  // namespace tegula::detail
