#include <set>

#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"

namespace tegula::test {
namespace {

Outcome run_with(std::vector<std::string> variables, const std::vector<std::string>& arguments) {
  variables.insert(variables.begin(), "env");
  variables.emplace_back(TEGULA_PROGRAM);
  variables.insert(variables.end(), arguments.begin(), arguments.end());
  return run_program(std::move(variables));
}

Outcome solve_beam_with(const std::vector<std::string>& variables, std::vector<std::string> flags = {}) {
  flags.insert(flags.begin(), {"solve", TEGULA_EXAMPLES "/beam.mtx", "--json"});
  return run_with(variables, flags);
}

}  // namespace

TEST_CASE("OpenMP's binding costs no cores") {
  const auto unbound = run_tegula({"info", "--json"}).json();
  for (const char* setting : {"OMP_PROC_BIND=true", "OMP_PLACES=cores"}) {
    const auto bound = run_with({setting, "LD_PRELOAD=libgomp.so.1"}, {"info", "--json"}).json();
    CHECK(bound["machine"]["usable_cores"] == unbound["machine"]["usable_cores"]);
    CHECK(bound["hardware"] == unbound["hardware"]);
  }
}

TEST_CASE("a serial OpenBLAS gets one caller") {
  const std::string serial = "LD_PRELOAD=" TEGULA_STAND_INS "/libserial_openblas.so";
  CHECK(solve_beam_with({serial}).json()["hardware"]["cpus"] == 1);
  check_failure(solve_beam_with({serial}, {"--cpus", "2"}), 3, "this OpenBLAS is a serial one");
}

TEST_CASE("tasks call OpenBLAS, whatever other CBLAS the program has") {
  const auto report =
      solve_beam_with({"LD_PRELOAD=" TEGULA_STAND_INS "/libother_cblas.so"}, {"--tile", "4"}).json();
  CHECK(report["backward_error"] <= 1e-14);
}

TEST_CASE("under any limit on its address space the program answers, or refuses at once") {
  constexpr int cannot_be_loaded = 127;
  std::set<int> statuses;
  for (int kilobytes = 100'000; !statuses.contains(0) && kilobytes < 20'000'000; kilobytes += 30'000) {
    const Outcome outcome = run_program({"sh", "-c", R"(ulimit -v "$1" && exec timeout 10 "$0" --version)",
                                         TEGULA_PROGRAM, std::to_string(kilobytes)});
    statuses.insert(outcome.status);
    if (outcome.status != 0 && outcome.status != cannot_be_loaded) check_failure(outcome, 3, "ulimit -v");
  }
  CHECK(statuses.contains(0));
  CHECK(statuses.contains(3));
}

TEST_CASE("copies that MPI does not join are refused, unless they are to work alone") {
  const std::vector<std::vector<std::string>> launches{
      {"SLURM_PROCID=1", "SLURM_NTASKS=4"},
      {"SLURM_PROCID=0", "SLURM_NTASKS=8", "SLURM_STEP_NUM_TASKS=4"},
      {"PMI_RANK=1", "PMI_SIZE=4"}};
  for (const std::vector<std::string>& launch : launches) {
    check_failure(solve_beam_with(launch), 2, "has started 4 processes, but MPI finds each alone");
    CHECK(solve_beam_with(launch, {"--local"}).json()["hardware"]["ranks"] == 1);
  }
  const std::vector<std::string> batch_script{"SLURM_PROCID=0", "SLURM_NTASKS=4"};
  CHECK(solve_beam_with(batch_script).status == 0);
}

TEST_CASE("a script under mpirun may run the program twice, on one rank or with --local") {
  for (const auto& [ranks, flag] : {std::pair{1, ""}, {2, "--local"}}) {
    const Outcome outcome = run_program({TEGULA_MPIEXEC, "-n", std::to_string(ranks), "sh", "-c",
                                         R"("$0" logdet "$1" -q $2 && "$0" logdet "$1" -q $2 && echo)",
                                         TEGULA_PROGRAM, std::string(TEGULA_EXAMPLES) + "/beam.mtx", flag});
    CAPTURE(outcome.err);
    CHECK(outcome.status == 0);
    CHECK(outcome.out == std::string(ranks, '\n'));
  }
}

}  // namespace tegula::test
