#pragma once

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "tegula/tegula.hpp"

namespace tegula::cli {

using Paths = std::vector<std::optional<std::string>>;

/// Throws, before any long work, unless each output can be written and would replace none of the others and
/// no input.
inline void check_outputs(const Paths& outputs, Paths others) {
  for (const auto& output : outputs) {
    if (!output) continue;
    check_writable(*output);
    if (*output == "-") {
      if (std::ranges::count(outputs, output) > 1)
        throw InvalidInput("only one output can go to standard output");
      continue;
    }
    for (const auto& other : others) {
      std::error_code ignored;
      if (other &&
          std::filesystem::weakly_canonical(std::filesystem::absolute(*output), ignored) ==
              std::filesystem::weakly_canonical(std::filesystem::absolute(file_in(*other)), ignored)) {
        throw InvalidInput(*output + ": this output would replace another file of the same command");
      }
    }
    others.push_back(output);
  }
}

/// Once the outputs are written: if one has taken standard output, the report goes to standard error.
inline void make_way_for(const Paths& outputs) {
  if (std::ranges::count(outputs, "-") > 0) dup2(STDERR_FILENO, STDOUT_FILENO);
}

}  // namespace tegula::cli
