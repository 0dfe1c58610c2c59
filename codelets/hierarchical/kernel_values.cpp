#include "codelets/hierarchical/kernel_values.hpp"

#include <array>
#include <bit>
#include <numbers>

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

// For a power of at most 0. The C library's keeps a loop from using vectors, and the check of every answer is
// bound by this.
struct DecayInVectors {
  static constexpr auto taylor = [] {
    std::array<double, 14> terms{1};
    for (std::size_t k = 1; k < terms.size(); ++k) terms[k] = terms[k - 1] / static_cast<double>(k);
    return terms;
  }();

  double operator()(double power) const {
    // Adding this leaves the nearest integer in the last bits.
    constexpr double rounder = 0x1.8p52;
    // An integer times the first part is exact.
    constexpr auto ln2_high = static_cast<double>(std::numbers::ln2_v<float>);
    constexpr auto ln2_low = static_cast<double>(std::numbers::ln2_v<long double> - ln2_high);
    const double rounded = power * std::numbers::log2e + rounder;
    const double twos = rounded - rounder;
    const double rest = power - twos * ln2_high - twos * ln2_low;
    // Two short chains of products take less time than a long one.
    double even = 0;
    double odd = 0;
#pragma GCC unroll 8
    for (std::size_t k = taylor.size() - 2; k > 0; k -= 2) {
      even = even * (rest * rest) + taylor[k];
      odd = odd * (rest * rest) + taylor[k + 1];
    }
    const double sum = 1 + (rest + rest * rest * (even + rest * odd));
    const auto scale = std::bit_cast<double>((std::bit_cast<std::uint64_t>(rounded) + 1023) << 52U);
    return power < -708 ? 0 : sum * scale;
  }
};

/// Some rows of a block of a real kernel, with each axis's coordinates side by side.
class Strip {
 public:
  static constexpr int most_rows = 256;

  Strip(const Formula& formula, const FurtherAxes* further, Sites rows)
      : formula_(formula),
        further_(further),
        axes_(3 + (further != nullptr ? further->count : 0)),
        rows_(rows),
        coordinates_(Index{axes_} * most_rows) {
    for (int i = 0; i < rows.rows(); ++i) {
      for (int axis = 0; axis < axes_; ++axis)
        coordinates_[axis * most_rows + i] = coordinate(rows.data[i], axis);
      numbers_[i] = static_cast<int>(rows.data[i].row);
      if (numbers_[i] < 0) pads_.push_back(i);
    }
  }

  /// It lasts until the next call.
  TEGULA_FUSED_VECTORS const double* column(const Site& site) {
    const int count = rows_.rows();
    std::fill_n(squares_.begin(), count, 0);
    if (formula_.is_derivative()) varied_.fill(0);
    for (int axis = 0; axis < axes_; ++axis) {
      const double own = coordinate(site, axis);
      const double* others = &coordinates_[Index{axis} * most_rows];
      for (int i = 0; i < count; ++i) squares_[i] += (others[i] - own) * (others[i] - own);
      if (!formula_.varied.has(axis)) continue;
      for (int i = 0; i < count; ++i) varied_[i] += (others[i] - own) * (others[i] - own);
    }
    evaluate_as<Kernel::laplace, Kernel::yukawa, Kernel::exponential, Kernel::gaussian, Kernel::matern32,
                Kernel::matern52>();
    if (site.row < 0) values_.fill(0);
    for (const int pad : pads_) values_[pad] = 0;
    // Samples may repeat. Counting goes in vectors, which a search does not.
    const auto row = static_cast<int>(site.row);
    int own = 0;
    for (int i = 0; i < count; ++i) own += numbers_[i] == row ? 1 : 0;
    for (int i = 0; own > 0 && i < count; ++i) {
      if (numbers_[i] == row) values_[i] = formula_.on_diagonal(site);
    }
    return values_.data();
  }

 private:
  [[nodiscard]] double coordinate(const Site& site, int axis) const {
    if (axis < 3) return site.place()[axis];
    return site.row < 0 ? 0 : further_->coordinates[site.row * further_->count + axis - 3];
  }

  template <Kernel which, bool derivative = false>
  void evaluate() {
    if constexpr (is_covariance(which) && !derivative) {
      if (formula_.is_derivative()) return evaluate<which, true>();
    }
    const Formula own = formula_;
    for (int i = 0, count = rows_.rows(); i < count; ++i)
      values_[i] = own.at<derivative>(which, squares_[i], varied_[i], DecayInVectors{});
  }

  template <Kernel... kernels>
  void evaluate_as() {
    ((formula_.kernel == kernels ? evaluate<kernels>() : void()), ...);
  }

  Formula formula_;
  const FurtherAxes* further_;
  int axes_;
  Sites rows_;
  std::vector<double> coordinates_;
  std::vector<int> pads_;
  std::array<int, most_rows> numbers_{};
  std::array<double, most_rows> squares_{};
  std::array<double, most_rows> varied_{};
  std::array<double, most_rows> values_{};
};

}  // namespace

template <class T>
KernelFunction<T> KernelFunction<T>::magnitudes() const {
  KernelFunction other = *this;
  if (formula.kernel == Kernel::helmholtz) other.formula.kernel = Kernel::laplace;
  other.formula.takes_magnitudes = true;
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
  for (int top = 0; top < rows.rows(); top += Strip::most_rows) {
    const int height = std::min(Strip::most_rows, rows.rows() - top);
    Strip strip(formula, further.get(), rows.part(top, 0, height, 1));
    for (int j = 0; j < columns.rows(); ++j) {
      if (formula.kernel != Kernel::helmholtz) {
        std::copy_n(strip.column(columns.data[j]), height, &block(top, j));
      } else if constexpr (is_complex<T>) {
        for (int i = top; i < top + height; ++i) {
          const auto [re, im] = formula.between<true>(rows.data[i], columns.data[j]);
          block(i, j) = {re, im};
        }
      }
    }
  }
}

template <class T>
void KernelFunction<T>::fill(Cpu& cpu, Sites rows, Sites columns, const RawBlock& block) const {
  if constexpr (with_cuda) {
    if (block.on_device() && !needs_host()) return fill_on_gpu<T>(formula, rows, columns, block);
  }
  cpu.fill(block, [&](Index first, const RawBlock& part) {
    fill(rows, sites_at(columns.data + first, part.columns), part.as<T>());
  });
}

#define TEGULA_INSTANTIATE(T) template struct KernelFunction<T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
