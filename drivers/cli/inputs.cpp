#include "drivers/cli/inputs.hpp"

#include <fmt/format.h>

#include "drivers/cli/kernel_flags.hpp"

namespace tegula::cli {

Inputs read_inputs(const MatrixFlags& flags, const Job& job) {
  const bool is_kernel = flags.kernel.name.has_value();
  const MatrixFile a = is_kernel ? read_points(flags.matrix, job) : read_matrix(flags.matrix, job);
  Inputs inputs{a,
                std::nullopt,
                std::nullopt,
                is_kernel,
                is_kernel ? flags.kernel.name == Kernel::helmholtz : a.is_complex(),
                is_kernel ? describe_kernel(flags.kernel, a.columns()) : a.format(),
                notes_on(flags.kernel)};
  const auto noted = [&](const std::string& path, const MatrixFile& file) {
    for (const std::string& note : file.notes()) inputs.notes.push_back(fmt::format("{}: {}", path, note));
    return file;
  };
  noted(flags.matrix, a);
  if (flags.rhs) inputs.b = noted(*flags.rhs, read_vectors(*flags.rhs, a, job));
  if (flags.guess) inputs.guess = noted(*flags.guess, read_vectors(*flags.guess, a, job, "guess"));
  if (const Index sides = inputs.b ? inputs.b->columns() : 1;
      inputs.guess && inputs.guess->columns() != sides)
    throw InvalidInput(fmt::format("{}: the guess has {}, but the right-hand side has {}",
                                   flags.guess.value_or(""), format_count(inputs.guess->columns(), "column"),
                                   sides));
  return inputs;
}

}  // namespace tegula::cli
