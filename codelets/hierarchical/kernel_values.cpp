#include "codelets/hierarchical/kernel_values.hpp"

namespace tegula::detail {
namespace {

// The user's function is not to see pads.
template <class T>
void fill_by_function(const typename KernelFunction<T>::Function& function, Sites rows, Sites columns,
                      Block<T> block) {
  const auto real_rows = [](Sites sites) {
    std::vector<Index> real;
    for (int k = 0; k < sites.rows(); ++k) {
      if (sites.data[k].row >= 0) real.push_back(sites.data[k].row);
    }
    return real;
  };
  const std::vector<Index> down = real_rows(rows);
  const std::vector<Index> across = real_rows(columns);
  if (!down.empty() && !across.empty()) function(down, across, block.data, block.ld);
  if (std::ssize(down) == rows.rows() && std::ssize(across) == columns.rows()) return;
  // From the end, so that each entry is moved before its place is overwritten.
  for (Index j = columns.rows() - 1, from_j = std::ssize(across); j >= 0; --j) {
    const Index column = columns.data[j].row;
    from_j -= column >= 0 ? 1 : 0;
    for (Index i = rows.rows() - 1, from_i = std::ssize(down); i >= 0; --i) {
      const Index row = rows.data[i].row;
      from_i -= row >= 0 ? 1 : 0;
      block(i, j) = row >= 0 && column >= 0 ? block(from_i, from_j) : T(row == column ? 1 : 0);
    }
  }
}

}  // namespace

template <class T>
KernelFunction<T> KernelFunction<T>::magnitudes() const {
  KernelFunction other{formula};
  if (formula.kernel == Kernel::helmholtz) other.formula.kernel = Kernel::laplace;
  other.formula.diagonal = std::abs(formula.diagonal);
  if (!function) return other;
  other.function = std::make_shared<const Function>(
      [given = function](std::span<const Index> rows, std::span<const Index> columns, T* block, Index ld) {
        (*given)(rows, columns, block, ld);
        for (T* column = block; column < block + std::ssize(columns) * ld; column += ld)
          std::transform(column, column + rows.size(), column, [](T entry) { return std::abs(entry); });
      });
  return other;
}

template <class T>
void KernelFunction<T>::fill(Sites rows, Sites columns, Block<T> block) const {
  if (function) return fill_by_function(*function, rows, columns, block);
  const Formula own = formula;
  for (int j = 0; j < columns.rows(); ++j) {
    const Site column = columns.data[j];
    T* entries = &block(0, j);
    for (int i = 0; i < rows.rows(); ++i) {
      const auto [re, im] = own.between<is_complex<T>>(rows.data[i], column);
      if constexpr (is_complex<T>) {
        entries[i] = {re, im};
      } else {
        entries[i] = re;
      }
    }
  }
}

template <class T>
void KernelFunction<T>::fill(Cpu& cpu, Sites rows, Sites columns, const RawBlock& block) const {
  if constexpr (with_cuda) {
    if (block.on_device() && !function) return fill_on_gpu<T>(formula, rows, columns, block);
  }
  cpu.fill(block, [&](Index first, const RawBlock& part) {
    fill(rows, sites_at(columns.data + first, part.columns), part.as<T>());
  });
}

#define TEGULA_INSTANTIATE(T) template struct KernelFunction<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
