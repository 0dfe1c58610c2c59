/* The C interface. Arrays are in host or device memory, and vectors are their columns. Every call waits, and
 * returns one of the statuses below. On several ranks all make the same calls with the same whole arrays. */
#ifndef TEGULA_H
#define TEGULA_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming) */
#include <stdint.h>

#include "tegula/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/* What the calls return. */
enum {
  TEGULA_SUCCESS = 0,
  TEGULA_NUMERICAL_FAILURE = 1,
  TEGULA_INVALID_INPUT = 2,
  TEGULA_OUT_OF_RESOURCES = 3,
  TEGULA_TASK_FAILED = 4
};
/* The type of the entries. No two kinds of constant share a value, so that a mix-up is noticed. */
enum { TEGULA_FLOAT = 11, TEGULA_DOUBLE = 12, TEGULA_COMPLEX_FLOAT = 13, TEGULA_COMPLEX_DOUBLE = 14 };
/* All entries, or the one triangle of a Hermitian matrix that is read. */
enum { TEGULA_GENERAL = 21, TEGULA_HERMITIAN_LOWER = 22, TEGULA_HERMITIAN_UPPER = 23 };
enum {
  TEGULA_COORDINATE = 31,
  TEGULA_COMPRESSED_ROWS = 32,
  TEGULA_COMPRESSED_COLUMNS = 33,
  TEGULA_BY_COLUMNS = 34,
  TEGULA_BY_ROWS = 35,
  TEGULA_BAND = 36
};
/* These are the values of Method, Precision, Ordering, Preconditioner and Op in C++. */
enum {
  TEGULA_CHOLESKY = 41,
  TEGULA_LDL = 42,
  TEGULA_LU = 43,
  TEGULA_CG = 45,
  TEGULA_GMRES = 46,
  TEGULA_BICGSTAB = 47
};
enum { TEGULA_FULL = 51, TEGULA_SINGLE = 52, TEGULA_MIXED = 53 };
enum {
  TEGULA_NATURAL = 61,
  TEGULA_RCM = 62,
  TEGULA_BOTH_ENDS = 63,
  TEGULA_DISSECTION = 64,
  TEGULA_AMD = 65,
  TEGULA_NESTED = 66
};
enum { TEGULA_NO_PRECONDITIONER = 71, TEGULA_JACOBI = 72, TEGULA_BLOCK_JACOBI = 73, TEGULA_CHEBYSHEV = 74 };
enum { TEGULA_AS_IT_IS = 81, TEGULA_TRANSPOSE = 82, TEGULA_ADJOINT = 83 };
enum { TEGULA_DENSE_FACTOR = 91, TEGULA_SPARSE_FACTOR = 92 };
enum { TEGULA_NATIVE = 101, TEGULA_INTEGER = 102 };
/* Those of LstsqMethod. */
enum {
  TEGULA_NORMAL_EQUATIONS = 111,
  TEGULA_CHOLESKY_QR = 112,
  TEGULA_HOUSEHOLDER = 113,
  TEGULA_AUGMENTED = 114
};
enum { TEGULA_AUTOMATIC = -1, TEGULA_LOCAL = -2 };

typedef struct tegula_runtime tegula_runtime;
typedef struct tegula_factor tegula_factor;
typedef struct tegula_qr tegula_qr;

/* A matrix in your arrays, with n rows. It is square but for least squares. Set the fields of its format, and
 * leave the others 0. */
typedef struct tegula_matrix {
  int type;
  /* 0 stands for TEGULA_GENERAL, and for TEGULA_BY_COLUMNS. */
  int structure;
  int format;
  int64_t n;
  const void* values;
  /* Dense: the distance between two columns or rows, or 0 for no gap. Band: that in LAPACK's storage, where
   * entry (i, j) is at above + i - j + j * ld. */
  int64_t ld;
  int64_t below;
  int64_t above;
  /* Sparse: the compressed direction has a pointer for each row or column, and one more. They and the indices
   * count from `base`, 0 or 1. They have 32 bits, or with `wide_indices` 64. */
  int64_t entries;
  const void* row_indices;
  const void* column_indices;
  int base;
  int wide_indices;
} tegula_matrix;

