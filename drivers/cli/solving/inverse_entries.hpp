#pragma once

#include "drivers/cli/solving/given_matrix.hpp"
#include "io/matrix/distributed_array.hpp"
#include "tegula/inverse.hpp"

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
  InverseEntries(const Context& context, const FileMatrix& file, Entries wanted);

  /// All entries pass through the ranks so many columns at a time.
  void take(const SelectedInverse<T>& inverse, Index columns_at_once);
  /// The next whole columns, from this one on.
  void take(Index first, const std::vector<T>& columns);
  /// The diagonal of a Hermitian matrix is real. Each rank keeps its share of any other answer.
  [[nodiscard]] FileMatrix as_file(bool hermitian);

 private:
  const Communicator& ranks_;
  Index n_;
  Entries wanted_;
  /// By columns: all of the diagonal, or this rank's part of the pattern.
  std::vector<Index> rows_;
  std::vector<Index> columns_;
  std::vector<T> values_;
  std::shared_ptr<DistributedArray> all_;
};

}  // namespace tegula::detail
