#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "drivers/cli/help.hpp"
#include "drivers/cli/program.hpp"

namespace tegula::cli {
namespace {

double number_in(const std::string& text) {
  const std::optional<double> value = parse_real(text);
  if (!value) throw CLI::ValidationError(excerpt(text) + " is not a number");
  return *value;
}

CLI::Option* add_number(CLI::App& command, const std::string& name, auto& number, const std::string& help) {
  return command.add_option(name)->description(help)->type_name("X")->each(
      [&number](const std::string& text) { number = number_in(text); });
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

void add_singular_flag(CLI::App& command, MatrixFlags& flags) {
  command.add_flag("--allow-singular", flags.options.allow_singular,
                   "Give a result with a warning even if no digit of it may be right");
}

void add_form(CLI::App& command, FileForm& form, const std::string& title) {
  const std::string& prefix = form.flag_prefix;
  for (CLI::Option* option :
       {add_named_value(command, prefix + "format", format_names, form.format,
                        "Triplets are a row, a column and a value, counted from 1 or 0"),
        add_named_value(command, prefix + "header", yes_or_no, form.header,
                        "Whether a line of names stands above the rows"),
        command
            .add_option(prefix + "columns", form.columns,
                        "Those to take: names, numbers from 1, or ranges such as 2-5 and 2-")
            ->delimiter(',')
            ->allow_extra_args(false)
            ->type_name("A,B"),
        add_named_value(command, prefix + "decimal", decimal_names, form.decimal, "The decimal mark")})
    option->group(title);
}

void add_output(CLI::App& command, MatrixFlags& flags, const std::string& help) {
  command.add_option("-o,--output", flags.output, help)->type_name("FILE");
}

void add_sides(CLI::App& command, MatrixFlags& flags) {
  command.add_option("--rhs", flags.rhs, "b, a column for each right-hand side; by default A times ones")
      ->type_name("FILE");
  add_output(command, flags, "Write x to a .mtx, .npy, .csv or .txt file, or to standard output for -");
}

// The flags that are added so far come first in the help.
void add_forms(CLI::App& command, MatrixFlags& flags, const char* file) {
  add_form(command, flags.matrix_form, fmt::format("What {} is, if that is in doubt", file));
  if (command.get_option_no_throw("--rhs") != nullptr)
    add_form(command, flags.rhs_form, "The same for --rhs");
  command.option_defaults()->group("Tuning");
}

CLI::App& add_matrix_command(CLI::App& program, const std::string& name, const std::string& help,
                             MatrixFlags& flags, const std::vector<std::string>& examples) {
  CLI::App& command = *program.add_subcommand(name, help);
  add_examples(command, examples);
  command
      .add_option("MATRIX", flags.matrix,
                  "A: .mtx, .npy, .npz, .mat, .csv, a saved factor and more. FILE:NAME picks one of several "
                  "arrays, and - is standard input")
      ->required()
      ->type_name("FILE");
  return command;
}

void add_direct_flags(CLI::App& command, Goal goal, MatrixFlags& flags, CommonFlags& common) {
  const bool saves = command.get_name() == "factor";
  add_forms(command, flags, "MATRIX");
  add_named_value(command, "--method", method_names, flags.options.method,
                  "auto tries Cholesky where it may work, and then LU; cg, gmres and bicgstab iterate");
  command.add_flag_callback(
      "--no-pivoting", [&flags] { flags.options.pivoting = Pivoting::none; },
      "Try LU without exchanges of rows first");
  add_named_value(command, "--precision", precision_names, flags.options.precision,
                  goal == Goal::solve || saves ? "mixed is as accurate as double, in half the memory"
                                               : "This command needs double");
  add_arithmetic(command, flags.options.arithmetic);
  add_named_value(command, "--ordering", ordering_names, flags.options.ordering,
                  "Treat A as sparse, and eliminate its rows in this order");
  add_singular_flag(command, flags);
  add_grid(command, flags.options.grid);
  add_solving_flags(command, common);
  command.callback([&, goal, saves] {
    flags.options.goal = goal;
    flags.saves_factor = saves;
    run_on_matrix(flags, common);
  });
}

CLI::Option* add_most_steps(CLI::App& command, MatrixFlags& flags) {
  return add_count(command, "--max-iterations", flags.options.max_iterations, 0, "By default 10000");
}

void group(std::initializer_list<CLI::Option*> options, const std::string& title, bool& any_is_given) {
  for (CLI::Option* option : options)
    option->group(title)->each([&any_is_given](const std::string& /*value*/) { any_is_given = true; });
}

void add_iteration_flags(CLI::App& command, MatrixFlags& flags) {
  group(
      {add_named_value(command, "--preconditioner", preconditioner_names, flags.options.preconditioner,
                       "By default jacobi"),
       add_number(command, "--tol", flags.options.tolerance,
                  "The residual to reach, relative to b; by default 1e-8"),
       add_most_steps(command, flags),
       add_count(command, "--restart", flags.options.restart, 1,
                 "GMRES's steps between restarts; by default 30"),
       command.add_option("--guess", flags.guess, "The x to start from; by default zero")->type_name("FILE")},
      "Iterative methods", flags.tunes_iteration);
}

void add_kernel(CLI::App& program, MatrixFlags& flags, CommonFlags& common) {
  CLI::App& command = *program.add_subcommand("kernel", "Solve A x = b for a kernel between points");
  add_examples(command,
               {"kernel points.csv --kernel matern32 --length 0.5 --diagonal 0.01 --rhs y.csv -o weights.csv",
                "kernel data.csv --columns lon,lat --lon-lat --kernel exponential --length 300 --diagonal "
                "0.1 --rhs data.csv --rhs-columns temp --predict new.csv -o kriged.csv"});
  KernelFlags& kernel = flags.kernel;
  command.add_option("POINTS", flags.matrix, "A row of coordinates for each: text, .npy, .obj or .vert")
      ->required()
      ->type_name("FILE");
  add_named_value(command, "--kernel", kernel_names, kernel.name, "A's entry, by the distance of two points")
      ->required();
  command.add_option("--length")
      ->description("For all but laplace and helmholtz. A covariance may have one for each coordinate")
      ->type_name("L,...")
      ->each([&kernel](const std::string& text) {
        kernel.lengths.clear();
        for (const std::string& one : CLI::detail::split(text, ','))
          kernel.lengths.push_back(number_in(std::string(trimmed(one))));
      });
  add_number(command, "--wavenumber", kernel.wavenumber, "For helmholtz");
  add_number(command, "--variance", kernel.variance, "The kernel's factor; by default 1");
  command.add_option("--diagonal")
      ->description(
          "Added to A's diagonal: a self-interaction or a nugget, or a file with one for each point")
      ->type_name("X|FILE")
      ->each([&kernel](const std::string& text) {
        const std::optional<double> number = parse_real(text);
        kernel.diagonal = number.value_or(0);
        kernel.diagonals = number ? std::nullopt : std::optional(text);
      });
  command.add_flag("--lon-lat", kernel.lon_lat,
                   "The first two coordinates are degrees east and north, and distances are chords");
  add_number(command, "--radius", kernel.radius, "That of the sphere; by default the Earth's 6371 km");
  add_sides(command, flags);
  command
      .add_option("--predict", kernel.new_points,
                  "New points, for which -o takes a mean and its standard error")
      ->type_name("POINTS");
  command.add_flag("--means-only", kernel.means_only,
                   "Leave out the standard errors, which take a solve each");
  command.add_option("--weights", kernel.weights_output, "Write x, beside the prediction")->type_name("FILE");
  command.add_flag("--gradient", kernel.wants_gradient, "Give that of the log-likelihood of b");
  add_forms(command, flags, "POINTS");
  add_form(command, kernel.diagonals_form, "The same for --diagonal");
  add_form(command, kernel.new_points_form, "The same for --predict, by default as for POINTS");
  add_number(command, "--tol", flags.options.tolerance,
             "The residual to reach, relative to b; by default ULV seeks six digits of x");
  add_number(command, "--logdet-tol", flags.options.log_determinant_tolerance,
             "The error that ULV's log-determinant may have; by default 0.1, or 1e-6 of it");
  command.add_flag("--no-logdet", kernel.skips_logdet, "Save the time that ULV takes for it");
  add_singular_flag(command, flags);
  add_named_value(command, "--method", kernel_method_names, flags.options.method,
                  "auto takes the faster of a dense factor and ulv");
  add_named_value(command, "--precision", precision_names, flags.options.precision, "For a dense factor");
  add_arithmetic(command, flags.options.arithmetic);
  add_grid(command, flags.options.grid);
  add_solving_flags(command, common);
  group({add_count(command, "--leaf", kernel.ulv.leaf, 1, "The most points in a leaf; by default 256"),
         add_count(command, "--rank", kernel.ulv.rank, 1,
                   "What a leaf keeps of them at first; by default 120 of 256"),
         add_number(command, "--growth", kernel.ulv.growth,
                    "The rank's factor from level to level; by default 1.3"),
         add_number(command, "--admissibility", kernel.ulv.admissibility,
                    "The larger, the more near cells keep their blocks; by default 0, which is HSS")},
        "ULV", kernel.tunes_ulv);
  group({add_most_steps(command, flags)}, "ULV", flags.tunes_iteration);
  command.callback([&] { run_on_matrix(flags, common); });
}

void add_lstsq(CLI::App& program, MatrixFlags& flags, CommonFlags& common) {
  CLI::App& command =
      *program.add_subcommand("lstsq", "Find the x of least norm that minimizes |b - A x|, for any shape");
  add_examples(
      command,
      {"lstsq A.npy --rhs b.npy -o x.npy",
       "lstsq data.csv --columns one,age,dose --rhs data.csv --rhs-columns effect --standard-errors"});
  command.add_option("MATRIX", flags.matrix, "A: .mtx, .npy, .npz, .mat, .csv and more, as for solve")
      ->required()
      ->type_name("FILE");
  command.add_option("--rhs", flags.rhs, "b, a column for each right-hand side")
      ->type_name("FILE")
      ->required();
  add_output(command, flags, "Write x to a .mtx, .npy, .csv or .txt file, or to standard output for -");
  command.add_flag("--standard-errors", flags.fit.standard_errors, "Report those of x");
  command.add_option("--errors-output", flags.errors_output, "Also write them, as -o writes x")
      ->type_name("FILE");
  add_number(command, "--threshold", flags.fit.threshold,
             "Singular values up to this multiple of the largest count as zero; by default 1.4e-14");
  add_forms(command, flags, "MATRIX");
  add_named_value(command, "--method", lstsq_method_names, flags.fit.method, "The first to try");
  add_solving_flags(command, common);
  command.callback([&] {
    flags.is_fit = true;
    flags.fit.standard_errors = flags.fit.standard_errors || flags.errors_output;
    run_on_matrix(flags, common);
  });
}

void add_matrix_commands(CLI::App& program, MatrixFlags& flags, CommonFlags& common) {
  CLI::App& solve =
      add_matrix_command(program, "solve", "Solve A x = b and check the answer", flags,
                         {"solve A.mtx --rhs b.csv -o x.csv", "solve model.mat:K --rhs model.mat:f -o x.npy",
                          "solve A.factor --rhs b.npy -o x.npy"});
  add_sides(solve, flags);
  add_direct_flags(solve, Goal::solve, flags, common);
  add_iteration_flags(solve, flags);
  add_form(solve, flags.guess_form, "The same for --guess");

  CLI::App& factor =
      add_matrix_command(program, "factor", "Factor A, and save that for solve, inverse and logdet", flags,
                         {"factor A.mtx -o A.factor"});
  factor.add_option("-o,--output", flags.output, "Write A and its factor to this file")
      ->type_name("FILE")
      ->required();
  add_direct_flags(factor, Goal::log_determinant, flags, common);

  CLI::App& inverse = add_matrix_command(program, "inverse", "Compute entries of the inverse of A", flags,
                                         {"inverse A.mtx --entries diagonal -o variances.csv"});
  add_named_value(inverse, "--entries", entries_names, flags.entries,
                  "Its diagonal, its entries where A has one, or all")
      ->required();
  add_output(inverse, flags, "Write them to a .mtx file or, but for a pattern, to .npy, .csv or .txt");
  add_direct_flags(inverse, Goal::inverse, flags, common);

  add_direct_flags(add_matrix_command(program, "logdet", "Compute log |det A|, its sign, and the inertia",
                                      flags, {"logdet A.npz --json"}),
                   Goal::log_determinant, flags, common);
}

void add_trace(CLI::App& program, TraceFlags& flags, CommonFlags& common) {
  CLI::App& trace = *program.add_subcommand("trace", "Say what bound a run that --trace recorded");
  add_examples(trace, {"solve A.npy --trace run.json", "trace run.json --html run.html"});
  trace.add_option("FILE", flags.file, "The trace, gzipped or not")->required()->type_name("");
  trace.add_option("--against", flags.against, "Compare with another trace")->type_name("OTHER");
  trace.add_option("--html", flags.html, "Write a page with a zoomable Gantt chart")->type_name("FILE");
  trace.add_option("--dot", flags.dot, "Write a small run's task graph for Graphviz")->type_name("FILE");
  add_local_flag(trace);
  add_json_flag(trace, common);
  add_quiet_flag(trace, common);
  trace.callback([&] { run_trace(flags, common); });
}

// They are a program of their own, so that this one links none of their peers.
Status launch_benchmarks(char** arguments) {
  std::error_code ignored;
  std::string program =
      std::filesystem::read_symlink("/proc/self/exe", ignored).replace_filename("tegula-bench");
  arguments[0] = program.data();
  execv(program.c_str(), arguments);
  std::fprintf(stderr, "tegula: cannot run %s: %s; scripts/run bench builds it\n", printable(program).c_str(),
               std::strerror(errno));
  return out_of_resources;
}

void add_commands(CLI::App& program, MatrixFlags& matrix, TraceFlags& trace, CommonFlags& common) {
  program.name("tegula")->description("Tegula solves linear systems on cores, GPUs and MPI ranks.");
  program.set_version_flag("--version", "tegula " TEGULA_VERSION);
  program.require_subcommand(0, 1);
  program.footer("Exit status: 0 solved, 1 numerical failure, 2 bad usage or input, 3 out of resources.");
  add_matrix_commands(program, matrix, common);
  add_lstsq(program, matrix, common);
  add_kernel(program, matrix, common);
  add_trace(program, trace, common);
  program.add_subcommand("bench", "Time Tegula beside its peers, and check both answers")->callback([] {
    throw CLI::ValidationError("bench must be the first argument");
  });
  CLI::App& info = *program.add_subcommand("info", "Show the hardware, the versions and what was built in");
  add_hardware_flags(info, common);
  info.callback([&] { run_info(common); });
  add_examples(program, {"solve A.mtx --rhs b.csv -o x.csv", "factor A.npz -o A.factor", "logdet A.factor",
                         "solve --help"});
  program.callback([&] {
    if (program.get_subcommands().empty()) throw CLI::RequiredError("A command");
  });
}

}  // namespace
}  // namespace tegula::cli

int main(int argc, char** argv) {
  using namespace tegula::cli;
  if (argc > 1 && argv[1] == std::string_view("bench")) return launch_benchmarks(argv + 1);
  MatrixFlags matrix;
  TraceFlags trace;
  return run_program(argc, argv, [&](CLI::App& program, CommonFlags& common) {
    add_commands(program, matrix, trace, common);
    if (argc > 1) require_command(program, argv[1]);
  });
}