/* As SolveOptions in C++. A field that is 0 leaves the choice to the solver, and so does a null pointer. */
typedef struct tegula_options {
  int method;
  int precision;
  int no_pivoting;
  /* TEGULA_DENSE_FACTOR or TEGULA_SPARSE_FACTOR */
  int storage;
  int ordering;
  int allow_singular;
  int preconditioner;
  int restart;
  /* If it is not 0, an iterative method starts from what x holds. */
  int guess;
  int64_t max_iterations;
  double tolerance;
  int64_t tile;
  /* TEGULA_NATIVE or TEGULA_INTEGER */
  int arithmetic;
  /* For later options. */
  int64_t reserved[7];
} tegula_options;

/* As Report in C++. A figure that the method does not give is NaN, and `digits` is then -1. */
typedef struct tegula_report {
  int method;
  int precision;
  int storage;
  int digits;
  int refinement_steps;
  int64_t iterations;
  double backward_error;
  double residual;
  double rcond;
  double log_determinant;
  /* Its real and imaginary parts. */
  double sign[2];
  double seconds;
  double total_seconds;
  /* The method and why it was taken, and the first warning or nothing. Long ones are cut short. */
  char reason[512];
  char warning[512];
  int arithmetic;
  int64_t reserved[7];
} tegula_report;

/* As LstsqOptions in C++. A field that is 0 leaves the choice to the solver, and so does a null pointer. */
typedef struct tegula_lstsq_options {
  int method;
  double threshold;
  int64_t tile;
  int64_t reserved[7];
} tegula_lstsq_options;

/* As LstsqReport in C++. The residual's norm is the largest among the columns. */
typedef struct tegula_lstsq_report {
  int method;
  int digits;
  int refinement_steps;
  int is_scaled;
  int64_t rank;
  double threshold;
  double condition;
  double residual_norm;
  double backward_error;
  double total_seconds;
  char reason[512];
  char warning[512];
  int64_t reserved[7];
} tegula_lstsq_report;

/* The cause of this thread's last failure, until its next. */
TEGULA_EXPORT const char* tegula_message(void);

/* Starts the process's one runtime. Each number may be TEGULA_AUTOMATIC. `communicator` is what MPI_Comm_c2f
 * gives, or TEGULA_LOCAL to work alone. */
TEGULA_EXPORT int tegula_start(int cpus, int gpus, int communicator, tegula_runtime** runtime);
/* Its factors may outlive it. */
TEGULA_EXPORT void tegula_stop(tegula_runtime* runtime);

/* The checked solver: it solves A x = b, or fails and leaves x as it was. x may be b. It uses the runtime if
 * one is running, and needs none. `report` may be null. */
TEGULA_EXPORT int tegula_solve_system(const tegula_matrix* a, int64_t columns, const void* b, int64_t ldb,
                                      void* x, int64_t ldx, const tegula_options* options,
                                      tegula_report* report);
/* Factors and checks, for later solves. Those read a dense or band array again, which must stay as it is. */
TEGULA_EXPORT int tegula_factor_matrix(const tegula_matrix* a, const tegula_options* options,
                                       tegula_factor** factor);
/* Solves op(A) x = b with a factor, and checks the answer against A unless the factor has let that go. */
TEGULA_EXPORT int tegula_solve_checked(const tegula_factor* factor, int op, int64_t columns, const void* b,
                                       int64_t ldb, void* x, int64_t ldx, tegula_report* report);
/* For a factor from tegula_factor_matrix: new values in the same places, with no new analysis. */
TEGULA_EXPORT int tegula_refactor(tegula_factor* factor, const void* values);
/* Writes a factor from tegula_factor_matrix, with its matrix, to a file that appears whole or not at all. */
TEGULA_EXPORT int tegula_save(const tegula_factor* factor, const char* path);
/* Reads such a file, whose matrix must be of this type, and gives its order unless `n` is null. Of the
 * options only allow_singular counts. */
