/**
 * \file
 * The C interface.
 *
 * Arrays are in host or device memory, and vectors are the columns of a column-major array. Every call
 * waits. A call that returns `int` gives a status such as #TEGULA_SUCCESS, and tegula_message() tells the
 * cause of a failure. On several ranks, all make the same calls with the same whole arrays. Threads may
 * share a factor, and take turns.
 *
 * Start with tegula_solve_system(), tegula_factor_matrix() or tegula_lstsq(). No two kinds of constant
 * share a value, so a mix-up is refused.
 */
#ifndef TEGULA_H
#define TEGULA_H

/* NOLINTBEGIN(modernize-*, readability-identifier-naming) */
#include <stdint.h>

#include "tegula/export.h"

#ifdef __cplusplus
extern "C" {
#endif

/** The statuses that calls return. */
enum {
  /** The call has succeeded. */
  TEGULA_SUCCESS = 0,
  /** The matrix does not allow what was asked for, as when it is singular to working precision. */
  TEGULA_NUMERICAL_FAILURE = 1,
  /** An argument is wrong, or a file is malformed. */
  TEGULA_INVALID_INPUT = 2,
  /** Memory or disk space is too small, or a device is missing. */
  TEGULA_OUT_OF_RESOURCES = 3,
  /** A library that Tegula calls reported an error, or something else went wrong. */
  TEGULA_TASK_FAILED = 4
};

/** The types of entries. A complex entry is its real part followed by its imaginary part. */
enum {
  /** `float` */
  TEGULA_FLOAT = 11,
  /** `double` */
  TEGULA_DOUBLE = 12,
  /** `float _Complex` */
  TEGULA_COMPLEX_FLOAT = 13,
  /** `double _Complex` */
  TEGULA_COMPLEX_DOUBLE = 14
};

/** The structures of a matrix. */
enum {
  /** All entries are read. */
  TEGULA_GENERAL = 21,
  /** The matrix is Hermitian or real symmetric, and only its lower triangle is read. */
  TEGULA_HERMITIAN_LOWER = 22,
  /** The matrix is Hermitian or real symmetric, and only its upper triangle is read. */
  TEGULA_HERMITIAN_UPPER = 23
};

/** The formats of a matrix. */
enum {
  /** Sparse, with a row index and a column index for each entry (COO). */
  TEGULA_COORDINATE = 31,
  /** Sparse, with a pointer for each row and one more (CSR). */
  TEGULA_COMPRESSED_ROWS = 32,
  /** Sparse, with a pointer for each column and one more (CSC). */
  TEGULA_COMPRESSED_COLUMNS = 33,
  /** Dense and column-major. */
  TEGULA_BY_COLUMNS = 34,
  /** Dense and row-major. */
  TEGULA_BY_ROWS = 35,
  /** LAPACK's band storage. */
  TEGULA_BAND = 36
};

/** The methods for square systems, as in tegula::Method. */
enum {
  /** Cholesky, for a Hermitian positive definite matrix. */
  TEGULA_CHOLESKY = 41,
  /** LDL, for a Hermitian or complex symmetric matrix. */
  TEGULA_LDL = 42,
  /** LU, for any matrix. */
  TEGULA_LU = 43,
  /** Conjugate gradients, for a Hermitian definite matrix of doubles. */
  TEGULA_CG = 45,
  /** Restarted GMRES, for any matrix of doubles. */
  TEGULA_GMRES = 46,
  /** BiCGStab, for any matrix of doubles. */
  TEGULA_BICGSTAB = 47
};

/** The precisions of a factor, as in tegula::Precision. */
enum {
  /** The precision of the matrix itself. */
  TEGULA_FULL = 51,
  /** FP32, for an answer with a backward error of at most 1e-5. */
  TEGULA_SINGLE = 52,
  /** FP32 or FP16, with refinement to the accuracy of double. It gives no determinant. */
  TEGULA_MIXED = 53
};

/** The orderings of a sparse factor, as in tegula::Ordering. */
enum {
  /** The order as given. */
  TEGULA_NATURAL = 61,
  /** A narrow band, by reverse Cuthill-McKee. */
  TEGULA_RCM = 62,
  /** A narrow band, eliminated from both ends at once. */
  TEGULA_BOTH_ENDS = 63,
  /** A narrow band, cut into runs that are eliminated at once. */
  TEGULA_DISSECTION = 64,
  /** Approximate minimum degree. */
  TEGULA_AMD = 65,
  /** Nested dissection. */
  TEGULA_NESTED = 66
};

/** The preconditioners of an iterative method, as in tegula::Preconditioner. */
enum {
  /** No preconditioner. */
  TEGULA_NO_PRECONDITIONER = 71,
  /** The inverse of the diagonal. */
  TEGULA_JACOBI = 72,
  /** The inverses of the diagonal blocks of 32 rows. */
  TEGULA_BLOCK_JACOBI = 73,
  /** A polynomial of degree 4, for eigenvalues near the positive axis. */
  TEGULA_CHEBYSHEV = 74
};

/** The values of `op`, which says how a matrix enters an operation. */
enum {
  /** The matrix itself. */
  TEGULA_AS_IT_IS = 81,
  /** The transpose. */
  TEGULA_TRANSPOSE = 82,
  /** The conjugate transpose. */
  TEGULA_ADJOINT = 83
};

/** Whether a factor is stored as dense or as sparse. */
enum {
  /** The factor stores all entries. */
  TEGULA_DENSE_FACTOR = 91,
  /** The factor is a band or is sparse. */
  TEGULA_SPARSE_FACTOR = 92
};

/** The arithmetic of a Cholesky factorization's products, as in tegula::Arithmetic. */
enum {
  /** The hardware's floating-point arithmetic. */
  TEGULA_NATIVE = 101,
  /** Exact products of 8-bit integers, which are faster for a large matrix of doubles on a GPU. */
  TEGULA_INTEGER = 102
};

/** The methods for least squares, as in tegula::LstsqMethod. */
enum {
  /** The normal equations, for a well-conditioned matrix. */
  TEGULA_NORMAL_EQUATIONS = 111,
  /** Shifted CholeskyQR, for a matrix of full rank. */
  TEGULA_CHOLESKY_QR = 112,
  /** Householder's QR, for any condition number and rank. */
  TEGULA_HOUSEHOLDER = 113,
  /** Sparse LDL of the augmented system, for a sparse matrix of full rank. */
  TEGULA_AUGMENTED = 114
};

/** Special values for the arguments of tegula_start(). */
enum {
  /** Tegula chooses. */
  TEGULA_AUTOMATIC = -1,
  /** As the communicator: this process works alone, and never calls MPI. */
  TEGULA_LOCAL = -2
};

/** A runtime, from tegula_start(). */
typedef struct tegula_runtime tegula_runtime;

/** A factor of a square matrix. Free it with tegula_free(). */

/**
 * A factor of a square matrix. Free it with tegula_free(). One from tegula_factor_matrix() or
 * tegula_load() keeps its matrix, and one from tegula_factor_dense(), tegula_factor_band() or
 * tegula_factor_sparse() does not. Solves, determinants, the inertia and the inverse's diagonal take
 * either kind.
 */
typedef struct tegula_factor tegula_factor;

/** A QR factorization, from tegula_qr_factor(). Free it with tegula_qr_free(). */
typedef struct tegula_qr tegula_qr;

/**
 * A matrix in your arrays, which are never changed. Set the fields that its format uses, and leave the
 * others 0.
 */
typedef struct tegula_matrix {
  /** The type of the entries, such as #TEGULA_DOUBLE. */
  int type;
  /** #TEGULA_GENERAL, or the triangle of a Hermitian matrix that is read. 0 stands for general. */
  int structure;
  /** The format, such as #TEGULA_COMPRESSED_ROWS. 0 stands for #TEGULA_BY_COLUMNS. */
  int format;
  /** The number of rows. The matrix is square, except for least squares. */
  int64_t n;
  /** The entries. In a sparse matrix, values at the same place are added up. */
  const void* values;
  /**
   * Dense: the distance between two columns, or two rows, or 0 for no gap. Band: entry (i, j) is
   * `values[above + i - j + j * ld]`.
   */
  int64_t ld;
  /** Band: the number of diagonals under the main one. */
  int64_t below;
  /** Band: the number of diagonals over the main one. */
  int64_t above;
  /** Sparse: the number of entries. */
  int64_t entries;
  /** Sparse: the row of each entry or, for compressed rows, a pointer for each row and one more. */
  const void* row_indices;
  /** Sparse: the column of each entry or, for compressed columns, a pointer for each and one more. */
  const void* column_indices;
  /** Sparse: what indices and pointers count from, 0 or 1. */
  int base;
  /** Sparse: 0 if indices and pointers are `int32_t`, and otherwise they are `int64_t`. */
  int wide_indices;
} tegula_matrix;

/**
 * The options of the checked solver, as in tegula::SolveOptions. A field that is 0 leaves the choice to
 * the solver. A null pointer to the options leaves it all choices.
 */
typedef struct tegula_options {
  /** The method, such as #TEGULA_CHOLESKY. */
  int method;
  /** The factor's precision: #TEGULA_FULL, #TEGULA_SINGLE or #TEGULA_MIXED. */
  int precision;
  /** If not 0, LU is first tried without row exchanges. */
  int no_pivoting;
  /** #TEGULA_DENSE_FACTOR or #TEGULA_SPARSE_FACTOR. */
  int storage;
  /** The ordering of a sparse factor, such as #TEGULA_NESTED. */
  int ordering;
  /** If not 0, a matrix that is singular to working precision gives a result and a warning. */
  int allow_singular;
  /** The preconditioner of an iterative method. The default is #TEGULA_JACOBI. */
  int preconditioner;
  /** The number of GMRES steps between restarts. The default is 30. */
  int restart;
  /** If not 0, an iterative method starts from what x holds. */
  int guess;
  /** The most steps that an iterative method takes. The default is 10000. */
  int64_t max_iterations;
  /** The relative residual at which an iterative method stops. For one that you name, the default is 1e-8. */
  double tolerance;
  /** The number of rows and columns in a tile. */
  int64_t tile;
  /** The arithmetic of a Cholesky factorization's products: #TEGULA_NATIVE or #TEGULA_INTEGER. */
  int arithmetic;
  /** Room for later options. Leave it 0. */
  int64_t reserved[7];
} tegula_options;

/**
 * What the checked solver chose, and how far the result can be trusted, as in tegula::Report. A real
 * figure that the method does not give is NaN.
 */
typedef struct tegula_report {
  /** The method that gave the result, such as #TEGULA_CHOLESKY. */
  int method;
  /** The factor's precision, such as #TEGULA_FULL. */
  int precision;
  /** #TEGULA_DENSE_FACTOR, or #TEGULA_SPARSE_FACTOR for a band or sparse factor or an iterative method. */
  int storage;
  /** The digits of x that can be trusted, counted from its largest entry, or -1 if the method gives none. */
  int digits;
  /** The number of steps of iterative refinement that x took. */
  int refinement_steps;
  /** The number of steps of an iterative method, or of mixed precision. */
  int64_t iterations;
  /** ‖b − A x‖∞ / (‖A‖∞ ‖x‖∞ + ‖b‖∞) in the worst column. */
  double backward_error;
  /** ‖b − A x‖₂ / ‖b‖₂ in the worst column. */
  double residual;
  /** An estimate of 1 / (‖A‖₁ ‖A⁻¹‖₁). */
  double rcond;
  /** log |det A|. */
  double log_determinant;
  /** The real and imaginary parts of det A / |det A|. */
  double sign[2];
  /** The time of the method that gave the result, without the checks. */
  double seconds;
  /** The time of all stages. */
  double total_seconds;
  /** The method and why it was taken, in words. A long text is cut short. */
  char reason[512];
  /** The first warning, or an empty string. A long text is cut short. */
  char warning[512];
  /** The arithmetic of the factorization's products: #TEGULA_NATIVE or #TEGULA_INTEGER. */
  int arithmetic;
  /** Room for later figures. */
  int64_t reserved[7];
} tegula_report;

/**
 * The options of least squares, as in tegula::LstsqOptions. A field that is 0 leaves the choice to the
 * solver. A null pointer to the options leaves it all choices.
 */
typedef struct tegula_lstsq_options {
  /** The first method to try, such as #TEGULA_HOUSEHOLDER. */
  int method;
  /** Singular values up to this multiple of the largest count as zero. The default is 64 ε. */
  double threshold;
  /** The number of columns in a tile. */
  int64_t tile;
  /** Room for later options. Leave it 0. */
  int64_t reserved[7];
} tegula_lstsq_options;

/** What least squares chose, and how far x can be trusted, as in tegula::LstsqReport. */
typedef struct tegula_lstsq_report {
  /** The method that gave the result, such as #TEGULA_HOUSEHOLDER. */
  int method;
  /** The digits of x that can be trusted, relative to its norm, in the worst column. */
  int digits;
  /** The number of passes over A that refined and checked x. */
  int refinement_steps;
  /** 1 if `threshold` and `condition` refer to A with columns of norm 1, or such rows if it is wide. */
  int is_scaled;
  /** The numerical rank of A. */
  int64_t rank;
  /** Singular values up to this size counted as zero. */
  double threshold;
  /** An estimate of the largest singular value divided by the smallest that was kept. */
  double condition;
  /** The largest ‖b − A x‖₂ among the columns. */
  double residual_norm;
  /** A bound on Karlson and Waldén's estimate of the backward error, in the worst column. */
  double backward_error;
  /** The time of all stages. */
  double total_seconds;
  /** The method and why it was taken, in words. A long text is cut short. */
  char reason[512];
  /** The first warning, or an empty string. A long text is cut short. */
  char warning[512];
  /** Room for later figures. */
  int64_t reserved[7];
} tegula_lstsq_report;

/** Gives the cause of this thread's last failure. The text is valid until the thread's next failure. */
TEGULA_EXPORT const char* tegula_message(void);

/**
 * Starts the process's one runtime. `cpus` and `gpus` are numbers for each rank, or #TEGULA_AUTOMATIC.
 * `communicator` is what `MPI_Comm_c2f` gives, #TEGULA_LOCAL to work alone, or #TEGULA_AUTOMATIC for all
 * ranks of an MPI job.
 */
TEGULA_EXPORT int tegula_start(int cpus, int gpus, int communicator, tegula_runtime** runtime);

/**
 * Releases a runtime. It stops once its factors are freed too, which may happen before or after this call.
 */
TEGULA_EXPORT void tegula_stop(tegula_runtime* runtime);

/**
 * Solves A x = b and checks the answer, as tegula::solve() does. `b` and `x` have `columns` columns, which
 * are `ldb` and `ldx` apart, and `x` may be `b`. After a failure `x` is as it was. `options` and `report`
 * may be null. It uses the runtime if you have started one, and needs none.
 */
TEGULA_EXPORT int tegula_solve_system(const tegula_matrix* a, int64_t columns, const void* b, int64_t ldb,
                                      void* x, int64_t ldx, const tegula_options* options,
                                      tegula_report* report);

/**
 * Factors a matrix for later solves, and checks that the factor is stable and A nonsingular. Those solves
 * read a dense or band array again for their checks, so it must stay as it is. A sparse matrix is copied.
 * `options` may be null. After a failure `*factor` is null. It uses the runtime if you have started one,
 * and needs none.
 */
TEGULA_EXPORT int tegula_factor_matrix(const tegula_matrix* a, const tegula_options* options,
                                       tegula_factor** factor);

/**
 * Solves op(A) x = b with a factor, where `op` is #TEGULA_AS_IT_IS, #TEGULA_TRANSPOSE or #TEGULA_ADJOINT.
 * The answer is refined and checked against A if the factor has kept its matrix. `x` may be `b`, and
 * `report` may be null.
 */
TEGULA_EXPORT int tegula_solve_checked(const tegula_factor* factor, int op, int64_t columns, const void* b,
                                       int64_t ldb, void* x, int64_t ldx, tegula_report* report);

/**
 * Factors new values, which are laid out as the first ones were, and reuses the analysis of a sparse
 * matrix. The factor must be from tegula_factor_matrix().
 */
TEGULA_EXPORT int tegula_refactor(tegula_factor* factor, const void* values);

/**
 * Writes a factor from tegula_factor_matrix() to a file, with its matrix. The method must be direct. The
 * file appears whole or not at all.
 */
TEGULA_EXPORT int tegula_save(const tegula_factor* factor, const char* path);

/**
 * Reads a factor that tegula_save() or the `tegula` command wrote. Its matrix must have this `type`.
 * Unless `n` is null, it gets the matrix's order. `options` may be null, and only `allow_singular` counts.
 */
TEGULA_EXPORT int tegula_load(const char* path, int type, const tegula_options* options, int64_t* n,
                              tegula_factor** factor);

/**
 * Finds the x of least norm that minimizes ‖b − A x‖₂, as tegula::lstsq() does. A is general, dense or
 * sparse, and has `a->n` rows and `unknowns` columns. `b` has `a->n` rows, `x` has `unknowns` rows, and
 * both have `columns` columns.
 *
 * `options`, `report` and `standard_errors` may be null. Otherwise `standard_errors` gets one for each
 * entry of x, in host memory and without gaps.
 */
TEGULA_EXPORT int tegula_lstsq(const tegula_matrix* a, int64_t unknowns, int64_t columns, const void* b,
                               int64_t ldb, void* x, int64_t ldx, const tegula_lstsq_options* options,
                               tegula_lstsq_report* report, double* standard_errors);

/**
 * Factors A = Q R, as tegula::Qr does. A has `a->n` rows and `unknowns` columns. tegula_qr_solve() reads A
 * again, so its arrays must stay as they are. `options` may be null.
 */
TEGULA_EXPORT int tegula_qr_factor(const tegula_matrix* a, int64_t unknowns,
                                   const tegula_lstsq_options* options, tegula_qr** factor);

/** Writes R, which has as many columns as A, and as many rows as the smaller of A's two sizes. */
TEGULA_EXPORT int tegula_qr_r(const tegula_qr* factor, void* r, int64_t ld);

/** Writes the thin Q, which has as many rows as A, and as many columns as the smaller of A's two sizes. */
TEGULA_EXPORT int tegula_qr_thin_q(const tegula_qr* factor, void* q, int64_t ld);

/**
 * Overwrites `c`, which has as many rows as A, with op(Q) c for the whole square Q. `op` is
 * #TEGULA_AS_IT_IS, #TEGULA_TRANSPOSE or #TEGULA_ADJOINT.
 */
TEGULA_EXPORT int tegula_qr_multiply(const tegula_qr* factor, int op, int64_t columns, void* c, int64_t ld);

/** Solves a least-squares problem with a QR factorization, as tegula_lstsq() does. `report` may be null. */
TEGULA_EXPORT int tegula_qr_solve(const tegula_qr* factor, int64_t columns, const void* b, int64_t ldb,
                                  void* x, int64_t ldx, tegula_lstsq_report* report);

/** Frees a QR factorization. A null pointer is ignored. */
TEGULA_EXPORT void tegula_qr_free(tegula_qr* factor);

/**
 * Factors a column-major n × n matrix, and keeps none of your arrays. #TEGULA_GENERAL takes LU with
 * pivoting, and a Hermitian triangle takes Cholesky. It equilibrates, and checks that the factor is stable
 * and A nonsingular. Later answers are backward stable, but are not refined. Your matrix is not changed.
 * After a failure `*factor` is null.
 */
TEGULA_EXPORT int tegula_factor_dense(tegula_runtime* runtime, int type, int structure, int64_t n,
                                      const void* a, int64_t ld, tegula_factor** factor);

/**
 * Factors a band matrix as tegula_factor_dense() does a dense one. `a` is LAPACK's band storage of the
 * Hermitian triangle. For a general matrix it holds both halves, with the diagonal in its middle row.
 */
TEGULA_EXPORT int tegula_factor_band(tegula_runtime* runtime, int type, int structure, int64_t n,
                                     int64_t half_bandwidth, const void* a, int64_t ld,
                                     tegula_factor** factor);

/**
 * Factors a sparse matrix as tegula_factor_dense() does a dense one. `format` is #TEGULA_COORDINATE,
 * #TEGULA_COMPRESSED_ROWS or #TEGULA_COMPRESSED_COLUMNS. The compressed direction has n + 1 pointers.
 * Pointers and indices count from `base`, which is 0 or 1.
 */
TEGULA_EXPORT int tegula_factor_sparse(tegula_runtime* runtime, int type, int structure, int format,
                                       int64_t n, int64_t entries, const int32_t* row_indices,
                                       const int32_t* column_indices, int base, const void* values,
                                       tegula_factor** factor);

/** Frees a factor. A null pointer is ignored. */
TEGULA_EXPORT void tegula_free(tegula_factor* factor);

/**
 * Overwrites `b`, which has n rows and the factor's type, with the solutions of A x = b. It takes any
 * factor, and fails unless b and x are finite.
 */
TEGULA_EXPORT int tegula_solve(const tegula_factor* factor, int64_t columns, void* b, int64_t ld);

/** Gives log |det A|. Unless `sign` is null, it gets det A / |det A|, as one entry of the matrix's type. */
TEGULA_EXPORT int tegula_log_determinant(const tegula_factor* factor, double* logarithm, void* sign);

/**
 * Writes three `counts`: the positive, the negative and the zero eigenvalues of a Hermitian matrix. This
 * may take a second factorization.
 */
TEGULA_EXPORT int tegula_inertia(const tegula_factor* factor, int64_t* counts);

/**
 * Writes the n diagonal entries of A⁻¹ to host memory, in the matrix's type. After Cholesky this may take
 * room for a second factor. After a dense LU it takes a solve for each column.
 */
TEGULA_EXPORT int tegula_inverse_diagonal(const tegula_factor* factor, void* diagonal);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*, readability-identifier-naming) */

#endif
