#pragma once

#include <functional>

#include "drivers/cli/flags.hpp"

namespace tegula::cli {

enum Status { success = 0, numerical_failure = 1, bad_input = 2, out_of_resources = 3 };

/// Adds a program's flags, and the callbacks that do its work.
using Describe = std::function<void(CLI::App& program, CommonFlags& common)>;

/// Joins the ranks, parses the arguments and runs the callbacks. A failure becomes one line, and a status.
Status run_program(int argc, char** argv, const Describe& describe);

}  // namespace tegula::cli
