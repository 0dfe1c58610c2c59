#include "solvers/lstsq/null_space.hpp"

#include "codelets/blas/lapack.hpp"
#include "solvers/checked/host_vectors.hpp"
#include "solvers/lstsq/householder.hpp"

namespace tegula::detail {
namespace {

// Ranks whose BLAS round differently would come to different decisions.
template <class T>
void on_first_rank(const Context& context, std::vector<T>& result, const std::function<void()>& work) {
  const Communicator& ranks = context.communicator();
  ranks.together([&] { ranks.rank() == 0 ? work() : void(std::ranges::fill(result, T{})); });
  ranks.merge(result);
}

template <class T>
Block<const T> columns_of_length(const std::vector<T>& entries, Index n) {
  return block_of(entries.data(), n, std::ssize(entries));
}

template <class T>
std::vector<T> product(Block<const T> a, Block<const T> b) {
  std::vector<T> c(Index{a.rows()} * b.columns());
  Cpu cpu;
  if (!c.empty()) Blas<Cpu, T>::gemm(cpu, 1, a, b, 0, block_of(c.data(), a.rows(), std::ssize(c)));
  return c;
}

/// Of columns that are no more than their rows. U takes their place, and the values fall.
template <class T>
struct ThinSvd {
  ThinSvd(std::vector<T>& a, Index rows)
      : values(a.size() / rows), adjoint_of_v(values.size() * values.size()) {
    const auto count = static_cast<int>(values.size());
    const auto m = static_cast<int>(rows);
    if (pick<T>(LAPACKE_sgesdd, LAPACKE_dgesdd, LAPACKE_cgesdd, LAPACKE_zgesdd)(
            LAPACK_COL_MAJOR, 'O', m, count, a.data(), m, values.data(), nullptr, 1, adjoint_of_v.data(),
            count) != 0)
      throw TaskFailed("LAPACK's gesdd found no singular values");
  }

  [[nodiscard]] Block<const T> v() const {
    return columns_of_length(adjoint_of_v, std::ssize(values)).seen(as_adjoint<T>);
  }

