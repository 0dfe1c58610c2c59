#pragma once

// The flags that `tegula` and its benchmarks share, and the kinds of flag that they are made of.

#include <CLI/CLI.hpp>

#include "drivers/cli/commands.hpp"

namespace tegula::cli {

/// MPI starts before the arguments are parsed, so that only one rank complains of them. So run_program looks
/// for this.
inline constexpr std::string_view local_flag = "--local";

CLI::Validator at_least(Index least);

CLI::Option* add_count(CLI::App& command, const std::string& name, auto& count, Index least,
                       const std::string& help) {
  return command.add_option(name, count, help)->transform(at_least(least))->type_name("N");
}

CLI::Option* add_choice(CLI::App& command, const std::string& name, const std::vector<std::string>& choices,
                        const std::string& help);

CLI::Option* add_named_value(CLI::App& command, const std::string& flag, const auto& names, auto& value,
                             const std::string& help) {
  std::vector<std::string> choices;
  choices.reserve(names.size());
  for (const auto& named : names) choices.emplace_back(named.first);
  return add_choice(command, flag, choices, help)->each([&names, &value](const std::string& chosen) {
    value = std::ranges::find(names, chosen, [](const auto& named) { return named.first; })->second;
  });
}

void add_arithmetic(CLI::App& command, Arithmetic& arithmetic);
void add_json_flag(CLI::App& command, CommonFlags& flags);
void add_quiet_flag(CLI::App& command, CommonFlags& flags);
void add_local_flag(CLI::App& command);
void add_hardware_flags(CLI::App& command, CommonFlags& flags);
void add_solving_flags(CLI::App& command, CommonFlags& flags);

}  // namespace tegula::cli
