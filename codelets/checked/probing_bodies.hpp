#pragma once

// The bodies of probes.hpp, for either device.

#include <cstdint>

#include "codelets/checked/probes.hpp"
#include "codelets/loops/loops.hpp"

namespace tegula::detail {

/// A stored block as real numbers, since std::complex is not for devices.
template <class T>
struct Parts {
  Parts(const T* data, int leading) : first(reinterpret_cast<Real<T>*>(const_cast<T*>(data))), ld(leading) {}
  template <class Entry>
  explicit Parts(Block<Entry> block) : Parts(block.data, block.ld) {}

  [[nodiscard]] TEGULA_ANYWHERE Real<T>* at(int i, int j = 0) const {
    return first + parts_in<T> * (i + Index{j} * ld);
  }
  [[nodiscard]] TEGULA_ANYWHERE double magnitude(int i, int j = 0) const {
    const double re = *at(i, j);
    return is_complex<T> ? std::hypot(re, static_cast<double>(at(i, j)[1])) : std::fabs(re);
  }
  TEGULA_ANYWHERE void set(int i, int j, double value) const {
    at(i, j)[parts_in<T> - 1] = 0;
    *at(i, j) = static_cast<Real<T>>(value);
  }

  Real<T>* first;
  int ld;
};

template <class Device, class T>
void Probing<Device, T>::draw(Device& device, Draw place, Block<const T> a, Block<T> z) {
  const Parts<T> diagonal(a);
  const Parts<T> out(z);
  const int columns = z.columns();
  for_each_index(device, z.rows(), [=] TEGULA_ANYWHERE(int i) {
    const double root = diagonal.first == nullptr ? 1 : std::sqrt(diagonal.magnitude(i, i));
    const std::uint64_t of_row = hashed((place.first_row + i + 1) * 256 + place.seed);
    for (int j = 0; j < columns; ++j) {
      const std::uint64_t bits = hashed(of_row + place.first_column + j);
      out.set(i, j, (bits >> 63U == 0 ? root : -root) * (0.5 + static_cast<double>(bits << 1U) * 0x1p-64));
    }
  });
}

template <class Device, class T>
void Probing<Device, T>::add_gram(Device& device, Block<const T> y, double* gram) {
  const Parts<T> in(y);
  const int length = y.rows() * parts_in<T>;
  const int columns = y.columns();
  for_each_index(device, columns * columns, [=] TEGULA_ANYWHERE(int k) {
    if (k % columns < k / columns) return;
    const auto* one = in.at(0, k % columns);
    const auto* other = in.at(0, k / columns);
    double sum = 0;
    for (int i = 0; i < length; ++i) sum += static_cast<double>(one[i]) * other[i];
    gram[k] += sum;
  });
}

template <class Device, class T>
void Probing<Device, T>::largest_in_rows(Device& device, EllShape shape, const int* words, const T* values,
                                         Block<T> y) {
  const EllIndices<const int> indices(shape, words);
  const Parts<T> entries(values, 0);
  const Parts<T> out(y);
  for_each_index(device, shape.rows, [=] TEGULA_ANYWHERE(int i) {
    double largest = 0;
    for (int k = 0; k < indices.lengths[i]; ++k)
      largest = greatest(largest, entries.magnitude(indices.sliced_place(i, k)));
    out.set(i, 0, largest);
  });
  for_each_index(device, shape.excess + shape.remote, [=] TEGULA_ANYWHERE(int k) {
    raise_to(out.at(indices.loose_rows[k]), static_cast<Real<T>>(entries.magnitude(shape.sliced + k)));
  });
}

template <class Device, class T>
void Probing<Device, T>::raise_sizes(Device& device, Block<const T> y, Block<T> sizes, Block<T> reciprocals) {
  const Parts<T> in(y);
  const Parts<T> so_far(sizes);
  const Parts<T> out(reciprocals);
  const int columns = y.columns();
  const double smallest = std::numeric_limits<Real<T>>::min();
  for_each_index(device, y.rows(), [=] TEGULA_ANYWHERE(int i) {
    for (int j = 0; j < columns; ++j) {
      const auto size = greatest<double>(*so_far.at(i, j), in.magnitude(i, j));
      so_far.set(i, j, size);
      out.set(i, j, size == 0 ? 0 : 1 / greatest(size, smallest));
    }
  });
}

}  // namespace tegula::detail
