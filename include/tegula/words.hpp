#pragma once

// The word for each value of an option, as the command, its reports and Python have it.

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "tegula/files.hpp"
#include "tegula/lstsq.hpp"

namespace tegula::words {

template <class Value, std::size_t count>
using Names = std::array<std::pair<std::string_view, Value>, count>;

inline constexpr Names<FileFormat, 7> format_names{{{"auto", FileFormat::automatic},
                                                    {"table", FileFormat::table},
                                                    {"triplets", FileFormat::triplets},
                                                    {"triplets0", FileFormat::triplets_from_0},
                                                    {"matrix-market", FileFormat::matrix_market},
                                                    {"harwell-boeing", FileFormat::harwell_boeing},
                                                    {"inla", FileFormat::inla}}};
inline constexpr Names<bool, 2> yes_or_no{{{"yes", true}, {"no", false}}};
inline constexpr Names<DecimalMark, 2> decimal_names{
    {{"point", DecimalMark::point}, {"comma", DecimalMark::comma}}};
inline constexpr Names<Ordering, 7> ordering_names{{{"auto", Ordering::automatic},
                                                    {"natural", Ordering::natural},
                                                    {"rcm", Ordering::rcm},
                                                    {"both-ends", Ordering::both_ends},
                                                    {"dissection", Ordering::dissection},
                                                    {"amd", Ordering::amd},
                                                    {"nested", Ordering::nested}}};

inline constexpr Names<Method, 7> method_names{{{"auto", Method::automatic},
                                                {"cholesky", Method::cholesky},
                                                {"ldl", Method::ldl},
                                                {"lu", Method::lu},
                                                {"cg", Method::cg},
                                                {"gmres", Method::gmres},
                                                {"bicgstab", Method::bicgstab}}};
inline constexpr Names<Method, 4> kernel_method_names{
    {{"auto", Method::automatic}, {"ulv", Method::ulv}, {"cholesky", Method::cholesky}, {"lu", Method::lu}}};
inline constexpr Names<LstsqMethod, 5> lstsq_method_names{{{"auto", LstsqMethod::automatic},
                                                           {"normal", LstsqMethod::normal_equations},
                                                           {"cholesky-qr", LstsqMethod::cholesky_qr},
                                                           {"householder", LstsqMethod::householder},
                                                           {"augmented", LstsqMethod::augmented}}};
inline constexpr Names<Kernel, 7> kernel_names{{{"laplace", Kernel::laplace},
                                                {"yukawa", Kernel::yukawa},
                                                {"helmholtz", Kernel::helmholtz},
                                                {"exponential", Kernel::exponential},
                                                {"gaussian", Kernel::gaussian},
                                                {"matern32", Kernel::matern32},
                                                {"matern52", Kernel::matern52}}};
inline constexpr Names<Preconditioner, 4> preconditioner_names{
    {{"none", Preconditioner::none},
     {"jacobi", Preconditioner::jacobi},
     {"block-jacobi", Preconditioner::block_jacobi},
     {"chebyshev", Preconditioner::chebyshev}}};
inline constexpr Names<Precision, 3> precision_names{
    {{"double", Precision::full}, {"single", Precision::single}, {"mixed", Precision::mixed}}};
inline constexpr Names<Arithmetic, 3> arithmetic_names{
    {{"auto", Arithmetic::automatic}, {"native", Arithmetic::native}, {"integer", Arithmetic::integer}}};
inline constexpr Names<Fallback, 4> fallback_names{{{"none", Fallback::none},
                                                    {"bad pivot", Fallback::bad_pivot},
                                                    {"slow progress", Fallback::slow_progress},
                                                    {"negative curvature", Fallback::negative_curvature}}};

template <class Value, std::size_t count>
std::string_view name_in(const Names<Value, count>& names, Value value) {
  return std::ranges::find(names, value, &std::pair<std::string_view, Value>::second)->first;
}

}  // namespace tegula::words
