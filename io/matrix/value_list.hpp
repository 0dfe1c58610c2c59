#pragma once

// What the readers of dense formats have in common.

#include <memory>

#include "io/formats/formats.hpp"
#include "io/matrix/distributed_array.hpp"

namespace tegula::detail {

/// Takes the entries that a reader appends to its matrix, and moves them to a DistributedArray if they are
/// too many to stay.
class ValueList {
 public:
  ValueList(const InputFile& file, FileMatrix& matrix, const ReadOptions& options)
      : file_(file), matrix_(matrix), options_(options) {}

  /// Throws unless so many numbers in all can be kept. If they stay, `reserves` makes room for them at once.
  void expect(double numbers, bool reserves);
  /// Call it often, between entries.
  void pass_on() {
    if (distributed_ && std::ssize(matrix_.values) >= DistributedArray::chunk_entries * matrix_.parts())
      flush();
  }

  /// For a matrix whose size is set: appends entry k, which must be finite.
  void add(Complex value, Index k);

  /// For a matrix whose size is set. With a symmetry the list had the columns of the lower triangle.
  void finish(Symmetry symmetry = Symmetry::general);

 private:
  void flush();
  void unpack_triangle(Symmetry symmetry);

  const InputFile& file_;
  FileMatrix& matrix_;
  const ReadOptions& options_;
  std::shared_ptr<DistributedArray> distributed_;
};

/// Makes the array the matrix's entries, in the same forms.
void keep_in(FileMatrix& matrix, std::shared_ptr<DistributedArray> array,
             Symmetry symmetry = Symmetry::general);

}  // namespace tegula::detail
