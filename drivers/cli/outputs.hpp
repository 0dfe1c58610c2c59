#pragma once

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
    for (const auto& other : others) {
      std::error_code ignored;
      if (other && std::filesystem::weakly_canonical(std::filesystem::absolute(*output), ignored) ==
                       std::filesystem::weakly_canonical(std::filesystem::absolute(*other), ignored)) {
        throw InvalidInput(*output + ": this output would replace another file of the same command");
      }
    }
    others.push_back(output);
  }
}

}  // namespace tegula::cli
