#pragma once

#include "core/mpi/communicator.hpp"
#include "io/matrix/file_matrix.hpp"

namespace tegula::detail {

/// Lets each rank read any part of a matrix of which it has kept only its share. This, and the end of the
/// matrix, are collective. The matrix must stay where it is.
void join_shares(FileMatrix& matrix, const Communicator& ranks);

}  // namespace tegula::detail
