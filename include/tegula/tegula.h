/* The C interface. Arrays are column-major, in host memory, and for dense and band matrices also in a GPU's.
 * Every call waits, and returns one of the statuses below. On several ranks all make the same calls, each
 * with whole arrays. */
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
/* Any matrix, for LU with pivoting; or a triangle of a positive definite one, for Cholesky. */
enum { TEGULA_GENERAL = 21, TEGULA_HERMITIAN_LOWER = 22, TEGULA_HERMITIAN_UPPER = 23 };
enum { TEGULA_COORDINATE = 31, TEGULA_COMPRESSED_ROWS = 32, TEGULA_COMPRESSED_COLUMNS = 33 };
enum { TEGULA_AUTOMATIC = -1, TEGULA_LOCAL = -2 };

typedef struct tegula_runtime tegula_runtime;
typedef struct tegula_factor tegula_factor;

/* The cause of this thread's last failure, until its next. */
TEGULA_EXPORT const char* tegula_message(void);

/* Starts the process's one runtime. Each number may be TEGULA_AUTOMATIC. `communicator` is what MPI_Comm_c2f
 * gives, or TEGULA_LOCAL to work alone. */
TEGULA_EXPORT int tegula_start(int cpus, int gpus, int communicator, tegula_runtime** runtime);
/* Its factors may outlive it. */
TEGULA_EXPORT void tegula_stop(tegula_runtime* runtime);

/* These factor an n x n matrix. They leave your arrays as they are, and keep none of them. If they fail, as
 * at a bad pivot of Cholesky, the factor is null. */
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

/* Overwrites b, which has n rows and the factor's type, with the solutions. */
TEGULA_EXPORT int tegula_solve(const tegula_factor* factor, int64_t columns, void* b, int64_t ld);
/* log |det A| and, unless `sign` is null, det A / |det A| as an entry of the matrix's type. */
TEGULA_EXPORT int tegula_log_determinant(const tegula_factor* factor, double* logarithm, void* sign);
/* n entries, in host memory. It takes room for a second Cholesky factor, or for the whole inverse after LU.
 */
TEGULA_EXPORT int tegula_inverse_diagonal(const tegula_factor* factor, void* diagonal);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
