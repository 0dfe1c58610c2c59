#pragma once

#include "drivers/cli/commands.hpp"

namespace tegula::cli {

/// Throws InvalidInput if the kernel lacks a parameter, or does not suit the method.
void check_kernel_flags(const MatrixFlags& flags);
KernelFormula formula_of(const KernelFlags& flags);
std::string describe_kernel(const KernelFlags& flags, Index dimensions);
/// Of the flags that this kernel does not read.
std::vector<std::string> notes_on(const KernelFlags& flags);

}  // namespace tegula::cli
