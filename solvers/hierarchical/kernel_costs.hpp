#pragma once

// The choice between a dense factor of a kernel matrix and ULV.

#include "core/tuning/kernel_tuning.hpp"
#include "solvers/hierarchical/kernel_source.hpp"
#include "tegula/ulv.hpp"

namespace tegula::detail {

/// What Helmholtz's waves add to the rank between the two halves of the points.
template <class T>
double waves_between_halves(const KernelSource<T>& a);

/// The options with the rank that the first factor gets, if the user leaves that to us.
template <class T>
UlvOptions first_options(const KernelSource<T>& a, UlvOptions options, bool with_log_determinant);
/// Those that follow a rank which was too low, so many times now. It rises by this factor, of at most 2.
UlvOptions raised(UlvOptions options, int times, double factor);

template <class T>
KernelTimes times_for(const KernelSource<T>& a);
double ulv_factor_seconds(const KernelTimes& times, Index points, const UlvOptions& options);
/// Infinite unless it fits on all ranks. It is collective, as is the next.
template <class T>
double dense_factor_seconds(const KernelSource<T>& a);
/// Whether ULV is likely to give as accurate results sooner.
template <class T>
bool is_worth_compressing(const KernelSource<T>& a, bool with_log_determinant);

}  // namespace tegula::detail
