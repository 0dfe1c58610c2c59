#include <chrono>
#include <set>

#include "tests/support/catch.hpp"
#include "tests/support/command.hpp"

namespace tegula::test {
namespace {

void check_bench(const nlohmann::json& result) {
  CHECK(result["seconds"] > 0);
  const auto name = result["case"].get<std::string>();
  const bool of_kernel = name.find("kernel") != std::string::npos;
  double allowed = 1e-14;
  if (name.starts_with("lstsq") || name == "qr-gpu") allowed = name.ends_with("hard") ? 1e-2 : 1e-10;
  if (name.starts_with("spacetime") || name.starts_with("cg") || of_kernel) allowed = 1e-8;
  INFO(name);
  // Two residuals of an iteration can agree to the last bit, and so can two sums over few points.
  CHECK((result["error"] > 0 || name.starts_with("cg") || name == "gmres-cpu" || name == "kernel-means"));
  CHECK(result["error"] <= allowed);
  const std::set<std::string> alone{"spacetime-logdet", "dense-disk",     "kernel-logdet",
                                    "kernel-means",     "kernel-laplace", "kernel-helmholtz"};
  // CHOLMOD and cuDSS are peers where they are installed.
  if (!result.contains("inverse_diagonal_seconds"))
    CHECK(result["peers"].empty() == (!TEGULA_WITH_PEERS || alone.contains(name)));
  for (const auto& peer : result["peers"]) {
    CHECK(peer["error"] <= allowed);
    CHECK(peer["speedup"] == peer["seconds"].get<double>() / result["seconds"].get<double>());
  }
}

}  // namespace

TEST_CASE("help and version") {
  CHECK(run_tegula({"--version"}).out == "tegula " TEGULA_VERSION "\n");
  CHECK_CONTAINS(run_tegula({"--help"}).out, "solve");
  CHECK_CONTAINS(run_tegula({"solve", "--help"}).out, "--rhs");
  CHECK_CONTAINS(run_tegula({"bench", "--help"}).out, "dense-cpu");
  check_failure(run_tegula({}), 2, "A command is required");
  check_failure(run_tegula({"dissolve"}), 2, "dissolve");
  check_failure(run_tegula({"solve"}), 2, "MATRIX");
}

TEST_CASE("info tells the hardware and the build") {
  const auto info = run_tegula({"info", "--json", "--cpus", "1", "--scheduler", "LWS"}, 2).json();
  CHECK(info["versions"]["cuda"].is_null() == !TEGULA_WITH_CUDA);
  CHECK(info["machine"]["cores"] >= 1);
  CHECK(info["hardware"]["ranks"] == 2);
  CHECK(info["hardware"]["cpus"] == 1);
  CHECK(info["hardware"]["scheduler"] == "lws");
  CHECK_CONTAINS(run_tegula({"info"}).out, "starpu     1.4.");
}

TEST_CASE("the total time leaves out what a script did before it became the command") {
  const std::string beam = TEGULA_EXAMPLES "/beam.mtx";
  const auto before = std::chrono::steady_clock::now();
  const auto report =
      run_program({"/bin/sh", "-c", "sleep 1; exec \"$@\"", "sh", TEGULA_PROGRAM, "solve", beam, "--json"})
          .json();
  const std::chrono::duration<double> waited = std::chrono::steady_clock::now() - before;
  CHECK(report["stage_seconds"]["start"] > 0);
  CHECK(report["total_seconds"] < waited.count() - 0.9);
}

TEST_CASE("bench runs both sides and checks them") {
  const auto results = run_tegula({"bench", "dense-cpu", "band-cpu", "band-narrow", "cg-cpu", "kernel-cpu",
                                   "lstsq-cpu", "lstsq-cpu-hard", "grid2d-cpu", "spde2d-cpu", "solid3d-cpu",
                                   "--size", "200,1301", "--repeats", "1", "--json"})
                           .json()["results"];
  REQUIRE(results.size() == 20);
  CHECK(results[1]["n"] == 1301);
  for (const auto& result : results) check_bench(result);
  CHECK_CONTAINS(run_tegula({"bench", "--size", "100", "dense-cpu"}).out,
                 "dense-cpu             100  Tegula");
  check_bench(
      run_tegula({"bench", "dense-disk", "--size", "1700", "--repeats", "1", "--json"}).json()["results"][0]);
  check_failure(run_tegula({"bench", "fastest"}), 2, "no case 'fastest'");
  check_failure(run_tegula({"bench", "dense-cpu", "--size", "900000", "--json"}), 3, "memory");
}

TEST_CASE("bench reports the size of a matrix that it is given") {
  const std::string beam = TEGULA_EXAMPLES "/beam.mtx";
  const auto results = run_tegula({"bench", "grid2d-cpu", "wind2d-cpu", "gmres-cpu", "--matrix", beam,
                                   "--no-peers", "--repeats", "1", "--json"})
                           .json()["results"];
  REQUIRE(results.size() == 3);
  for (const auto& result : results) CHECK(result["n"] == 6);
}

TEST_CASE("bench runs the cases for several ranks under mpirun, and only there") {
  const auto results =
      run_tegula({"bench", "--size", "701", "--repeats", "1", "--json"}, 2).json()["results"];
  REQUIRE(results.size() == (TEGULA_WITH_SCALAPACK ? 5 : 4));
  for (const auto& result : results) check_bench(result);
  check_failure(run_tegula({"bench", "ranks-dense"}), 2, "run it under mpirun");
  check_failure(run_tegula({"bench", "dense-cpu"}, 2), 2, "run it without mpirun");
}

TEST_CASE("bench runs every case where there is a GPU", "[.gpu]") {
  const auto results = run_tegula({"bench", "--size", "1500", "--repeats", "1", "--json"}).json()["results"];
  CHECK(results.size() == 73);
  for (const auto& result : results) check_bench(result);
}

}  // namespace tegula::test
