#pragma once

// Scalars and blocks that a GPU's threads can compute with, as cores can.

#include <climits>
#include <cmath>

#include "core/base/anywhere.hpp"
#include "core/base/block.hpp"

namespace tegula::detail {

/// A scalar of any of our types. For a real one the compiler drops the imaginary part.
template <class T>
struct Number {
  Real<T> re = 0;
  Real<T> im = 0;

  static Number from(T value) { return {std::real(value), std::imag(value)}; }

  [[nodiscard]] TEGULA_ANYWHERE bool is_zero() const { return re == 0 && im == 0; }
  [[nodiscard]] TEGULA_ANYWHERE Number conjugated(bool flip = true) const { return {re, flip ? -im : im}; }
  [[nodiscard]] TEGULA_ANYWHERE double magnitude() const {
    return is_complex<T> ? std::hypot(static_cast<double>(re), static_cast<double>(im))
                         : std::fabs(static_cast<double>(re));
  }
  [[nodiscard]] TEGULA_ANYWHERE Number reciprocal() const {
    if (!is_complex<T>) return {1 / re, 0};
    const auto size = static_cast<Real<T>>(magnitude());
    return {re / size / size, -im / size / size};
  }
  template <class Other>
  [[nodiscard]] TEGULA_ANYWHERE Number<Other> as() const {
    return {static_cast<Real<Other>>(re), static_cast<Real<Other>>(im)};
  }
  TEGULA_ANYWHERE Number operator-(Number other) const { return {re - other.re, im - other.im}; }
  TEGULA_ANYWHERE Number operator+(Number other) const { return {re + other.re, im + other.im}; }
  [[nodiscard]] TEGULA_ANYWHERE Number times(Real<T> factor) const { return {re * factor, im * factor}; }
  TEGULA_ANYWHERE Number operator*(Number other) const {
    if (!is_complex<T>) return {re * other.re, 0};
    return {re * other.re - im * other.im, re * other.im + im * other.re};
  }
  /// The reciprocal of a tiny divisor would overflow.
  TEGULA_ANYWHERE Number operator/(Number other) const {
    if (!is_complex<T>) return {re / other.re, 0};
    const auto size = static_cast<Real<T>>(other.magnitude());
    const Number turned = *this * Number{other.re / size, -other.im / size};
    return {turned.re / size, turned.im / size};
  }
};

/// A Block, indexed as it is seen.
template <class T>
class DeviceBlock {
 public:
  DeviceBlock() = default;
  template <class Entry>
  explicit DeviceBlock(const Block<Entry>& block)
      : parts_(reinterpret_cast<Real<T>*>(const_cast<T*>(block.data))),
        rows_(block.rows()),
        columns_(block.columns()),
        row_step_(block.orientation.transposed ? block.ld : 1),
        column_step_(block.orientation.transposed ? 1 : block.ld),
        orientation_(block.orientation) {}

  /// One whose columns follow each other.
  [[nodiscard]] TEGULA_ANYWHERE static DeviceBlock dense(const T* entries, int rows, int columns) {
    DeviceBlock block;
    block.parts_ = reinterpret_cast<Real<T>*>(const_cast<T*>(entries));
    block.rows_ = block.column_step_ = rows;
    block.columns_ = columns;
    block.row_step_ = 1;
    return block;
  }

  [[nodiscard]] TEGULA_ANYWHERE DeviceBlock adjoint() const {
    DeviceBlock other;
    other.parts_ = parts_;
    other.rows_ = columns_;
    other.columns_ = rows_;
    other.row_step_ = column_step_;
    other.column_step_ = row_step_;
    other.orientation_ = {!orientation_.transposed, orientation_.conjugated != is_complex<T>};
    return other;
  }

  [[nodiscard]] TEGULA_ANYWHERE DeviceBlock conjugated(bool flip) const {
    DeviceBlock other = *this;
    other.orientation_.conjugated = is_complex<T> && orientation_.conjugated != flip;
    return other;
  }

  /// With its rows and columns numbered from the end, so that an upper triangle becomes a lower one.
  [[nodiscard]] TEGULA_ANYWHERE DeviceBlock reversed(bool reverse = true) const {
    DeviceBlock other = *this;
    if (!reverse) return other;
    other.parts_ = at(rows_ - 1, columns_ - 1);
    other.row_step_ = -row_step_;
    other.column_step_ = -column_step_;
    return other;
  }

  [[nodiscard]] TEGULA_ANYWHERE int rows() const { return rows_; }
  [[nodiscard]] TEGULA_ANYWHERE int columns() const { return columns_; }
  [[nodiscard]] TEGULA_ANYWHERE bool transposed() const { return orientation_.transposed; }

  [[nodiscard]] TEGULA_ANYWHERE Number<T> get(int i, int j) const { return read(at(i, j)); }
  [[nodiscard]] TEGULA_ANYWHERE Number<T> read(const Real<T>* entry) const {
    return Number<T>{entry[0], is_complex<T> ? entry[1] : 0}.conjugated(orientation_.conjugated);
  }
  /// All from (i, j) on. Constant offsets into this take few instructions.
  [[nodiscard]] TEGULA_ANYWHERE DeviceBlock from(int i, int j) const {
    DeviceBlock part = *this;
    part.parts_ = at(i, j);
    part.rows_ -= i;
    part.columns_ -= j;
    part.reach_ += i - j;
    return part;
  }
  [[nodiscard]] TEGULA_ANYWHERE DeviceBlock first_columns(int count) const {
    DeviceBlock part = *this;
    part.columns_ = least(columns_, count);
    return part;
  }
  [[nodiscard]] TEGULA_ANYWHERE DeviceBlock first_rows(int count) const {
    DeviceBlock part = *this;
    part.rows_ = least(rows_, count);
    return part;
  }
  /// The same entries, of which it `has` only those on and below the diagonal.
  [[nodiscard]] TEGULA_ANYWHERE DeviceBlock lower() const {
    DeviceBlock triangle = *this;
    triangle.reach_ = 0;
    return triangle;
  }
  [[nodiscard]] TEGULA_ANYWHERE bool has(int i, int j) const {
    return i < rows_ && j < columns_ && j - i <= reach_;
  }
  [[nodiscard]] TEGULA_ANYWHERE Number<T> get_or_zero(int i, int j) const {
    const Real<T>* entry = at(i, j);
    return has(i, j) ? read(entry) : Number<T>{};
  }
  TEGULA_ANYWHERE void set(int i, int j, Number<T> value) const { write(at(i, j), value); }
  TEGULA_ANYWHERE void set_if_there(int i, int j, Number<T> value) const {
    Real<T>* entry = at(i, j);
    if (has(i, j)) write(entry, value);
  }
  TEGULA_ANYWHERE void write(Real<T>* entry, Number<T> value) const {
    entry[0] = value.re;
    if (is_complex<T>) entry[1] = value.conjugated(orientation_.conjugated).im;
  }
  [[nodiscard]] TEGULA_ANYWHERE Real<T>* at(int i, int j) const {
    return parts_ + Index{parts_in<T> * i} * row_step_ + Index{parts_in<T> * j} * column_step_;
  }

 private:
  Real<T>* parts_ = nullptr;
  int rows_ = 0;
  int columns_ = 0;
  int row_step_ = 0;
  int column_step_ = 0;
  int reach_ = INT_MAX / 2;
  Orientation orientation_;
};

}  // namespace tegula::detail
