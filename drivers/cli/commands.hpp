#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tegula/tegula.hpp"

namespace tegula::cli {

using namespace words;

/// The flags that several commands take.
struct CommonFlags {
  RuntimeOptions runtime;
  Index tile = 0;
  std::optional<std::string> trace;
  bool json = false;
  bool quiet = false;
};

enum class Entries { diagonal, pattern, all };

inline constexpr Names<Entries, 3> entries_names{
    {{"diagonal", Entries::diagonal}, {"pattern", Entries::pattern}, {"all", Entries::all}}};

struct KernelFlags {
  /// None for the other commands.
  std::optional<Kernel> name;
  std::vector<double> lengths;
  std::optional<double> wavenumber;
  double variance = 1;
  /// A number for all points, or a file with one for each.
  double diagonal = 0;
  std::optional<std::string> diagonals;
  FileForm diagonals_form{.flag_prefix = "--diagonal-"};
  bool lon_lat = false;
  std::optional<double> radius;

  /// With new points the output is the prediction, and x goes to `weights_output`.
  std::optional<std::string> new_points;
  FileForm new_points_form{.flag_prefix = "--predict-"};
  std::optional<std::string> weights_output;
  bool means_only = false;
  bool wants_gradient = false;
  bool skips_logdet = false;

  UlvOptions ulv;
  bool tunes_ulv = false;
};

/// For the commands on a file's matrix, or on a kernel at a file's points.
struct MatrixFlags {
  /// The command reports a determinant, so its precision is not the solver's to choose.
  SolveOptions options{.precision = Precision::full, .names_flags = true, .watches_array = false};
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

  bool is_fit = false;
  LstsqOptions fit;
  std::optional<std::string> errors_output;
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
