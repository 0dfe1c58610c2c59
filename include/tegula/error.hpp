#pragma once

/// \file
/// The exceptions.

#include <stdexcept>
#include <string>

#include "tegula/types.hpp"

namespace tegula {

/// The base of all of Tegula's exceptions. A message is one line, and counts rows and columns from 1.
class TEGULA_EXPORT Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An argument is wrong, or a file is malformed. The call that got it throws this.
class TEGULA_EXPORT InvalidInput : public Error {
 public:
  using Error::Error;
};

/// Memory or disk space is too small, or a device is missing. A call throws this before it allocates.
class TEGULA_EXPORT OutOfResources : public Error {
 public:
  using Error::Error;
};

/// Your function threw inside a task, or a library that Tegula calls reported an error. A wait throws this.
class TEGULA_EXPORT TaskFailed : public Error {
 public:
  using Error::Error;
};

/// A StopScope has ended the call early.
class TEGULA_EXPORT Stopped : public Error {
 public:
  Stopped() : Error("the call was stopped") {}
};

/// The matrix does not allow what was asked for. Causes include a matrix that is singular to working
/// precision, a zero pivot without pivoting, a factor that is not finite, and an answer that refinement
/// cannot correct. A wait throws this.
class TEGULA_EXPORT NumericalFailure : public Error {
 public:
  using Error::Error;
};

/// Cholesky met a pivot that is not positive and finite.
class TEGULA_EXPORT NotPositiveDefinite : public NumericalFailure {
 public:
  /// Makes the error for a row, counted from 0.
  explicit NotPositiveDefinite(Index row)
      : NumericalFailure("the matrix is not positive definite: the pivot of row " + std::to_string(row + 1) +
                         " is not a positive number"),
        row_(row) {}

  /// The first row whose pivot is not positive and finite, counted from 0 in your numbering.
  [[nodiscard]] Index row() const { return row_; }

 private:
  Index row_;
};

/// A solve used an LU factor that has a zero pivot.
class TEGULA_EXPORT Singular : public NumericalFailure {
 public:
  /// Makes the error for a column, counted from 0.
  explicit Singular(Index column)
      : NumericalFailure("the matrix is singular: column " + std::to_string(column + 1) +
                         " has no pivot but zero"),
        column_(column) {}

  /// The first column whose pivot is zero, counted from 0 in your numbering.
  [[nodiscard]] Index column() const { return column_; }

 private:
  Index column_;
};

}  // namespace tegula
