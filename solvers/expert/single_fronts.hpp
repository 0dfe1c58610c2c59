#pragma once

#include "solvers/expert/approach.hpp"
#include "solvers/expert/factor.hpp"

namespace tegula::detail {

template <class T>
using FactorMaker = std::function<std::unique_ptr<Factor<T>>()>;

/// In single or mixed precision, from the fronts of R A C that `in_single` gives. Mixed precision refines on
/// the host, where a sparse A is, and turns to `in_double` if that is slow. It refers to the matrix.
template <class T>
std::unique_ptr<Factor<T>> single_fronts(const Setting& setting, const GivenMatrix<T>& a,
                                         Equilibration scaling, const FactorMaker<Single<T>>& in_single,
                                         FactorMaker<T> in_double);

}  // namespace tegula::detail
