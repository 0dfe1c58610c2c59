#include "drivers/cli/kernel_flags.hpp"

#include <fmt/format.h>

#include <filesystem>

namespace tegula::cli {

KernelFormula formula_of(const KernelFlags& flags) {
  const bool has_several = flags.lengths.size() > 1 && has_length(flags.name.value_or(Kernel{}));
  return {.kernel = flags.name.value_or(Kernel{}),
          .length = flags.lengths.empty() ? 0 : flags.lengths[0],
          .wavenumber = flags.wavenumber.value_or(0),
          .diagonal = flags.diagonal,
          .variance = flags.variance,
          .lengths = has_several ? flags.lengths : std::vector<double>(),
          .lon_lat = flags.lon_lat,
          .radius = flags.radius.value_or(KernelFormula{}.radius)};
}

void check_kernel_flags(const MatrixFlags& flags) {
  const KernelFlags& kernel = flags.kernel;
  const KernelFormula formula = formula_of(kernel);
  const std::string_view name = name_in(kernel_names, formula.kernel);
  const bool has_waves = formula.kernel == Kernel::helmholtz;
  const auto least_length =
      kernel.lengths.empty() ? std::nullopt : std::optional(std::ranges::min(kernel.lengths));
  for (const auto& [flag, given, needed] : {std::tuple{"--length", least_length, has_length(formula.kernel)},
                                            {"--wavenumber", kernel.wavenumber, has_waves}}) {
    if (needed && !given) throw InvalidInput(fmt::format("the kernel {} needs {}", name, flag));
    if (given && !(*given > 0)) throw InvalidInput(fmt::format("{} must be positive, not {}", flag, *given));
  }
  check_formula(formula);
  if (has_waves && flags.options.method == Method::cholesky)
    throw InvalidInput("the matrix of helmholtz is not Hermitian, as Cholesky needs; take --method lu");
  if (kernel.diagonals && *kernel.diagonals != "-" && !std::filesystem::exists(file_in(*kernel.diagonals)))
    throw InvalidInput(
        fmt::format("--diagonal: {} is not a number, and there is no such file", excerpt(*kernel.diagonals)));
  for (const auto& [flag, is_given, needed, has_it] :
       {std::tuple{"--predict", kernel.new_points.has_value(), "--rhs", flags.rhs.has_value()},
        {"--gradient", kernel.wants_gradient, "--rhs", flags.rhs.has_value()},
        {"--means-only", kernel.means_only, "--predict", kernel.new_points.has_value()},
        {"--weights", kernel.weights_output.has_value(), "--predict", kernel.new_points.has_value()},
        {"--radius", kernel.radius.has_value(), "--lon-lat", kernel.lon_lat}}) {
    if (is_given && !has_it) throw InvalidInput(fmt::format("{} needs {}", flag, needed));
  }
  if (kernel.weights_output) check_output_format(*kernel.weights_output);
}

std::string describe_kernel(const KernelFlags& flags, Index dimensions) {
  const KernelFormula formula = formula_of(flags);
  std::string text = fmt::format("{} kernel", name_in(kernel_names, formula.kernel));
  if (has_length(formula.kernel))
    text +=
        fmt::format(" of length{} {:g}", flags.lengths.size() > 1 ? "s" : "", fmt::join(flags.lengths, ", "));
  if (formula.kernel == Kernel::helmholtz) text += fmt::format(" of wavenumber {:g}", formula.wavenumber);
  if (formula.variance != 1) text += fmt::format(" and variance {:g}", formula.variance);
  if (flags.diagonals || formula.diagonal != 0)
    text += fmt::format(" with {} added to its diagonal",
                        flags.diagonals.value_or(fmt::format("{:g}", formula.diagonal)));
  if (!formula.lon_lat) return text + " at points in " + format_count(dimensions, "dimension");
  return fmt::format("{} at points on a sphere of radius {:g}{}", text, formula.radius,
                     dimensions > 2 ? ", with " + format_count(dimensions - 2, "further coordinate") : "");
}

std::vector<std::string> notes_on(const KernelFlags& flags) {
  std::vector<std::string> notes;
  if (!flags.lengths.empty() && !has_length(formula_of(flags).kernel))
    notes.emplace_back("this kernel has no length, so --length has no effect");
  if (flags.wavenumber && flags.name != Kernel::helmholtz)
    notes.emplace_back("this kernel has no wavenumber, so --wavenumber has no effect");
  return notes;
}

}  // namespace tegula::cli
