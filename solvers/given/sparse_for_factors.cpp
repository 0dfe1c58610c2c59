// What the factorizations take from a sparse matrix: its analyses, its tiles and the sizes of its entries.

#include <numeric>

#include "core/runtime/context.hpp"
#include "solvers/given/sparse_matrix.hpp"
#include "tiles/sparse/distributed_pattern.hpp"
#include "tiles/sparse/sparse_plan.hpp"

namespace tegula::detail {

template <class T>
void SparseMatrix<T>::for_each_stored(Op symmetry, const auto& visit) const {
  ranks().together([&] {
    for_each_entry([&](Index i, Index j, T value) {
      // An entry that only the upper triangle lists is zero to rounding, but has its place in the pattern.
      if (i >= j || symmetry != Op::adjoint) {
        visit(i, j, value);
      } else if (!has_symmetric_pattern_ && find(j, i) < 0) {
        visit(j, i, T{});
      }
    });
  });
}

template <class T>
void SparseMatrix<T>::keep_analysis_of(SparseMatrix& other) {
  if (!ranks().all(starts_ == other.starts_ && rows_ == other.rows_)) return;
  analysed_ = std::move(other.analysed_);
  matched_ = std::move(other.matched_);
}

template <class T>
Magnitudes SparseMatrix<T>::magnitudes() const {
  const auto logarithm = [](T value) {
    return static_cast<float>(std::log2(std::abs(std::complex<double>(value) / 2.0)) + 1);
  };
  Magnitudes all;
  if (ranks().size() == 1) {
    all = {starts_, rows_, std::vector<float>(values_.size())};
    for_each_in_parallel(threads(), std::ssize(values_),
                         [&](Index k) { all.logarithms[k] = logarithm(values_[k]); });
    return all;
  }
  struct Entry {
    Vertex row;
    Vertex column;
    float logarithm;
  };
  std::vector<Entry> own;
  std::vector<Entry> gathered;
  ranks().together([&] {
    for_each_entry([&](Index i, Index j, T value) {
      own.push_back({static_cast<Vertex>(i), static_cast<Vertex>(j), logarithm(value)});
    });
    gathered.reserve(static_cast<std::size_t>(this->survey_.entries));
  });
  ranks().for_each_of_all(own, [&](int /*rank*/, Entry entry) { gathered.push_back(entry); });
  ranks().together([&] {
    std::ranges::sort(gathered, {}, [](const Entry& entry) { return std::pair{entry.column, entry.row}; });
    all.starts.resize(this->n_ + 1);
    for (const auto& [i, j, size] : gathered) {
      ++all.starts[j + 1];
      all.rows.push_back(i);
      all.logarithms.push_back(size);
    }
    std::partial_sum(all.starts.begin(), all.starts.end(), all.starts.begin());
  });
  return all;
}

template <class T>
bool SparseMatrix<T>::is_wide_band() const {
  Index own = 0;
  for (Index j = 0; j < this->n_; ++j) {
    if (starts_[j + 1] > starts_[j])
      own = std::max({own, j - rows_[starts_[j]], rows_[starts_[j + 1] - 1] - j});
  }
  const Index width = -ranks().minimum(-own);
  return width > widest_narrow_band &&
         4 * this->survey_.entries >= static_cast<double>(width * (2 * this->n_ - width));
}

template <class T>
SparseAnalysis SparseMatrix<T>::analyse(Op symmetry,
                                        const std::function<SparseAnalysis(const SparsePattern&)>& of) const {
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> columns;
  ranks().together([&] {
    rows.reserve(rows_.size());
    columns.reserve(rows_.size());
  });
  for_each_stored(symmetry, [&](Index i, Index j, T /*value*/) {
    rows.push_back(static_cast<std::int32_t>(i));
    columns.push_back(static_cast<std::int32_t>(j));
  });
  return of({SparseFormat::coordinate, this->n_, this->n_, rows, columns, 0, true});
}

template <class T>
template <class F>
TileMatrix<F> SparseMatrix<T>::loaded(const SparseAnalysis& analysis, Op symmetry, const auto& change) const {
  std::vector<F> values;
  ranks().together(
      [&] { values.reserve(symmetry == Op::adjoint ? rows_.size() / 2 + this->n_ : rows_.size()); });
  for_each_stored(symmetry,
                  [&](Index i, Index j, T value) { values.push_back(static_cast<F>(change(i, j, value))); });
  return TileMatrix<F>::sparse(analysis, std::move(values));
}

template <class T>
TileMatrix<T> SparseMatrix<T>::dense(const Layout& layout) const {
  const Op symmetry = is_hermitian(layout.structure) ? Op::adjoint : Op::none;
  const auto of = [&](const SparsePattern& pattern) {
    return dense_analysis(this->context_, pattern, layout);
  };
  return loaded<T>(analyse(symmetry, of), symmetry, [](Index /*i*/, Index /*j*/, T value) { return value; });
}

template <class T>
Tiled<T> SparseMatrix<T>::tiled(const TileRequest& request) {
  const Layout layout = request.layout(ranks().size());
  if (!request.ordering) return {dense(layout)};
  const auto key_of = [](const TileRequest& of) {
    return std::tie(of.symmetry, of.pivoting, of.ordering, of.may_have_fronts);
  };
  if (!analysed_ || key_of(analysed_->request) != key_of(request)) {
    analysed_.reset();
    analysed_ = {request,
                 analyse(request.symmetry, [&, ordering = *request.ordering](const SparsePattern& pattern) {
                   return analysis_for(this->context_, pattern,
                                       {layout, ordering, request.pivoting, request.may_have_fronts});
                 })};
  }
  return {with_diagonal_times(1), false, analysed_->analysis.ordering()};
}

template <class T>
TileMatrix<T> SparseMatrix<T>::with_diagonal_times(double factor) const {
  const Analysed& last = analysed_.value();  // NOLINT(bugprone-unchecked-optional-access): it throws
  return loaded<T>(last.analysis, last.request.symmetry, [&](Index i, Index j, T value) {
    return i == j ? static_cast<Real<T>>(factor) * value : value;
  });
}

template <class T>
TileMatrix<Single<T>> SparseMatrix<T>::in_single_precision(const Equilibration& weights) const {
  const Analysed& last = analysed_.value();  // NOLINT(bugprone-unchecked-optional-access): it throws
  return loaded<Single<T>>(last.analysis, last.request.symmetry,
                           std::bind_front(weighted_entry, std::cref(weights)));
}

#define TEGULA_INSTANTIATE(T)                                                \
  template void SparseMatrix<T>::keep_analysis_of(SparseMatrix&);            \
  template Magnitudes SparseMatrix<T>::magnitudes() const;                   \
  template bool SparseMatrix<T>::is_wide_band() const;                       \
  template TileMatrix<T> SparseMatrix<T>::dense(const Layout&) const;        \
  template Tiled<T> SparseMatrix<T>::tiled(const TileRequest&);              \
  template TileMatrix<T> SparseMatrix<T>::with_diagonal_times(double) const; \
  template TileMatrix<Single<T>> SparseMatrix<T>::in_single_precision(const Equilibration&) const;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
