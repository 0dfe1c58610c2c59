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

/// Standard input may come from a file too.
inline std::filesystem::path place_of(const std::string& path) {
  std::error_code ignored;
  return std::filesystem::weakly_canonical(std::filesystem::absolute(path == "-" ? "/dev/stdin" : path),
                                           ignored);
}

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
      if (other && place_of(*output) == place_of(file_in(*other)))
        throw InvalidInput(*output + ": this output would replace another file of the same command");
    }
    others.push_back(output);
  }
}

/// Once the outputs are written: if one has taken standard output, the report goes to standard error.
inline void make_way_for(const Paths& outputs) {
  if (std::ranges::count(outputs, "-") > 0) dup2(STDERR_FILENO, STDOUT_FILENO);
}

}  // namespace tegula::cli
