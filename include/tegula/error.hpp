#pragma once

#include <stdexcept>
#include <string>

#include "tegula/types.hpp"

namespace tegula {

/// The base of all that Tegula throws. Messages are one line, and count rows and columns from 1.
class TEGULA_EXPORT Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A wrong argument or a malformed file.
class TEGULA_EXPORT InvalidInput : public Error {
 public:
  using Error::Error;
};

/// Too little memory or disk space, or a missing device.
class TEGULA_EXPORT OutOfResources : public Error {
 public:
  using Error::Error;
};

/// The caller's function threw inside a task, or a library that we call reported an error.
class TEGULA_EXPORT TaskFailed : public Error {
 public:
  using Error::Error;
};

/// A StopScope has ended the call.
class TEGULA_EXPORT Stopped : public Error {
 public:
  Stopped() : Error("the call was stopped") {}
};

/// The matrix does not allow what was asked for.
class TEGULA_EXPORT NumericalFailure : public Error {
 public:
  using Error::Error;
};

/// Cholesky met a pivot that is not positive and finite.
class TEGULA_EXPORT NotPositiveDefinite : public NumericalFailure {
 public:
  explicit NotPositiveDefinite(Index row)
      : NumericalFailure("the matrix is not positive definite: the pivot of row " + std::to_string(row + 1) +
                         " is not a positive number"),
        row_(row) {}

  /// The first row whose pivot is not positive and finite, counted from 0.
  [[nodiscard]] Index row() const { return row_; }

 private:
  Index row_;
};

/// A solve used an LU that has a zero pivot.
class TEGULA_EXPORT Singular : public NumericalFailure {
 public:
  explicit Singular(Index column)
      : NumericalFailure("the matrix is singular: column " + std::to_string(column + 1) +
                         " has no pivot but zero"),
        column_(column) {}

  /// The first column whose pivot is zero, counted from 0.
  [[nodiscard]] Index column() const { return column_; }

 private:
  Index column_;
};

}  // namespace tegula
