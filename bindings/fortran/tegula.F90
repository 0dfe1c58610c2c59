! The Fortran interface, over tegula.h: use tegula. It is installed as source, since a compiled module suits one
! compiler. Arrays give their own type and sizes, and indices count from 1.
#ifndef TEGULA_SCALAR

module tegula_detail
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: tegula_success = 0, tegula_numerical_failure = 1, tegula_invalid_input = 2, &
    tegula_out_of_resources = 3, tegula_task_failed = 4
  integer, parameter :: tegula_general = 21, tegula_hermitian_lower = 22, tegula_hermitian_upper = 23
  integer, parameter :: tegula_coordinate = 31, tegula_compressed_rows = 32, tegula_compressed_columns = 33
  integer, parameter :: tegula_automatic = -1, tegula_local = -2

  type :: tegula_runtime
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: tegula_factor
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int) :: scalar = 0
    integer(c_int64_t) :: n = 0
  end type

  interface tegula_log_determinant
    module procedure logarithm_alone
  end interface

  interface
    type(c_ptr) function c_message() bind(c, name='tegula_message')
      import
    end function
    integer(c_int) function c_refuse(cause) bind(c, name='tegula_fortran_refuse')
      import
      character(kind=c_char), intent(in) :: cause(*)
    end function
    integer(c_size_t) function c_length(text) bind(c, name='strlen')
      import
      type(c_ptr), value :: text
    end function
    integer(c_int) function c_start(cpus, gpus, communicator, runtime) bind(c, name='tegula_start')
      import
      integer(c_int), value :: cpus, gpus, communicator
      type(c_ptr), intent(out) :: runtime
    end function
    subroutine c_stop(runtime) bind(c, name='tegula_stop')
      import
      type(c_ptr), value :: runtime
    end subroutine
    subroutine c_free(factor) bind(c, name='tegula_free')
      import
      type(c_ptr), value :: factor
    end subroutine
    integer(c_int) function c_dense(runtime, scalar, structure, n, a, ld, factor) bind(c, name='tegula_factor_dense')
      import
      type(c_ptr), value :: runtime
      type(*), intent(in) :: a(*)
      integer(c_int), value :: scalar, structure
      integer(c_int64_t), value :: n, ld
      type(c_ptr), intent(out) :: factor
    end function
    integer(c_int) function c_band(runtime, scalar, structure, n, half_bandwidth, a, ld, factor) &
        bind(c, name='tegula_factor_band')
      import
      type(c_ptr), value :: runtime
      type(*), intent(in) :: a(*)
      integer(c_int), value :: scalar, structure
      integer(c_int64_t), value :: n, half_bandwidth, ld
      type(c_ptr), intent(out) :: factor
    end function
    integer(c_int) function c_sparse(runtime, scalar, structure, format, n, entries, rows, columns, base, values, &
        factor) bind(c, name='tegula_factor_sparse')
      import
      type(c_ptr), value :: runtime
      type(*), intent(in) :: values(*)
      integer(c_int), value :: scalar, structure, format, base
      integer(c_int64_t), value :: n, entries
      integer(c_int32_t), intent(in) :: rows(*), columns(*)
      type(c_ptr), intent(out) :: factor
    end function
    integer(c_int) function c_solve(factor, columns, b, ld) bind(c, name='tegula_solve')
      import
      type(c_ptr), value :: factor
      type(*), intent(inout) :: b(*)
      integer(c_int64_t), value :: columns, ld
    end function
    integer(c_int) function c_log_determinant(factor, logarithm, sign) bind(c, name='tegula_log_determinant')
      import
      type(c_ptr), value :: factor, sign
      real(c_double), intent(out) :: logarithm
    end function
    integer(c_int) function c_inverse_diagonal(factor, diagonal) bind(c, name='tegula_inverse_diagonal')
      import
      type(c_ptr), value :: factor
      type(*), intent(inout) :: diagonal(*)
    end function
  end interface

