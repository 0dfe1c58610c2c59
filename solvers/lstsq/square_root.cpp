#include "solvers/lstsq/square_root.hpp"

#include "solvers/checked/host_vectors.hpp"
#include "solvers/operations/matrix_product.hpp"
#include "solvers/operations/substitution.hpp"
#include "tiles/sources/sourced.hpp"

namespace tegula::detail {

// An estimate is a chain of a dozen such calls, and a core is done with a small triangle before a GPU's
// answer would be back. Ranks whose BLAS round differently would come to different decisions.
template <class T>
SquareRoot<T>::SquareRoot(Tiles<T> r) : r_(std::move(r)) {
  constexpr Index most_rows = 384;
  if (r_.context()->communicator().size() == 1 && r_.rows().entries() <= most_rows)
    entries_ = whole_of(r_.seen(r_.orientation()));
}

template <class T>
bool SquareRoot<T>::is_on_host_for(const std::vector<T>& columns) const {
  return !entries_.empty() && !columns.empty() && std::ssize(columns) <= few_columns * r_.rows().entries();
}

template <class T>
Block<const T> SquareRoot<T>::on_host() const {
  return block_of(entries_.data(), r_.rows().entries(), std::ssize(entries_)).seen(r_.orientation());
}

template <class T>
void SquareRoot<T>::on_view(std::vector<T>& columns,
                            const std::function<void(const Tiles<T>&)>& submit) const {
  TileMatrix<T> view = view_of_columns(r_.context(), columns, r_.rows().entries(), r_.rows().largest_size());
  submit(output(view));
  view.wait();
}

template <class T>
void SquareRoot<T>::solve(std::vector<T>& columns, Orientation op) const {
  if (!is_on_host_for(columns))
    return on_view(columns, [&](const Tiles<T>& x) { substitute(r_.seen(op), x); });
  Cpu cpu;
  Blas<Cpu, T>::trsm(cpu, Side::left, r_.orientation()(Triangle::upper), on_host().seen(op),
                     block_of(columns.data(), on_host().rows(), std::ssize(columns)));
}

template <class T>
void SquareRoot<T>::solve_twice(std::vector<T>& columns) const {
  if (!is_on_host_for(columns))
    return on_view(columns, [&](const Tiles<T>& x) { substitute_twice(r_.adjoint(), x); });
  solve(columns, as_adjoint<T>);
  solve(columns);
}

template <class T>
void SquareRoot<T>::multiply_twice(std::vector<T>& columns) const {
  if (!is_on_host_for(columns)) {
    return on_view(columns, [&](const Tiles<T>& x) {
      const Tiles<T> between = x.alike();
      submit_multiply<T>(1, r_, x, 0, between);
      submit_multiply<T>(1, r_.adjoint(), between, 0, x);
    });
  }
  Cpu cpu;
  std::vector<T> entries(columns.size());
  const Block<T> x = block_of(columns.data(), on_host().rows(), std::ssize(columns));
  const Block<T> between = block_of(entries.data(), on_host().rows(), std::ssize(entries));
  Blas<Cpu, T>::gemm(cpu, 1, on_host(), x.read_only(), 0, between);
  Blas<Cpu, T>::gemm(cpu, 1, on_host().seen(as_adjoint<T>), between.read_only(), 0, x);
}

#define TEGULA_INSTANTIATE(T) template class SquareRoot<T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
