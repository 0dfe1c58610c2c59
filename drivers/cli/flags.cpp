#include "drivers/cli/flags.hpp"

#include <fmt/format.h>

namespace tegula::cli {
namespace {

void add_size(CLI::App& command, const std::string& name, std::optional<Index>& bytes,
              const std::string& help) {
  command.add_option(name)->description(help)->type_name("SIZE")->each([&bytes](const std::string& text) {
    bytes = parse_bytes(text);
    if (!bytes) throw CLI::ValidationError(excerpt(text) + " is not a size such as 500M, 4.5GB or 8GiB");
  });
}

}  // namespace

CLI::Validator at_least(Index least) {
  return {[least](std::string& text) {
            const std::optional<Index> value = parse_index(text);
            if (!value || *value < least)
              return fmt::format("{} is not a whole number from {} up", excerpt(text), least);
            // CLI11 would read a leading zero as octal.
            text = std::to_string(*value);
            return std::string();
          },
          ""};
}

CLI::Option* add_choice(CLI::App& command, const std::string& name, const std::vector<std::string>& choices,
                        const std::string& help) {
  return command.add_option(name)
      ->description(help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->type_name("NAME");
}

void add_arithmetic(CLI::App& command, Arithmetic& arithmetic) {
  add_named_value(command, "--arithmetic", arithmetic_names, arithmetic,
                  "Of Cholesky's products; integer is as accurate, and faster for a large A on a GPU");
}

void add_json_flag(CLI::App& command, CommonFlags& flags) {
  command.add_flag("--json", flags.json, "Print one JSON object in place of the report");
}

void add_quiet_flag(CLI::App& command, CommonFlags& flags) {
  command.add_flag("-q,--quiet", flags.quiet, "Print no report and no progress");
}

void add_local_flag(CLI::App& command) {
  command.add_flag(std::string(local_flag))
      ->description("Work alone and start no MPI, even under a launcher");
}

void add_hardware_flags(CLI::App& command, CommonFlags& flags) {
  add_local_flag(command);
  add_count(command, "--cpus", flags.runtime.cpus, 0, "Cores that run tasks, per rank");
  add_count(command, "--gpus", flags.runtime.gpus, 0, "GPUs, per rank");
  add_count(command, "--workers-per-gpu", flags.runtime.workers_per_gpu, 1,
            "Streams that run tasks on each GPU");
  add_choice(command, "--scheduler", {schedulers.begin(), schedulers.end()}, "StarPU's scheduler")
      ->each([&flags](const std::string& name) { flags.runtime.scheduler = name; });
  add_json_flag(command, flags);
}

void add_solving_flags(CLI::App& command, CommonFlags& flags) {
  add_count(command, "--tile", flags.tile, 1, "Rows and columns in a tile");
  command.add_flag_callback(
      "--no-priorities", [&flags] { flags.runtime.priorities = false; },
      "Give the critical path no precedence");
  command
      .add_option("--trace", flags.trace, "Record the tasks, for tegula trace or Perfetto; .gz compresses")
      ->type_name("FILE");
  add_size(command, "--host-memory", flags.runtime.host_memory,
           "The most that a rank's tiles may take in host memory");
  add_size(command, "--gpu-memory", flags.runtime.gpu_memory, "The same in each GPU's");
  command.add_option("--scratch", flags.runtime.scratch, "A folder for the tiles that fit in neither")
      ->type_name("DIR");
  add_hardware_flags(command, flags);
  add_quiet_flag(command, flags);
}

}  // namespace tegula::cli
