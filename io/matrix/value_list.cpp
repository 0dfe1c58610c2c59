#include "io/matrix/value_list.hpp"

#include <fmt/format.h>

#include "io/text/text.hpp"
#include "tegula/error.hpp"
#include "tegula/text.hpp"

namespace tegula::detail {
namespace {

/// A lower triangle, column by column. A skew-symmetric one leaves out its diagonal.
struct PackedTriangle {
  Index n;
  Symmetry symmetry;

  [[nodiscard]] Index top(Index j) const { return symmetry == Symmetry::skew ? j + 1 : j; }
  [[nodiscard]] Index place(Index i, Index j) const {
    return j * (n - top(0)) - j * (j - 1) / 2 + i - top(j);
  }

  /// Calls `visit(i, j, value)` for what it lists of a window.
  void read(const DistributedArray& array, bool complex, const Window& window, const auto& visit) const {
    const Index bottom = window.row + window.rows;
    const auto first_row = [&](Index j) { return std::clamp(top(j), window.row, bottom); };
    std::vector<DistributedArray::Run> runs;
    for (Index j = window.column; j < window.column + window.columns; ++j)
      runs.push_back({place(first_row(j), j), bottom - first_row(j)});
    const FileMatrix listed{.complex = complex, .values = array.read(runs)};
    for (Index j = window.column, k = 0; j < window.column + window.columns; ++j) {
      for (Index i = first_row(j); i < bottom; ++i) visit(i, j, listed.at_place(k++));
    }
  }
};

}  // namespace

void ValueList::expect(double numbers, bool reserves) {
  const double bytes = numbers * sizeof(double);
  if (!distributed_ && bytes > options_.largest_loaded && (options_.own.count > 1 || options_.scratch))
    distributed_ = std::make_shared<DistributedArray>(options_.own, options_.scratch);
  if (!distributed_ || !options_.scratch) {
    require_memory(file_, distributed_ ? bytes / options_.own.count : bytes, options_);
  } else if (bytes / options_.own.count > options_.scratch_bytes) {
    throw OutOfResources(fmt::format(
        "{}: the matrix does not fit in the scratch folder: it needs {}, and {} is free", file_.path(),
        format_bytes(bytes / options_.own.count), format_bytes(options_.scratch_bytes)));
  }
  if (reserves && !distributed_) matrix_.values.reserve(static_cast<std::size_t>(numbers));
}

void ValueList::add(Complex value, Index k) {
  if (!is_finite(value)) {
    const auto [line, place] = std::div(k, matrix_.line_length());
    file_.fail(fmt::format("the entry in row {}, column {} is not a finite number",
                           (matrix_.by_rows ? line : place) + 1, (matrix_.by_rows ? place : line) + 1));
  }
  matrix_.append(value);
  pass_on();
}

void ValueList::flush() {
  distributed_->append(matrix_.values, matrix_.complex);
  matrix_.values = std::vector<double>();
}

void ValueList::finish(Symmetry symmetry) {
  if (distributed_) {
    flush();
    return keep_in(matrix_, distributed_, symmetry);
  }
  if (symmetry != Symmetry::general) unpack_triangle(symmetry);
}

// In place, from the last value to the first.
void ValueList::unpack_triangle(Symmetry symmetry) {
  const Index n = matrix_.rows;
  const PackedTriangle triangle{n, symmetry};
  matrix_.values.resize(n * n * matrix_.parts());
  for (Index j = n - 1; j >= 0; --j) {
    for (Index i = n - 1; i >= j; --i) {
      const Complex value = i >= triangle.top(j) ? matrix_.at_place(triangle.place(i, j)) : 0;
      matrix_.set(j, i, across_diagonal(value, symmetry));
      matrix_.set(i, j, value);
    }
  }
}

void keep_in(FileMatrix& matrix, std::shared_ptr<DistributedArray> array, Symmetry symmetry) {
  matrix.distributed = array.get();
  matrix.elsewhere = [array = std::move(array), triangle = PackedTriangle{matrix.rows, symmetry},
                      stride = matrix.line_length()](const Window& window, FileMatrix& block) {
    if (triangle.symmetry == Symmetry::general) {
      const Window lines = block.by_rows ? window.transposed() : window;
      std::vector<DistributedArray::Run> runs;
      for (Index line = lines.column; line < lines.column + lines.columns; ++line)
        runs.push_back({line * stride + lines.row, lines.rows});
      block.values = array->read(runs);
      return;
    }
    block.values.resize(block.rows * block.columns * block.parts());
    triangle.read(*array, block.complex, window.transposed(), [&](Index j, Index i, Complex value) {
      block.set(i - window.row, j - window.column, across_diagonal(value, triangle.symmetry));
    });
    triangle.read(*array, block.complex, window, [&](Index i, Index j, Complex value) {
      block.set(i - window.row, j - window.column, value);
    });
  };
}

}  // namespace tegula::detail
