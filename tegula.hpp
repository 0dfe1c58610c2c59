#pragma once

// The public interface. Whatever is in a namespace `detail`, or in a header not reached from here, may
// change.

#include "tegula/core/error.hpp"
#include "tegula/core/future.hpp"
#include "tegula/core/runtime.hpp"
#include "tegula/core/types.hpp"
#include "tegula/solvers/accuracy.hpp"
#include "tegula/solvers/cholesky.hpp"
#include "tegula/solvers/ell_matrix.hpp"
#include "tegula/solvers/ell_products.hpp"
#include "tegula/solvers/equilibration.hpp"
#include "tegula/solvers/factorization.hpp"
#include "tegula/solvers/inverse.hpp"
#include "tegula/solvers/iterative.hpp"
#include "tegula/solvers/ldl.hpp"
#include "tegula/solvers/linear_operator.hpp"
#include "tegula/solvers/lu.hpp"
#include "tegula/solvers/mixed.hpp"
#include "tegula/solvers/norms.hpp"
#include "tegula/solvers/products.hpp"
#include "tegula/solvers/triangular.hpp"
#include "tegula/tiles/layout.hpp"
#include "tegula/tiles/sparse.hpp"
#include "tegula/tiles/tile_matrix.hpp"
#include "tegula/traces/recorder.hpp"
