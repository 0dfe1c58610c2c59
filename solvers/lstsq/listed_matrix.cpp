#include "solvers/lstsq/listed_matrix.hpp"

#include <numeric>

#include "solvers/given/given_matrix.hpp"
#include "solvers/given/host_pattern.hpp"
#include "solvers/given/sameness.hpp"
#include "tiles/sparse/distributed_pattern.hpp"

namespace tegula::detail {
namespace {

template <class T>
struct ListedEntry {
  Vertex row;
  Vertex column;
  T value;
};

template <class T>
std::vector<ListedEntry<T>> all_entries(const Communicator& ranks, const typename Matrix<T>::Sparse& list) {
  const bool distributed = is_distributed(ranks, list.pattern);
  std::vector<ListedEntry<T>> own;
  ranks.together([&] {
    Cpu cpu;
    const HostPattern host(cpu, list.pattern);
    const HostArray<T> values = on_host(cpu, list.values, host.entries(), "values");
    own.reserve(host.entries());
    for_each_entry(host.pattern(), [&](Index k, Index i, Index j) {
      if (values[k] != T{}) own.push_back({static_cast<Vertex>(i), static_cast<Vertex>(j), values[k]});
    });
  });
  if (!distributed) {
    require_same_values<ListedEntry<T>>(ranks, own, "matrices");
    return own;
  }
  std::vector<ListedEntry<T>> all;
  ranks.for_each_of_all(own, [&](int /*rank*/, const ListedEntry<T>& entry) { all.push_back(entry); });
  return all;
}

}  // namespace

template <class T>
ListedMatrix<T>::ListedMatrix(const Context& context, const Matrix<T>& a, bool is_adjoint)
    : rows(is_adjoint ? a.columns : a.n), columns(is_adjoint ? a.n : a.columns) {
  // The augmented system has a row for each of both.
  if (rows > std::numeric_limits<Vertex>::max() - columns)
    throw InvalidInput(
        about(a.name, "a sparse matrix can have at most 2147483647 rows and columns together"));
  context.budget().require_room(static_cast<double>(rows + columns) * 16 * sizeof(T));
  std::vector<ListedEntry<T>> all =
      all_entries<T>(context.communicator(), std::get<typename Matrix<T>::Sparse>(a.form));
  for (auto& [i, j, value] : all) {
    if (!is_adjoint) break;
    std::swap(i, j);
    value = conjugate(value);
  }
  std::ranges::stable_sort(all, {}, [](const ListedEntry<T>& entry) {
    return std::pair{entry.row, entry.column};
  });
  starts.resize(rows + 1);
  for (const auto& [i, j, value] : all) {
    if (starts[i + 1] == 0 || entries.back().first != j) {
      entries.emplace_back(j, T{});
      ++starts[i + 1];
    }
    if (!is_finite_number(entries.back().second += value))
      refuse_entry(a.name, is_adjoint ? Position{j, i} : Position{i, j});
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
}

template <class T>
SourcedMatrix as_dense(std::shared_ptr<const ListedMatrix<T>> list) {
  const auto fill = [list](const BlockArray<T>& block) {
    for (Index j = 0; j < block.columns; ++j) std::fill_n(block.data + j * block.ld, block.rows, T{});
    for (Index i = 0; i < block.rows; ++i) {
      for (Index k = list->starts[block.row + i]; k < list->starts[block.row + i + 1]; ++k) {
        const Index j = list->entries[k].first - block.column;
        if (j >= 0 && j < block.columns) block.data[i + j * block.ld] = list->entries[k].second;
      }
    }
  };
  return sourced_matrix(Matrix<T>::generated(list->rows, list->columns, fill));
}

#define TEGULA_INSTANTIATE(T)      \
  template struct ListedMatrix<T>; \
  template SourcedMatrix as_dense(std::shared_ptr<const ListedMatrix<T>>);
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