TEGULA_EXPORT int tegula_load(const char* path, int type, const tegula_options* options, int64_t* n,
                              tegula_factor** factor);

/* Least squares, for a general matrix, dense or sparse, with a->n rows and `unknowns` columns. x gets that
 * many rows, and has the least norm. Unless it is null, `standard_errors` gets one for each entry of x, in
 * host memory and with no gaps. */
TEGULA_EXPORT int tegula_lstsq(const tegula_matrix* a, int64_t unknowns, int64_t columns, const void* b,
                               int64_t ldb, void* x, int64_t ldx, const tegula_lstsq_options* options,
                               tegula_lstsq_report* report, double* standard_errors);
/* A = Q R, as Qr in C++. Its solves read A again, which must stay as it is. */
TEGULA_EXPORT int tegula_qr_factor(const tegula_matrix* a, int64_t unknowns,
                                   const tegula_lstsq_options* options, tegula_qr** factor);
/* With k the smaller of A's sizes, R is k x unknowns and the thin Q is a->n x k. */
TEGULA_EXPORT int tegula_qr_r(const tegula_qr* factor, void* r, int64_t ld);
TEGULA_EXPORT int tegula_qr_thin_q(const tegula_qr* factor, void* q, int64_t ld);
/* Overwrites c, which has a->n rows, with op(Q) c. */
TEGULA_EXPORT int tegula_qr_multiply(const tegula_qr* factor, int op, int64_t columns, void* c, int64_t ld);
TEGULA_EXPORT int tegula_qr_solve(const tegula_qr* factor, int64_t columns, const void* b, int64_t ldb,
                                  void* x, int64_t ldx, tegula_lstsq_report* report);
TEGULA_EXPORT void tegula_qr_free(tegula_qr* factor);

/* These factor a column-major n x n matrix: a general one by LU with pivoting, and a triangle by Cholesky.
 * They check that the factor is stable and A nonsingular, and then keep none of your arrays, so that answers
 * are not refined. If they fail, the factor is null. */
TEGULA_EXPORT int tegula_factor_dense(tegula_runtime* runtime, int type, int structure, int64_t n,
                                      const void* a, int64_t ld, tegula_factor** factor);
/* LAPACK's band storage of the triangle. That of a general matrix has the diagonal in its middle row. */
TEGULA_EXPORT int tegula_factor_band(tegula_runtime* runtime, int type, int structure, int64_t n,
                                     int64_t half_bandwidth, const void* a, int64_t ld,
                                     tegula_factor** factor);
/* The compressed direction has n + 1 pointers. They and the indices count from `base`, which is 0 or 1. */
TEGULA_EXPORT int tegula_factor_sparse(tegula_runtime* runtime, int type, int structure, int format,
                                       int64_t n, int64_t entries, const int32_t* row_indices,
                                       const int32_t* column_indices, int base, const void* values,
                                       tegula_factor** factor);
TEGULA_EXPORT void tegula_free(tegula_factor* factor);

/* Overwrites b, which has n rows and the factor's type, with the solutions. It fails unless both are finite.
 */
TEGULA_EXPORT int tegula_solve(const tegula_factor* factor, int64_t columns, void* b, int64_t ld);
/* log |det A| and, unless `sign` is null, det A / |det A| as an entry of the matrix's type. */
TEGULA_EXPORT int tegula_log_determinant(const tegula_factor* factor, double* logarithm, void* sign);
/* How many eigenvalues of a Hermitian matrix are positive, negative and zero. It may take another factor. */
TEGULA_EXPORT int tegula_inertia(const tegula_factor* factor, int64_t* counts);
/* n entries, in host memory. It may take room for a second factor. */
TEGULA_EXPORT int tegula_inverse_diagonal(const tegula_factor* factor, void* diagonal);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
