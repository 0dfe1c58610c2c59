#include "tegula/drivers/given_matrix.hpp"

#include "tegula/core/context.hpp"
#include "tegula/drivers/stopwatch.hpp"
#include "tegula/tegula.hpp"
#include "tegula/tiles/sourced.hpp"

namespace tegula::detail {

bool is_sparse(const FileMatrix& a) {
  double entries = 0;
  a.for_each_entry([&](Index /*i*/, Index /*j*/, Complex /*value*/) { ++entries; });
  // A list took longer to read than it will to analyse. An array did not.
  return entries <= static_cast<double>(a.rows) * static_cast<double>(a.rows) / (a.sparse ? 2 : 4);
}

template <class T>
GivenMatrix<T>::GivenMatrix(Runtime& runtime, const FileMatrix& file, Index tile,
                            std::optional<Ordering> ordering, Index entry_bytes)
    : runtime_(runtime), file_(file), tile_(tile) {
  ordering ? make_sparse(*ordering) : make_dense(entry_bytes);
  choice_.bytes = choice_.entries * static_cast<double>(entry_bytes);
  choice_.flops *= multiply_add_flops<T> / 2;
}

template <class T>
TileMatrix<T> GivenMatrix<T>::dense(Structure structure) const {
  const auto fill = [&file = file_](Index row, Index column, const RawBlock& block) {
    file.copy_block(row, column, block.rows, block.columns, reinterpret_cast<T*>(block.data), block.ld);
  };
  return matrix_from<T>(runtime_, order(), order(), {structure, tile_},
                        {.function = by_blocks(fill), .borrows = true, .read_only = true});
}

// Cores read an array of the right type where it is; copying it would cost more than the check.
template <class T>
std::pair<TileMatrix<T>, Op> GivenMatrix<T>::both_triangles() const {
  if (file_.sparse || file_.complex != is_complex<T>) return {dense(Structure::general), Op::none};
  const auto* values = reinterpret_cast<const T*>(file_.values.data());
  return {TileMatrix<T>::view(runtime_, values, order(), order(), order(), {.tile = tile_}),
          file_.by_rows ? Op::transpose : Op::none};
}

template <class T>
void GivenMatrix<T>::make_dense(Index entry_bytes) {
  const Geometry tiles = dense_geometry(*Internals::context(runtime_), order(), order(),
                                        {Structure::hermitian_lower, tile_}, entry_bytes);
  choice_.tile = tiles.rows.largest_size();
  choice_.flops = std::pow(static_cast<double>(order()), 3) / 3;
  for (const TileIndex k : tiles.rows.tiles())
    choice_.entries += static_cast<double>((order() - tiles.rows.start(k)) * tiles.rows.size(k));
  lower_ = dense(Structure::hermitian_lower);
}

template <class T>
void GivenMatrix<T>::make_sparse(Ordering ordering) {
  const Stopwatch watch;
  const Context& context = *Internals::context(runtime_);
  std::vector<Index> rows;
  std::vector<Index> columns;
  std::vector<T> values;
  context.communicator().together([&] {
    file_.for_each_entry([&](Index i, Index j, Complex value) {
      // An entry that only the upper triangle lists is zero to rounding, but has its place in the pattern.
      if (i < j && file_(j, i) != 0.0) return;
      rows.push_back(std::max(i, j));
      columns.push_back(std::min(i, j));
      values.push_back(i < j ? T{} : narrowed<T>(value));
    });
  });
  const SparseAnalysis analysis(runtime_, {SparseFormat::coordinate, order(), order(), rows, columns},
                                {Structure::hermitian_lower, tile_}, ordering);
  choice_ = {analysis.ordering(), analysis.tile(), static_cast<double>(analysis.factor_entries()), 0,
             analysis.flops(),    watch.seconds()};
  lower_ = TileMatrix<T>::sparse(analysis, std::move(values));
}

template <class T>
TileMatrix<T> GivenMatrix<T>::view_of(std::vector<T>& vectors) const {
  return TileMatrix<T>::view(runtime_, vectors.data(), order(),
                             std::ssize(vectors) / std::max<Index>(order(), 1), order(), {.tile = tile_});
}

template <class T>
std::vector<T> GivenMatrix<T>::residual(const std::vector<T>& x, std::vector<T> b) const {
  const Index n = order();
  if (!choice_.ordering) {
    TileMatrix<T> r = view_of(b);
    const auto [a, op] = both_triangles();
    multiply(-1, a, TileMatrix<T>::view(runtime_, x.data(), n, r.columns(), n, {.tile = tile_}), 1, r, op);
    r.wait();
    return b;
  }
  // A dense row's sum would gather more rounding than the check allows.
  using Wide = std::conditional_t<is_complex<T>, std::complex<long double>, long double>;
  for (Index top = 0; top < std::ssize(b); top += n) {
    std::vector<Wide> r(b.begin() + top, b.begin() + top + n);
    file_.for_each_entry(
        [&](Index i, Index j, Complex value) { r[i] -= Wide{narrowed<T>(value)} * Wide{x[top + j]}; });
    std::ranges::transform(r, b.begin() + top, [](Wide entry) { return static_cast<T>(entry); });
  }
  return b;
}

template <class T>
double GivenMatrix<T>::norm() const {
  if (!choice_.ordering) {
    const auto [a, op] = both_triangles();
    return tegula::norm(a, op == Op::none ? Norm::infinity : Norm::one).get();
  }
  std::vector<double> sums(order() + 1);
  file_.for_each_entry([&](Index i, Index /*j*/, Complex value) { sums[i] += std::abs(value); });
  return std::ranges::max(sums);
}

template class GivenMatrix<double>;
template class GivenMatrix<Complex>;

}  // namespace tegula::detail
