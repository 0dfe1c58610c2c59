#include "drivers/cli/inputs.hpp"

#include <fmt/format.h>

#include "drivers/cli/kernel_flags.hpp"

namespace tegula::cli {

namespace {

void check_flags_for_saved(const MatrixFlags& flags, const CommonFlags& common, const SavedFactor& saved) {
  const SolveOptions& options = flags.options;
  if (saved.is_single)
    throw InvalidInput(flags.matrix +
                       ": the saved matrix is in single precision, which only the library loads");
  if (options.method != Method::automatic || options.precision != Precision::full || options.ordering ||
      options.pivoting != Pivoting::partial || common.tile > 0 || flags.tunes_iteration ||
      !flags.matrix_form.columns.empty())
    throw InvalidInput(flags.matrix +
                       ": this factor has been made already, so leave out the flags that choose a method, "
                       "a precision, an ordering, tiles or columns");
}

std::vector<std::string> names_in(const MatrixFile& points) {
  std::vector<std::string> names = points.column_names();
  for (std::string& name : names)
    std::ranges::transform(name, name.begin(),
                           [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  return names;
}

void require_longitude_first(const std::string& path, const MatrixFile& points, const char* flag) {
  const std::vector<std::string> names = names_in(points);
  if (names.size() > 1 && names[0].starts_with("lat") && (names[1].starts_with("lon") || names[1] == "lng"))
    throw InvalidInput(
        fmt::format("{}: --lon-lat takes the longitude first, but the columns are {}; give {} {},{}", path,
                    fmt::join(points.column_names(), ", "), flag, names[1], names[0]));
}

// Coordinates are paired by their places.
void require_same_order(const std::string& path, const MatrixFile& added, const MatrixFile& points) {
  const std::vector<std::string> names = names_in(points);
  const std::vector<std::string> others = names_in(added);
  for (std::size_t j = 0; j < std::min(names.size(), others.size()); ++j) {
    if (others[j] != names[j] && std::ranges::count(names, others[j]) > 0)
      throw InvalidInput(
          fmt::format("{}: the new points' columns would be {}, but the old ones' are {}; choose them with "
                      "--predict-columns",
                      path, fmt::join(added.column_names(), ", "), fmt::join(points.column_names(), ", ")));
  }
}

}  // namespace

Inputs read_inputs(const MatrixFlags& flags, const CommonFlags& common, const Job& job) {
  Inputs inputs;
  inputs.is_kernel = flags.kernel.name.has_value();
  inputs.notes = notes_on(flags.kernel);
  const auto noted = [&](const std::string& path, const MatrixFile& file) {
    for (const std::string& note : file.notes()) {
      // One table may give both A and b.
      std::string named = fmt::format("{}: {}", path, note);
      if (std::ranges::count(inputs.notes, named) == 0) inputs.notes.push_back(std::move(named));
    }
    return file;
  };
  if (!inputs.is_kernel) inputs.saved = saved_factor_at(flags.matrix, job);
  if (const std::optional<SavedFactor>& saved = inputs.saved) {
    if (flags.is_fit)
      throw InvalidInput(flags.matrix +
                         ": this is a saved factor, which solve takes; lstsq needs the matrix");
    check_flags_for_saved(flags, common, *saved);
    inputs.order = saved->n;
    inputs.has_complex_matrix = saved->is_complex;
    inputs.description = "with its saved factor";
  } else {
    const MatrixFile& a = inputs.a.emplace(
        noted(flags.matrix, (inputs.is_kernel ? read_points
                             : flags.is_fit   ? read_rectangular
                                              : read_matrix)(flags.matrix, job, flags.matrix_form)));
    inputs.order = flags.is_fit && !a.is_sparse() ? equivalent_order(a.rows(), a.columns()) : a.rows();
    inputs.dimensions = inputs.is_kernel ? a.columns() : 0;
    inputs.has_complex_matrix = inputs.is_kernel ? flags.kernel.name == Kernel::helmholtz : a.is_complex();
    inputs.description = inputs.is_kernel ? describe_kernel(flags.kernel, a.columns()) : a.format();
  }
  if (inputs.dimensions > 3 && inputs.order <= 3)
    throw InvalidInput(
        fmt::format("{}: there are {} columns, but only {}; if each column is a point, transpose the table",
                    flags.matrix, inputs.dimensions, format_count(inputs.order, "row")));
  const auto vectors = [&](const std::string& path, const FileForm& form, const char* what) {
    return noted(path, inputs.a ? read_vectors(path, *inputs.a, job, form, what)
                                : read_vectors(path, inputs.order, job, form, what));
  };
  if (flags.rhs) inputs.b = vectors(*flags.rhs, flags.rhs_form, "right-hand side");
  if (flags.guess) inputs.guess = vectors(*flags.guess, flags.guess_form, "guess");
  if (const Index sides = inputs.b ? inputs.b->columns() : 1;
      inputs.guess && inputs.guess->columns() != sides)
    throw InvalidInput(fmt::format("{}: the guess has {}, but the right-hand side has {}",
                                   flags.guess.value_or(""), format_count(inputs.guess->columns(), "column"),
                                   sides));
  if (inputs.dimensions > 3)
    inputs.notes.push_back(fmt::format(
        "all {} columns are taken as coordinates, and so the factor is dense; --columns picks some",
        inputs.dimensions));
  const KernelFlags& kernel = flags.kernel;
  if (kernel.lon_lat && inputs.a) require_longitude_first(flags.matrix, *inputs.a, "--columns");
  if (kernel.diagonals) {
    const MatrixFile& values =
        inputs.diagonals.emplace(vectors(*kernel.diagonals, kernel.diagonals_form, "diagonal"));
    if (values.columns() != 1 || values.is_complex())
      throw InvalidInput(*kernel.diagonals +
                         ": the diagonal is one column of real numbers; --diagonal-columns picks one");
  }
  if (kernel.new_points) {
    FileForm form = kernel.new_points_form;
    if (form.columns.empty()) form.columns = flags.matrix_form.columns;
    const MatrixFile& points =
        inputs.new_points.emplace(noted(*kernel.new_points, read_points(*kernel.new_points, job, form)));
    if (points.columns() != inputs.dimensions)
      throw InvalidInput(fmt::format(
          "{}: the new points have {}, but those of {} have {}; --predict-columns picks some",
          *kernel.new_points, format_count(points.columns(), "coordinate"), flags.matrix, inputs.dimensions));
    if (kernel.lon_lat) require_longitude_first(*kernel.new_points, points, "--predict-columns");
    if (kernel.new_points_form.columns.empty() && inputs.a)
      require_same_order(*kernel.new_points, points, *inputs.a);
  }
  return inputs;
}

}  // namespace tegula::cli
