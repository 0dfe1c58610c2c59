#pragma once

// Arrays of any library, in host or device memory, as the solver takes them.

#include <variant>

#include "bindings/python/native/module.hpp"

namespace tegula::python {

using Array = nb::ndarray<nb::ro>;

template <template <class> class Of>
using InAnyType = std::variant<Of<float>, Of<double>, Of<std::complex<float>>, Of<std::complex<double>>>;

/// A matrix that keeps its arrays alive.
struct AnyMatrix {
  InAnyType<Matrix> matrix;
  std::vector<Array> arrays = {};
};

/// Calls `work` with a number of the array's type.
auto in_type_of(const Array& array, const auto& work) {
  if (array.dtype() == nb::dtype<float>()) return work(float{});
  if (array.dtype() == nb::dtype<double>()) return work(double{});
  if (array.dtype() == nb::dtype<std::complex<float>>()) return work(std::complex<float>{});
  if (array.dtype() == nb::dtype<std::complex<double>>()) return work(std::complex<double>{});
  throw InvalidInput("an array is not of a type that the solver has");
}

/// The rows of a vector or a matrix, or its columns, must be contiguous. For a real T, a complex array by
/// rows has two columns for each of its own.
template <class T>
Vectors<T> vectors_in(const Array& array, Index n) {
  using Entry = std::remove_const_t<T>;
  const Index parts = array.dtype() == nb::dtype<Entry>() ? 1 : 2;
  if (array.ndim() < 1 || array.ndim() > 2 || static_cast<Index>(array.shape(0)) != n ||
      array.itemsize() != parts * sizeof(T))
    throw InvalidInput("an array has the wrong shape or type");
  auto* data = static_cast<T*>(const_cast<void*>(array.data()));
  const Index count = array.ndim() == 2 ? static_cast<Index>(array.shape(1)) : 1;
  const Index down = n > 1 ? array.stride(0) : 0;
  const Index across = count > 1 ? array.stride(1) : 0;
  if (n == 0 || count == 0) return {data, parts * count};
  if (parts == 1 && (n == 1 || down == 1) && (count == 1 || across >= n))
    return {data, count, across, MemoryOrder::by_columns};
  if ((count == 1 || across == 1) && (n == 1 || down >= count))
    return {data, parts * count, parts * down, MemoryOrder::by_rows};
  throw InvalidInput("an array has neither contiguous rows nor contiguous columns");
}

inline Indices indices_in(const Array& array) {
  const auto size = static_cast<Index>(array.size());
  if (array.ndim() == 1 && (size <= 1 || array.stride(0) == 1)) {
    if (array.dtype() == nb::dtype<std::int32_t>())
      return {static_cast<const std::int32_t*>(array.data()), size};
    if (array.dtype() == nb::dtype<std::int64_t>())
      return {static_cast<const std::int64_t*>(array.data()), size};
  }
  throw InvalidInput("indices must be contiguous, with 32 or 64 bits");
}

}  // namespace tegula::python
