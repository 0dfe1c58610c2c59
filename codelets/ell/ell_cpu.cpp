#include <array>

#include "codelets/ell/ell.hpp"
#include "core/base/anywhere.hpp"

namespace tegula::detail {
namespace {

/// One column of the tiles that codes point into.
template <class T>
class CodedColumn {
 public:
  CodedColumn(Coded<T> x, int column) : shift_(x.coding.shift), mask_(x.coding.mask()) {
    for (const In<T>& tile : x.tiles) tiles_.push_back(&tile(0, column));
  }

  const T& operator[](int code) const { return tiles_[code >> shift_][code & mask_]; }

  /// The only tile's entries, or null if there are several.
  [[nodiscard]] const T* only_tile() const { return tiles_.size() == 1 ? tiles_[0] : nullptr; }

 private:
  std::vector<const T*> tiles_;
  int shift_;
  int mask_;
};

template <class T>
std::vector<CodedColumn<T>> coded_columns(Coded<T> x, int count) {
  std::vector<CodedColumn<T>> columns;
  columns.reserve(count);
  for (int j = 0; j < count; ++j) columns.emplace_back(x, j);
  return columns;
}

template <class T>
TEGULA_WIDE_VECTORS std::array<T, slice_rows> slice_product(EllIndices<const int> indices, int slice,
                                                            const T* values, const CodedColumn<T>& x) {
  static constexpr T padding{};
  std::array<T, slice_rows> sums{};
  for (int place = indices.slice_starts[slice]; place < indices.slice_starts[slice + 1];
       place += slice_rows) {
    const int* codes = indices.codes + place;
    const auto add = [&](const auto& entry) {
      for (int lane = 0; lane < slice_rows; ++lane)
        sums[lane] += plain_product(values[place + lane], entry(lane));
    };
    if (const int first = indices.adjacent[place / slice_rows]; first != no_entry) {
      add([entries = &x[first]](int lane) { return entries[lane]; });
    } else if (const T* tile = x.only_tile()) {
      add([&](int lane) { return *(codes[lane] == no_entry ? &padding : tile + codes[lane]); });
    } else {
      add([&](int lane) { return codes[lane] == no_entry ? padding : x[codes[lane]]; });
    }
  }
  return sums;
}

}  // namespace

template <class Device, class T>
void Ell<Device, T>::multiply(Device& /*device*/, T alpha, EllIndices<const int> indices, const T* values,
                              Coded<T> x, T beta, Block<T> y) {
  static_assert(std::is_same_v<Device, Cpu>);
  const std::vector<CodedColumn<T>> columns = coded_columns(x, y.columns());
  for (int top = 0; top < y.rows(); top += slice_rows) {
    const int rows = std::min(slice_rows, y.rows() - top);
    for (int j = 0; j < y.columns(); ++j) {
      const std::array sums = slice_product(indices, top / slice_rows, values, columns[j]);
      T* out = &y(top, j);
      for (int lane = 0; lane < rows; ++lane)
        out[lane] = plain_product(alpha, sums[lane]) + (beta == T{} ? T{} : plain_product(beta, out[lane]));
    }
  }
}

template <class Device, class T>
void Ell<Device, T>::add(Device& /*device*/, T alpha, LooseEntries<T> a, Coded<T> x, Block<T> y) {
  for (int j = 0; j < y.columns(); ++j) {
    const CodedColumn<T> column(x, j);
    for (int k = 0; k < a.count;) {
      const int row = a.rows[k];
      T sum{};
      for (; k < a.count && a.rows[k] == row; ++k) sum += plain_product(a.values[k], column[a.codes[k]]);
      y(row, j) += plain_product(alpha, sum);
    }
  }
}

template <class Device, class T>
void Ell<Device, T>::pick(Device& /*device*/, const int* codes, Coded<T> x, Block<T> y) {
  for (int j = 0; j < y.columns(); ++j) {
    const CodedColumn<T> column(x, j);
    for (int i = 0; i < y.rows(); ++i) y(i, j) = codes[i] == no_entry ? T{} : column[codes[i]];
  }
}

#define TEGULA_INSTANTIATE(T) template struct Ell<Cpu, T>;
TEGULA_FOR_EACH_SCALAR(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
