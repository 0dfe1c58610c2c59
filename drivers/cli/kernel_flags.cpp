#include "drivers/cli/kernel_flags.hpp"

#include <fmt/format.h>

namespace tegula::cli {

KernelFormula formula_of(const KernelFlags& flags) {
  return {flags.name.value_or(Kernel{}), flags.length.value_or(0), flags.wavenumber.value_or(0),
          flags.diagonal};
}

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
  if (has_waves && flags.options.method == Method::cholesky)
    throw InvalidInput("the matrix of helmholtz is not Hermitian, as Cholesky needs; take --method lu");
}

std::string describe_kernel(const KernelFlags& flags, Index dimensions) {
  const auto [name, length, wavenumber, diagonal] = formula_of(flags);
  return fmt::format("{} kernel{}{} at points in {}", name_in(kernel_names, name),
                     has_length(name)            ? fmt::format(" of length {:g}", length)
                     : name == Kernel::helmholtz ? fmt::format(" of wavenumber {:g}", wavenumber)
                                                 : "",
                     diagonal != 0 ? fmt::format(" with {:g} added to its diagonal", diagonal) : "",
                     format_count(dimensions, "dimension"));
}

std::vector<std::string> notes_on(const KernelFlags& flags) {
  std::vector<std::string> notes;
  if (flags.length && !has_length(formula_of(flags).kernel))
    notes.emplace_back("this kernel has no length, so --length has no effect");
  if (flags.wavenumber && flags.name != Kernel::helmholtz)
    notes.emplace_back("this kernel has no wavenumber, so --wavenumber has no effect");
  return notes;
}

}  // namespace tegula::cli