  std::vector<Real<T>> values;
  std::vector<T> adjoint_of_v;
};

/// The triangle of a square matrix with more rows under it, of which `entry(i, j)` gives those.
template <class T>
Tiles<T> triangle_of_stack(const std::shared_ptr<Context>& context, const std::vector<T>& square, Index n,
                           Index more, const std::function<T(Index, Index)>& entry, Index tile) {
  const auto fill = [&](const BlockArray<T>& block) {
    for (Index j = block.column; j < block.column + block.columns; ++j) {
      for (Index i = block.row; i < block.row + block.rows; ++i)
        block.data[i - block.row + (j - block.column) * block.ld] =
            i < n ? square[i + j * n] : entry(i - n, j);
    }
  };
  const TallMatrix<T> stack(context, sourced_matrix(Matrix<T>::generated(n + more, n, fill)), tile);
  Tiles<T> r = Householder<T>(stack, false).r();
  r.storage().wait();
  return r;
}

// Inverse iteration on a block of vectors, which grows until it also holds some that are far from the
// threshold. A few null vectors then cost far less than a whole SVD, which one core would have to make.
template <class T>
std::vector<T> null_vectors(const std::shared_ptr<Context>& context, const std::vector<T>& a, Index n,
                            double largest, double threshold, Index tile) {
  constexpr int steps = 3;
  constexpr double far = 1e3;
  const double cut = threshold * largest;
  std::optional<SquareRoot<T>> regularized;
  for (Index count = 16;; count *= 4) {
    const bool is_whole = 4 * count >= n || far * threshold >= 1 || largest == 0;
    std::vector<T> basis = random_vectors<T>(std::vector<double>(n, 1), is_whole ? 0 : count);
    for (int step = 0; step < steps && !is_whole; ++step) {
      const double ridge = std::max(cut, 16 * epsilon<T> * largest);
      if (!regularized) regularized.emplace(with_ridge(context, a, std::vector<double>(n, ridge), tile));
      regularized->solve_twice(basis);
      on_first_rank(*context, basis, [&] { const ThinSvd<T> orthonormal(basis, n); });
    }
    std::vector<T> found;
    Index size = 0;
    context->communicator().together([&] {
      if (context->communicator().rank() > 0) return;
      std::vector<T> image = is_whole ? a : product(columns_of_length(a, n), columns_of_length(basis, n));
      const ThinSvd<T> svd(image, n);
      const double limit = is_whole ? threshold * svd.values[0] : cut;
      const auto all = static_cast<int>(svd.values.size());
      const auto null =
          static_cast<int>(std::ranges::count_if(svd.values, [&](double value) { return value <= limit; }));
      size = is_whole || svd.values[0] > far * std::max(cut, epsilon<T> * largest) ? n * null : -1;
      if (size <= 0) return;
      const Block<const T> last = svd.v().part(0, all - null, all, null);
      if (!is_whole) {
        found = product(columns_of_length(basis, n), last);
        return;
      }
      for (Index k = 0; k < size; ++k) found.push_back(last.orientation(last(k % n, k / n)));
    });
    size = context->communicator().total(size);
    if (size < 0) continue;
    found.resize(size);
    context->communicator().merge(found);
    return found;
  }
}

}  // namespace

template <class T>
Tiles<T> with_ridge(const std::shared_ptr<Context>& context, const std::vector<T>& r,
                    const std::vector<double>& ridge, Index tile) {
  const auto entry = [&](Index i, Index j) { return T{i == j ? static_cast<Real<T>>(ridge[j]) : 0}; };
  return triangle_of_stack<T>(context, r, std::ssize(ridge), std::ssize(ridge), entry, tile);
}

template <class T>
Projector<T> Projector<T>::weighted(const std::vector<double>& weights, double noise) const {
  Projector other = *this;
  for (Index i = 0; i < n_; ++i) {
    double squares = 0;
    for (Index k = i; k < std::ssize(basis_); k += n_) squares += std::norm(basis_[k]);
    for (Index k = i; k < std::ssize(basis_); k += n_)
      other.basis_[k] *= static_cast<Real<T>>(squares > noise * noise ? weights[i] : 0);
  }
  other.dual_ = other.basis_;
  on_first_rank(*context_, other.dual_, [&] {
    const ThinSvd<T> svd(other.dual_, n_);
    for (Index k = 0; k < std::ssize(basis_); ++k) {
      const Real<T> value = svd.values[k / n_];
      other.dual_[k] *= value > 16 * epsilon<T> * svd.values[0] ? 1 / value : 0;
    }
    other.dual_ = product(columns_of_length(other.dual_, n_), svd.v().seen(as_adjoint<T>));
  });
  return other;
}

template <class T>
void Projector<T>::operator()(std::vector<T>& vectors) const {
  on_first_rank(*context_, vectors, [&] {
    const std::vector<T> along =
        product(columns_of_length(dual_.empty() ? basis_ : dual_, n_).seen(as_adjoint<T>),
                columns_of_length(vectors, n_));
    Cpu cpu;
    Blas<Cpu, T>::gemm(cpu, -1, columns_of_length(basis_, n_), columns_of_length(along, count()), 1,
                       block_of(vectors.data(), n_, std::ssize(vectors)));
  });
}

template <class T>
std::optional<Truncated<T>> truncate(const Tiles<T>& r, const SingularValues& estimate, double threshold,
                                     Index tile) {
  const Index n = r.rows().entries();
  std::vector<T> a = whole_of(r);
  for (Index k = 0; k < n * n; ++k) a[k] *= static_cast<Real<T>>(estimate.weights[k / n]);
  const Projector<T> projector(r.context(), n,
                               null_vectors(r.context(), a, n, estimate.largest, threshold, tile));
  if (projector.count() == 0) return std::nullopt;
  const auto height = static_cast<Real<T>>(estimate.largest > 0 ? estimate.largest : 1);
  const auto entry = [&](Index i, Index j) { return height * conjugate(projector.basis()[j + i * n]); };
  return Truncated<T>{projector, triangle_of_stack<T>(r.context(), a, n, projector.count(), entry, tile)};
}

#define TEGULA_INSTANTIATE(T)                                                          \
  template class Projector<T>;                                                         \
  template Tiles<T> with_ridge(const std::shared_ptr<Context>&, const std::vector<T>&, \
                               const std::vector<double>&, Index);                     \
  template std::optional<Truncated<T>> truncate(const Tiles<T>&, const SingularValues&, double, Index);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
