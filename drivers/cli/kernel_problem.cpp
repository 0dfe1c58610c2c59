#include "drivers/cli/kernel_problem.hpp"

#include <fmt/format.h>

#include "core/base/units.hpp"
#include "core/tuning/thresholds.hpp"
#include "solvers/hierarchical/kernel_source.hpp"
#include "solvers/iterative/iteration_checks.hpp"

namespace tegula::detail {
namespace {

KernelFormula formula_of(const KernelFlags& flags) {
  return {flags.name.value_or(Kernel{}), flags.length.value_or(0), flags.wavenumber.value_or(0),
          flags.diagonal};
}

FileMatrix read_points(const std::string& path, const ReadOptions& options) {
  FileMatrix points =
      read_matrix(path, {.available_bytes = options.available_bytes, .points = true, .sums = options.sums});
  if (points.complex) throw InvalidInput(path + ": coordinates cannot be complex");
  if (points.rows == 0 || points.columns == 0) throw InvalidInput(path + ": the file has no points");
  if (points.columns > 3)
    throw InvalidInput(fmt::format(
        "{}: a point has 1 to 3 coordinates, but the rows have {}; {}", path, points.columns,
        points.rows <= 3 ? "if each column is a point, transpose the table" : "remove the other columns"));
  // Its coordinates, its site and a diagonal entry.
  constexpr double bytes_per_point = 128;
  if (bytes_per_point * static_cast<double>(points.rows) > options.available_bytes)
    throw OutOfResources(fmt::format("{}: {} points do not fit in memory", path, points.rows));
  return points;
}

std::string describe(const KernelProblem& kernel) {
  const auto& [name, length, wavenumber, diagonal] = kernel.formula;
  return fmt::format("{} kernel{}{} at points in {}", name_in(kernel_names, name),
                     has_length(name)            ? fmt::format(" of length {:g}", length)
                     : name == Kernel::helmholtz ? fmt::format(" of wavenumber {:g}", wavenumber)
                                                 : "",
                     diagonal != 0 ? fmt::format(" with {:g} added to its diagonal", diagonal) : "",
                     format_count(kernel.dimensions, "dimension"));
}

// For what asks for single entries. Tiles are generated on their own.
template <class T>
auto filler_of_blocks(const KernelProblem& kernel) {
  return [function = KernelFunction<T>{Formula(kernel.formula)}, sites = kernel.sites](const Window& window,
                                                                                       FileMatrix& block) {
    block.values.resize(window.rows * window.columns * parts_in<T>);
    const Sites rows = sites_at(sites->data() + window.row, window.rows);
    const Sites columns = sites_at(sites->data() + window.column, window.columns);
    function.fill(rows, columns,
                  {reinterpret_cast<T*>(block.values.data()), rows.rows(), columns.rows(), rows.rows(), {}});
  };
}

}  // namespace

void check_kernel_flags(const MatrixFlags& flags) {
  const KernelFormula formula = formula_of(flags.kernel);
  const std::string_view name = name_in(kernel_names, formula.kernel);
  const bool has_waves = formula.kernel == Kernel::helmholtz;
  for (const auto& [flag, given, needed] :
       {std::tuple{"--length", flags.kernel.length, has_length(formula.kernel)},
        {"--wavenumber", flags.kernel.wavenumber, has_waves}}) {
    if (needed && !given) throw InvalidInput(fmt::format("the kernel {} needs {}", name, flag));
    if (given && !(*given > 0)) throw InvalidInput(fmt::format("{} must be positive, not {}", flag, *given));
  }
  check_formula(formula);
  check_ulv_options(flags.kernel.ulv);
  if (has_waves && flags.method == Method::cholesky)
    throw InvalidInput("the matrix of helmholtz is not Hermitian, as Cholesky needs; take --method lu");
  if (flags.method == Method::ulv && flags.precision != Precision::full)
    throw InvalidInput("--method ulv works only in double precision");
}

Problem read_kernel(const MatrixFlags& flags, const Resources& resources, const ReadOptions& options) {
  const FileMatrix points = read_points(flags.matrix, options);
  const Index n = points.rows;
  KernelProblem kernel{formula_of(flags.kernel),
                       static_cast<int>(points.columns),
                       {},
                       nullptr,
                       n <= most_points_for_dense_factor(!resources.gpus.empty())};
  kernel.coordinates.reserve(n * points.columns);
  for (Index k = 0; k < n * points.columns; ++k)
    kernel.coordinates.push_back(points(k / points.columns, k % points.columns).real());
  const Kernel name = kernel.formula.kernel;
  try {
    kernel.sites = std::make_shared<const std::vector<Site>>(
        checked_sites(kernel.coordinates, kernel.dimensions, is_singular(name)));
  } catch (const InvalidInput& fault) {
    throw InvalidInput(fmt::format("{}: {}", flags.matrix, fault.what()));
  }
  FileMatrix a{
      n, n, name == Kernel::helmholtz, describe(kernel), points.decimal_comma, points.notes, points.checksum};
  a.own = options.own;
  if (a.complex) {
    a.elsewhere = filler_of_blocks<Complex>(kernel);
  } else {
    a.elsewhere = filler_of_blocks<double>(kernel);
  }
  std::vector<std::string> notes;
  if (flags.kernel.length && !has_length(name))
    notes.emplace_back("this kernel has no length, so --length has no effect");
  if (flags.kernel.wavenumber && !a.complex)
    notes.emplace_back("this kernel has no wavenumber, so --wavenumber has no effect");
  const Op symmetry = a.complex ? Op::transpose : Op::adjoint;
  return {std::move(a), symmetry,         std::pow(n, 2),   std::nullopt,
          std::nullopt, std::move(notes), std::move(kernel)};
}

void require_tolerance(const MatrixFlags& flags, const Solution& solution) {
  const bool holds =
      flags.has_tolerance || (flags.method == Method::automatic && flags.precision != Precision::single);
  if (!holds || solution.residual <= flags.iteration.tolerance) return;
  throw NumericalFailure(fmt::format(
      "{} reached a residual of {:.1e} where {:g} is wanted; rounding allows no less, so try {}",
      name_of(solution.attempt), solution.residual, flags.iteration.tolerance,
      flags.precision == Precision::single ? "--precision double" : "a larger tolerance or diagonal"));
}

}  // namespace tegula::detail
