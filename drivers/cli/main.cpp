#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <csignal>
#include <cstdio>

#include "core/base/units.hpp"
#include "core/machine/openmp_places.hpp"
#include "core/machine/resources.hpp"
#include "drivers/cli/commands.hpp"
#include "drivers/cli/launcher.hpp"
#include "io/text/text.hpp"
#include "tegula/error.hpp"

namespace tegula::detail {
namespace {

enum Status { success = 0, numerical_failure = 1, bad_input = 2, out_of_resources = 3 };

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

CLI::Option* add_count(CLI::App& command, const std::string& name, auto& count, Index least,
                       const std::string& help) {
  return command.add_option(name, count, help)->transform(at_least(least))->type_name("N");
}

CLI::Option* add_choice(CLI::App& command, const std::string& name, const std::vector<std::string>& choices,
                        const std::string& help) {
  return command.add_option(name)
      ->description(help)
      ->transform(CLI::IsMember(choices, CLI::ignore_case))
      ->type_name("NAME");
}

CLI::Option* add_named_value(CLI::App& command, const std::string& flag, const auto& names, auto& value,
                             const std::string& help) {
  std::vector<std::string> choices;
  choices.reserve(names.size());
  for (const auto& named : names) choices.emplace_back(named.first);
  return add_choice(command, flag, choices, help)->each([&names, &value](const std::string& chosen) {
    value = std::ranges::find(names, chosen, [](const auto& named) { return named.first; })->second;
  });
}

CLI::Option* add_number(CLI::App& command, const std::string& name, auto& number, const std::string& help) {
  return command.add_option(name)->description(help)->type_name("X")->each(
      [&number](const std::string& text) {
        const std::optional<double> value = parse_real(text);
        if (!value) throw CLI::ValidationError(excerpt(text) + " is not a number");
        number = *value;
      });
}

void add_size(CLI::App& command, const std::string& name, std::optional<Index>& bytes,
              const std::string& help) {
  command.add_option(name)->description(help)->type_name("SIZE")->each([&bytes](const std::string& text) {
    bytes = parse_bytes(text);
    if (!bytes) throw CLI::ValidationError(excerpt(text) + " is not a size such as 500M, 4.5GB or 8GiB");
  });
}

void add_grid(CLI::App& command, Grid& grid) {
  command.add_option("--grid")
      ->description("Distribute the tiles cyclically over this grid of ranks")
      ->type_name("PxQ")
      ->each([&grid](const std::string& text) {
        const std::size_t cross = std::min(text.find_first_of("xX"), text.size());
        const Index rows = parse_index(trimmed(text.substr(0, cross))).value_or(0);
        const Index columns = parse_index(trimmed(text.substr(std::min(cross + 1, text.size())))).value_or(0);
        if (std::min(rows, columns) < 1 || std::max(rows, columns) > std::numeric_limits<int>::max())
          throw CLI::ValidationError(excerpt(text) + " is not a grid such as 2x3");
        grid = {static_cast<int>(rows), static_cast<int>(columns)};
      });
}

void add_json_flag(CLI::App& command, CommonFlags& flags) {
  command.add_flag("--json", flags.json, "Print one JSON object in place of the report");
}

void add_quiet_flag(CLI::App& command, CommonFlags& flags) {
  command.add_flag("-q,--quiet", flags.quiet, "Print no report and no progress");
}

// MPI starts before the arguments are parsed, so that only one rank complains of them. So main looks for
// this.
constexpr std::string_view local_flag = "--local";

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

void add_singular_flag(CLI::App& command, MatrixFlags& flags) {
  command.add_flag("--allow-singular", flags.allow_singular,
                   "Give a result with a warning even if no digit of it may be right");
}

CLI::App& add_matrix_command(CLI::App& program, const std::string& name, const std::string& help, Goal goal,
                             MatrixFlags& flags, CommonFlags& common, const Communicator& ranks) {
  CLI::App& command = *program.add_subcommand(name, help);
  command
      .add_option("MATRIX", flags.matrix,
                  "A: Matrix Market, Harwell-Boeing, INLA_DIST, .npy or delimited text, gzipped or not")
      ->required()
      ->type_name("FILE");
  add_named_value(command, "--method", method_names, flags.method,
                  "auto tries Cholesky where it may work, and then LU; cg, gmres and bicgstab iterate");
  command.add_flag_callback(
      "--no-pivoting", [&flags] { flags.pivoting = Pivoting::none; },
      "Try LU without exchanges of rows first");
  add_named_value(command, "--precision", precision_names, flags.precision,
                  goal == Goal::solve ? "mixed is as accurate as double, in half the memory"
                                      : "This command needs double");
  add_named_value(command, "--ordering", ordering_names, flags.ordering,
                  "Treat A as sparse, and eliminate its rows in this order");
  add_singular_flag(command, flags);
  add_grid(command, flags.grid);
  add_solving_flags(command, common);
  command.callback([&, goal] {
    flags.goal = goal;
    run_on_matrix(flags, common, ranks);
  });
  return command;
}

CLI::Option* add_tolerance(CLI::App& command, MatrixFlags& flags) {
  return add_number(command, "--tol", flags.iteration.tolerance,
                    "The residual to reach, relative to b; by default 1e-8")
      ->each([&flags](const std::string& /*value*/) { flags.has_tolerance = true; });
}

CLI::Option* add_most_steps(CLI::App& command, MatrixFlags& flags) {
  return add_count(command, "--max-iterations", flags.iteration.max_iterations, 0, "By default 10000");
}

void group(std::initializer_list<CLI::Option*> options, const std::string& title, bool& any_is_given) {
  for (CLI::Option* option : options)
    option->group(title)->each([&any_is_given](const std::string& /*value*/) { any_is_given = true; });
}

void add_iteration_flags(CLI::App& command, MatrixFlags& flags) {
  group(
      {add_named_value(command, "--preconditioner", preconditioner_names, flags.preconditioner,
                       "By default jacobi"),
       add_tolerance(command, flags), add_most_steps(command, flags),
       add_count(command, "--restart", flags.iteration.restart, 1,
                 "GMRES's steps between restarts; by default 30"),
       command.add_option("--guess", flags.guess, "The x to start from; by default zero")->type_name("FILE")},
      "Iterative methods", flags.tunes_iteration);
}

void add_sides(CLI::App& command, MatrixFlags& flags) {
  command.add_option("--rhs", flags.rhs, "b, a column for each right-hand side; by default A times ones")
      ->type_name("FILE");
  command.add_option("-o,--output", flags.output, "Write x to a .mtx, .npy, .csv or .txt file")
      ->type_name("FILE");
}

void add_kernel(CLI::App& program, MatrixFlags& flags, CommonFlags& common, const Communicator& ranks) {
  CLI::App& command = *program.add_subcommand("kernel", "Solve A x = b for a kernel between points");
  KernelFlags& kernel = flags.kernel;
  command
      .add_option("POINTS", flags.matrix,
                  "A row for each, with 1 to 3 coordinates: text, .npy, .obj or .vert")
      ->required()
      ->type_name("FILE");
  add_named_value(command, "--kernel", kernel_names, kernel.name, "A's entry, by the distance of two points")
      ->required();
  add_number(command, "--length", kernel.length, "For all but laplace and helmholtz");
  add_number(command, "--wavenumber", kernel.wavenumber, "For helmholtz");
  add_number(command, "--diagonal", kernel.diagonal, "Added to A's diagonal: a self-interaction or a nugget");
  add_sides(command, flags);
  add_tolerance(command, flags);
  add_singular_flag(command, flags);
  add_named_value(command, "--method", kernel_method_names, flags.method,
                  "auto takes a dense factor for few points, and else ulv");
  add_named_value(command, "--precision", precision_names, flags.precision, "For a dense factor");
  add_grid(command, flags.grid);
  add_solving_flags(command, common);
  group({add_count(command, "--leaf", kernel.ulv.leaf, 1, "The most points in a leaf; by default 256"),
         add_count(command, "--rank", kernel.ulv.rank, 1,
                   "What a leaf keeps of them at first; by default 100 of 256"),
         add_number(command, "--growth", kernel.ulv.growth,
                    "The rank's factor from level to level; by default 1.3"),
         add_number(command, "--admissibility", kernel.ulv.admissibility,
                    "The larger, the more near cells keep their blocks; by default 0, which is HSS")},
        "ULV", kernel.tunes_ulv);
  group({add_most_steps(command, flags)}, "ULV", flags.tunes_iteration);
  command.callback([&] { run_on_matrix(flags, common, ranks); });
}

void add_matrix_commands(CLI::App& program, MatrixFlags& flags, CommonFlags& common,
                         const Communicator& ranks) {
  CLI::App& solve = add_matrix_command(program, "solve", "Solve A x = b and check the answer", Goal::solve,
                                       flags, common, ranks);
  add_sides(solve, flags);
  add_iteration_flags(solve, flags);

  CLI::App& inverse = add_matrix_command(program, "inverse", "Compute entries of the inverse of A",
                                         Goal::inverse, flags, common, ranks);
  add_named_value(inverse, "--entries", entries_names, flags.entries,
                  "Its diagonal, its entries where A has one, or all")
      ->required();
  inverse
      .add_option("-o,--output", flags.output,
                  "Write them to a .mtx file or, but for a pattern, to .npy, .csv or .txt")
      ->type_name("FILE");
  add_matrix_command(program, "logdet", "Compute log |det A| and its sign", Goal::log_determinant, flags,
                     common, ranks);
}

void add_trace(CLI::App& program, TraceFlags& flags, CommonFlags& common, const Communicator& ranks) {
  CLI::App& trace = *program.add_subcommand("trace", "Say what bound a run that --trace recorded");
  trace.add_option("FILE", flags.file, "The trace, gzipped or not")->required()->type_name("");
  trace.add_option("--against", flags.against, "Compare with another trace")->type_name("OTHER");
  trace.add_option("--html", flags.html, "Write a page with a zoomable Gantt chart")->type_name("FILE");
  trace.add_option("--dot", flags.dot, "Write a small run's task graph for Graphviz")->type_name("FILE");
  add_local_flag(trace);
  add_json_flag(trace, common);
  add_quiet_flag(trace, common);
  trace.callback([&] { run_trace(flags, common, ranks); });
}

void add_bench(CLI::App& program, BenchFlags& flags, CommonFlags& common, const Communicator& ranks) {
  CLI::App& bench = *program.add_subcommand("bench", "Time Tegula beside its peers, and check both answers");
  bench.add_option("CASE", flags.cases, "By default, all that this machine can run")->type_name("NAME");
  add_count(bench, "--size", flags.sizes, 1,
            "Orders of the matrix, with commas between, in place of the case's own")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_count(bench, "--repeats", flags.repeats, 1, "Timed runs after the warm-up; the median counts");
  bench.add_flag("--no-peers", flags.without_peers, "Time Tegula alone");
  add_named_value(bench, "--ordering", ordering_names, flags.ordering,
                  "For the band and space-time cases on a GPU");
  bench.add_option("--condition", flags.condition, "For mixed-spectrum")
      ->check(CLI::Range(1.0, 1e14))
      ->type_name("X");
  add_solving_flags(bench, common);
  bench.footer("Cases:\n" + describe_bench_cases());
  bench.callback([&] { run_bench(flags, common, ranks); });
}

void run(int argc, char** argv, const RuntimeOptions& options, const Communicator& ranks) {
  CLI::App program("Tegula solves linear systems on cores, GPUs and MPI ranks.", "tegula");
  program.set_version_flag("--version", "tegula " TEGULA_VERSION);
  program.require_subcommand(0, 1);
  program.footer("Exit status: 0 solved, 1 numerical failure, 2 bad usage or input, 3 out of resources.");
  CommonFlags common;
  common.runtime = options;
  MatrixFlags matrix;
  TraceFlags trace;
  BenchFlags bench;
  add_matrix_commands(program, matrix, common, ranks);
  add_kernel(program, matrix, common, ranks);
  add_trace(program, trace, common, ranks);
  add_bench(program, bench, common, ranks);
  CLI::App& info = *program.add_subcommand("info", "Show the hardware, the versions and what was built in");
  add_hardware_flags(info, common);
  info.callback([&] { run_info(common, ranks); });
  try {
    program.parse(argc, argv);
    if (program.get_subcommands().empty()) throw CLI::RequiredError("A command");
  } catch (const CLI::Success& request) {
    if (ranks.rank() == 0) program.exit(request);
  } catch (const CLI::ParseError& error) {
    throw InvalidInput(fmt::format("{} (see tegula --help)", error.what()));
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw OutOfResources("cannot write to standard output");
}

}  // namespace
}  // namespace tegula::detail

int main(int argc, char** argv) {
  using namespace tegula;
  using namespace tegula::detail;
  // A write past ulimit -f is to fail as one to a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  bool speaks = true;
  const auto fail = [&](Status status, const std::string& cause) {
    if (speaks) std::fprintf(stderr, "tegula: %s\n", printable(cause).c_str());
    return status;
  };
  try {
    const InAllOpenMpPlaces places;
    const Launch launch;
    const RuntimeOptions options{.local = launch.is_of_one_rank() ||
                                          std::count(argv, argv + argc, local_flag) > 0};
    const Communicator ranks(options);
    speaks = ranks.rank() == 0;
    if (!options.local) launch.require_joined(ranks.size());
    run(argc, argv, options, ranks);
    return success;
  } catch (const NumericalFailure& error) {
    return fail(numerical_failure, error.what());
  } catch (const InvalidInput& error) {
    return fail(bad_input, error.what());
  } catch (const std::bad_alloc&) {
    return fail(out_of_resources, "out of memory");
  } catch (const std::exception& error) {
    return fail(out_of_resources, error.what());
  }
}
