#include <string>

#include "codelets/blas/lapack.hpp"
#include "codelets/dense/eliminator.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {

template <class Device, class T>
void Eliminator<Device, T>::getrf(Device& /*device*/, Block<T> a, double* swaps) {
  static_assert(std::is_same_v<Device, Cpu>);
  std::vector<lapack_int> rows(std::min(a.rows(), a.columns()));
  const int info =
      pick<T>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work, LAPACKE_cgetrf_work, LAPACKE_zgetrf_work)(
          LAPACK_COL_MAJOR, a.rows(), a.columns(), a.data, a.ld, rows.data());
  if (info < 0) throw TaskFailed("LAPACK's getrf refused argument " + std::to_string(-info));
  std::ranges::transform(rows, swaps, [](lapack_int row) { return row - 1; });
}

template <class Device, class T>
void Eliminator<Device, T>::laswp(Device& /*device*/, Block<const double> swaps, Direction direction,
                                  const std::vector<Block<T>>& a) {
  struct Row {
    T* first;
    Index step;
  };
  std::vector<Index> ends;
  ends.reserve(a.size());
  for (const Block<T>& tile : a) ends.push_back((ends.empty() ? 0 : ends.back()) + tile.rows());
  const auto row = [&](Index i) {
    const auto k = std::ranges::upper_bound(ends, i) - ends.begin();
    return Row{&a[k](i - ends[k] + a[k].rows(), 0), a[k].ld};
  };
  std::vector<std::pair<Row, Row>> pairs;
  for (int k = 0; k < swaps.rows(); ++k) {
    // After a failed getrf they may hold anything.
    if (const double other = swaps(k, 0); other > k && other < static_cast<double>(ends.back()))
      pairs.emplace_back(row(k), row(static_cast<Index>(other)));
  }
  if (direction == Direction::backwards) std::ranges::reverse(pairs);
  for (Index j = 0; j < a[0].columns(); ++j) {
    const Index next = std::min<Index>(j + 1, a[0].columns() - 1);
    for (const auto& [one, other] : pairs) {
      // The rows are scattered, so no core would guess them.
      __builtin_prefetch(&other.first[next * other.step], 1);
      std::swap(one.first[j * one.step], other.first[j * other.step]);
    }
  }
}

// The conjugate of a matrix has the conjugates of its factors, so the entries are taken as they are stored.
template <class Device, class T>
void Eliminator<Device, T>::eliminate(Device& /*device*/, std::optional<Orientation> symmetry, Block<T> a) {
  for (int k = 0; k < a.rows(); ++k) {
    if (symmetry && symmetry->conjugated) a(k, k) = std::real(a(k, k));
    // From the bottom up, so that the entries that stand for u's are not yet divided.
    for (int i = a.rows() - 1; i > k; --i) {
      const T multiplier = a(i, k) / a(k, k);
      for (int j = k + 1; j < (symmetry ? i + 1 : a.columns()); ++j)
        a(i, j) -= multiplier * (symmetry ? (*symmetry)(a(j, k)) : a(k, j));
      a(i, k) = multiplier;
    }
  }
}

#define TEGULA_INSTANTIATE(T) template struct Eliminator<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
