! The Fortran module with each type, with sections of arrays, and with arrays that do not suit.
program module_test
  use tegula
  implicit none
  real, parameter :: a(3, 3) = reshape([2, 1, 0, 0, 3, 1, 0, 0, -4], [3, 3]), x(3) = [1, 2, 3]
  type(tegula_runtime) :: runtime
  type(tegula_factor) :: factor
  real :: wide(5, 6), b(3), sign
  complex :: c(3)
  complex(kind(1d0)) :: z(4, 2), diagonal(3)
  double precision :: logarithm, d(3)
  type record
    complex(kind(1d0)) :: z
    double precision :: other
  end type
  type(record) :: records(3)

  call expect(tegula_start(runtime, cpus=1, gpus=0, communicator=tegula_local))
  wide = 9
  wide(2:4, 1:5:2) = a
  call expect(tegula_factor_dense(runtime, tegula_general, wide(2:4, 1:5:2), factor))
  b = matmul(a, x)
  call expect(tegula_solve(factor, b))
  call expect(tegula_log_determinant(factor, logarithm, sign))
  if (maxval(abs(b - x)) > 1e-5 .or. abs(logarithm - log(24d0)) > 1e-5 .or. sign /= -1) error stop 'single'
  wide(1, 1:3) = matmul(a, x)
  call expect(tegula_solve(factor, wide(1, 1:3)))
  if (maxval(abs(wide(1, 1:3) - x)) > 1e-5 .or. wide(2, 1) /= a(1, 1)) error stop 'row'
  call expect(tegula_solve(factor, b(1:2)), 'the type and the rows')
  call expect(tegula_solve(factor, d), 'the type and the rows')
  call expect(tegula_log_determinant(factor, logarithm, d(1)), 'the type and the rows')
  call tegula_free(factor)
  call expect(tegula_solve(factor, b), 'null pointer')

  call expect(tegula_factor_band(runtime, tegula_general, cmplx(0, reshape([0, 2, 1, 0, 3, 1, 0, -4, 0], [3, 3])), factor))
  c = cmplx(0, matmul(a, x))
  call expect(tegula_solve(factor, c))
  if (maxval(abs(c - x)) > 1e-5) error stop 'complex'
  call tegula_free(factor)

  call expect(tegula_factor_sparse(runtime, tegula_general, tegula_compressed_rows, 3, [1, 2, 4, 6], [1, 1, 2, 2, 3], &
    cmplx([2, 1, 3, 1, -4], 0, kind(1d0)), factor))
  z = 9
  z(1:3, :) = spread(matmul(a, x), 2, 2)
  call expect(tegula_solve(factor, z(1:3, :)))
  call expect(tegula_inverse_diagonal(factor, diagonal))
  if (maxval(abs(z(1:3, 2) - x)) > 1e-14 .or. any(z(4, :) /= 9)) error stop 'double complex'
  records%z = matmul(a, x)
  records%other = 9
  call expect(tegula_solve(factor, records%z))
  if (maxval(abs(records%z - x)) > 1e-14 .or. any(records%other /= 9)) error stop 'records'
  if (maxval(abs(diagonal - 1d0 / [2, 3, -4])) > 1e-14) error stop 'diagonal'
  call tegula_free(factor)

  call expect(tegula_factor_dense(runtime, tegula_general, wide, factor), 'not square')
  call expect(tegula_factor_band(runtime, tegula_general, wide(1:4, :), factor), 'odd number')
  call expect(tegula_factor_sparse(runtime, tegula_general, tegula_coordinate, 3, [1], [1, 2], x, factor), 'an index for each')
  if (tegula_factor_dense(runtime, tegula_hermitian_lower, a, factor) /= tegula_numerical_failure) error stop 'indefinite'
  call tegula_stop(runtime)
  call check_solver()
  call check_fit()

