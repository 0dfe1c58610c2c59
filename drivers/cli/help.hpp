#pragma once

#include <CLI/CLI.hpp>

namespace tegula::cli {

/// Has a command's help start with these lines.
void add_examples(CLI::App& command, const std::vector<std::string>& examples);

/// Throws InvalidInput, with a suggestion, unless the word is a flag or one of the program's commands.
void require_command(const CLI::App& program, const std::string& word);

}  // namespace tegula::cli
