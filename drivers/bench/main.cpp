#include "drivers/bench/bench.hpp"
#include "drivers/cli/program.hpp"

namespace tegula::detail {
namespace {

using namespace cli;

void add_flags(CLI::App& bench, BenchFlags& flags, CommonFlags& common) {
  bench.name("tegula bench")->description("Time Tegula beside its peers, and check both answers");
  bench.add_option("CASE", flags.cases, "By default, all that this machine can run")->type_name("NAME");
  add_count(bench, "--size", flags.sizes, 1,
            "Orders of the matrix, with commas between, in place of the case's own")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_count(bench, "--repeats", flags.repeats, 1, "Timed runs after the warm-up; the median counts");
  bench.add_flag("--no-peers", flags.without_peers, "Time Tegula alone");
  add_named_value(bench, "--ordering", ordering_names, flags.ordering,
                  "For the cases of bands and of sparse Cholesky");
  add_arithmetic(bench, flags.arithmetic);
  bench.add_option("--condition", flags.condition, "For mixed-spectrum")
      ->check(CLI::Range(1.0, 1e14))
      ->type_name("X");
  bench.add_option("--matrix", flags.matrix, "For gmres-cpu and the sparse factors: a real list of entries")
      ->type_name("FILE");
  add_solving_flags(bench, common);
  bench.footer("Cases:\n" + describe_bench_cases());
  bench.callback([&] { run_bench(flags, common); });
}

}  // namespace
}  // namespace tegula::detail

int main(int argc, char** argv) {
  using namespace tegula::cli;
  using namespace tegula::detail;
  BenchFlags flags;
  return run_program(argc, argv,
                     [&](CLI::App& program, CommonFlags& common) { add_flags(program, flags, common); });
}
