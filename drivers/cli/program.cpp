#include "drivers/cli/program.hpp"

#include <csignal>
#include <cstdio>

#include "drivers/cli/blas_kernels.hpp"
#include "drivers/cli/launcher.hpp"

namespace tegula::cli {
namespace {

void parse_and_run(CLI::App& program, int argc, char** argv, bool speaks) {
  try {
    program.parse(argc, argv);
  } catch (const CLI::Success& request) {
    if (speaks) program.exit(request);
  } catch (const CLI::ParseError& error) {
    for (const CLI::App* command : program.get_subcommands()) {
      const std::vector<std::string> extras = command->remaining();
      if (command->get_option_no_throw("--rhs") != nullptr && !extras.empty() && !extras[0].starts_with('-'))
        throw InvalidInput(fmt::format(
            "{0} is one argument too many; if it is the right-hand side, give --rhs {0}", extras[0]));
    }
    throw InvalidInput(fmt::format("{} (see {} --help)", error.what(), program.get_name()));
  }
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw OutOfResources("cannot write to standard output");
}

}  // namespace

Status run_program(int argc, char** argv, const Describe& describe) {
  // A write past ulimit -f is to fail as one to a full disk does.
  std::signal(SIGXFSZ, SIG_IGN);
  fit_blas_to_processor();
  bool speaks = true;
  const auto fail = [&](Status status, const std::string& cause) {
    if (speaks) std::fprintf(stderr, "tegula: %s\n", printable(cause).c_str());
    return status;
  };
  try {
    const Launch launch;
    CommonFlags common;
    common.runtime.local = launch.is_of_one_rank() || std::count(argv, argv + argc, local_flag) > 0;
    const Job job(common.runtime);
    speaks = job.rank() == 0;
    if (!common.runtime.local) launch.require_joined(job.ranks());
    CLI::App program;
    describe(program, common);
    parse_and_run(program, argc, argv, speaks);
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

}  // namespace tegula::cli
