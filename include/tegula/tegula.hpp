#pragma once

/// \mainpage Tegula's C++ and C reference
/// Tegula solves dense, band, sparse and kernel systems on cores, GPUs and MPI ranks. Include
/// `tegula/tegula.hpp` and link `Tegula::tegula`. Your code needs C++20, but no CUDA compiler and no headers
/// of StarPU or MPI. The names of the other headers may change, and namespace `detail` is not part of the
/// interface.
///
/// ## Where to start
///
/// The checked solvers take your arrays, choose a method, and check each result:
/// - tegula::solve() and tegula::Solver solve square systems. They take a tegula::Matrix and
///   tegula::SolveOptions, and give a tegula::Report.
/// - tegula::lstsq() and tegula::Qr solve least-squares problems.
/// - tegula::GaussianProcess gives likelihoods and predictions for a tegula::KernelMatrix.
/// - tegula::read_matrix() and tegula::MatrixFile read and write files.
///
/// The tile layer is for programs that build task graphs. Its answers are not checked unless a call says so:
/// - tegula::Runtime runs the tasks, tegula::TileMatrix holds a matrix, and tegula::Future holds a result.
/// - tegula::cholesky(), tegula::ldl() and tegula::lu() factor a matrix, and tegula::refine() checks an
///   answer.
/// - tegula::SparseAnalysis orders a sparse matrix, and tegula::selected_inverse() gives entries of its
///   inverse.
/// - tegula::mixed_cholesky(), tegula::iterate() and tegula::ulv() are the mixed-precision, iterative and
///   compressed solvers.
///
/// The C interface is in tegula.h.
///
/// ## Rules for all calls
///
/// A call that *submits* adds tasks to the graph and returns, so consecutive calls and independent problems
/// overlap. A call that *waits* returns when its result is there. The others, such as those that give a size,
/// do neither. Objects may be destroyed in any order, even while tasks are running.
///
/// Any call may throw these, beside what its own entry names:
/// - tegula::InvalidInput, for sizes that do not agree, an option out of range, or an object that was moved
///   from;
/// - tegula::OutOfResources, if what it would allocate does not fit.
///
/// A call that waits also throws the first failure among the calls that led to its result: a
/// tegula::NumericalFailure or tegula::TaskFailed. A failure reaches nothing else, and the runtime stays
/// usable. A GPU fault is the exception: StarPU then aborts the process.
///
/// On several ranks every call is *collective*, destructors included. All ranks make the same calls in the
/// same order, and get the same failures.
///
/// A tegula::TileMatrix that takes a result must be dense, general and writable, and must not be an input of
/// the same call.

#include "tegula/arithmetic.hpp"
#include "tegula/cholesky.hpp"
#include "tegula/ell_matrix.hpp"
#include "tegula/equilibration.hpp"
#include "tegula/error.hpp"
#include "tegula/factorization.hpp"
#include "tegula/files.hpp"
#include "tegula/future.hpp"
#include "tegula/gaussian_process.hpp"
#include "tegula/h2_matrix.hpp"
#include "tegula/inverse.hpp"
#include "tegula/iterative.hpp"
#include "tegula/kernel_formula.hpp"
#include "tegula/kernel_matrix.hpp"
#include "tegula/layout.hpp"
#include "tegula/ldl.hpp"
#include "tegula/linear_operator.hpp"
#include "tegula/lstsq.hpp"
#include "tegula/lu.hpp"
#include "tegula/mixed.hpp"
#include "tegula/norms.hpp"
#include "tegula/recorder.hpp"
#include "tegula/refinement.hpp"
#include "tegula/runtime.hpp"
#include "tegula/solver.hpp"
#include "tegula/sparse.hpp"
#include "tegula/stop_scope.hpp"
#include "tegula/stream_scope.hpp"
#include "tegula/text.hpp"
#include "tegula/tile_matrix.hpp"
#include "tegula/trace_analysis.hpp"
#include "tegula/triangular.hpp"
#include "tegula/types.hpp"
#include "tegula/ulv.hpp"
#include "tegula/words.hpp"
