#pragma once

#include "tegula/drivers/given_matrix.hpp"
#include "tegula/solvers/inverse.hpp"

namespace tegula::detail {

template <class T>
FileMatrix file_of(const std::vector<T>& values, Index rows, Index columns) {
  const auto* parts = reinterpret_cast<const double*>(values.data());
  return {.rows = rows,
          .columns = columns,
          .complex = is_complex<T>,
          .values = {parts, parts + values.size() * (is_complex<T> ? 2 : 1)}};
}

/// The entries of A⁻¹ that the user asked for.
template <class T>
class InverseEntries {
 public:
  InverseEntries(const GivenMatrix<T>& a, const FileMatrix& file, Entries wanted);

  void take(const SelectedInverse<T>& inverse);
  /// Whole columns, from this one on.
  void take(Index first, const std::vector<T>& columns);
  /// The diagonal of a Hermitian matrix is real.
  [[nodiscard]] FileMatrix as_file(bool hermitian) const;

 private:
  Index n_;
  Entries wanted_;
  /// By columns; empty for all entries.
  std::vector<Index> rows_;
  std::vector<Index> columns_;
  std::vector<T> values_;
};

}  // namespace tegula::detail
