#pragma once

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <vector>

#include "tegula/tegula.hpp"

namespace tegula::cli {

/// The flags that several commands take.
struct CommonFlags {
  RuntimeOptions runtime;
  Index tile = 0;
  std::optional<std::string> trace;
  bool json = false;
  bool quiet = false;
};

enum class Entries { diagonal, pattern, all };

/// The words for each value of a flag, on the command line and in reports.
template <class Value, std::size_t count>
using Names = std::array<std::pair<std::string_view, Value>, count>;

inline constexpr Names<Entries, 3> entries_names{
    {{"diagonal", Entries::diagonal}, {"pattern", Entries::pattern}, {"all", Entries::all}}};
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
inline constexpr Names<Ordering, 6> ordering_names{{{"auto", Ordering::automatic},
                                                    {"natural", Ordering::natural},
                                                    {"rcm", Ordering::rcm},
                                                    {"both-ends", Ordering::both_ends},
                                                    {"dissection", Ordering::dissection},
                                                    {"amd", Ordering::amd}}};

inline constexpr Names<Method, 7> method_names{{{"auto", Method::automatic},
                                                {"cholesky", Method::cholesky},
                                                {"ldl", Method::ldl},
                                                {"lu", Method::lu},
                                                {"cg", Method::cg},
                                                {"gmres", Method::gmres},
                                                {"bicgstab", Method::bicgstab}}};
inline constexpr Names<Method, 4> kernel_method_names{
    {{"auto", Method::automatic}, {"ulv", Method::ulv}, {"cholesky", Method::cholesky}, {"lu", Method::lu}}};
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
inline constexpr Names<Fallback, 4> fallback_names{{{"none", Fallback::none},
                                                    {"bad pivot", Fallback::bad_pivot},
                                                    {"slow progress", Fallback::slow_progress},
                                                    {"negative curvature", Fallback::negative_curvature}}};

template <class Value, std::size_t count>
std::string_view name_in(const Names<Value, count>& names, Value value) {
  return std::ranges::find(names, value, &std::pair<std::string_view, Value>::second)->first;
}

struct KernelFlags {
  /// None for the other commands.
  std::optional<Kernel> name;
  std::optional<double> length;
  std::optional<double> wavenumber;
  double diagonal = 0;
  UlvOptions ulv;
  bool tunes_ulv = false;
};

/// For the commands on a file's matrix, or on a kernel at a file's points.
struct MatrixFlags {
  /// The command reports a determinant, so its precision is not the solver's to choose.
  SolveOptions options{.precision = Precision::full, .names_flags = true};
  Entries entries = Entries::diagonal;
  std::string matrix;
  std::optional<std::string> rhs;
  std::optional<std::string> output;
  /// Whether the output is the factor. The goal is then only the report's.
  bool saves_factor = false;
  FileForm matrix_form{.flag_prefix = "--"};
  FileForm rhs_form{.flag_prefix = "--rhs-"};

  std::optional<std::string> guess;
  FileForm guess_form{.flag_prefix = "--guess-"};
  /// Whether any flag of the iterative methods was given.
  bool tunes_iteration = false;

  KernelFlags kernel;
};

struct TraceFlags {
  std::string file;
  std::optional<std::string> against;
  std::optional<std::string> html;
  std::optional<std::string> dot;
};

// Each command runs on all ranks, prints on rank 0, and throws the same error on all.
void run_on_matrix(const MatrixFlags& flags, const CommonFlags& common);
void run_trace(const TraceFlags& flags, const CommonFlags& common);
void run_info(const CommonFlags& common);

}  // namespace tegula::cli
