#include "codelets/integer/residues.hpp"

namespace tegula::detail {
namespace {

int product_of_rows(const std::int8_t* x, const std::int8_t* y, int count) {
  int sum = 0;
  for (int k = 0; k < count; ++k) sum += x[k] * y[k];
  return sum;
}

}  // namespace

template <class Device, class T>
void IntegerBlas<Device, T>::find_units(Device& /*device*/, Block<const T> diagonal, double* units) {
  for (int i = 0; i < diagonal.rows(); ++i) units[i] = unit_of_row<T>(std::real(diagonal(i, i)));
}

template <class Device, class T>
void IntegerBlas<Device, T>::split(Device& /*device*/, Block<const T> l, const double* units,
                                   const ResidueTile& residues) {
  std::fill_n(residues.bytes, residues.size(), 0);
  std::copy_n(units, l.rows(), residues.units());
  for (int i = 0; i < l.rows(); ++i) {
    for (int run = 0; run < residues.runs(); ++run) {
      long double squares = 0;
      for (int k = run * ResidueTile::run; k < std::min(l.columns(), (run + 1) * ResidueTile::run); ++k) {
        const T entry = l.orientation(l(i, k));
        squares += std::norm(std::complex<long double>(entry));
        split_into_residues(Number<T>::from(entry).times(1 / units[i]), k,
                            [&](int plane, std::int8_t residue) { residues.row(plane, i)[k] = residue; });
      }
      residues.squares(run)[i] = static_cast<double>(squares);
    }
  }
}

template <class Device, class T>
void IntegerBlas<Device, T>::subtract(Device& /*device*/, const ResidueSum& sum, Block<T> c) {
  const DeviceBlock<T> result(c);
  std::vector<std::uint8_t> residues(static_cast<std::size_t>(planes<T>) * c.rows());
  for (int j = 0; j < c.columns(); ++j) {
    for (int plane = 0; plane < planes<T>; ++plane) {
      const int p = moduli<T>.at(plane / parts_in<T>);
      for (int i = 0; i < c.rows(); ++i) {
        int total = 0;
        for (int k = 0; k < sum.terms && sum.has(i, j); ++k)
          total += product_of_rows(sum.down[k].row(plane, i), sum.across[k].row(conjugate_plane<T>(plane), j),
                                   sum.down[k].columns);
        residues[plane + i * planes<T>] = (total % p + p) % p;
      }
    }
    for (int i = 0; i < c.rows(); ++i) {
      if (!sum.has(i, j)) continue;
      const Number<T> joined = joined_residues<T>([&](int plane) { return residues[plane + i * planes<T>]; });
      result.set(i, j,
                 less_joined(result.get(i, j), joined, sum.down[0].units()[i], sum.across[0].units()[j]));
    }
    if (sum.is_diagonal) result.set(j, j, {sum.less_squares(j, result.get(j, j).re)});
  }
}

#define TEGULA_INSTANTIATE(T) template struct IntegerBlas<Cpu, T>;
TEGULA_FOR_EACH_DOUBLE(TEGULA_INSTANTIATE)
#undef TEGULA_INSTANTIATE

}  // namespace tegula::detail