contains

  function tegula_message() result(message)
    character(:), allocatable :: message
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_message(), letters, [c_length(c_message())])
    allocate(character(size(letters)) :: message)
    message = transfer(letters, message)
  end function

  integer function tegula_start(runtime, cpus, gpus, communicator) result(status)
    type(tegula_runtime), intent(out) :: runtime
    integer, intent(in), optional :: cpus, gpus, communicator
    status = c_start(chosen(cpus), chosen(gpus), chosen(communicator), runtime%handle)
  end function

  subroutine tegula_stop(runtime)
    type(tegula_runtime), intent(inout) :: runtime
    call c_stop(runtime%handle)
    runtime = tegula_runtime()
  end subroutine

  subroutine tegula_free(factor)
    type(tegula_factor), intent(inout) :: factor
    call c_free(factor%handle)
    factor = tegula_factor()
  end subroutine

  integer function logarithm_alone(factor, logarithm) result(status)
    type(tegula_factor), intent(in) :: factor
    real(c_double), intent(out) :: logarithm
    status = c_log_determinant(factor%handle, logarithm, c_null_ptr)
  end function

  integer(c_int) function chosen(number)
    integer, intent(in), optional :: number
    chosen = tegula_automatic
    if (present(number)) chosen = number
  end function

  integer function required(condition, cause) result(status)
    logical, intent(in) :: condition
    character(*), intent(in) :: cause
    status = tegula_success
    if (.not. condition) status = c_refuse(cause // c_null_char)
  end function

  integer function suited(factor, scalar, rows) result(status)
    type(tegula_factor), intent(in) :: factor
    integer, intent(in) :: scalar, rows
    status = required(.not. c_associated(factor%handle) .or. (scalar == factor%scalar .and. rows == factor%n), &
      'the array must have the type and the rows of the matrix')
  end function

end module

module tegula_detail_s
#define TEGULA_SCALAR real(c_float)
#define TEGULA_TYPE 11
#include "tegula.F90"
end module

module tegula_detail_d
#define TEGULA_SCALAR real(c_double)
#define TEGULA_TYPE 12
#include "tegula.F90"
end module

module tegula_detail_c
#define TEGULA_SCALAR complex(c_float_complex)
#define TEGULA_TYPE 13
#include "tegula.F90"
end module

module tegula_detail_z
#define TEGULA_SCALAR complex(c_double_complex)
#define TEGULA_TYPE 14
#include "tegula.F90"
end module

module tegula
  use tegula_detail
  use tegula_detail_s
  use tegula_detail_d
  use tegula_detail_c
  use tegula_detail_z
  implicit none
  private
  public :: tegula_runtime, tegula_factor, tegula_message, tegula_start, tegula_stop, tegula_free
  public :: tegula_factor_dense, tegula_factor_band, tegula_factor_sparse
  public :: tegula_solve, tegula_log_determinant, tegula_inverse_diagonal
  public :: tegula_success, tegula_numerical_failure, tegula_invalid_input, tegula_out_of_resources, tegula_task_failed
  public :: tegula_general, tegula_hermitian_lower, tegula_hermitian_upper
  public :: tegula_coordinate, tegula_compressed_rows, tegula_compressed_columns, tegula_automatic, tegula_local
end module

#else
! The body of the module for one type. The compiler copies an array whose entries do not follow each other.
  use tegula_detail
  implicit none
  private
  public :: tegula_factor_dense, tegula_factor_band, tegula_factor_sparse
  public :: tegula_solve, tegula_log_determinant, tegula_inverse_diagonal

  interface tegula_factor_dense
    module procedure factor_dense
  end interface
  interface tegula_factor_band
    module procedure factor_band
  end interface
  interface tegula_factor_sparse
    module procedure factor_sparse
  end interface
  interface tegula_solve
    module procedure solve_one, solve_many
  end interface
  interface tegula_log_determinant
    module procedure log_determinant
  end interface
  interface tegula_inverse_diagonal
    module procedure inverse_diagonal
  end interface

contains

  integer function factor_dense(runtime, structure, a, factor) result(status)
    type(tegula_runtime), intent(in) :: runtime
    integer, intent(in) :: structure
    TEGULA_SCALAR, intent(in), contiguous :: a(:, :)
    type(tegula_factor), intent(out) :: factor
    factor = tegula_factor(c_null_ptr, TEGULA_TYPE, size(a, 2))
    status = required(size(a, 1) == size(a, 2), 'the matrix is not square')
    if (status == 0) status = c_dense(runtime%handle, factor%scalar, structure, factor%n, a, factor%n, factor%handle)
  end function

  ! `a` has a row for each diagonal that it stores, and no others.
  integer function factor_band(runtime, structure, a, factor) result(status)
    type(tegula_runtime), intent(in) :: runtime
    integer, intent(in) :: structure
    TEGULA_SCALAR, intent(in), contiguous :: a(:, :)
    type(tegula_factor), intent(out) :: factor
    integer(c_int64_t) :: sides, rows
    sides = merge(2, 1, structure == tegula_general)
    rows = size(a, 1)
    factor = tegula_factor(c_null_ptr, TEGULA_TYPE, size(a, 2))
    status = required(mod(rows - 1, sides) == 0, 'a general band has an odd number of diagonals')
    if (status == 0) &
      status = c_band(runtime%handle, factor%scalar, structure, factor%n, (rows - 1) / sides, a, rows, factor%handle)
  end function

  integer function factor_sparse(runtime, structure, format, n, row_indices, column_indices, values, factor) &
      result(status)
    type(tegula_runtime), intent(in) :: runtime
    integer, intent(in) :: structure, format, n
    integer(c_int32_t), intent(in), contiguous :: row_indices(:), column_indices(:)
    TEGULA_SCALAR, intent(in), contiguous :: values(:)
    type(tegula_factor), intent(out) :: factor
    factor = tegula_factor(c_null_ptr, TEGULA_TYPE, n)
    status = required(size(row_indices) == merge(n + 1, size(values), format == tegula_compressed_rows) .and. &
      size(column_indices) == merge(n + 1, size(values), format == tegula_compressed_columns), &
      'a list needs an index for each value, or n + 1 pointers')
    if (status == 0) status = c_sparse(runtime%handle, factor%scalar, structure, format, factor%n, &
      size(values, kind=c_int64_t), row_indices, column_indices, 1, values, factor%handle)
  end function

  integer function solve_one(factor, b) result(status)
    type(tegula_factor), intent(in) :: factor
    TEGULA_SCALAR, intent(inout), contiguous :: b(:)
    status = suited(factor, TEGULA_TYPE, size(b))
    if (status == 0) status = c_solve(factor%handle, 1_c_int64_t, b, factor%n)
  end function

  integer function solve_many(factor, b) result(status)
    type(tegula_factor), intent(in) :: factor
    TEGULA_SCALAR, intent(inout), contiguous :: b(:, :)
    status = suited(factor, TEGULA_TYPE, size(b, 1))
    if (status == 0) status = c_solve(factor%handle, size(b, 2, c_int64_t), b, factor%n)
  end function

  integer function log_determinant(factor, logarithm, sign) result(status)
    type(tegula_factor), intent(in) :: factor
    real(c_double), intent(out) :: logarithm
    TEGULA_SCALAR, intent(out), target :: sign
    status = suited(factor, TEGULA_TYPE, int(factor%n))
    if (status == 0) status = c_log_determinant(factor%handle, logarithm, c_loc(sign))
  end function

  integer function inverse_diagonal(factor, diagonal) result(status)
    type(tegula_factor), intent(in) :: factor
    TEGULA_SCALAR, intent(out), contiguous :: diagonal(:)
    status = suited(factor, TEGULA_TYPE, size(diagonal))
    if (status == 0) status = c_inverse_diagonal(factor%handle, diagonal)
  end function

#undef TEGULA_SCALAR
#undef TEGULA_TYPE
#endif
