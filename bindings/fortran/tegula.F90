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
  integer, parameter :: tegula_cholesky = 41, tegula_ldl = 42, tegula_lu = 43, tegula_cg = 45, tegula_gmres = 46, &
    tegula_bicgstab = 47
  integer, parameter :: tegula_full = 51, tegula_single = 52, tegula_mixed = 53
  integer, parameter :: tegula_natural = 61, tegula_rcm = 62, tegula_both_ends = 63, tegula_dissection = 64, tegula_amd = 65
  integer, parameter :: tegula_nested = 66
  integer, parameter :: tegula_no_preconditioner = 71, tegula_jacobi = 72, tegula_block_jacobi = 73, tegula_chebyshev = 74
  integer, parameter :: tegula_as_it_is = 81, tegula_transpose = 82, tegula_adjoint = 83
  integer, parameter :: tegula_dense_factor = 91, tegula_sparse_factor = 92
  integer, parameter :: tegula_native = 101, tegula_integer = 102
  integer, parameter :: tegula_normal_equations = 111, tegula_cholesky_qr = 112, tegula_householder = 113, tegula_augmented = 114
  integer, parameter :: tegula_automatic = -1, tegula_local = -2
  integer, parameter :: by_columns = 34, as_band = 36

  type, bind(c) :: c_matrix
    integer(c_int) :: scalar = 0, structure = 0, format = 0
    integer(c_int64_t) :: n = 0
    type(c_ptr) :: values = c_null_ptr
    integer(c_int64_t) :: ld = 0, below = 0, above = 0, entries = 0
    type(c_ptr) :: row_indices = c_null_ptr, column_indices = c_null_ptr
    integer(c_int) :: base = 1, wide_indices = 0
  end type

  ! What is wrong with its arrays' sizes is reported by the call that takes it.
  type :: tegula_matrix
    type(c_matrix) :: arrays
    integer(c_int64_t) :: values = 0, columns = 0
    character(64) :: fault = ''
  end type

  type, bind(c) :: tegula_options
    integer(c_int) :: method = 0, precision = 0, no_pivoting = 0, storage = 0, ordering = 0, allow_singular = 0, &
      preconditioner = 0, restart = 0, guess = 0
    integer(c_int64_t) :: max_iterations = 0
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: tile = 0
    integer(c_int) :: arithmetic = 0
    integer(c_int64_t) :: reserved(7) = 0
  end type

  type, bind(c) :: tegula_report
    integer(c_int) :: method, precision, storage, digits, refinement_steps
    integer(c_int64_t) :: iterations
    real(c_double) :: backward_error, residual, rcond, log_determinant
    complex(c_double_complex) :: sign
    real(c_double) :: seconds, total_seconds
    character(kind=c_char) :: reason(512), warning(512)
    integer(c_int) :: arithmetic
    integer(c_int64_t) :: reserved(7)
  end type

  type, bind(c) :: tegula_lstsq_options
    integer(c_int) :: method = 0
    real(c_double) :: threshold = 0
    integer(c_int64_t) :: tile = 0
    integer(c_int64_t) :: reserved(7) = 0
  end type

  type, bind(c) :: tegula_lstsq_report
    integer(c_int) :: method, digits, refinement_steps, is_scaled
    integer(c_int64_t) :: rank
    real(c_double) :: threshold, condition, residual_norm, backward_error, total_seconds
    character(kind=c_char) :: reason(512), warning(512)
    integer(c_int64_t) :: reserved(7)
  end type

  type :: tegula_qr
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int) :: scalar = 0
    integer(c_int64_t) :: rows = 0, columns = 0
  end type

  type :: tegula_runtime
    type(c_ptr) :: handle = c_null_ptr
  end type

  type :: tegula_factor
    type(c_ptr) :: handle = c_null_ptr
    integer(c_int) :: scalar = 0
    integer(c_int64_t) :: n = 0, values = 0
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
    integer(c_int) function c_solve_system(a, columns, b, ldb, x, ldx, options, report) bind(c, name='tegula_solve_system')
      import
      type(c_matrix), intent(in) :: a
      integer(c_int64_t), value :: columns, ldb, ldx
      type(c_ptr), value :: b, x
      type(tegula_options), intent(in), optional :: options
      type(tegula_report), intent(out), optional :: report
    end function
    integer(c_int) function c_factor_matrix(a, options, factor) bind(c, name='tegula_factor_matrix')
      import
      type(c_matrix), intent(in) :: a
      type(tegula_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: factor
    end function
    integer(c_int) function c_solve_checked(factor, op, columns, b, ldb, x, ldx, report) bind(c, name='tegula_solve_checked')
      import
      type(c_ptr), value :: factor
      integer(c_int), value :: op
      integer(c_int64_t), value :: columns, ldb, ldx
      type(c_ptr), value :: b, x
      type(tegula_report), intent(out), optional :: report
    end function
    integer(c_int) function c_refactor(factor, values) bind(c, name='tegula_refactor')
      import
      type(c_ptr), value :: factor, values
    end function
    integer(c_int) function c_lstsq(a, unknowns, columns, b, ldb, x, ldx, options, report, errors) bind(c, name='tegula_lstsq')
      import
      type(c_matrix), intent(in) :: a
      integer(c_int64_t), value :: unknowns, columns, ldb, ldx
      type(c_ptr), value :: b, x, errors
      type(tegula_lstsq_options), intent(in), optional :: options
      type(tegula_lstsq_report), intent(out), optional :: report
    end function
    integer(c_int) function c_qr_factor(a, unknowns, options, factor) bind(c, name='tegula_qr_factor')
      import
      type(c_matrix), intent(in) :: a
      integer(c_int64_t), value :: unknowns
      type(tegula_lstsq_options), intent(in), optional :: options
      type(c_ptr), intent(out) :: factor
    end function
    integer(c_int) function c_qr_r(factor, r, ld) bind(c, name='tegula_qr_r')
      import
      type(c_ptr), value :: factor, r
      integer(c_int64_t), value :: ld
    end function
    integer(c_int) function c_qr_thin_q(factor, q, ld) bind(c, name='tegula_qr_thin_q')
      import
      type(c_ptr), value :: factor, q
      integer(c_int64_t), value :: ld
    end function
    integer(c_int) function c_qr_multiply(factor, op, columns, c, ld) bind(c, name='tegula_qr_multiply')
      import
      type(c_ptr), value :: factor, c
      integer(c_int), value :: op
      integer(c_int64_t), value :: columns, ld
    end function
    integer(c_int) function c_qr_solve(factor, columns, b, ldb, x, ldx, report) bind(c, name='tegula_qr_solve')
      import
      type(c_ptr), value :: factor, b, x
      integer(c_int64_t), value :: columns, ldb, ldx
      type(tegula_lstsq_report), intent(out), optional :: report
    end function
    subroutine c_qr_free(factor) bind(c, name='tegula_qr_free')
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
    integer(c_int) function c_inertia(factor, counts) bind(c, name='tegula_inertia')
      import
      type(c_ptr), value :: factor
      integer(c_int64_t) :: counts(3)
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

  integer function tegula_inertia(factor, counts) result(status)
    type(tegula_factor), intent(in) :: factor
    integer(c_int64_t), intent(out) :: counts(3)
    status = c_inertia(factor%handle, counts)
  end function

  integer function tegula_factor_matrix(a, factor, options) result(status)
    type(tegula_matrix), intent(in) :: a
    type(tegula_factor), intent(out) :: factor
    type(tegula_options), intent(in), optional :: options
    factor = tegula_factor(c_null_ptr, a%arrays%scalar, a%arrays%n, a%values)
    status = square(a)
    if (status == 0) status = c_factor_matrix(a%arrays, options, factor%handle)
  end function

  integer function tegula_qr_factor(a, factor, options) result(status)
    type(tegula_matrix), intent(in) :: a
    type(tegula_qr), intent(out) :: factor
    type(tegula_lstsq_options), intent(in), optional :: options
    factor = tegula_qr(c_null_ptr, a%arrays%scalar, a%arrays%n, a%columns)
    status = required(a%fault == '', trim(a%fault))
    if (status == 0) status = c_qr_factor(a%arrays, a%columns, options, factor%handle)
  end function

  subroutine tegula_qr_free(factor)
    type(tegula_qr), intent(inout) :: factor
    call c_qr_free(factor%handle)
    factor = tegula_qr()
  end subroutine

  ! A report's reason or warning.
  function tegula_text(letters) result(text)
    character(kind=c_char), intent(in) :: letters(:)
    character(:), allocatable :: text
    allocate(character(findloc(letters, c_null_char, 1) - 1) :: text)
    text = transfer(letters(:len(text)), text)
  end function

  integer(c_int) function chosen(number, otherwise)
    integer, intent(in), optional :: number, otherwise
    chosen = tegula_automatic
    if (present(otherwise)) chosen = otherwise
    if (present(number)) chosen = number
  end function

  type(tegula_matrix) function listed(arrays, rows, columns, unknowns) result(a)
    type(c_matrix), intent(in) :: arrays
    integer(c_int64_t), intent(in) :: rows, columns
    integer, intent(in), optional :: unknowns
    a = tegula_matrix(arrays, arrays%entries, chosen(unknowns, int(arrays%n)))
    if (rows /= merge(arrays%n + 1, arrays%entries, arrays%format == tegula_compressed_rows) .or. &
      columns /= merge(a%columns + 1, arrays%entries, arrays%format == tegula_compressed_columns)) &
      a%fault = 'a list needs an index for each value, or n + 1 pointers'
  end function

  integer function square(a) result(status)
    type(tegula_matrix), intent(in) :: a
    status = required(a%fault == '', trim(a%fault))
    if (status == 0) status = required(a%arrays%n == a%columns, 'the matrix is not square; tegula_lstsq takes any shape')
  end function

  ! An array of one or two dimensions has this shape, and must have that type and so many rows and columns.
  integer function shaped(name, sizes, own_scalar, scalar, rows, columns) result(status)
    character(*), intent(in) :: name
    integer, intent(in) :: sizes(:), own_scalar, scalar
    integer(c_int64_t), intent(in) :: rows, columns
    status = required(any(size(sizes) == [1, 2]), name // ' must have one dimension, or two')
    if (status == 0) status = required(scalar == own_scalar .and. sizes(1) == rows .and. columns_of(sizes) == columns, &
      name // ' must have the type of the matrix, and the shape that suits it')
  end function

  ! b and x have these shapes, in one or two dimensions.
  integer function fitting(scalar, n, own_scalar, b, x) result(status)
    integer(c_int), intent(in) :: scalar, own_scalar
    integer(c_int64_t), intent(in) :: n
    integer, intent(in) :: b(:), x(:)
    status = required(size(b) == size(x) .and. any(size(b) == [1, 2]), 'b and x must both have one dimension, or two')
    if (status == 0) status = required(scalar == own_scalar .and. b(1) == n .and. all(b == x), &
      'b and x must have one shape, with the type and the rows of the matrix')
  end function

  integer(c_int64_t) function columns_of(sizes)
    integer, intent(in) :: sizes(:)
    columns_of = product(sizes(2:))
  end function

  integer function refactored(factor, scalar, values, count) result(status)
    type(tegula_factor), intent(in) :: factor
    integer, intent(in) :: scalar
    type(c_ptr), intent(in) :: values
    integer(c_int64_t), intent(in) :: count
    status = required(factor%values == 0 .or. (scalar == factor%scalar .and. count == factor%values), &
      'the new values must have the type and the size of the first')
    if (status == 0) status = c_refactor(factor%handle, values)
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
  public :: tegula_solve, tegula_log_determinant, tegula_inertia, tegula_inverse_diagonal
  public :: tegula_matrix, tegula_options, tegula_report, tegula_text, tegula_dense, tegula_band, tegula_sparse
  public :: tegula_solve_system, tegula_factor_matrix, tegula_solve_checked, tegula_refactor
  public :: tegula_lstsq, tegula_lstsq_options, tegula_lstsq_report, tegula_qr, tegula_qr_factor, tegula_qr_free
  public :: tegula_qr_r, tegula_qr_thin_q, tegula_qr_multiply, tegula_qr_solve
  public :: tegula_normal_equations, tegula_cholesky_qr, tegula_householder, tegula_augmented
  public :: tegula_cholesky, tegula_ldl, tegula_lu, tegula_cg, tegula_gmres, tegula_bicgstab
  public :: tegula_full, tegula_single, tegula_mixed, tegula_dense_factor, tegula_sparse_factor
  public :: tegula_native, tegula_integer
  public :: tegula_natural, tegula_rcm, tegula_both_ends, tegula_dissection, tegula_amd, tegula_nested
  public :: tegula_no_preconditioner, tegula_jacobi, tegula_block_jacobi, tegula_chebyshev
  public :: tegula_as_it_is, tegula_transpose, tegula_adjoint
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
  public :: tegula_dense, tegula_band, tegula_sparse, tegula_solve_system, tegula_solve_checked, tegula_refactor
  public :: tegula_lstsq, tegula_qr_r, tegula_qr_thin_q, tegula_qr_multiply, tegula_qr_solve

  interface tegula_lstsq
    module procedure lstsq
  end interface
  interface tegula_qr_r
    module procedure qr_r
  end interface
  interface tegula_qr_thin_q
    module procedure qr_thin_q
  end interface
  interface tegula_qr_multiply
    module procedure qr_multiply
  end interface
  interface tegula_qr_solve
    module procedure qr_solve
  end interface
  interface tegula_dense
    module procedure dense
  end interface
  interface tegula_band
    module procedure band
  end interface
  interface tegula_sparse
    module procedure sparse, wide_sparse
  end interface
  interface tegula_solve_system
    module procedure solve_system
  end interface
  interface tegula_solve_checked
    module procedure solve_checked
  end interface
  interface tegula_refactor
    module procedure refactor_list, refactor_array
  end interface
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

  ! A matrix refers to its arrays, so they must be targets, which the compiler then never copies.
  type(tegula_matrix) function dense(array, structure) result(a)
    TEGULA_SCALAR, intent(in), pointer, contiguous :: array(:, :)
    integer, intent(in), optional :: structure
    a = tegula_matrix(c_matrix(TEGULA_TYPE, chosen(structure, 0), by_columns, size(array, 1), c_loc(array)), &
      size(array, kind=c_int64_t), size(array, 2))
  end function

  type(tegula_matrix) function band(array, below, above, structure) result(a)
    TEGULA_SCALAR, intent(in), pointer, contiguous :: array(:, :)
    integer, intent(in) :: below, above
    integer, intent(in), optional :: structure
    a = tegula_matrix(c_matrix(TEGULA_TYPE, chosen(structure, 0), as_band, size(array, 2), c_loc(array), size(array, 1), &
      below, above), size(array, kind=c_int64_t), size(array, 2))
  end function

  type(tegula_matrix) function sparse(format, n, row_indices, column_indices, values, structure, columns) result(a)
    integer, intent(in) :: format, n
    integer(c_int32_t), intent(in), pointer, contiguous :: row_indices(:), column_indices(:)
    TEGULA_SCALAR, intent(in), pointer, contiguous :: values(:)
    integer, intent(in), optional :: structure, columns
    a = listed(c_matrix(TEGULA_TYPE, chosen(structure, 0), format, n, c_loc(values), 0, 0, 0, size(values, kind=c_int64_t), &
      c_loc(row_indices), c_loc(column_indices)), size(row_indices, kind=c_int64_t), size(column_indices, kind=c_int64_t), &
      columns)
  end function

  type(tegula_matrix) function wide_sparse(format, n, row_indices, column_indices, values, structure, columns) result(a)
    integer, intent(in) :: format, n
    integer(c_int64_t), intent(in), pointer, contiguous :: row_indices(:), column_indices(:)
    TEGULA_SCALAR, intent(in), pointer, contiguous :: values(:)
    integer, intent(in), optional :: structure, columns
    a = listed(c_matrix(TEGULA_TYPE, chosen(structure, 0), format, n, c_loc(values), 0, 0, 0, size(values, kind=c_int64_t), &
      c_loc(row_indices), c_loc(column_indices), 1, 1), size(row_indices, kind=c_int64_t), &
      size(column_indices, kind=c_int64_t), columns)
  end function

  integer function solve_system(a, b, x, options, report) result(status)
    type(tegula_matrix), intent(in) :: a
    TEGULA_SCALAR, intent(in), contiguous, target :: b(..)
    TEGULA_SCALAR, intent(inout), contiguous, target :: x(..)
    type(tegula_options), intent(in), optional :: options
    type(tegula_report), intent(out), optional :: report
    status = square(a)
    if (status == 0) status = fitting(a%arrays%scalar, a%arrays%n, TEGULA_TYPE, shape(b), shape(x))
    if (status == 0) status = c_solve_system(a%arrays, columns_of(shape(b)), c_loc(b), a%arrays%n, c_loc(x), a%arrays%n, &
      options, report)
  end function

  integer function lstsq(a, b, x, options, report, standard_errors) result(status)
    type(tegula_matrix), intent(in) :: a
    TEGULA_SCALAR, intent(in), contiguous, target :: b(..)
    TEGULA_SCALAR, intent(inout), contiguous, target :: x(..)
    type(tegula_lstsq_options), intent(in), optional :: options
    type(tegula_lstsq_report), intent(out), optional :: report
    real(c_double), intent(inout), contiguous, target, optional :: standard_errors(..)
    type(c_ptr) :: errors
    errors = c_null_ptr
    status = required(a%fault == '', trim(a%fault))
    if (status == 0) status = shaped('b', shape(b), TEGULA_TYPE, a%arrays%scalar, a%arrays%n, columns_of(shape(b)))
    if (status == 0) status = shaped('x', shape(x), TEGULA_TYPE, a%arrays%scalar, a%columns, columns_of(shape(b)))
    if (status == 0 .and. present(standard_errors)) then
      status = required(size(standard_errors) == size(x), 'there must be a standard error for each entry of x')
      errors = c_loc(standard_errors)
    end if
    if (status == 0) status = c_lstsq(a%arrays, a%columns, columns_of(shape(b)), c_loc(b), a%arrays%n, c_loc(x), a%columns, &
      options, report, errors)
  end function

  integer function qr_r(factor, r) result(status)
    type(tegula_qr), intent(in) :: factor
    TEGULA_SCALAR, intent(inout), contiguous, target :: r(:, :)
    status = shaped('r', shape(r), TEGULA_TYPE, factor%scalar, min(factor%rows, factor%columns), factor%columns)
    if (status == 0) status = c_qr_r(factor%handle, c_loc(r), 0_c_int64_t)
  end function

  integer function qr_thin_q(factor, q) result(status)
    type(tegula_qr), intent(in) :: factor
    TEGULA_SCALAR, intent(inout), contiguous, target :: q(:, :)
    status = shaped('q', shape(q), TEGULA_TYPE, factor%scalar, factor%rows, min(factor%rows, factor%columns))
    if (status == 0) status = c_qr_thin_q(factor%handle, c_loc(q), 0_c_int64_t)
  end function

  integer function qr_multiply(factor, c, op) result(status)
    type(tegula_qr), intent(in) :: factor
    TEGULA_SCALAR, intent(inout), contiguous, target :: c(..)
    integer, intent(in), optional :: op
    status = shaped('c', shape(c), TEGULA_TYPE, factor%scalar, factor%rows, columns_of(shape(c)))
    if (status == 0) &
      status = c_qr_multiply(factor%handle, chosen(op, tegula_as_it_is), columns_of(shape(c)), c_loc(c), factor%rows)
  end function

  integer function qr_solve(factor, b, x, report) result(status)
    type(tegula_qr), intent(in) :: factor
    TEGULA_SCALAR, intent(in), contiguous, target :: b(..)
    TEGULA_SCALAR, intent(inout), contiguous, target :: x(..)
    type(tegula_lstsq_report), intent(out), optional :: report
    status = shaped('b', shape(b), TEGULA_TYPE, factor%scalar, factor%rows, columns_of(shape(b)))
    if (status == 0) status = shaped('x', shape(x), TEGULA_TYPE, factor%scalar, factor%columns, columns_of(shape(b)))
    if (status == 0) status = c_qr_solve(factor%handle, columns_of(shape(b)), c_loc(b), factor%rows, c_loc(x), &
      factor%columns, report)
  end function

  integer function solve_checked(factor, b, x, op, report) result(status)
    type(tegula_factor), intent(in) :: factor
    TEGULA_SCALAR, intent(in), contiguous, target :: b(..)
    TEGULA_SCALAR, intent(inout), contiguous, target :: x(..)
    integer, intent(in), optional :: op
    type(tegula_report), intent(out), optional :: report
    status = tegula_success
    if (c_associated(factor%handle)) status = fitting(factor%scalar, factor%n, TEGULA_TYPE, shape(b), shape(x))
    if (status == 0) status = c_solve_checked(factor%handle, chosen(op, tegula_as_it_is), columns_of(shape(b)), c_loc(b), &
      factor%n, c_loc(x), factor%n, report)
  end function

  integer function refactor_list(factor, values) result(status)
    type(tegula_factor), intent(in) :: factor
    TEGULA_SCALAR, intent(in), pointer, contiguous :: values(:)
    status = refactored(factor, TEGULA_TYPE, c_loc(values), size(values, kind=c_int64_t))
  end function

  integer function refactor_array(factor, values) result(status)
    type(tegula_factor), intent(in) :: factor
    TEGULA_SCALAR, intent(in), pointer, contiguous :: values(:, :)
    status = refactored(factor, TEGULA_TYPE, c_loc(values), size(values, kind=c_int64_t))
  end function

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
