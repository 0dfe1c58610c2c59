#include "drivers/cli/kernel_command.hpp"

#include <fmt/format.h>

#include "drivers/cli/kernel_flags.hpp"
#include "drivers/cli/report_lines.hpp"

namespace tegula::cli {
namespace {

std::vector<double> coordinates_in(const MatrixFile& points) {
  const std::vector<double> by_axes = points.entries<double>();
  std::vector<double> coordinates(by_axes.size());
  for (Index k = 0; k < std::ssize(coordinates); ++k)
    coordinates[k] = by_axes[k / points.columns() + k % points.columns() * points.rows()];
  return coordinates;
}

auto about_file(const std::string& path, const auto& work) {
  try {
    return work();
  } catch (const InvalidInput& fault) {
    throw InvalidInput(fmt::format("{}: {}", path, fault.what()));
  }
}

bool is_process(const KernelFormula& formula, const SolveOptions& options) {
  const double least = formula.diagonals.empty() ? formula.diagonal : std::ranges::min(formula.diagonals);
  return is_covariance(formula.kernel) && least >= 0 && options.method != Method::lu &&
         options.precision == Precision::full;
}

void describe_process(GaussianProcess process, const KernelFlags& flags, const Inputs& inputs,
                      CommandRun& run) {
  const Index columns = std::ssize(process.weights()) / inputs.order;
  if (flags.wants_gradient) run.gradient = process.gradient();
  if (process.report().log_determinant && process.report().method != Method::lu)
    run.log_likelihood = process.log_likelihood();
  if (inputs.new_points) {
    const std::vector<double> coordinates = coordinates_in(*inputs.new_points);
    const std::vector<double> table = about_file(flags.new_points.value_or(""), [&] {
      const std::vector<double> errors =
          flags.means_only ? std::vector<double>() : process.standard_errors(coordinates);
      std::vector<double> means = process.means(coordinates);
      means.insert(means.end(), errors.begin(), errors.end());
      return means;
    });
    run.prediction =
        MatrixFile::dense(table, inputs.new_points->rows(), columns + (flags.means_only ? 0 : 1));
  }
  run.answer = MatrixFile::dense(process.weights(), inputs.order, columns);
  run.report = process.report();
}

std::string describe_estimate(const Estimate& estimate, int digits) {
  return fmt::format(
      "{:.{}g}{}", estimate.value, digits,
      estimate.error > 1e-8 * std::abs(estimate.value) ? fmt::format(" ± {:.2g}", estimate.error) : "");
}

}  // namespace

template <class T>
void solve_with_kernel(const MatrixFlags& flags, SolveOptions options, const Inputs& inputs, const Job& job,
                       Runtime& runtime, CommandRun& run) {
  const KernelFlags& kernel = flags.kernel;
  options.with_log_determinant = !kernel.skips_logdet;
  KernelFormula formula = formula_of(kernel);
  std::vector<double> coordinates;
  std::vector<T> b;
  job.together([&] {
    if (inputs.a) coordinates = coordinates_in(*inputs.a);
    if (inputs.diagonals) formula.diagonals = inputs.diagonals->entries<double>();
    if (inputs.b) b = inputs.b->entries<T>();
  });
  const KernelMatrix<T> a = about_file(flags.matrix, [&] {
    return KernelMatrix<T>(runtime, coordinates, static_cast<int>(inputs.dimensions), formula);
  });
  if constexpr (std::is_same_v<T, double>) {
    if (!b.empty() && is_process(formula, options))
      return describe_process({a, std::move(b), options}, kernel, inputs, run);
  }
  if (kernel.wants_gradient || (inputs.new_points && !kernel.means_only && is_covariance(formula.kernel)))
    throw InvalidInput(
        fmt::format("{} a covariance with nothing negative on its diagonal, a real b, and Cholesky or ULV in "
                    "double precision",
                    kernel.wants_gradient ? "--gradient needs" : "without --means-only, --predict needs"));
  std::vector<T> x;
  run.report = inputs.b ? solve(Matrix<T>::kernel(a), b, x, options)
                        : solve_for_ones(Matrix<T>::kernel(a), x, options);
  const Index columns = inputs.b ? inputs.b->columns() : 1;
  run.answer = MatrixFile::dense(x, inputs.order, columns);
  if (!inputs.new_points) return;
  const std::vector<T> values = about_file(
      kernel.new_points.value_or(""), [&] { return a.product_at(coordinates_in(*inputs.new_points), x); });
  run.prediction = MatrixFile::dense(values, inputs.new_points->rows(), columns);
}

template void solve_with_kernel<double>(const MatrixFlags&, SolveOptions, const Inputs&, const Job&, Runtime&,
                                        CommandRun&);
template void solve_with_kernel<std::complex<double>>(const MatrixFlags&, SolveOptions, const Inputs&,
                                                      const Job&, Runtime&, CommandRun&);

void print_process(const MatrixFlags& flags, const CommandRun& run) {
  if (run.log_likelihood)
    line("loglik", describe_estimate(*run.log_likelihood, 12) + ", for b with a mean of zero");
  if (const std::optional<LikelihoodGradient>& gradient = run.gradient) {
    std::vector<std::string> lengths;
    for (const Estimate& one : gradient->lengths) lengths.push_back(describe_estimate(one, 8));
    line("gradient",
         fmt::format("length {}; variance {}; diagonal {}", fmt::join(lengths, ", "),
                     describe_estimate(gradient->variance, 8), describe_estimate(gradient->diagonal, 8)));
  }
  if (!run.prediction || !run.answer) return;
  line("predicted",
       fmt::format("{} at {}: {}; {}",
                   run.prediction->columns() > run.answer->columns() ? "means and standard errors" : "values",
                   format_count(run.prediction->rows(), "new point"), first_entries(*run.prediction),
                   flags.output ? "written to " + *flags.output : "-o FILE saves them"));
}

Json process_json(const CommandRun& run) {
  Json json = Json::object();
  if (run.log_likelihood)
    json.update(
        {{"log_likelihood", run.log_likelihood->value}, {"log_likelihood_error", run.log_likelihood->error}});
  if (const std::optional<LikelihoodGradient>& gradient = run.gradient) {
    for (const auto& [key, part] :
         {std::pair{"gradient", &Estimate::value}, {"gradient_error", &Estimate::error}}) {
      json[key] = {{"length", Json::array()},
                   {"variance", gradient->variance.*part},
                   {"diagonal", gradient->diagonal.*part}};
      for (const Estimate& length : gradient->lengths) json[key]["length"].push_back(length.*part);
    }
  }
  if (run.prediction) json["new_points"] = run.prediction->rows();
  return json;
}

}  // namespace tegula::cli
