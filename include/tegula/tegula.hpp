#pragma once

// The public interface. Include this header, since the others' names may change, as may namespace `detail`.
//
// A call that *submits* adds tasks to the graph and returns. One that *waits* returns when its result is
// there. The others, such as those that give a size, do neither.
//
// Beside what its own comment names, any call may throw
// - InvalidInput, for sizes that do not agree, an option out of range, or an object that was moved from;
// - OutOfResources, if what it would allocate does not fit.
// One that waits also throws the first failure among the calls that led to its result: a NumericalFailure, or
// TaskFailed. On several ranks all make the same calls in the same order, and get the same failures.
//
// A matrix that takes a result must be dense, general and writable, and no input of the same call.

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