contains

  subroutine check_solver()
    double precision, target :: dense(3, 3), band(2, 3), values(5)
    integer, target :: rows(5) = [1, 2, 2, 3, 3], starts(4) = [1, 3, 5, 6]
    double precision :: answer(3), answers(3, 2)
    type(tegula_report) :: report
    dense = a
    call expect(tegula_solve_system(tegula_dense(dense), matmul(dense, x), answer, report=report))
    if (maxval(abs(answer - x)) > 1e-14 .or. report%method /= tegula_lu .or. report%digits < 13) error stop 'dense'
    if (index(tegula_text(report%reason), 'LU') /= 1) error stop 'reason'
    dense = matmul(dense, transpose(dense))
    call expect(tegula_solve_system(tegula_dense(dense), matmul(dense, x), answer, &
      tegula_options(tile=1, arithmetic=tegula_integer), report))
    if (maxval(abs(answer - x)) > 1e-11 .or. report%arithmetic /= tegula_integer) error stop 'integer'
    dense = a
    band = reshape([2, 1, 3, 1, -4, 0], [2, 3])
    call expect(tegula_solve_system(tegula_band(band, 1, 0), spread(matmul(dense, x), 2, 2), answers))
    if (maxval(abs(answers(:, 2) - x)) > 1e-14) error stop 'band'
    call expect(tegula_solve_system(tegula_dense(dense), answer(1:2), answer), 'one shape')

    values = [2, 1, 3, 1, -4]
    call expect(tegula_factor_matrix(tegula_sparse(tegula_compressed_columns, 3, rows, starts, values), factor, &
      tegula_options(storage=tegula_sparse_factor)))
    values = 2 * values
    call expect(tegula_refactor(factor, values))
    call expect(tegula_solve_checked(factor, 2 * matmul(x, dense), answer, tegula_transpose, report))
    if (maxval(abs(answer - x)) > 1e-14 .or. report%storage /= tegula_sparse_factor) error stop 'sparse'
    call expect(tegula_refactor(factor, values(1:4)), 'the size of the first')
    block
      integer(selected_int_kind(18)) :: counts(3)
      call expect(tegula_inertia(factor, counts), 'has an inertia')
      values = [2, 0, 3, 0, -4]
      call expect(tegula_refactor(factor, values))
      call expect(tegula_inertia(factor, counts))
      if (any(counts /= [2, 1, 0])) error stop 'inertia'
    end block
    call tegula_free(factor)
  end subroutine

  ! The line through (0, 1), (1, 2), (2, 2) and (3, 4) is 0.9 + 0.9 t.
  subroutine check_fit()
    double precision, target :: design(4, 2), values(7) = [1, 1, 1, 1, 1, 2, 3]
    integer, target :: rows(7) = [1, 2, 3, 4, 2, 3, 4], starts(3) = [1, 5, 8]
    double precision :: y(4) = [1, 2, 2, 4], line(2), errors(2), q(4, 2), r(2, 2)
    type(tegula_lstsq_report) :: report
    type(tegula_qr) :: qr
    design = reshape([1, 1, 1, 1, 0, 1, 2, 3], [4, 2])
    call expect(tegula_lstsq(tegula_dense(design), y, line, report=report, standard_errors=errors))
    if (maxval(abs(line - 0.9d0)) > 1e-15 .or. report%rank /= 2 .or. report%digits < 14) error stop 'lstsq'
    if (abs(report%residual_norm**2 - 0.7d0) > 1e-14 .or. abs(errors(2)**2 - 0.07d0) > 1e-12) error stop 'errors'
    call expect(tegula_lstsq(tegula_sparse(tegula_compressed_columns, 4, rows, starts, values, columns=2), y, line, &
      tegula_lstsq_options(method=tegula_augmented), report))
    if (maxval(abs(line - 0.9d0)) > 1e-15 .or. report%method /= tegula_augmented) error stop 'sparse lstsq'
    call expect(tegula_lstsq(tegula_dense(design), y, y), 'x must have')
    call expect(tegula_solve_system(tegula_dense(design), y, y), 'tegula_lstsq')

    call expect(tegula_qr_factor(tegula_dense(design), qr))
    call expect(tegula_qr_r(qr, r))
    call expect(tegula_qr_thin_q(qr, q))
    call expect(tegula_qr_solve(qr, 2 * y, line))
    if (maxval(abs(matmul(q, r) - design)) > 1e-14 .or. maxval(abs(line - 1.8d0)) > 1e-15) error stop 'qr'
    call expect(tegula_qr_multiply(qr, y, tegula_adjoint))
    if (abs(sum(y(3:)**2) - 0.7d0) > 1e-14) error stop 'product with q'
    call tegula_qr_free(qr)
  end subroutine

  subroutine expect(status, cause)
    integer, intent(in) :: status
    character(*), intent(in), optional :: cause
    if (.not. present(cause)) then
      if (status /= tegula_success) error stop tegula_message()
    else if (status /= tegula_invalid_input .or. index(tegula_message(), cause) == 0) then
      error stop 'not refused: ' // cause
    end if
  end subroutine

end program
