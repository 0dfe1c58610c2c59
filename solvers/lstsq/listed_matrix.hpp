#pragma once

#include "solvers/lstsq/tall_matrix.hpp"

namespace tegula::detail {

/// A sparse matrix by rows, each place once, which every rank holds whole.
template <class T>
struct ListedMatrix {
  /// A itself, or its adjoint. Throws InvalidInput for a malformed list, and for an entry that is not finite.
  ListedMatrix(const Context& context, const Matrix<T>& a, bool is_adjoint);

  void for_each_entry(const auto& visit) const {
    for (Index i = 0; i < rows; ++i) {
      for (Index k = starts[i]; k < starts[i + 1]; ++k) visit(i, Index{entries[k].first}, entries[k].second);
    }
  }

  Index rows;
  Index columns;
  std::vector<Index> starts;
  /// With their columns, which rise in each row.
  std::vector<std::pair<Vertex, T>> entries;
};

/// Its blocks are filled when they are needed.
template <class T>
SourcedMatrix as_dense(std::shared_ptr<const ListedMatrix<T>> list);

}  // namespace tegula::detail
